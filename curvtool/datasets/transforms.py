"""Transforms of one sample on its way to a patch. `Patches` states what they are given."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from curvtool.imaging.geometry import dilate, random_corner, window
from curvtool.registry import TRANSFORMS
from curvtool.skeletons.simulate import noisy_skeleton

FOCUS_TRIES = 8


def _is_inside(matrix: np.ndarray, size: int, shape: tuple[int, int]) -> bool:
    half = (size - 1) / 2
    return all(
        half * (abs(a) + abs(b)) - 0.01
        <= half * (a + b) + shift
        <= side - 0.99 - half * (abs(a) + abs(b))
        for (a, b, shift), side in zip(matrix.tolist(), shape[::-1], strict=True)
    )


@TRANSFORMS.register_module()
class RandomPatch(BaseTransform):
    """Cut a square of `size` pixels, in one resampling of every array of the sample.

    Where the square leaves the image, the image is mirrored and `weight` is 0.

    Args:
        flip: mirror, and turn by quarter turns.
        rotate: the probability of a turn by any angle.
        zoom: the range of magnification of such a turned patch.
        focus: the probability that a patch is placed on one of the sample's `marks`, which are
            points, or else on a curve of its `label`.
    """

    def __init__(
        self,
        flip: bool = True,
        rotate: float = 0.0,
        zoom: Sequence[float] = (1, 1),
        focus: float = 0.0,
    ) -> None:
        self.flip, self.rotate, self.zoom, self.focus = flip, rotate, np.log(zoom), focus

    def transform(self, results: dict) -> dict:
        size, shape = results["size"], results["image"].shape[:2]
        matrix, is_exact = self._placement(self._corner(results), size, results["rng"])
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if is_exact else cv2.INTER_LINEAR)

        def cut(array: np.ndarray, border: int = cv2.BORDER_REFLECT) -> np.ndarray:
            plain = array.view(np.uint8) * np.uint8(255) if array.dtype == bool else array
            patch = cv2.warpAffine(plain, matrix, (size, size), flags=flags, borderMode=border)
            patch = patch.reshape(size, size, *array.shape[2:])
            return patch / np.float32(255) if array.dtype == bool else patch

        weight = results.pop("weight", None)
        for key, value in results.items():
            if isinstance(value, np.ndarray) and value.shape[:2] == shape:
                results[key] = cut(value)
        if weight is None and _is_inside(matrix, size, shape):
            results["weight"] = np.ones((size, size), np.float32)
        else:
            weight = np.ones(shape, np.uint8) if weight is None else weight
            results["weight"] = cut(weight, cv2.BORDER_CONSTANT).astype(np.float32, copy=False)
        return results

    def _corner(self, sample: dict) -> list[int]:
        size, rng = sample["size"], sample["rng"]
        is_focused = self.focus and "label" in sample and rng.random() < self.focus
        if is_focused and len(sample.get("marks", ())):
            centre = rng.choice(sample["marks"]) + rng.integers(-size // 3, size // 3 + 1, 2)
            return [part.start for part in window(sample["image"].shape, centre, size)]
        for _ in range(FOCUS_TRIES):
            corner = random_corner(sample["image"].shape, (size, size), rng)
            if not is_focused:
                break
            middle = tuple(slice(max(at + size // 6, 0), at + size - size // 6) for at in corner)
            if sample["label"][middle].max() > 0.5:
                break
        return corner

    def _placement(
        self, corner: list[int], size: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, bool]:
        """From the patch's (x, y) to the image's, and whether pixels land on pixels."""
        centre = [start + (size - 1) / 2 for start in corner[::-1]]
        is_exact = rng.random() >= self.rotate
        angle = rng.integers(4) * np.pi / 2 * self.flip if is_exact else rng.uniform(0, 2 * np.pi)
        shrink = 1 if is_exact else np.exp(-rng.uniform(*self.zoom))
        cos, sin = shrink * math.cos(angle), shrink * math.sin(angle)
        mirror = -1 if self.flip and rng.random() < 0.5 else 1
        rows = zip(((cos * mirror, -sin), (sin * mirror, cos)), centre, strict=True)
        return np.array([(a, b, c - (a + b) * (size - 1) / 2) for (a, b), c in rows]), is_exact


@TRANSFORMS.register_module()
class RandomFrame(BaseTransform):
    """Black out a patch beyond a random arc, as a lens or a shutter does.

    A model whose traced image has no such frame would take the rim of one for a curve.
    """

    def __init__(self, prob: float = 0.08) -> None:
        self.prob = prob

    def transform(self, results: dict) -> dict:
        size, rng = results["size"], results["rng"]
        if rng.random() >= self.prob:
            return results
        radius = size * np.exp(rng.uniform(-0.5, 2))
        centre = (radius - size * rng.uniform(-0.1, 0.4)) * np.exp(2j * np.pi * rng.random())
        rows, columns = np.indices((size, size)) - size / 2
        depth = radius - np.abs(columns + 1j * rows - centre)
        inside = np.clip(0.5 + depth / rng.uniform(1, 4), 0, 1).astype(np.float32)
        black = np.float32(rng.uniform(0, 0.3) * results["image"].mean())
        results["image"] = black + inside[..., None] * (results["image"] - black)
        results["label"] = inside * results["label"]
        return results


@TRANSFORMS.register_module()
class DrawTrace(BaseTransform):
    """Add a `trace` of the patch's label, shaken by a deviation within `jitter`, in pixels."""

    # The thinnest curves cover no pixel by half.
    COVERED = 0.25

    def __init__(self, jitter: Sequence[float] = (0.5, 1.6)) -> None:
        self.jitter = jitter

    def transform(self, results: dict) -> dict:
        rng = results["rng"]
        trace = noisy_skeleton(results["label"] > self.COVERED, rng, rng.uniform(*self.jitter))
        results["trace"] = trace.astype(np.float32)
        return results


@TRANSFORMS.register_module()
class IgnoreNearSkeleton(BaseTransform):
    """Weigh 0 within `radius` of the skeleton, so that an inpainter never learns to draw curves.

    It goes before `RandomPatch`, since a curve just outside a patch reaches into it.
    """

    def __init__(self, radius: float) -> None:
        self.radius = radius

    def transform(self, results: dict) -> dict:
        results["weight"] = ~dilate(results.pop("skeleton"), self.radius)
        return results
