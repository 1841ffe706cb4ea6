"""What a model learned from: a copy of each image's strokes, kept in the model's folder.

Drawing goes on during a fit, so the fit reads these copies. They also tell which strokes are news
to the model, and which images a model was fitted on when it is opened with others.
"""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from curvtool.annotate.catalog import Item, list_items
from curvtool.annotate.strokes import CURVES, KINDS, is_ours
from curvtool.imaging.images import decode
from curvtool.imaging.selection import DEFAULT, Selection
from curvtool.utils.files import read_json, write_json

FOLDER, INDEX = Path("fit", "strokes"), "index.json"
# Where a model of the first release holds its one trace.
ONE_TRACE = ".trace.png"


@dataclass(frozen=True)
class Lessons:
    """`copies` gives each item's files of strokes by their kind."""

    copies: dict[Item, dict[str, Path]]
    selection: Selection = DEFAULT
    time: float | None = None
    #: The pixels of curve strokes in the fit that began this line of refits.
    first_length: int = 0

    @classmethod
    def collect(cls, items: list[Item], selection: Selection, folder: Path) -> "Lessons":
        """Copy the items' strokes to `folder`."""
        folder.mkdir(parents=True)
        copies: dict[Item, dict[str, Path]] = {}
        length = 0
        for item in items:
            for kind, path in item.files.items():
                count = int(np.count_nonzero(decode(path))) if is_ours(path) else None
                if path.exists() and count != 0:
                    number = len(copies) - (item in copies)
                    copy = shutil.copyfile(path, folder / f"{number}_{kind}{path.suffix}")
                    copies.setdefault(item, {})[kind] = copy
                    length += (count or 0) * (kind == CURVES)
        return cls(copies, selection, time.time(), length)

    def write_index(self, folder: Path, home: Path) -> None:
        """Paths are relative to the model's `home`, so that a folder can move with its model."""
        images = [
            dict(image=_from(home, item.path), plane=item.label, trace=_from(home, item.trace))
            for item in self.copies
        ]
        facts = dict(time=self.time, first_length=self.first_length, **asdict(self.selection))
        write_json(folder / INDEX, facts | dict(images=images))

    @classmethod
    def of(cls, model: Path, home: Path) -> "Lessons":
        """Of any model. Those that the page did not fit have no `time`."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            index, copies = read_json(model / FOLDER / INDEX), {}
            for number, entry in enumerate(index["images"]):
                image, trace = (_at(home, entry[key]) for key in ("image", "trace"))
                files = {k: p for k in KINDS for p in (model / FOLDER).glob(f"{number}_{k}.*")}
                copies[Item(image, entry["plane"], trace)] = files
            selection = Selection(index["channel"], index["stack"])
            return cls(copies, selection, float(index["time"]), int(index["first_length"]))
        with suppress(OSError, ValueError, KeyError, TypeError):
            traces = read_json(model / "fit" / "config.json")["traces"]
            rows = traces["pairs" if "pairs" in traces else "images"]
            return cls(dict(_of_pair(Path(row[0]), Path(row[1]), model) for row in rows if row[1]))
        return cls({})

    def files_of(self, item: Item) -> dict[str, Path]:
        matches = (k for k in self.copies if (k.place, k.label) == (item.place, item.label))
        return next((self.copies[known] for known in matches), {})

    def are_within(self, later: "Lessons") -> bool:
        """Whether strokes were only added since. If so, a fit can go on from this one's model."""
        return (
            self.time is not None
            and self.selection == later.selection
            and all(
                kind in later.files_of(item) and _covers(later.files_of(item)[kind], path)
                for item, files in self.copies.items()
                for kind, path in files.items()
            )
        )


def _of_pair(image: Path, trace: Path, model: Path) -> tuple[Item, dict[str, Path]]:
    if trace.name != ONE_TRACE:
        return Item(image, "", trace), {CURVES: trace}
    live = list_items([image], DEFAULT)[0] if image.exists() else None
    copy = model / ONE_TRACE
    return live if live and live.has_strokes else Item(image, "", copy), {CURVES: copy}


def _covers(later: Path, earlier: Path) -> bool:
    if later.read_bytes() == earlier.read_bytes():
        return True
    if not (is_ours(later) and is_ours(earlier)):
        return False
    now, before = decode(later), decode(earlier)
    return now.shape == before.shape and bool(np.all(now >= before))


def _from(home: Path, path: Path) -> str:
    place, start = path.parent.resolve() / path.name, home.resolve()
    return os.path.relpath(place, start) if place.anchor == start.anchor else str(place)


def _at(home: Path, path: str) -> Path:
    return Path(os.path.normpath(home.resolve() / path))
