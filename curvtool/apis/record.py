"""`record.json`: what made the results in an output folder of `curvtool predict`, and from what."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.selection import Selection
from curvtool.utils.files import digest, read_json, write_json

RECORD = "record.json"
FORMAT_VERSION = 1
MASKS, OVERLAYS, PROBABILITIES, VIEWS = "masks", "overlays", "probabilities", "fields_of_view"
#: The subfolders that hold a file for each result.
SUFFIXES = {MASKS: ".png", OVERLAYS: ".jpg", PROBABILITIES: ".png", VIEWS: ".png"}
REPORT = "report.html"
#: Where files go that must leave the results but may be the user's.
EARLIER = "earlier"


def result_file(kind: str, name: str) -> str:
    return f"{kind}/{name}{SUFFIXES[kind]}"


@dataclass
class Result:
    """One image, or one plane of a stack."""

    name: str
    source: str
    source_sha256: str
    plane: str
    #: Such as "2x6um", and who says so. Both are empty for an image that is not calibrated.
    pixel_size: str
    calibration: str
    flags: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The SHA-256 of each file that was written, by its path within the folder.
    files: dict[str, str] = field(default_factory=dict)


@dataclass
class Record:
    curvtool_version: str
    started: str
    #: Where the results were written, so that sources that moved along with them are found.
    folder: str
    model: dict[str, Any]
    options: dict[str, Any]
    finished: bool = False
    failures: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    report_sha256: str = ""
    results: list[Result] = field(default_factory=list)

    @property
    def selection(self) -> Selection:
        return Selection(self.options["channel"], self.options["stack"])

    def digests(self) -> dict[str, str]:
        """The SHA-256 of every file that the run wrote."""
        files = {path: sha for result in self.results for path, sha in result.files.items()}
        return files | ({REPORT: self.report_sha256} if self.report_sha256 else {})

    def find_source(self, result: Result, folder: Path) -> Path | None:
        """The result's source, if it is unchanged and where it was, or has moved with `folder`."""
        places = [Path(result.source)]
        if places[0].anchor == Path(self.folder).anchor:
            places.append(folder.resolve() / os.path.relpath(result.source, self.folder))
        return next((p for p in places if p.is_file() and digest(p) == result.source_sha256), None)

    def write(self, folder: Path) -> None:
        write_json(folder / RECORD, dict(format_version=FORMAT_VERSION, **asdict(self)))


def has_record(folder: Path) -> bool:
    """True for a damaged record too, but not for a file of the user's that has its name."""
    if not (folder / RECORD).is_file():
        return False
    with (folder / RECORD).open("rb") as file:
        return b'"curvtool_version"' in file.read(200)


def is_output_folder(folder: Path) -> bool:
    """Whether `curvtool predict` wrote to it, with a record or without."""
    return has_record(folder) or ((folder / MASKS).is_dir() and (folder / OVERLAYS).is_dir())


def read_record(folder: Path) -> Record | None:
    if not has_record(folder):
        return None
    path = folder / RECORD
    try:
        entries = read_json(path)
        if entries.pop("format_version") > FORMAT_VERSION:
            raise ValueError("a later curvtool wrote it")
        record = Record(**entries | {"results": [Result(**one) for one in entries["results"]]})
        # What is wrong with it must show now, and not halfway through a table.
        _ = record.selection, record.digests()
        for result in record.results:
            PixelSize.parse(result.pixel_size or None)
    except (ValueError, TypeError, KeyError, AttributeError, InputError) as error:
        raise InputError(f"{path}: cannot be read ({error})") from error
    return record
