"""The model's masks: of the images that are open, and in the idle time of all the others."""

import itertools
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from curvtool.annotate.branches import corrected
from curvtool.annotate.catalog import Item
from curvtool.annotate.ridge import Follower
from curvtool.annotate.shelf import GENERAL, Shelf
from curvtool.annotate.strokes import CURVES, NO_INK, NOT_CURVES, Ink, Strokes, as_mask, read_ink
from curvtool.annotate.views import Photograph
from curvtool.errors import InputError
from curvtool.imaging.planes import Plane

# The survey judges a large image by its middle, so that it never holds up an open one for long.
SURVEY_SIDE = 1024


def models() -> SimpleNamespace:
    """What needs PyTorch, which must not hold up the page's opening."""
    from curvtool.apis.first_mask import first_mask
    from curvtool.inference.loading import load

    return SimpleNamespace(load=load, first_mask=first_mask)


@dataclass(frozen=True)
class Prediction:
    """`basis` is all that it depends on, and `learned` are the strokes that it already reflects."""

    basis: tuple
    predictor: Any = None
    segmentation: Any = None
    learned: Ink = field(default_factory=NO_INK.copy)
    failure: str = ""
    number: int = field(default_factory=itertools.count(1).__next__)


class Sheet:
    """An image that is open."""

    def __init__(self, item: Item, plane: Plane, strokes: Strokes) -> None:
        self.item, self.plane, self.strokes = item, plane, strokes
        self.photograph, self.follower = Photograph(plane.pixels), Follower(plane.pixels)
        self.prediction = Prediction(())
        self._lock = threading.Lock()
        self._adjusted: tuple[tuple, np.ndarray] | None = None
        self._shown: tuple[tuple, np.ndarray] | None = None

    def mask(self, width_scale: float, sensitivity: float, with_news: bool) -> np.ndarray | None:
        """`with_news` paints in the strokes that the model has yet to learn."""
        with self._lock:
            prediction, version, ink = self.prediction, self.strokes.version, self.strokes.saved
            if prediction.segmentation is None:
                return None
            key = prediction.number, width_scale, sensitivity
            if not self._adjusted or self._adjusted[0] != key:
                predictor, probability = prediction.predictor, prediction.segmentation.probability
                probability = predictor.adjusted(probability, width_scale, sensitivity)
                self._adjusted = key, probability > predictor.threshold
            if not with_news:
                return self._adjusted[1]
            if not self._shown or self._shown[0] != (*key, version):
                news = {kind: np.setdiff1d(ink[kind], prediction.learned[kind]) for kind in ink}
                self._shown = (*key, version), corrected(self._adjusted[1], news)
            return self._shown[1]


class Masks:
    """Predicts in a thread of its own. `verdicts` holds the survey's, by each item's id.

    Args:
        read: gives an item's plane.
        is_idle: whether the survey may have the processor.
    """

    def __init__(
        self,
        shelf: Shelf,
        items: Callable[[], list[Item]],
        read: Callable[[Item], Plane],
        is_idle: Callable[[], bool],
    ) -> None:
        self.shelf, self.items, self.read, self.is_idle = shelf, items, read, is_idle
        self.verdicts: dict[str, dict[str, Any]] = {}
        self.verdict_count = 0
        self._wanted: dict[Sheet, tuple] = {}
        self._loaded: tuple[int, Any] | None = None
        self._changed, self._is_closed = threading.Condition(), False
        self._thread = threading.Thread(target=self._work, daemon=True)

    def refresh(self, sheet: Sheet, is_learning: bool) -> bool:
        """Ask for the sheet's prediction. Returns whether the one that it has is up to date."""
        # Until there is a fitted model, the strokes guide the general one.
        is_guided = is_learning and not self.shelf.has_model and len(sheet.strokes.saved[CURVES])
        basis = (*self._basis(), sheet.strokes.version if is_guided else None)
        if sheet.prediction.basis != basis:
            with self._changed:
                self._wanted.pop(sheet, None)
                self._wanted[sheet] = basis
                self._changed.notify()
                if self._thread.ident is None:
                    self._thread.start()
        return sheet.prediction.basis == basis

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        if self._thread.is_alive():  # Python cannot end cleanly while PyTorch computes.
            self._thread.join()

    def _basis(self) -> tuple:
        return self.shelf.version, self.shelf.choices.selection

    def _work(self) -> None:
        while not self._is_closed:
            with self._changed:
                sheet, basis = self._wanted.popitem() if self._wanted else (None, ())
                item = None if sheet else self._next_in_survey()
                if not (sheet or item):
                    self._changed.wait(0.5)
            if sheet and sheet.prediction.basis != basis:
                try:
                    sheet.prediction = self._predict(sheet, basis)
                except Exception as error:  # Such as too little memory. Drawing can still go on.
                    sheet.prediction = Prediction(basis, failure=str(error) or repr(error))
            elif item:
                self._judge(item)

    def _predictor(self) -> Any:
        with self.shelf.lock:
            if not self._loaded or self._loaded[0] != self.shelf.version:
                predictor = models().load(self.shelf.folder if self.shelf.has_model else GENERAL)
                predictor.width_scale = predictor.sensitivity = 1  # `Sheet.mask` applies them.
                self._loaded = self.shelf.version, predictor
            return self._loaded[1]

    def _predict(self, sheet: Sheet, basis: tuple) -> Prediction:
        models()  # Slow the first time, so not under the lock.
        pixels, shape, learned = sheet.plane.pixels, sheet.strokes.shape, NO_INK
        with self.shelf.lock:
            predictor = self._predictor()
            with suppress(InputError):
                learned = read_ink(self.shelf.lessons.files_of(sheet.item), shape)
        if basis[-1] is not None:
            curves, others = (as_mask(sheet.strokes.saved[k], shape) for k in (CURVES, NOT_CURVES))
            with suppress(InputError):  # Too little to go on. The fit will say so, if it stays so.
                first = models().first_mask(
                    pixels, curves, others if others.any() else None, selective=False
                )
                return Prediction(basis, predictor, first)
        return Prediction(
            basis, predictor, predictor.segment(pixels, sheet.plane.pixel_size), learned
        )

    def _next_in_survey(self) -> Item | None:
        """The image that has waited longest for a verdict on the current model."""
        if not (self._loaded and self.is_idle()):
            return None
        known = {item: self.verdicts.get(item.id, {}) for item in self.items()}
        due = [item for item, verdict in known.items() if verdict.get("basis") != self._basis()]
        return min(due, key=lambda item: known[item].get("number", -1), default=None)

    def _judge(self, item: Item) -> None:
        from curvtool.apis.report import confidence

        verdict: dict[str, Any] = dict(basis=self._basis(), number=self.verdict_count)
        try:
            plane = self.read(item)
            top, left = (max(0, (side - SURVEY_SIDE) // 2) for side in plane.pixels.shape[:2])
            middle = plane.pixels[top : top + SURVEY_SIDE, left : left + SURVEY_SIDE]
            result = self._predictor().segment(middle, plane.pixel_size)
            verdict |= dict(confidence=confidence(result.probability, result.mask))
            verdict |= dict(problem="; ".join(result.flags))
        except Exception as error:
            verdict |= dict(confidence=0, problem=str(error))
        self.verdicts[item.id] = verdict
        self.verdict_count += 1
