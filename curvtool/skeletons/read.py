"""Reading a trace, however it was drawn and saved, as centre lines."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from skimage.morphology import skeletonize

from curvtool.errors import InputError
from curvtool.imaging.images import size_text
from curvtool.imaging.masks import brightest, commonest, is_photograph, split_alpha, without_no_data
from curvtool.imaging.planes import source_name
from curvtool.skeletons.formats import VECTOR_SUFFIXES, draw_vector_trace
from curvtool.utils.files import PathLike

# Under a half, since an anti-aliased line that runs between two pixels gives each one half.
_INK_LEVEL = 0.4
_CRISP_LEVEL = 0.75
# A stroke's greatest half-width: this many pixels, or this share of the image's shorter side.
_MAX_RADIUS_PX, _MAX_RADIUS_SHARE = 16, 0.06
# How far a coloured stroke's leading channel stands above the others, as a share of white.
_TINT = 0.2
_ROOTPAINTER_ALPHA = 180


def read_skeleton(source: PathLike | np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A trace as centre lines one pixel wide, for an image of height and width `shape`.

    The source is a picture of the lines alone, in any colours on a plain or transparent ground, a
    label image, a LabelMe file or Fiji ROIs. Lines already one pixel wide are left as they are.

    >>> from curvtool.skeletons.read import read_skeleton
    >>> read_skeleton("trace.png", (96, 88)).dtype
    dtype('bool')
    """
    return read_strokes(source, shape)[0]


def read_strokes(
    source: PathLike | np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The centre lines that `read_skeleton` gives, and the area that is marked as no curve.

    That area is empty unless the picture has RootPainter's colours: red on curves, green beside.
    """
    ink, crisp, not_curves = read_ink(source, shape)
    lines = centre_lines(source_name(source), ink, crisp)
    return lines, not_curves & ~lines


def read_ink(
    source: PathLike | np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, bool, np.ndarray]:
    """All that was drawn, whether its edges are crisp, and RootPainter's green strokes."""
    name = source_name(source)
    if not isinstance(source, np.ndarray) and Path(source).suffix.lower() in VECTOR_SUFFIXES:
        return draw_vector_trace(Path(source), shape), True, np.zeros(shape, bool)
    pixels, alpha = split_alpha(source)
    if pixels.shape[:2] != tuple(shape):
        raise InputError(f"{name}: is {size_text(pixels)}, but its image is {shape[1]}x{shape[0]}")
    pixels, alpha, not_curves = _lift_green(name, without_no_data(pixels), alpha)
    return *_find_ink(name, pixels, alpha), not_curves


def is_full_mask(ink: np.ndarray, lines: np.ndarray) -> bool:
    """Whether the ink's width varies as that of real curves does. A pen's does not."""
    radii = cv2.distanceTransform(np.pad(ink, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1][lines]
    thin, thick = np.percentile(radii, [15, 85])
    return bool(thick - thin > 0.9 and thick > 1.6 * thin)


def _lift_green(
    name: str, pixels: np.ndarray, alpha: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """The picture without the green strokes that stand beside red ones, and those strokes."""
    unchanged = pixels, alpha, np.zeros(pixels.shape[:2], bool)
    if pixels.shape[2] != 3:
        return unchanged
    shown = np.ones(pixels.shape[:2], bool) if alpha is None else alpha > 0
    r, g, b = np.moveaxis(pixels.astype(np.float32), 2, 0)
    least = _TINT * float(pixels.max())
    red, green = (shown & (a - np.maximum(c, b) > least + abs(c - b)) for a, c in ((r, g), (g, r)))
    if not green.any():
        return unchanged
    if not red.any():
        if alpha is not None and alpha.max() == _ROOTPAINTER_ALPHA and (green == shown).all():
            raise InputError(f"{name}: holds only RootPainter's green strokes; mark curves in red")
        return unchanged
    coloured = shown & (np.ptp([r, g, b], axis=0) > 2 * least)
    ground = ~(red | green)
    is_palette = (coloured & ground).sum() > 0.1 * min(red.sum(), green.sum())
    if is_palette or (alpha is None and ground.mean() < 0.1):  # Or green is the ground.
        return unchanged
    # With the faint edge that smoothing and JPEG leave around a stroke.
    lifted = cv2.dilate(green.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool) & ~red
    if alpha is not None and (~shown)[ground].mean() > 0.5:
        painted = green & (alpha > _INK_LEVEL * alpha[green].max())
        return np.where(lifted, 0, alpha)[..., None], None, painted
    return np.where(lifted[..., None], commonest(pixels[ground][None]), pixels), alpha, green


def centre_lines(name: str, ink: np.ndarray, crisp: bool) -> np.ndarray:
    if not ink.any():
        raise InputError(f"{name}: is empty; it holds no traced line")
    radius = cv2.distanceTransform(np.pad(ink, 1).view(np.uint8), cv2.DIST_L2, 3).max()
    if radius > max(_MAX_RADIUS_PX, _MAX_RADIUS_SHARE * min(ink.shape)):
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


def _find_ink(name: str, pixels: np.ndarray, alpha: np.ndarray | None) -> tuple[np.ndarray, bool]:
    """The pixels that differ from the commonest colour, and whether their edges are crisp."""
    if alpha is not None and commonest(alpha[..., None]) < alpha.max():
        pixels, alpha = alpha[..., None], None
    ground = commonest(pixels).astype(np.float32)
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
        warnings.warn(f"{name}: holds {labels} labels, and all are read as curves", stacklevel=4)
    return strength > 0, True


def _is_flat(strength: np.ndarray) -> bool:
    """Whether each stroke has one value, as labels do: then a low value is no faint fringe."""
    touching = equal = 0
    for a, b in ((strength[1:], strength[:-1]), (strength[:, 1:], strength[:, :-1])):
        both = (a > 0) & (b > 0)
        touching += int(np.count_nonzero(both))
        equal += int(np.count_nonzero(both & (a == b)))
    return equal >= 0.8 * touching
