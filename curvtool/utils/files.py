"""Writing so that a reader never meets half a file."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]
TEMPORARY = ".curvtool-"


def _is_nameless(error: OSError) -> bool:
    """A full disk names no file, and a temporary name tells the user nothing."""
    return error.filename is None or Path(str(error.filename)).name.startswith(TEMPORARY)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not the process's number, which ranks on two nodes can share.
    temporary = path.with_name(f"{TEMPORARY}{secrets.token_hex(8)}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        if error.errno and _is_nameless(error):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


def remove_leftovers(folder: Path, within: str = "**") -> None:
    """Delete what killed processes were writing. Nobody may be writing there now.

    `within` is a pattern for the subfolders to look in.
    """
    for path in folder.glob(f"{within}/{TEMPORARY}*"):
        path.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes | memoryview) -> None:
    """The data is on the disk before it replaces anything, so a power cut leaves old or new."""
    with atomic(path) as temporary, temporary.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def sync(folder: Path) -> None:
    """Wait until everything in the folder is on the disk."""
    for path in [*folder.rglob("*"), folder]:
        if os.name == "posix" or path.is_file():  # Windows syncs only files, opened for writing.
            descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def write_json(path: Path, value: Any, allow_nan: bool = False) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=allow_nan)
    # Bytes of a file's name that are not UTF-8 become JSON's own escapes.
    write_bytes(path, f"{text}\n".encode(errors="backslashreplace"))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
