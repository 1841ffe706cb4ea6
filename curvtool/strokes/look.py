"""The colour, polarity and size in which the general model sees the traced curves best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from curvtool.errors import InputError
from curvtool.imaging.geometry import blur, dilate, window
from curvtool.imaging.images import to_channels
from curvtool.inference import survey
from curvtool.inference.contract import Predictable
from curvtool.inference.survey import Trial
from curvtool.skeletons.simulate import rescale
from curvtool.strokes.bands import band_width
from curvtool.strokes.example import Example

# Each zoom is tried on a window of this many pixels, in this many of the traced images.
TRIAL_SIDE, TRIAL_IMAGES = 640, 3
# The general model knows the traced curves if it finds this share of them by itself.
KNOWN = 0.3
# Bands that it does not know are told by what lies around them, so they are shrunk to this width,
# and at least by this zoom.
BAND_WIDTH, BAND_ZOOM = 12, 0.5
THIN = 2.5
# Of the channels' total variance. Without it, the weights would chase the noise between them.
SHRINKAGE = 0.05
TURNS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "turned by 180 degrees": lambda plane: plane[::-1, ::-1],
    "turned by 90 degrees": np.rot90,
    "turned by 270 degrees": lambda plane: np.rot90(plane, 3),
    "upside down": np.flipud,
    "mirrored": np.fliplr,
}


@dataclass(frozen=True)
class Look:
    """`weights` sum an image's channels to a signal in which the curves are bright.

    `found` is the share of the strokes that the general model finds unaided, and `width` the
    curves' mean width after the zoom.
    """

    weights: list[float]
    zoom: float
    found: float
    width: float

    @property
    def is_known(self) -> bool:
        return self.found >= KNOWN

    @property
    def is_bright(self) -> bool:
        return sum(self.weights) > 0

    @property
    def threshold(self) -> float:
        """A model that learned the curves from the strokes alone is too shy in other images."""
        return round(float(np.interp(self.found, (KNOWN, 2 * KNOWN), (0.3, 0.5))), 2)

    def traced_share(self, length: float) -> float:
        """How many training patches to cut from the traced images for each one from the others.

        A model that dwells on a short trace forgets the curves that it knew, if it knew any.
        """
        by_length = np.interp(length * self.zoom, (400, 4000), (0.35, 1.5))
        return round(float(np.interp(self.found, (KNOWN, 0.75), (2, by_length))), 2)

    def signal(self, image: np.ndarray) -> np.ndarray:
        return to_channels(image, len(self.weights)) @ np.array(self.weights, np.float32)

    def describe(self) -> str:
        kind = f"{'bright' if self.is_bright else 'dark'} curves" if self.is_known else "bands"
        return f"{kind}, about {self.width / self.zoom:.1f} px wide, at a zoom of {self.zoom:g}"


def share_found(probability: np.ndarray, strokes: np.ndarray) -> float:
    """Of the strokes' length, beyond what lines drawn blindly would get."""
    near = cv2.dilate(probability, np.ones((5, 5), np.uint8))
    return float((near[strokes].mean() - near.mean()) / (1.001 - near.mean()))


def _matched_weights(excerpts: Sequence[Example]) -> np.ndarray:
    """A matched filter: the strokes' colour, over the covariance of all thin detail."""
    on, anywhere = [], []
    for one in excerpts:
        detail = blur(one.image, 1.2) - blur(one.image, 4)
        on.append(detail[one.skeleton])
        anywhere.append(detail[::3, ::3].reshape(-1, detail.shape[2]))
    covariance = np.atleast_2d(np.cov(np.concatenate(anywhere).T))
    covariance += (SHRINKAGE * np.trace(covariance) + 1e-12) * np.eye(len(covariance))
    weights = np.linalg.solve(covariance, np.concatenate(on).mean(axis=0) + 1e-12)
    return weights / np.abs(weights).sum()


