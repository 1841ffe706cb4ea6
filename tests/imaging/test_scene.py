import tracemalloc

import cv2
import numpy as np
import pytest

from curvtool.imaging.geometry import blur, dilate
from curvtool.imaging.images import read_image
from curvtool.imaging.levels import value_range
from curvtool.imaging.pictures import overlay
from curvtool.imaging.scene import Scene
from tests.toy import network_of_curves
from tests.variants import BY_VALUE, padded, scattered, seamed, spoiled, ten_bits, with_scale_bar

PIXELS, MASK = network_of_curves()
COLOUR = (PIXELS * [1, 0.7, 0.4]).astype(np.uint8)
SPARSE = network_of_curves(1, ground=-12, contrast=250)[0]
ROWS, COLUMNS = np.mgrid[: MASK.shape[0], : MASK.shape[1]]
DISC = np.hypot(ROWS - 130, COLUMNS - 140) < 120
NOISE = np.random.default_rng(0).normal(50, 4, MASK.shape)


def lensed(shape, ground=NOISE, contrast=400, top=255):
    image = ground + contrast * blur(shape.astype(np.float32), 1)
    return image.clip(0, top).astype(np.min_scalar_type(top))[..., None]


def sharp(shape, ground=NOISE, value=255):
    return np.where(shape, value, ground).astype(np.uint8)[..., None]


LEVEL, DASH = abs(ROWS - 99) < 3, (abs(ROWS - 99) < 3) & (abs(COLUMNS - 99) < 30)
SOMA = np.hypot(ROWS - 50, COLUMNS - 50) < 12
REAL = {
    "curves": PIXELS,
    "colour": COLOUR,
    "saturated vessels": lensed(MASK),
    "sparse neurites on a clipped ground": SPARSE,
    "one neurite on a black ground": lensed(LEVEL, 0, 200),
    "a soma far above the noise": lensed(SOMA, contrast=90000, top=65535),
    "a straight curve": lensed(LEVEL),
    "a straight curve of one pixel": lensed(ROWS == 99, contrast=600),
    "a short straight curve": lensed(DASH),
    "a drawing": sharp(MASK | DASH, 30),
    "a drawn line of one pixel": sharp((ROWS == 99) | (COLUMNS == 50), 0),
    "a drawn line under a ramp": lensed(COLUMNS == 99, COLUMNS / 2, 200),
    "sharp curves on noise": sharp(MASK),
    "a sharp straight curve on noise": sharp(LEVEL),
    "noisy curves on a plain ground": sharp(~MASK, NOISE + 150, 0),
    "a disc in a black frame": sharp(~DISC, PIXELS[..., 0], 0),
    "counted photons": np.random.default_rng(0).poisson(0.1 + 2 * MASK)[..., None],
    "a constant": np.full((70, 70, 1), 7.0),
    "one pixel": np.ones((1, 1, 3), np.uint8),
    "one row": PIXELS[:1],
}


@pytest.mark.parametrize("name", REAL)
def test_what_is_real_is_kept(name):
    scene = Scene.of(REAL[name])
    assert not scene.whole_void().any()
    assert np.array_equal(scene.pixels, REAL[name])


@pytest.mark.parametrize("clean", [PIXELS, COLOUR, SPARSE], ids=["grey", "colour", "sparse"])
@pytest.mark.parametrize("style", [{}, dict(smooth=False), dict(size=26), dict(colour=210)])
def test_scale_bars_and_text_are_void_and_little_else(clean, style):
    pixels, _, covered = with_scale_bar(clean, **style)
    void = Scene.of(pixels).whole_void()
    assert void[covered].mean() > 0.95
    assert (void & ~dilate(covered, 4)).sum() < 0.005 * void.size


@pytest.mark.parametrize("style", [dict(smooth=False), dict(size=26)])
def test_so_is_text_without_a_bar(style):
    pixels, _, covered = with_scale_bar(lensed(LEVEL, contrast=100), bar=False, **style)
    assert Scene.of(pixels).void[covered].mean() > 0.95


@pytest.mark.parametrize("colour", [(255, 255, 0), (0, 0, 0)])
def test_so_are_those_of_other_colours(colour):
    pixels, _, covered = with_scale_bar(COLOUR + np.uint8(60), colour)
    assert Scene.of(pixels).void[covered].mean() > 0.95


AREAS = {
    "a lake": np.hypot(ROWS - 99, COLUMNS - 99) < 40,
    "the corners of a rotation": (ROWS + 4 * COLUMNS < 200) | (ROWS + 4 * COLUMNS > 1200),
    "a missing tile": (ROWS > 150) & (COLUMNS > 170),
    "scattered pixels": scattered(PIXELS, 0.01),
}


