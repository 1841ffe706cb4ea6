"""What instruments and software do to an 8-bit image without changing its scene."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from curvtool.morphometry.measure import measure_mask
from tests.toy import dice

WHOLE = np.s_[:, :]


class Variant(NamedTuple):
    pixels: np.ndarray
    #: Where the clean image lies in `pixels`.
    box: tuple = WHOLE
    #: The pixels of the clean image that were painted over, and can hold no curve.
    covered: np.ndarray | None = None


def spoiled(pixels, where, value):
    pixels = pixels.copy()
    pixels[where] = value
    return pixels


def padded(pixels, value, sides=((64, 64), (64, 64))):
    box = tuple(slice(first, first + n) for (first, _), n in zip(sides, pixels.shape, strict=False))
    return Variant(np.pad(pixels, (*sides, (0, 0)), constant_values=value), box)


def covered(pixels, where, value):
    mask = spoiled(np.zeros(pixels.shape[:2], bool), where, True)
    return Variant(spoiled(pixels, where, value), covered=mask)


def seamed(pixels, every=128):
    return spoiled(spoiled(pixels, np.s_[::every], 0), np.s_[:, ::every], 0)


def with_scale_bar(pixels, colour=255, size=16, smooth=True, bar=True):
    layer = Image.new("L", pixels.shape[1::-1])
    draw, (right, bottom) = ImageDraw.Draw(layer), np.subtract(layer.size, 20).tolist()
    draw.fontmode = "L" if smooth else "1"
    if bar:
        draw.rectangle((right - 70, bottom - 4, right, bottom), fill=255)
    draw.text((right - 35, bottom - 10), "500 um", 255, ImageFont.load_default(size), anchor="ms")
    alpha = np.asarray(layer)[..., None] / 255
    blended = np.rint(pixels * (1 - alpha) + np.multiply(colour, alpha)).astype(pixels.dtype)
    return Variant(blended, covered=alpha[..., 0] > 0.5)


def ten_bits(pixels):
    return pixels.astype(np.uint16) * 4


def unit(pixels):
    return pixels.astype(np.float32) / 255


def scattered(pixels, share=0.001):
    return np.random.default_rng(0).random(pixels.shape[:2]) < share


#: Those whose values alone give them away, which an ONNX file also undoes.
BY_VALUE = {
    "10 bits, one pixel at 65535": lambda p: Variant(spoiled(ten_bits(p), (40, 50), 65535)),
    "0 to 1, one pixel at 2.1": lambda p: Variant(spoiled(unit(p), (40, 50), 2.1)),
    "a clump of hot pixels": lambda p: Variant(
        spoiled(ten_bits(p), ([40, 40, 41], [50, 51, 50]), [[9000], [20000], [41000]])
    ),
    "0 to 3": lambda p: Variant(unit(p) * 3),
    "0 to 0.01": lambda p: Variant(unit(p) / 100),
    "z-scores": lambda p: Variant((p - p.mean()) / p.std()),
    "an offset of 2000": lambda p: Variant(ten_bits(p) + 2000),
    "an offset of 32768": lambda p: Variant(ten_bits(p) + 32768),
    "-9999 in a corner": lambda p: covered(p.astype(np.int16), np.s_[:6, :6], -9999),
    "-3.4e38 in a corner": lambda p: covered(unit(p), np.s_[:6, :6], np.finfo(np.float32).min),
    "NaN pixels": lambda p: Variant(spoiled(unit(p), scattered(p), np.nan)),
    "a patch of infinity": lambda p: covered(unit(p), np.s_[20:32, 60:72], np.inf),
}
BY_SHAPE = {
    "black padding": lambda p: padded(p, 0),
    "white padding": lambda p: padded(p, 255),
    "uneven grey padding": lambda p: padded(p, 99, ((3, 0), (21, 50))),
    "NaN padding": lambda p: padded(unit(p), np.nan, ((13, 5), (0, 9))),
    "black seams": lambda p: Variant(seamed(p)),
    "a scale bar and text": with_scale_bar,
}
VARIANTS = BY_VALUE | BY_SHAPE


def agreement(clean, mask, variant):
    """Dice in percent, and the changes in length, width and area in percent, on the scene's pixels.

    What is covered counts for neither mask.
    """
    mask = mask[variant.box]
    if variant.covered is not None:
        clean, mask = clean & ~variant.covered, mask & ~variant.covered
    sizes = []
    for one in (clean, mask):
        row = measure_mask(one)
        sizes.append([row["length_px"], row["mean_width_px"] or 0, one.sum()])
    return 100 * dice(clean, mask), 100 * (np.divide(sizes[1], sizes[0]) - 1)
