"""One fit: what the worker is given, and what is added to the model that it makes."""

import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from curvtool.annotate.catalog import Item
from curvtool.annotate.lessons import FOLDER, Lessons
from curvtool.annotate.shelf import FEEDBACK, Shelf
from curvtool.utils.files import read_json, write_json

MAX_UNLABELLED = 24
# A refit keeps what the first fit made of the curves' colour and scale. So when the strokes have
# grown this many times over, the next fit begins anew.
MAX_GROWTH = 3


@dataclass(frozen=True)
class FitOptions:
    """`unlabeled` are images to learn from in place of the folder's own."""

    unlabeled: list[Item] = field(default_factory=list)
    minutes: float | None = None
    cfg_options: list[str] = field(default_factory=list)


class Fitting:
    """Works in the folder `scratch`, so that the current model stays whole until `model` is."""

    def __init__(self, shelf: Shelf, items: list[Item], options: FitOptions, scratch: Path) -> None:
        self.shelf, self.options, self.scratch = shelf, options, scratch
        self.model = scratch / "model"
        # A model that is opened with other images keeps those that it was fitted on.
        own, last = {item.place for item in items}, shelf.lessons
        foreign = [item for item in last.copies if item.place not in own]
        self._gone = [item for item in foreign if not item.path.exists()]
        taught = [*items, *(item for item in foreign if item not in self._gone)]
        self.lessons = Lessons.collect(taught, shelf.choices.selection, scratch / "strokes")
        has_grown = self.lessons.first_length > MAX_GROWTH * last.first_length
        self.goes_on = not has_grown and last.are_within(self.lessons)
        if self.goes_on:
            self.lessons = replace(self.lessons, first_length=last.first_length)
        others = options.unlabeled or items
        count = min(len(others), MAX_UNLABELLED)
        self._others = [others[number * len(others) // count] for number in range(count)]

    def job(self) -> dict[str, Any]:
        """For `worker.fit`."""
        return dict(
            kind="fit",
            images=[self._plane(item) | files for item, files in self.lessons.copies.items()],
            unlabeled=[*map(self._plane, self._others)],
            output=self.model,
            # Stages of strokes that have changed since would fill the user's own cache.
            cache=self.scratch / "cache",
            start_from=self.shelf.folder if self.goes_on else None,
            minutes=self.options.minutes,
            cfg_options=self.options.cfg_options,
            **asdict(self.lessons.selection),
        )

    def legible(self, line: str) -> str:
        """With the user's files in place of the copies."""
        names: dict[Path, Any] = {self.model: self.shelf.folder}
        for item, copies in self.lessons.copies.items():
            names |= {copy: item.files[kind] for kind, copy in copies.items()}
            names[self._plane(item)["copy"]] = item.name
        for path, name in names.items():
            line = line.replace(str(path), str(name))
        return line

    def finish(self, printed_warnings: list[str]) -> None:
        """Give the model its lessons, all its warnings, and the id of each doubtful image."""
        path = self.model / FEEDBACK
        feedback = read_json(path) if path.exists() else {}
        warnings = [*map(self.legible, feedback.get("warnings", [])), *printed_warnings]
        warnings += [f"{i.name} is gone, so the model no longer learns from it" for i in self._gone]
        ids = {
            file.resolve(): item.id
            for item in (*self.lessons.copies, *self._others)
            for file in (item.path, self._plane(item)["copy"])
        }
        places = [p | dict(id=ids.get(Path(p["image"]))) for p in feedback.get("places", [])]
        write_json(path, feedback | dict(warnings=[*dict.fromkeys(warnings)], places=places))
        shutil.move(self.scratch / "strokes", self.model / FOLDER)
        self.lessons.write_index(self.model / FOLDER, self.shelf.folder)

    def _plane(self, item: Item) -> dict[str, Any]:
        return dict(path=item.place, label=item.label, copy=self.scratch / f"{item.id}.ome.tif")