@pytest.mark.parametrize("value", [-9999, 65535])
@pytest.mark.parametrize("name", AREAS)
def test_no_data_of_any_shape_is_void_and_filled_from_the_scene(name, value):
    scene = Scene.of(spoiled(ten_bits(PIXELS).astype(np.int32), AREAS[name], value))
    assert np.array_equal(scene.whole_void(), AREAS[name])
    assert (
        4 * int(PIXELS.min()) <= scene.pixels.min() <= scene.pixels.max() <= 4 * int(PIXELS.max())
    )


@pytest.mark.parametrize("seam", [np.s_[99], np.s_[:, 99], np.s_[99, 30:130]])
def test_a_seam_is_filled_from_its_two_sides(seam):
    scene = Scene.of(spoiled(PIXELS, seam, 0))
    assert np.array_equal(scene.void, spoiled(np.zeros_like(MASK), seam, True))
    assert np.abs(scene.pixels[seam] - PIXELS[seam].astype(float)).mean() < 10


def test_a_seam_through_a_black_ground_is_found_where_it_cuts_curves():
    mended = Scene.of(seamed(SPARSE)).pixels
    assert (mended[128][SPARSE[128] > 150] > 100).all() and (SPARSE[128] > 150).any()


def test_nested_padding_of_two_values_with_hot_pixels_in_it_is_cropped():
    pixels = padded(padded(PIXELS, 255, ((5, 9), (0, 2))).pixels, 0).pixels
    pixels[[3, 20], [7, 200]] = 180
    assert np.array_equal(Scene.of(pixels).pixels, PIXELS)


def test_the_first_lines_of_a_dim_frame_are_no_padding_though_they_are_flat():
    pixels = PIXELS.copy()
    pixels[:4], pixels[2:4, ::20] = 0, 1
    assert Scene.of(pixels).pixels.shape == pixels.shape
    assert len(Scene.of(padded(pixels, 0).pixels).pixels) == len(pixels) - 2


def test_a_black_line_between_faint_specks_is_no_seam():
    pixels = spoiled(PIXELS, np.s_[90:110], 0)
    pixels[98:101:2, ::40] = 1
    assert not Scene.of(pixels).void[99].any()


def test_black_padding_around_a_black_frame_leaves_the_same_picture():
    framed = REAL["a disc in a black frame"]
    more = padded(framed, 0, ((3, 40), (17, 0))).pixels
    tight = [Scene.of(pixels).unframed().pixels for pixels in (framed, more)]
    assert np.array_equal(*tight) and tight[0].shape[0] <= 240


def test_an_image_keeps_its_files_size_and_its_padding_takes_the_scenes_tone():
    pixels, box, _ = padded(PIXELS, 255)
    image, void = read_image(pixels), Scene.of(pixels).whole_void()
    assert np.array_equal(image[box], read_image(PIXELS)) and not void[box].any()
    assert void.sum() == void.size - MASK.size and image[void].max() < 0.6


@pytest.mark.parametrize("name", BY_VALUE)
def test_the_stretched_image_and_the_overlay_are_those_of_the_clean_file(name):
    pixels, nothing = BY_VALUE[name](PIXELS).pixels, np.zeros_like(MASK)
    image = read_image(pixels, stretched=True)
    assert (image.min(), image.max()) == (0, 1)
    assert np.quantile(np.abs(image - read_image(PIXELS, stretched=True)), 0.99) < 1e-3
    shown, expected = overlay(pixels, nothing), overlay(ten_bits(PIXELS), nothing)
    assert np.quantile(cv2.absdiff(shown, expected), 0.99) <= 1


def test_plain_levels_run_from_zero_and_guess_no_bit_depth():
    top = int(PIXELS.max())
    assert value_range(PIXELS) == (0, 255)
    assert value_range(PIXELS / 255) == (0, 1)
    for gain in (1e-5, 0.01, 3, 257):
        assert value_range(PIXELS * float(gain)) == pytest.approx((0, top * gain), rel=0.03)
    assert value_range(PIXELS - 99.0)[0] == pytest.approx(PIXELS.min() - 99.0, abs=2)


@pytest.mark.parametrize("spots", [1, 12])
def test_one_percent_of_glare_does_not_turn_a_picture_black(spots):
    glare, radius = np.zeros(MASK.shape, np.uint8), np.sqrt(0.01 * MASK.size / spots / np.pi)
    for centre in np.random.default_rng(0).integers(20, 240, (spots, 2)).tolist():
        cv2.circle(glare, centre, round(radius), 1, -1)
    pixels = lensed(glare, 4.0 * PIXELS[..., 0], 90000, 65535)
    grey = overlay(pixels, np.zeros_like(MASK))[..., 0]
    assert np.median(grey[MASK]) - np.median(grey[~MASK]) > 25


def test_a_large_image_takes_a_few_bytes_a_pixel():
    pixels = with_scale_bar(np.tile(ten_bits(PIXELS), (8, 8, 1)), 1023).pixels
    pixels[500, 500] = 65535
    tracemalloc.start()
    assert Scene.of(pixels).void[500, 500]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 16 * pixels.size
