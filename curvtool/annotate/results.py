"""The commands behind "Run on all", and the files that the page offers from their folder."""

import io
import shlex
import shutil
import time
import zipfile
from dataclasses import astuple, replace
from pathlib import Path

from curvtool.annotate.shelf import EARLIER, GENERAL, SLIDERS, Shelf
from curvtool.errors import InputError
from curvtool.utils.spreadsheet import legible

TABLE, BRANCHES, REPORT, MASKS = "table.csv", "branches.csv", "report.html", "masks.zip"
MEDIA = {TABLE: "text/csv", BRANCHES: "text/csv", REPORT: "text/html", MASKS: "application/zip"}


class Results:
    """Of the image or folder `target`."""

    def __init__(self, target: Path, folder: Path) -> None:
        self.target, self.folder = target.absolute(), folder.absolute()

    def commands(self, shelf: Shelf) -> list[list[str]]:
        """The arguments of `curvtool predict` and of `curvtool measure`."""
        model, folder = shelf.folder.absolute() if shelf.has_model else GENERAL, self.folder
        predict = ["predict", model, self.target, "-o", folder, "--report", "--overwrite"]
        measure = ["measure", folder, "-o", folder / TABLE, "--branches", folder / BRANCHES]
        for name in ("channel", "stack", "pixel_size", *SLIDERS):
            value = getattr(shelf.choices, name)
            if value and not (name in SLIDERS and value == shelf.adjustment().get(name, 1)):
                # A model that knows its pixel size would take another for a new magnification.
                command = measure if name == "pixel_size" and shelf.is_calibrated else predict
                command += [f"--{name.replace('_', '-')}", value]
        return [[*map(str, command)] for command in (predict, [*measure, "--overwrite"])]

    def basis(self, shelf: Shelf) -> list:
        """All that the results depend on, to tell when they are out of date."""
        current = next(entry for entry in shelf.listing if entry["current"])
        return [current.get("time"), *astuple(replace(shelf.choices, run={}))]

    def set_tables_aside(self) -> None:
        """They must not be offered with newer masks, and the user may have edited them."""
        for path in (self.folder / TABLE, self.folder / BRANCHES):
            if path.is_file():
                written = time.strftime("%Y-%m-%d_%H-%M-%S", time.localtime(path.stat().st_mtime))
                (self.folder / EARLIER).mkdir(exist_ok=True)
                shutil.move(path, self.folder / EARLIER / f"{written}_{path.name}")

    @property
    def are_there(self) -> bool:
        return (self.folder / TABLE).is_file()

    def download(self, name: str) -> tuple[bytes, str] | None:
        if name not in MEDIA or not self.are_there:
            return None
        if name != MASKS:
            return self._inside(self.folder / name).read_bytes(), MEDIA[name]
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            for path in sorted(self.folder.glob("masks/[!.]*.png")):
                archive.write(self._inside(path), legible(f"masks/{path.name}"))
        return file.getvalue(), MEDIA[name]

    def overlay(self, name: str) -> tuple[bytes, str] | None:
        """One of the pictures to which the report leads."""
        path = {path.name: path for path in self.folder.glob("overlays/*.jpg")}.get(name)
        return (self._inside(path).read_bytes(), "image/jpeg") if path else None

    def _inside(self, path: Path) -> Path:
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise InputError(f"{path}: is a link to a file outside the results")
        return path


def as_typed(command: list[str]) -> str:
    return legible(shlex.join(["curvtool", *command]))
