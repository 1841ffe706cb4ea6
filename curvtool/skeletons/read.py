"""Reading a trace, however it was drawn and saved, as centre lines."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from skimage.morphology import skeletonize

from curvtool.errors import InputError
from curvtool.imaging.images import size_text
from curvtool.imaging.masks import brightest, is_photograph, sample_grid, split_alpha
from curvtool.imaging.planes import source_name
from curvtool.skeletons.formats import VECTOR_SUFFIXES, draw_vector_trace
from curvtool.utils.files import PathLike

# Under a half, since an anti-aliased line that runs between two pixels gives each one half.
_INK_LEVEL = 0.4
_CRISP_LEVEL = 0.75
# A stroke's greatest half-width: this many pixels, or this share of the image's shorter side.
_MAX_RADIUS_PX, _MAX_RADIUS_SHARE = 16, 0.06


def read_skeleton(source: PathLike | np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A trace as centre lines one pixel wide, for an image of height and width `shape`.

    The source is a picture of the lines alone, in any colours on a plain or transparent ground, a
    label image, a LabelMe file or Fiji ROIs. Lines already one pixel wide are left as they are.
    """
    name = source_name(source)
    if not isinstance(source, np.ndarray) and Path(source).suffix.lower() in VECTOR_SUFFIXES:
        ink, crisp = draw_vector_trace(Path(source), shape), True
    else:
        ink, crisp = _read_ink(source, shape)
    if not ink.any():
        raise InputError(f"{name}: is empty; it holds no traced line")
    radius = cv2.distanceTransform(np.pad(ink, 1).view(np.uint8), cv2.DIST_L2, 3).max()
    if radius > max(_MAX_RADIUS_PX, _MAX_RADIUS_SHARE * min(shape)):
        raise InputError(
            f"{name}: holds a filled area {2 * radius:.0f} px across, so it is a photograph or a "
            "region, not a trace; give the lines alone"
        )
    # Crossings of thin lines make a few 2x2 blocks too.
    blocks = ink[1:, 1:] & ink[:-1, 1:] & ink[1:, :-1] & ink[:-1, :-1]
    if crisp and radius < 1.5 and blocks.sum() <= 0.02 * ink.sum():
        return ink
    # Zhang's thinning, the default, eats diagonal lines that are two pixels wide.
    return skeletonize(ink, method="lee")


def _read_ink(source: PathLike | np.ndarray, shape: tuple[int, int]) -> tuple[np.ndarray, bool]:
    """The pixels that differ from the commonest colour, and whether their edges are crisp."""
    name = source_name(source)
    pixels, alpha = split_alpha(source)
    if pixels.shape[:2] != tuple(shape):
        raise InputError(f"{name}: is {size_text(pixels)}, but its image is {shape[1]}x{shape[0]}")
    if alpha is not None and _commonest(alpha) < alpha.max():
        pixels, alpha = alpha[..., None], None
    ground = np.array([_commonest(channel) for channel in np.moveaxis(pixels, 2, 0)], np.float32)
    strength = brightest(np.abs(pixels.astype(np.float32) - ground))
    if alpha is not None:  # an opaque canvas with holes, whose hidden colours are no ink
        strength *= alpha == alpha.max()
    if is_photograph(strength):
        raise InputError(
            f"{name}: looks like a photograph, or lines drawn over one; "
            "save the lines alone, on a plain or transparent layer"
        )
    if not _is_flat(strength):
        ink = strength > _INK_LEVEL * strength.max()
        return ink, bool(strength[ink].min() > _CRISP_LEVEL * strength.max())
    if pixels.shape[2] == 1 and (labels := len(np.unique(strength[strength > 0]))) > 1:
        warnings.warn(f"{name}: holds {labels} labels, and all are read as curves", stacklevel=3)
    return strength > 0, True


def _commonest(channel: np.ndarray) -> float:
    values, counts = np.unique(sample_grid(channel), return_counts=True)
    return float(values[counts.argmax()])


def _is_flat(strength: np.ndarray) -> bool:
    """Whether each stroke has one value, as labels do: then a low value is no faint fringe."""
    touching = equal = 0
    for a, b in ((strength[1:], strength[:-1]), (strength[:, 1:], strength[:, :-1])):
        both = (a > 0) & (b > 0)
        touching += int(np.count_nonzero(both))
        equal += int(np.count_nonzero(both & (a == b)))
    return equal >= 0.8 * touching
