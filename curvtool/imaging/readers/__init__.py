"""One reader for each family of formats. Each describes an open file as a list of `Series`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from curvtool.errors import InputError
from curvtool.imaging.readers.series import Series, check_limits

IMAGE_SUFFIXES = (
    *(".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk"),
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".j2k", ".gif", ".bmp", ".webp"),
    *(".ppm", ".pgm", ".pbm", ".ppm.gz", ".pgm.gz"),
    *(".dcm", ".dicom", ".czi", ".nd2", ".lif"),
)
_DICOM = ("dicom", 128, b"DICM")
# A reader's module, and the bytes that its files hold at an offset. The suffix may be wrong.
_SIGNATURES = (
    _DICOM,  # First, since its 128 free bytes may hold a TIFF's header.
    ("tiff", 0, (b"II", b"MM")),
    ("czi", 0, b"ZISRAWFILE"),
    ("nd2", 0, b"\xda\xce\xbe\x0a"),
    ("lif", 0, b"\x70\x00\x00\x00"),
    ("dicom", 0, (b"\x02\x00", b"\x08\x00", b"\x00\x08")),  # Old files begin with their first tag.
)
_JPEG_2000 = b"\x00\x00\x00\x0cjP"
_IN_EXTRA = ("czi", "nd2", "lif")


@contextmanager
def open_series(path: Path) -> Iterator[list[Series]]:
    """The file's series, within the limits. Their planes can be read until the block ends."""
    if not path.is_file():
        cause = "is a folder, not an image" if path.is_dir() else "no such file"
        raise InputError(f"{path}: {cause}")
    with ExitStack() as stack:
        with reading(path):
            series = stack.enter_context(_reader(path).open_series(path))
        check_limits(path, series)
        yield series


@contextmanager
def reading(name: Path | str) -> Iterator[None]:
    """Turn whatever a decoder raises into one line that names the file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # decoders raise many unrelated types on damaged files
        cause = " ".join(str(error).split()) or "it is damaged"
        raise InputError(f"{name}: cannot be read as an image ({cause})") from error


def is_dicom(path: Path) -> bool:
    """By its content, since devices name their files `IM0001` or `1.2.840.113619`."""
    _, offset, magic = _DICOM
    try:
        return _start(path).startswith(magic, offset)
    except OSError:
        return False


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def _reader(path: Path) -> ModuleType:
    """Imported only now, since some readers take a second to load."""
    start = _start(path)
    name = next((name for name, at, magic in _SIGNATURES if start.startswith(magic, at)), "pillow")
    if start.startswith(_JPEG_2000) and path.suffix.lower() == ".nd2":  # Nikon's first version.
        name = "nd2"
    try:
        return import_module(f"{__name__}.{name}")
    except ModuleNotFoundError as error:
        if name not in _IN_EXTRA:
            raise
        raise InputError(
            f"{path}: {name.upper()} files need an extra: pip install 'curvtool[microscopy]'"
        ) from error
