"""What the page can ask for: a folder's images, their strokes, and one model."""

import hashlib
import os
import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from curvtool.annotate import catalog, request
from curvtool.annotate.catalog import Item
from curvtool.annotate.editing import EDITS, edit, picked
from curvtool.annotate.fitting import FitOptions
from curvtool.annotate.learner import Learner
from curvtool.annotate.masks import Masks, Sheet
from curvtool.annotate.results import Results
from curvtool.annotate.shelf import SLIDERS, Shelf
from curvtool.annotate.strokes import CURVES, Strokes, is_ours, read_ink
from curvtool.annotate.views import Region, ink_picture, mask_picture, thumbnail
from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.listing import stem
from curvtool.imaging.pairing import is_annotation
from curvtool.imaging.planes import Plane, read_plane
from curvtool.imaging.selection import DEFAULT, Selection
from curvtool.utils.spreadsheet import legible

OPEN_IMAGES = 3


class Workspace:
    """`target` is a folder of images, or one image. See `curvtool annotate --help` for the rest."""

    def __init__(
        self,
        target: Path,
        trace: Path | None = None,
        model: Path | None = None,
        start: Path | None = None,
        unlabeled: Path | None = None,
        options: FitOptions | None = None,
        overwrite: bool = False,
        selection: Selection = DEFAULT,
    ) -> None:
        is_folder = target.is_dir()
        if is_folder and (trace or start):
            raise InputError(f"{target}: is a folder; --trace and --start-from are for one image")
        if not target.exists():
            raise InputError(f"{target}: no such file or folder")
        self.target, self.overwrite, self._trace = target, overwrite, trace
        #: The same at each start, so that the browser finds the strokes that it could not send.
        self.id = hashlib.sha256(os.fsencode(f"{target.resolve()}/{trace}")).hexdigest()[:16]
        self._files = catalog.list_photographs(target) if is_folder else [target]
        prefix = target / "curvtool" if is_folder else target.with_name(stem(target))
        others = sorted(target.glob("*_model")) if is_folder else []
        self.shelf = Shelf(model or Path(f"{prefix}_model"), others, overwrite)
        self.results = Results(target, Path(f"{prefix}_results"))

        self._lock, self._done, self.changes = threading.RLock(), set[str](), 0
        self._strokes: dict[Item, Strokes] = {}
        self._sheet = lru_cache(OPEN_IMAGES)(self._open)
        self.choices_in = lru_cache(OPEN_IMAGES)(catalog.choices)
        self._thumbnail = lru_cache(2000)(lambda item, _: thumbnail(self._read(item).pixels))
        was = self.shelf.choices
        wanted = Selection(selection.channel or was.channel, selection.stack or was.stack)
        chosen = catalog.completed(wanted, self._files[0])
        self.shelf.choices = replace(was, channel=chosen.channel, stack=chosen.stack)
        self._list()
        if not is_folder:
            self._check_image(start, unlabeled)
        options = options or FitOptions()
        if unlabeled:
            files = catalog.list_photographs(unlabeled)
            options = replace(options, unlabeled=catalog.list_items(files, chosen))
        self.learner = Learner(self.shelf, self.results, self.listed, options)
        self.masks = Masks(
            self.shelf, self.listed, self._read, lambda: not self.learner.status()["job"]
        )

    @property
    def selection(self) -> Selection:
        return self.shelf.choices.selection

    def begin(self) -> None:
        """Take up the strokes that were saved after the last fit."""
        newest = max(entry.get("time", 0) for entry in self.shelf.listing)
        files = [path for item in self.drawn for path in item.files.values() if path.exists()]
        if any(path.stat().st_mtime > newest for path in files):
            self.learner.fit()

    def close(self) -> None:
        self.learner.close()
        self.masks.close()

    def act(self, action: str, details: Mapping[str, Any]) -> dict[str, Any]:
        """Carry out one request of the page. The answer may hold a `notice` for the user."""
        match action:
            case _ if action in EDITS:
                return self._edit(action, details)
            case "choose":
                self._choose(details)
            case "fit":
                self.learner.fit(at_once=True)
            case "run":
                self.learner.run()
            case "stop":
                self.learner.stop()
            case "restore":
                self.learner.stop()
                self.shelf.restore(str(details["model"]))
                self.learner.ending = ""
            case _:
                raise ValueError(f"{action!r} is not an action")
        return {}

    def picture(self, layer: str, query: Mapping[str, str]) -> tuple[bytes, str]:
        """A region of an image's layer, and its media type."""
        item = self._item(query)
        if layer == "thumbnail":
            return self._thumbnail(item, self.selection), "image/jpeg"
        region = Region(*(int(query[key]) for key in ("top", "left", "height", "width", "step")))
        sheet = self.sheet(item)
        if layer == "image":
            gain, shift = (request.number(query, key, -1, 1) for key in ("contrast", "brightness"))
            local = query.get("local") == "true"
            return sheet.photograph.picture(region, gain, shift, local), "image/bmp"
        if layer == "strokes":
            return ink_picture(sheet.strokes.saved, sheet.strokes.shape, region), "image/png"
        if layer == "mask" and (mask := self.mask(sheet, _sliders(query))) is not None:
            return mask_picture(mask, region), "image/png"
        raise InputError(f"There is no {layer} to show")

    def branch(self, query: Mapping[str, str]) -> list[list[int]]:
        """What a click of Accept or Reject would take."""
        point = [request.number(query, key, -1e6, 1e6) for key in ("row", "column")]
        mask = self.mask(self.sheet(self._item(query)))
        return picked(mask, dict(query, points=[point])).tolist()

    def sheet(self, item: Item) -> Sheet:
        with self._lock:
            sheet = self._sheet(item, self.selection)
            sheet.strokes.catch_up()
            return sheet

    def listed(self) -> list[Item]:
        return list(self.items.values())

    def _list(self) -> None:
        items = catalog.list_items(self._files, self.selection)
        if self._trace and len(items) == 1:
            items = [replace(items[0], trace=self._trace)]
        self.items = {item.id: item for item in items}
        self.drawn = {item for item in items if item.has_strokes}
        self.changes += 1

    def _item(self, details: Mapping[str, Any]) -> Item:
        if details["image"] not in self.items:
            raise InputError("The image is not among those of this folder, channel and stack")
        return self.items[details["image"]]

    def _read(self, item: Item) -> Plane:
        return read_plane(item.path, self.selection, item.label)

    def _open(self, item: Item, selection: Selection) -> Sheet:
        plane = read_plane(item.path, selection, item.label)
        shape = plane.pixels.shape[0], plane.pixels.shape[1]
        if item not in self._strokes or self._strokes[item].shape != shape:
            self._strokes[item] = Strokes(
                item.files, shape, legible(item.path.name), self.overwrite
            )
        return Sheet(item, plane, self._strokes[item])

    def _check_image(self, start: Path | None, unlabeled: Path | None) -> None:
        """One image is refused now, and not once the page is open."""
        item = self.listed()[0]
        trace = self._trace or item.trace
        if (self._trace or start) and len(self.items) > 1:
            raise InputError(
                f"{item.path}: gives several planes; --trace and --start-from need one"
            )
        if trace.exists() and trace.samefile(item.path):
            raise InputError(f"{trace}: is the image itself; name a new file for the trace")
        if trace.suffix.lower() != ".png" or trace.is_dir():
            raise InputError(f"{trace}: a trace is saved as a .png; to load it, use --start-from")
        if unlabeled and trace.parent.resolve() == unlabeled.resolve() and not is_annotation(trace):
            raise InputError(f"{trace}: would be taken for an image; end its name in _trace.png")
        if trace.exists() and not self.overwrite and (start or not is_ours(trace)):
            cause = "already exists" if start else "was not saved by curvtool annotate"
            raise InputError(
                f"{trace}: {cause}; pass --overwrite to change it, or name a new file with --trace "
                "(--start-from copies a trace into it)"
            )
        strokes = self.sheet(item).strokes
        if start:
            if not start.exists():
                raise InputError(f"{start}: no such file")
            strokes.replace(read_ink({CURVES: start}, strokes.shape))
            self.drawn.add(item)

    def mask(self, sheet: Sheet, sliders: Mapping[str, float] | None = None) -> Any:
        values = {name: getattr(self.shelf.choices, name) for name in SLIDERS} | dict(sliders or {})
        return sheet.mask(**values, with_news=self.learner.is_learning)

    def _edit(self, action: str, details: Mapping[str, Any]) -> dict[str, Any]:
        with self._lock:
            sheet, notice = self.sheet(self._item(details)), ""
            before = sheet.strokes.version
            if (
                str(details["id"]) not in self._done
            ):  # Or it comes again, since its answer was lost.
                self.masks.refresh(sheet, self.learner.is_learning)
                notice = edit(sheet, action, details, lambda: self.mask(sheet))
                self._done.add(str(details["id"]))
            if sheet.strokes.version != before:
                drawn = {sheet.item} if sheet.item.has_strokes else set()
                self.drawn = (self.drawn - {sheet.item}) | drawn
                self.changes += 1
                self.learner.fit()
            return dict(notice=notice, version=sheet.strokes.version)

    def _choose(self, details: Mapping[str, Any]) -> None:
        changes: dict[str, Any] = _sliders(details)
        if "pixel_size" in details:
            text = str(details["pixel_size"]).strip()
            changes["pixel_size"] = text and str(PixelSize.parse(text))
        was = self.selection
        now = replace(was, **{k: details[k] or None for k in ("channel", "stack") if k in details})
        if now != was:
            self.learner.stop()
        with self._lock:
            self.shelf.choose(**changes, channel=now.channel, stack=now.stack)
            if now != was:
                self._list()
        if now != was:
            self.learner.ending = ""
            if self.drawn:
                self.learner.fit()


def _sliders(details: Mapping[str, Any]) -> dict[str, float]:
    return {key: request.number(details, key, 0.01, 100) for key in SLIDERS if key in details}
