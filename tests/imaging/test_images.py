import gzip

import imagecodecs
import numpy as np
import pytest
import tifffile
from matplotlib import colormaps
from PIL import Image
from skimage import data

from curvtool.errors import InputError
from curvtool.imaging import images
from curvtool.imaging.images import read_image, read_mask, read_pixels, write_image
from curvtool.imaging.readers.series import MAX_PIXELS

ROWS, COLUMNS = np.mgrid[:37, :53]
MASK = abs(ROWS - 0.5 * COLUMNS - 4) < 3
GREY = (ROWS * 3 + COLUMNS * 2 + 20).astype(np.uint8)
RGB = np.dstack([GREY, GREY // 2, 255 - GREY])
OPAQUE = np.full_like(GREY, 255)


def two_valued(ground, curve, dtype=np.uint8):
    return np.array([ground, curve], dtype)[MASK.astype(int)]


def palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(colours)
    return image


def save(path, content):
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif path.suffix == ".tif":
        tifffile.imwrite(path, content)
    else:
        (content if isinstance(content, Image.Image) else Image.fromarray(content)).save(path)
    return path


MASKS = {
    "0-1.png": two_valued(0, 1),
    "0-255.bmp": two_valued(0, 255),
    "3-253.gif": two_valued(3, 253),
    "0-65535.png": two_valued(0, 65535, np.uint16),
    "0-1-in-16-bits.png": two_valued(0, 1, np.uint16),
    "float.tif": two_valued(0, 1, np.float32),
    "1-bit.png": MASK,
    "1-bit.tif": MASK,
    "palette.png": palette(MASK, [0, 0, 0, 128, 0, 0]),
    "palette-reversed.png": palette(~MASK, [255, 255, 255, 0, 0, 0]),
    "rgb.png": two_valued((0, 0, 0), (255, 255, 255)),
    "red-on-white.png": two_valued((255, 255, 255), (255, 0, 0)),
    "layer.png": two_valued((255, 255, 255, 0), (0, 0, 0, 255)),
    "labels.tif": (MASK * (1 + COLUMNS // 20)).astype(np.int32),
    "lossy.jpg": two_valued(0, 255),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_way_to_save_a_mask_gives_the_same_mask(tmp_path, name):
    mask = read_mask(save(tmp_path / name, MASKS[name]))
    assert mask.dtype == bool
    assert np.array_equal(mask, MASK)


def test_a_fiji_mask_with_an_inverting_table_keeps_its_foreground(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", two_valued(0, 255), photometric="miniswhite")
    assert np.array_equal(read_mask(tmp_path / "a.tif"), MASK)


def test_a_mask_resized_with_smoothing_is_cut_at_half_its_range():
    smooth = np.asarray(Image.fromarray(two_valued(0, 200)).resize((106, 74), Image.BILINEAR))
    assert np.array_equal(read_mask(smooth), smooth > 100)


@pytest.mark.parametrize(("value", "full"), [(0, False), (3, False), (1, True), (255, True)])
def test_a_constant_mask_is_empty_or_full(value, full):
    assert (read_mask(np.full((4, 4), value, np.uint8)) == full).all()


def test_a_photograph_is_no_mask(tmp_path):
    with pytest.raises(InputError, match=r"a\.png: looks like a photograph"):
        read_mask(save(tmp_path / "a.png", RGB))


RGB12 = np.round(RGB * (4095 / 255)).astype(np.uint16)
IMAGES = {
    "grey.png": (GREY, GREY),
    "rgb.png": (RGB, RGB),
    "rgba.png": (np.dstack([RGB, OPAQUE]), RGB),
    "grey-alpha.png": (np.dstack([GREY, OPAQUE]), GREY),
    "grey-as-rgb.bmp": (np.dstack([GREY] * 3), GREY),
    "12-in-16.tif": (RGB12[..., 0], GREY),
    "12-in-16.png": (RGB12[..., 0], GREY),
    "12-in-16-rgb.png": (bytes(imagecodecs.png_encode(RGB12)), RGB),
    "16.tif": (GREY.astype(np.uint16) * 257, GREY),
    "unit-float.tif": (GREY.astype(np.float32) / 255, GREY),
    "255-float.tif": (GREY.astype(np.float64), GREY),
    "packed.ppm.gz": (gzip.compress(b"P6 53 37 255\n" + RGB.tobytes()), RGB),
    "12-in-16.jp2": (bytes(imagecodecs.jpeg2k_encode(RGB12)), RGB),
    "upper.JPG": (GREY, GREY),
    "视网膜 scan \\U1.png": (GREY, GREY),
}


@pytest.mark.parametrize("name", IMAGES)
def test_every_way_to_save_an_image_gives_the_clean_image(tmp_path, name):
    content, clean = IMAGES[name]
    image = read_image(save(tmp_path / name, content))
    assert image.dtype == np.float32
    np.testing.assert_allclose(image / image.max(), np.atleast_3d(clean) / clean.max(), atol=0.02)


@pytest.mark.parametrize(
    ("pixels", "options", "clean"),
    [
        (np.moveaxis(RGB, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (255 - GREY, {"photometric": "miniswhite"}, GREY),
        (np.dstack([255 - RGB, 0 * GREY]), {"photometric": "separated"}, RGB),
        (np.dstack([RGB, OPAQUE]), {"photometric": "rgb", "extrasamples": [2]}, RGB),
        (RGB, {"compression": "lzw"}, RGB),
    ],
)
def test_a_tiff_is_read_as_its_tags_say(tmp_path, pixels, options, clean):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    np.testing.assert_allclose(read_image(tmp_path / "a.tif") * 255, np.atleast_3d(clean), atol=0.1)


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, GREY[:, ::-1]), (3, GREY[::-1, ::-1]), (6, np.rot90(GREY)), (8, np.rot90(GREY, -1))],
)
def test_a_rotated_file_is_read_as_a_viewer_shows_it(tmp_path, suffix, orientation, stored):
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(stored).save(path, exif=exif)
    np.testing.assert_allclose(read_image(path)[..., 0], GREY / 255, atol=0.015)


@pytest.mark.parametrize("value", [np.uint8(0), np.uint16(700), np.float32(0), np.float32(-5)])
def test_a_constant_image_stays_in_range(value):
    image = read_image(np.full((4, 4), value))
    assert ((image >= 0) & (image <= 1)).all()


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".gif"])
def test_a_truncated_file_is_named(tmp_path, suffix):
    path = save(
        tmp_path / f"cut{suffix}", np.random.default_rng(0).integers(0, 255, (64, 64), "u1")
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"cut{suffix}: cannot be read"):
        read_image(path)


@pytest.mark.parametrize("table", ["gray_r", "jet", "hsv", "hot", "viridis", "nipy_spectral"])
def test_a_display_table_does_not_change_the_values(tmp_path, table):
    colours = colormaps[table](np.arange(256), bytes=True)[:, :3]
    tifffile.imwrite(tmp_path / "a.tif", GREY, colormap=colours.T * np.uint16(256), imagej=True)
    for path in (tmp_path / "a.tif", save(tmp_path / "a.png", palette(GREY, colours.tobytes()))):
        assert np.array_equal(read_pixels(path)[..., 0], GREY)


def test_imagejs_inverting_table_does_not_change_the_values(tmp_path):
    header = dict(description="ImageJ=1.54f\n", metadata=None)
    tifffile.imwrite(tmp_path / "a.tif", GREY, photometric="miniswhite", **header)
    assert np.array_equal(read_pixels(tmp_path / "a.tif")[..., 0], GREY)


@pytest.mark.parametrize("colours", [16, 200, 256])
@pytest.mark.parametrize("suffix", [".png", ".tiff", ".gif"])
def test_a_photograph_with_a_palette_keeps_its_colours(tmp_path, suffix, colours):
    image = Image.fromarray(data.astronaut()[::8, ::8]).quantize(colours)
    pixels = read_pixels(save(tmp_path / f"a{suffix}", image))
    assert np.array_equal(pixels >> 8 * (pixels.itemsize - 1), image.convert("RGB"))


def test_a_cmyk_tiff_is_read_as_pillow_shows_it(tmp_path):
    image = Image.frombytes("CMYK", (53, 37), np.dstack([RGB, GREY // 3]).tobytes())
    pixels = read_pixels(save(tmp_path / "a.tiff", image))
    np.testing.assert_allclose(pixels, image.convert("RGB"), atol=1)


def test_pixels_that_are_no_numbers_are_passed_on(tmp_path):
    pixels = np.array([[np.nan, 1], [np.inf, -2]], np.float32)
    np.testing.assert_equal(read_pixels(save(tmp_path / "a.tif", pixels))[..., 0], pixels)


def test_a_huge_image_is_refused_from_its_header_alone(tmp_path):
    path = save(tmp_path / "a.pgm", b"P5 12000 11000 255\n")
    with pytest.raises(InputError, match=f"above the limit of {MAX_PIXELS // 10**6}"):
        read_image(path)


@pytest.mark.parametrize(
    ("array", "cause"), [(np.zeros((3, 8, 8)), "shape"), (np.zeros((8, 8), complex), "not numbers")]
)
def test_an_unusable_array_is_refused(array, cause):
    with pytest.raises(InputError, match=cause):
        read_image(array)


def test_a_mask_is_written_as_0_and_255(tmp_path):
    write_image(tmp_path / "new" / "a.png", MASK)
    assert np.array_equal(images.decode(tmp_path / "new" / "a.png")[..., 0], MASK * 255)


def test_twelve_bits_in_a_colour_ppm_are_not_cut_to_four(tmp_path):
    path = save(tmp_path / "a.ppm", b"P6 53 37 65535\n" + RGB12.astype(">u2").tobytes())
    np.testing.assert_allclose(read_image(path), RGB / RGB.max(), atol=0.001)


def test_a_file_reaches_no_reader_but_those_of_the_stated_formats(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png", "EPS")
    with pytest.raises(InputError, match=r"a\.png: cannot be read as an image \(it is no PNG"):
        read_image(tmp_path / "a.png")


def test_a_one_bit_file_holds_only_the_bytes_0_and_1(tmp_path):
    assert images.decode(save(tmp_path / "a.png", MASK)).view(np.uint8).max() == 1


def test_a_tiffs_thumbnail_is_passed_over_wherever_it_stands(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(GREY[::4, ::4], subfiletype=1)
        tiff.write(GREY)
    assert np.array_equal(images.decode(tmp_path / "a.tif")[..., 0], GREY)


@pytest.mark.parametrize("mode", ["LAB", "YCbCr"])
def test_a_tiff_in_another_colour_space_is_refused(tmp_path, mode):
    Image.new(mode, (8, 8)).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match="save it as RGB or grey"):
        read_image(tmp_path / "a.tif")


def test_an_array_past_the_limit_is_refused():
    with pytest.raises(InputError, match="the array: 20000x20000 is above the limit"):
        read_image(np.broadcast_to(np.uint8(0), (20_000, 20_000)))


def test_an_opaque_mask_with_a_transparent_corner_is_read_by_its_colours():
    pixels = two_valued((0, 0, 0, 255), (255, 255, 255, 255))
    pixels[-3:, :3] = (255, 255, 255, 0)
    assert np.array_equal(read_mask(pixels), MASK)
