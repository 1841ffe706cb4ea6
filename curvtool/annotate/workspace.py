"""What the page shows and can ask for: one image, its trace and its model."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np

from curvtool.annotate.fitting import Fitting
from curvtool.annotate.ridge import Follower, Polarity
from curvtool.annotate.trace import Trace
from curvtool.annotate.views import Photograph, Region, mask_picture
from curvtool.errors import InputError
from curvtool.imaging.images import read_pixels
from curvtool.imaging.pairing import is_annotation, list_images, stem
from curvtool.imaging.pictures import GREEN
from curvtool.imaging.selection import DEFAULT, Selection

BLUE = (0, 170, 255)
MAX_COORDINATE = 10**6
MAX_WIDTH = 30_000  # OpenCV's thickest line


class Workspace:
    """By default the trace is `<stem>_trace.png` and the model `<stem>_model`, beside the image.

    Args:
        start: a trace in any format to begin with.
        unlabeled: a folder of more images, for `curvtool fit`, as are the `fit_options`.
        overwrite: allow changing a trace or a model that the page did not make.
        selection: the channel and projection to show, to fit on and to predict.
    """

    def __init__(
        self,
        image: Path,
        trace: Path | None = None,
        model: Path | None = None,
        start: Path | None = None,
        unlabeled: Path | None = None,
        fit_options: Sequence[str] = (),
        overwrite: bool = False,
        selection: Selection = DEFAULT,
    ) -> None:
        pixels = read_pixels(image, selection)
        trace = trace or image.with_name(f"{stem(image)}_trace.png")
        model = model or image.with_name(f"{stem(image)}_model")
        if trace.exists() and trace.samefile(image):
            raise InputError(f"{trace}: is the image itself; name a new file for the trace")
        if unlabeled:
            list_images([unlabeled])  # Refused now, and not after the tracing.
            if trace.parent.resolve() == unlabeled.resolve() and not is_annotation(trace):
                raise InputError(
                    f"{trace}: would be taken for an image; end its name in _trace.png"
                )
            fit_options = ["--unlabeled", str(unlabeled.absolute()), *fit_options]
        self.name = image.name
        self.fitting = Fitting(image, model, fit_options, overwrite, selection)
        self.trace = Trace(trace, (pixels.shape[0], pixels.shape[1]), start, overwrite)
        self.photograph, self.follower = Photograph(pixels), Follower(pixels)
        self._lock = threading.RLock()

    def state(self) -> dict[str, Any]:
        with self._lock:
            trace = self.trace
            # The status first: once it says "done", the prediction is there.
            return dict(
                fit=self.fitting.status(),
                name=self.name,
                height=trace.lines.shape[0],
                width=trace.lines.shape[1],
                trace_path=str(trace.path),
                model_path=str(self.fitting.model),
                traced=int(np.count_nonzero(trace.lines)),
                can_undo=bool(trace.done),
                can_redo=bool(trace.undone),
                versions=dict(trace=trace.version, prediction=self.fitting.prediction_version),
            )

    def act(self, action: str, request: Mapping[str, Any]) -> dict[str, Any]:
        """Carry out one request of the page, and give the state after it."""
        with self._lock:
            match action:
                case "draw":
                    self.trace.draw(_points(request))
                case "erase":
                    self.trace.erase(_points(request), _number(request, "width", 0, MAX_WIDTH))
                case "follow":
                    self._follow(request)
                case "undo":
                    self.trace.undo()
                case "redo":
                    self.trace.redo()
                case "fit":
                    self.fitting.fit(self.trace)
                case "stop":
                    self.fitting.stop()
                case _:
                    raise InputError(f"{action!r} is not an action")
            return self.state()

    def picture(self, layer: str, query: Mapping[str, str]) -> tuple[bytes, str]:
        """A region of a layer, and its media type."""
        region = Region(*(int(query[key]) for key in ("top", "left", "height", "width", "step")))
        if layer == "image":
            contrast, brightness = (
                _number(query, key, -1, 1) for key in ("contrast", "brightness")
            )
            local = query.get("local") == "true"
            return self.photograph.picture(region, contrast, brightness, local), "image/bmp"
        if layer == "trace":
            with self._lock:
                return mask_picture(self.trace.lines, region, BLUE, solid=True), "image/png"
        if layer == "prediction" and self.fitting.prediction is not None:
            return mask_picture(self.fitting.prediction, region, GREEN, solid=False), "image/png"
        raise InputError(f"there is no {layer!r} to show")

    def _follow(self, request: Mapping[str, Any]) -> None:
        ends, polarity = _points(request), request["polarity"]
        if len(ends) != 2 or polarity not in get_args(Polarity):
            raise InputError("following needs two points and a polarity")
        snap = _number(request, "snap", 0, MAX_WIDTH)
        self.trace.draw(self.follower.follow(ends, polarity, snap))


def _points(request: Mapping[str, Any]) -> np.ndarray:
    points = np.array(request["points"], float)
    if points.shape[1:] != (2,) or not (np.abs(points) < MAX_COORDINATE).all():
        raise InputError("points must be a list of (row, column)")
    return points


def _number(request: Mapping[str, Any], key: str, low: float, high: float) -> float:
    if not low <= float(request[key]) <= high:
        raise InputError(f"{key} must be from {low} to {high}")
    return float(request[key])
