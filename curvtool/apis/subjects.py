"""The masks that `curvtool measure` is given, each with what a record says of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from curvtool.apis.inputs import Input, list_inputs
from curvtool.apis.record import MASKS, Record, Result, is_output_folder, read_record, result_file
from curvtool.imaging.listing import name_some, output_names
from curvtool.imaging.selection import Selection
from curvtool.utils.files import PathLike


@dataclass(frozen=True)
class Origin:
    """How `curvtool predict` made a mask."""

    folder: Path
    record: Record
    result: Result


@dataclass(frozen=True)
class Subject:
    """One mask, which is the plane `label` of `file`."""

    name: str
    file: Input
    label: str
    origin: Origin | None

    @property
    def title(self) -> str:
        return f"{self.file.path} ({self.label})" if self.label else str(self.file.path)


@dataclass
class Remarks:
    """One line for each thing that the user should know."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def list_subjects(
    paths: Iterable[PathLike], selection: Selection, recursive: bool, remarks: Remarks
) -> list[Subject]:
    """An output folder of `curvtool predict` stands for the masks of its run."""
    origins_in = cache(lambda folder: _origins(folder, remarks))
    files: dict[Path, Input] = {}
    for path in map(Path, paths):
        if (origins := origins_in(path.resolve())) is not None:
            found = _recorded(path, origins, remarks)
        else:
            if is_output_folder(path):
                remarks.warnings.append(
                    f"{path}: has no record of its run, so no calibration or field of view is "
                    "known from it, and it may hold masks of several runs"
                )
            folder = path / MASKS if (path / MASKS).is_dir() else path
            inputs = list_inputs([folder], selection, recursive)
            remarks.notes += inputs.remarks()
            found = inputs.files
        for file in found:
            files.setdefault(file.path.parent.resolve() / file.path.name, file)

    def origin_of(place: Path) -> Origin | None:
        for above in (folder for folder in place.parents if folder.name == MASKS):
            if origin := (origins_in(above.parent) or {}).get(place):
                return origin
        return None

    names = output_names([f.path for f in files.values()], [f.subfolder for f in files.values()])
    return [
        Subject(f"{name}_{label}" if label else name, file, label, origin_of(place))
        for (place, file), name in zip(files.items(), names, strict=True)
        for label in file.names
    ]


def _origins(folder: Path, remarks: Remarks) -> dict[Path, Origin] | None:
    """By each mask's path. None for a folder without a record."""
    record = read_record(folder)
    if record is None:
        return None
    if not record.finished:
        remarks.failures.append(
            f"{folder}: holds a run that did not finish, with {len(record.results)} results on "
            "record; run predict again with --overwrite"
        )
    remarks.warnings += [f"predict gave no mask for {failure}" for failure in record.failures]
    paths = (folder / result_file(MASKS, result.name) for result in record.results)
    return {
        path.parent.resolve() / path.name: Origin(folder, record, result)
        for path, result in zip(paths, record.results, strict=True)
    }


def _recorded(folder: Path, origins: dict[Path, Origin], remarks: Remarks) -> list[Input]:
    names = [origin.result.name for origin in origins.values()]
    paths = {folder / result_file(MASKS, name): name for name in names}
    present = {p for p in (folder / MASKS).rglob("[!.]*") if p.is_file()}
    if missing := [path for path in paths if not path.is_file()]:
        remarks.warnings.append(f"{name_some(missing)}: written by predict, but gone since")
    if strangers := sorted(present - set(paths)):
        remarks.warnings.append(
            f"{name_some(strangers)}: not from the run in {folder}, and so not measured; "
            f"to measure them too, give {folder / MASKS}"
        )
    return [
        Input(path, name[: name.rfind("/") + 1], {"": name})
        for path, name in paths.items()
        if path.is_file()
    ]
