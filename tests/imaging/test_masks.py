import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

from curvtool.errors import InputError
from curvtool.imaging.images import read_mask

ROWS, COLUMNS = np.mgrid[:120, :160]
WAVES = (ROWS + 6 * np.sin(COLUMNS / 9)).astype(int) % 20
THICK, THIN, DISC = WAVES < 4, WAVES == 0, np.hypot(ROWS - 60, COLUMNS - 80) < 55
SEGMENTS = 1 + ROWS // 20 * 16 + COLUMNS // 10  # Touching, and 96 of them.


def coloured(labels, colours):
    return np.array(colours, np.uint8)[labels]


LABELS = {
    "32 labels": lambda mask: mask * (1 + SEGMENTS % 32).astype("u1"),
    "large labels": lambda mask: mask * (SEGMENTS * 601).astype("u2"),
    "float labels": lambda mask: mask * SEGMENTS.astype("f4"),
    "0, 127, 255": lambda mask: mask * np.where(COLUMNS < 80, 127, 255).astype("u1"),
    "an outline class": lambda mask: (mask * 127 + ndimage.binary_erosion(mask) * 128).astype("u1"),
    "four greys": lambda mask: mask * (1 + COLUMNS // 60).astype("u1") * np.uint8(85),
    "classes 8 and 9": lambda mask: coloured(
        mask * (1 + COLUMNS // 80), [(0, 0, 0), (64, 0, 0), (192, 0, 0)]
    ),
    "colours on white": lambda mask: coloured(
        mask * (1 + COLUMNS // 80), [(255, 255, 255), (0, 0, 128), (255, 0, 0)]
    ),
    "NaN as ground": lambda mask: np.where(mask, 255, np.nan),
    "no data beside": lambda mask: np.where(~mask & (ROWS < 9), -9999, mask),
}


@pytest.mark.parametrize("mask", [THICK, THIN], ids=["thick", "thin"])
@pytest.mark.parametrize("kind", LABELS)
def test_every_label_is_foreground(kind, mask):
    assert np.array_equal(read_mask(LABELS[kind](mask)), mask)


def jpeg(image, quality):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


SOFTENED = {
    "JPEG 30": lambda image: jpeg(image, 30),
    "JPEG 100": lambda image: jpeg(image, 100),
    "halved": lambda image: image.reduce(2),
    "Lanczos": lambda image: image.resize((213, 160), Image.LANCZOS),
    "enlarged": lambda image: image.resize((1280, 960), Image.BILINEAR),
    "blurred": lambda image: ndimage.gaussian_filter(np.asarray(image), 1),
    "probabilities": lambda image: np.where(image, 0.9, 0.2 * (ROWS < 30)),
}


@pytest.mark.parametrize("mask", [THICK, DISC, ROWS // 30 == 1], ids=["curves", "disc", "bar"])
@pytest.mark.parametrize("kind", SOFTENED)
def test_a_lossy_or_smoothed_mask_is_cut_at_half(kind, mask):
    pixels = np.asarray(SOFTENED[kind](Image.fromarray(mask * np.uint8(255))))
    assert np.array_equal(read_mask(pixels), pixels > pixels.max() / 2)


def test_a_coloured_jpeg_mask_holds_no_labels():
    pixels = np.asarray(jpeg(Image.fromarray(coloured(DISC * 1, [(0, 0, 0), (255, 0, 0)])), 90))
    assert (read_mask(pixels) != DISC).mean() < 0.01


@pytest.mark.parametrize("photograph", [data.camera, data.astronaut])
def test_an_enlarged_photograph_is_no_label_image(photograph):
    with pytest.raises(InputError, match="looks like a photograph"):
        read_mask(photograph()[::8, ::8].repeat(8, axis=0).repeat(8, axis=1))
