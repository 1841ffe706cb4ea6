"""The output folder of `curvtool predict`, which holds the results of one run.

A file is deleted only if the record proves that curvtool wrote it and nobody has changed it.
Whatever else must make room is moved to `earlier/`.
"""

import itertools
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from curvtool.apis.record import (
    EARLIER,
    MASKS,
    RECORD,
    REPORT,
    SUFFIXES,
    VIEWS,
    Record,
    read_record,
    result_file,
)
from curvtool.errors import InputError
from curvtool.utils.files import digest, remove_leftovers

_REPORT_TITLE = b"<title>curvtool report</title>"


class ResultFolder:
    """`targets` are the paths, within the folder, of the files that the new run may write."""

    def __init__(self, path: Path, targets: Iterable[str]) -> None:
        self.path, self.targets = path, {RECORD, *targets}

    def check(self, inputs: Sequence[Path], overwrite: bool) -> None:
        """Refuse, before anything is written, what would harm the inputs or mix two runs."""
        parents = {(self.path / target).parent for target in self.targets}
        for folder in {*parents, *(above for parent in parents for above in parent.parents)}:
            if folder.is_file():
                raise InputError(f"{folder}: is a file, where the results need a folder")
        own = {(self.path / kind).resolve() for kind in SUFFIXES}
        for path in inputs:
            if own & {*path.resolve().parents, *(path.parent.resolve() / path.name).parents}:
                raise InputError(f"{path}: is one of the inputs; choose another output folder")
        if not overwrite and (taken := self._in_the_way(self._earlier_record())):
            raise InputError(
                f"{self.path / taken[0]}: already exists, and a folder holds one run; "
                "choose another folder, or pass --overwrite"
            )

    def begin(self, record: Record) -> list[Path]:
        """Clear the folder for a run. Returns the new places of the files that were moved."""
        earlier = self._earlier_record()
        digests = earlier.digests() if earlier else {}
        leaving = self._in_the_way(earlier)
        numbered = (self.path / EARLIER / str(number) for number in itertools.count(1))
        refuge = next(folder for folder in numbered if not folder.exists())
        unchanged = {n for n in leaving if n in digests and digest(self.path / n) == digests[n]}
        doubtful = set(leaving) - unchanged
        edited = [
            result
            for result in (earlier.results if earlier else ())
            if result_file(MASKS, result.name) in doubtful
        ]
        # An edited mask keeps its field of view and its record, so that it can still be measured.
        unchanged -= {result_file(VIEWS, result.name) for result in edited}
        kept = [name for name in leaving if name not in unchanged and name != RECORD]
        moved = []
        if RECORD in leaving and not earlier:
            moved.append(_move(self.path / RECORD, refuge / RECORD))
        elif earlier and edited:
            replace(earlier, results=edited).write(refuge)
        # First, so that whatever an interruption leaves is marked as unfinished.
        record.write(self.path)
        for name in unchanged:
            (self.path / name).unlink()
        moved += [_move(self.path / name, refuge / name) for name in kept]
        for kind in SUFFIXES:
            remove_leftovers(self.path / kind)
        for folder in sorted(
            {p for name in leaving for p in Path(name).parents[:-1]}, reverse=True
        ):
            with suppress(OSError):  # It is not empty.
                (self.path / folder).rmdir()
        return moved

    def _earlier_record(self) -> Record | None:
        try:
            return read_record(self.path)
        except InputError:  # A damaged record proves nothing.
            return None

    def _in_the_way(self, earlier: Record | None) -> list[str]:
        """The files that are, or may be, earlier results, and those whose name the run needs."""
        names = self.targets | set(earlier.digests() if earlier else ())
        present = [
            path.relative_to(self.path).as_posix()
            for kind, suffix in SUFFIXES.items()
            for path in sorted((self.path / kind).rglob(f"*{suffix}"))
            if path.is_file() and not path.name.startswith(".")
        ]
        if earlier and earlier.finished:
            # Some file systems ignore case.
            folded = {name.casefold() for name in names}
            present = [name for name in present if name.casefold() in folded]
        if (self.path / REPORT).is_file() and (REPORT in names or _is_report(self.path / REPORT)):
            present.append(REPORT)
        return present + [RECORD] * (self.path / RECORD).is_file()


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _REPORT_TITLE in file.read(1000)


def _move(path: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)
    return target