def _excerpt(example: Example, zoom: float) -> Example:
    """The window with the most strokes in it, zoomed, and with its frame filled."""
    points, side = np.argwhere(example.skeleton), TRIAL_SIDE / zoom
    points = points[:: len(points) // 200 + 1]
    near = (np.abs(points[:, None] - points) < side / 2).all(axis=2)
    part = window(example.skeleton.shape, points[near.sum(axis=1).argmax()], side)
    view = survey.at_zoom(example.view[part], zoom)
    image = survey.without_frame(survey.at_zoom(example.image[part], zoom), view)
    return Example(example.name, image, view, rescale(example.skeleton[part], view.shape))


def _try(general: Predictable, examples: Sequence[Example], zoom: float) -> Look:
    excerpts = [_excerpt(example, zoom) for example in examples]
    weights = _matched_weights(excerpts).astype(np.float32)
    looks = [_seen(general, excerpts, weights, zoom)]
    if not looks[0].is_known:  # A stroke along a pale stripe can lie on a dark vessel.
        looks.append(_seen(general, excerpts, -weights, zoom))
    return max(looks, key=lambda look: look.found)


def _seen(
    general: Predictable, excerpts: Sequence[Example], weights: np.ndarray, zoom: float
) -> Look:
    seen = [(survey.probability_of(general, one.image @ weights), one.skeleton) for one in excerpts]
    found = np.average([share_found(*one) for one in seen], weights=[s.sum() for _, s in seen])
    widths = np.concatenate([survey.widths_along(p > 0.5, dilate(s, 3)) for p, s in seen])
    width = widths.mean() if len(widths) else 0
    return Look([round(float(w), 3) for w in weights], zoom, float(found), float(width))


def _best(general: Predictable, examples: Sequence[Example]) -> Look:
    looks = {zoom: _try(general, examples, zoom) for zoom in survey.zooms(examples[0].view.shape)}
    # What the model misses is thin more often than not, and would be lost in a smaller image.
    trials = [
        Trial(z, one.found, THIN + one.found * (one.width - THIN)) for z, one in looks.items()
    ]
    best, zoom = survey.best_zoom(trials, 0.85)
    return replace(looks[best.zoom], zoom=zoom, width=looks[best.zoom].width * zoom / best.zoom)


def look_of(
    general: Predictable, examples: Sequence[Example], weights: list[float], zoom: float
) -> Look:
    """The look that an earlier model was fitted in."""
    # Not the other images' strokes: corrections are what a model finds hardest.
    excerpts = [_excerpt(_most_traced(examples)[0], zoom)]
    look = _seen(general, excerpts, np.array(weights, np.float32), zoom)
    if look.is_known:
        return look
    return replace(look, width=band_width(excerpts[0].image, excerpts[0].skeleton) or BAND_WIDTH)


def _most_traced(examples: Sequence[Example]) -> list[Example]:
    traced = (example for example in examples if example.skeleton.any())
    return sorted(traced, key=lambda example: -example.skeleton.sum())[:TRIAL_IMAGES]


def _check_polarity(general: Predictable, examples: Sequence[Example], look: Look) -> None:
    # A correction or two may well lie on a pale stripe in a dark curve.
    traced = [one for one in examples if one.skeleton.sum() > max(one.skeleton.shape) / 2]
    weights = np.array(look.weights, np.float32)
    for example in traced if len(examples) > 1 else ():
        excerpt = [_excerpt(example, look.zoom)]
        same, other = (_seen(general, excerpt, sign * weights, look.zoom) for sign in (1, -1))
        if other.found > 2 * KNOWN and same.found < KNOWN / 2:
            raise InputError(
                f"{example.name}: its traced curves are {'bright' if other.is_bright else 'dark'}, "
                "and those of the other images are not; fit a model to each kind"
            )


def choose_look(general: Predictable, examples: Sequence[Example], check: bool = True) -> Look:
    """With `check`, it raises if the strokes pass by the clear curves of their image."""
    traced = _most_traced(examples)
    look = _best(general, traced)
    if look.is_known:
        if check:
            _check_polarity(general, examples, look)
        return look
    if check:
        _check_placement(general, traced[0])
    width = band_width(traced[0].image, traced[0].skeleton) or BAND_WIDTH / BAND_ZOOM
    zoom = round(min(BAND_ZOOM, BAND_WIDTH / width), 3)
    return Look(look.weights, zoom, look.found, width * zoom)


def _has_clear_curves(general: Predictable, example: Example) -> bool:
    """In clutter, the model is about as sure of bright lines as of dark ones."""
    greys = [_excerpt(example, zoom).image.mean(axis=2) for zoom in (1, 0.5, 0.25)]
    less, more = sorted(
        np.mean([(survey.probability_of(general, sign * grey) > 0.9).mean() for grey in greys])
        for sign in (1, -1)
    )
    return bool(more > 8 * less + 0.002)


def _check_placement(general: Predictable, example: Example) -> None:
    for how, turn in TURNS.items():
        if (strokes := turn(example.skeleton)).shape == example.skeleton.shape:
            turned = replace(example, skeleton=np.ascontiguousarray(strokes))
            if _best(general, [turned]).found > 2 * KNOWN:
                raise InputError(
                    f"{example.name}: its strokes lie on no curves, but would if they were {how}; "
                    "the tracing program may have ignored the photograph's EXIF rotation"
                )
    if _has_clear_curves(general, example):
        raise InputError(
            f"{example.name}: its strokes lie on none of its curves; is this the trace of another "
            "image or channel? If it is right, pass --cfg-options look.check=False"
        )
