"""The cache's folders. `<Type>-<key>` is whole; the same name with `.partial` is being built.

A run lists the stages that it needs in `locks/<token>.run`, and holds `locks/<token>.lock`. The
system frees the lock however the run ends, so a list whose lock is free is that of a dead run.
"""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from curvtool.utils.files import write_bytes

SPEEDS = "speeds.json"
ENTRY = re.compile(r"\w+-[0-9a-f]{20}(\.partial|\.deleted)?")


def cache_root() -> Path:
    folder = os.environ.get("CURVTOOL_CACHE") or platformdirs.user_cache_dir("curvtool")
    return Path(folder).expanduser().resolve()


def partial_of(folder: Path) -> Path:
    return folder.with_suffix(".partial")


def lock(name: str) -> FileLock:
    return FileLock(cache_root() / "locks" / f"{name}.lock")


def entries() -> list[Path]:
    """Only what curvtool made, since `$CURVTOOL_CACHE` may name a folder with other things."""
    return sorted(path for path in cache_root().glob("*") if ENTRY.fullmatch(path.name))


@contextmanager
def reserved(folders: Iterable[Path]) -> Iterator[None]:
    """Keep `clear` from deleting these stages, whether they are built yet or not."""
    token = secrets.token_hex(8)
    listing = cache_root() / "locks" / f"{token}.run"
    try:
        with lock(token):
            with lock("runs"):
                write_bytes(listing, "\n".join(folder.name for folder in folders).encode())
            yield
    finally:
        with lock("runs"):
            _forget(listing)


def in_use() -> set[str]:
    """The names of the stages that live runs have reserved."""
    with lock("runs"):
        return _in_use()


def _in_use() -> set[str]:
    names: set[str] = set()
    for listing in list(cache_root().glob("locks/*.run")):
        try:
            lock(listing.stem).acquire(timeout=0).lock.release()
        except Timeout:
            names.update(listing.read_text(encoding="utf-8").splitlines())
        else:
            _forget(listing)
    return names


def _forget(listing: Path) -> None:
    listing.unlink(missing_ok=True)
    listing.with_suffix(".lock").unlink(missing_ok=True)


def discard(folder: Path) -> None:
    """Renamed first, so that what a kill leaves is neither taken for whole nor resumed."""
    doomed = folder.with_suffix(".deleted")
    if doomed.exists():
        shutil.rmtree(doomed)
    if folder.exists():
        shutil.rmtree(folder.rename(doomed))


def clear() -> tuple[list[Path], list[Path]]:
    """Delete each entry that no run needs. Returns those deleted, and those kept.

    The machine's speed is forgotten too, unless a run is going on: it chose that run's steps.
    """
    with lock("runs"):
        needed, found = _in_use(), entries()
        deleted = [folder for folder in found if folder.stem not in needed]
        for folder in deleted:
            discard(folder)
        if not needed:
            (cache_root() / SPEEDS).unlink(missing_ok=True)
    return deleted, [folder for folder in found if folder.stem in needed]


def size_of(folder: Path) -> int:
    """In bytes. Files that a run renames or deletes meanwhile count for nothing."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += Path(parent, name).stat().st_size
            except FileNotFoundError:
                continue
    return total
