"""One reader for each family of formats. Each describes an open file as a list of `Series`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from curvtool.errors import InputError
from curvtool.imaging.readers.series import Series, check_limits

IMAGE_SUFFIXES = (
    *(".tif", ".tiff", ".btf", ".tf8"),
    *(".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".webp"),
    *(".ppm", ".pgm", ".pbm", ".ppm.gz", ".pgm.gz"),
)
# A reader's module, and the bytes that its files hold at an offset. The suffix may be wrong.
_SIGNATURES = (("tiff", 0, (b"II", b"MM")),)


@contextmanager
def open_series(path: Path) -> Iterator[list[Series]]:
    """The file's series, within the limits. Their planes can be read until the block ends."""
    if not path.is_file():
        cause = "is a folder, not an image" if path.is_dir() else "no such file"
        raise InputError(f"{path}: {cause}")
    with ExitStack() as stack:
        with reading(path):
            # Imported only now, since some readers take a second to load.
            reader = import_module(f"{__name__}.{reader_name(path)}")
            series = stack.enter_context(reader.open_series(path))
        check_limits(path, series)
        yield series


def reader_name(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(256)
    return next((name for name, at, magic in _SIGNATURES if start.startswith(magic, at)), "pillow")


@contextmanager
def reading(name: Path | str) -> Iterator[None]:
    """Turn whatever a decoder raises into one line that names the file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # decoders raise many unrelated types on damaged files
        cause = " ".join(str(error).split())
        raise InputError(f"{name}: cannot be read as an image ({cause})") from error
