"""Which values of a file mean black and white.

Only the pixels decide: never their bit depth, and never a few of them. The ranges take no account
of padding or no-data values, so give them a `Scene`'s pixels.
"""

import numpy as np

Range = tuple[float, float]

# The levels are read from GRID x GRID pixels, in BLOCKS x BLOCKS blocks.
GRID, BLOCKS = 256, 8
# Curves are long, so even one reaches more blocks than this. A spot of glare does not.
LOCAL_BLOCKS = 6
# Such a spot widens the range by this many times the rest's, at most.
FENCE = 3
# Floats within 0 to 1 are an image already, unless their white is below this.
DIMMEST_WHITE = 1 / 16
# Values run on this far past black and white, so that what is very bright keeps its shape.
HEADROOM = 32


def grid_of(array: np.ndarray) -> np.ndarray:
    """GRID x GRID evenly spaced pixels; those of a small image repeat."""
    rows, columns = ((2 * np.arange(GRID) + 1) * side // (2 * GRID) for side in array.shape[:2])
    return array[rows].take(columns, axis=1)


def _block_extremes(pixels: np.ndarray, skip: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The blocks' lowest values and their highest, each with the most extreme first."""
    sample = grid_of(pixels)
    if skip is not None:
        sample = np.where(np.atleast_3d(grid_of(skip)), np.nan, sample)
    bands = sample.reshape(BLOCKS, GRID // BLOCKS, BLOCKS, -1)
    lows, highs = (f.reduce(f.reduce(bands, 1), 2).astype(float) for f in (np.fmin, np.fmax))
    finite = np.isfinite(lows) & np.isfinite(highs)
    if not finite.any():
        return np.zeros(1), np.zeros(1)
    return np.sort(lows[finite]), np.sort(highs[finite])[::-1]


def _typical(lows: np.ndarray, highs: np.ndarray) -> Range:
    rank = LOCAL_BLOCKS * len(lows) // BLOCKS**2
    rank = rank if lows[rank] < highs[rank] else 0
    return float(lows[rank]), float(highs[rank])


def typical_range(pixels: np.ndarray, skip: np.ndarray | None = None) -> Range:
    """The values that are met all over the image. Pixels where `skip` is true do not count."""
    return _typical(*_block_extremes(pixels, skip))


def _robust_range(pixels: np.ndarray) -> Range:
    lows, highs = _block_extremes(pixels, None)
    low, high = _typical(lows, highs)
    room = FENCE * (high - low)
    return max(float(lows[0]), low - room), min(float(highs[0]), high + room)


def _is_whole(values: np.ndarray) -> bool:
    """Most of them, since filled voids are not."""
    return bool(2 * np.count_nonzero(values % 1) < np.count_nonzero(values))


def value_range(pixels: np.ndarray, stretched: bool = False) -> Range:
    """The values that become 0 and 1.

    Plain levels keep ratios of brightness. 8 bits run from 0 to 255, and floats within 0 to 1 stay.
    All else runs from 0, or from its darkest if that is negative, to its brightest.
    `stretched` levels run from the darkest to the brightest, so no gain or offset changes them.
    """
    if pixels.dtype == np.uint8 and not stretched:
        return 0.0, 255.0
    low, high = _robust_range(pixels)
    if not stretched and low >= 0 and 1 < high <= 255 and _is_whole(grid_of(pixels)):
        return 0.0, 255.0  # 8 bits, in a wider type.
    if not stretched or low == high:
        is_unit = low >= 0 and DIMMEST_WHITE < high <= 1
        low, high = min(low, 0.0), 1.0 if is_unit else high
    return low, high if high > low else low + max(abs(low), 1)


def display_range(pixels: np.ndarray) -> Range:
    """The stretched range, narrowed until glare leaves the bulk of the image visible."""
    black, white = value_range(pixels, stretched=True)
    low, high = map(float, np.percentile(grid_of(pixels)[::2, ::2].astype(float), [3, 97]))
    room = 2 * FENCE * (high - low) or np.inf
    return max(black, low - room), min(white, high + room)


def to_float(pixels: np.ndarray, black_white: Range | None = None) -> np.ndarray:
    """Black becomes 0 and white 1. Nothing is clipped."""
    black, white = black_white or value_range(pixels)
    # In 32 bits, a large offset would swallow the detail of wider numbers.
    image = pixels.astype(np.result_type(pixels.dtype, np.float32), order="C")
    with np.errstate(over="ignore"):
        image -= black
        image /= white - black
        return image.astype(np.float32, copy=False)
