import numpy as np
import pytest
import tifffile
from PIL import Image

from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize
from curvtool.imaging.planes import list_planes, read_plane

GREY = np.zeros((4, 6), np.uint8)
OBLONG = PixelSize(2, 6, "um")


@pytest.mark.parametrize(
    ("text", "size"),
    [
        (None, PixelSize()),
        ("6um", PixelSize(6, 6, "um")),
        ("2x6um", OBLONG),
        (" 2 \N{MULTIPLICATION SIGN} 6 \N{MICRO SIGN}m", OBLONG),
        (".25 mm", PixelSize(0.25, 0.25, "mm")),
        ("1e-7m", PixelSize(1e-7, 1e-7, "m")),
        (f"{1 / 3}nm", PixelSize(1 / 3, 1 / 3, "nm")),
    ],
)
def test_a_size_is_parsed_and_its_text_parses_back(text, size):
    assert PixelSize.parse(text) == size == PixelSize.parse(str(size))


@pytest.mark.parametrize(
    "text", ["6", "2x6", "6px", "0um", "2x0um", "-1um", "2x6x8um", "6 furlongs"]
)
def test_a_size_without_a_length_and_a_unit_is_refused(text):
    with pytest.raises(InputError, match=f"pixel size {text}: "):
        PixelSize.parse(text)


def test_a_size_changes_its_unit():
    assert str(OBLONG.to("mm")) == "0.002x0.006mm"
    assert OBLONG.to("m").to("nm").to("um") == OBLONG
    with pytest.raises(InputError, match="cannot be given in um"):
        PixelSize().to("um")


def imagej(x, y, **metadata):
    return dict(imagej=True, resolution=(x, y), metadata=metadata)


def tags(x, y, unit):
    return dict(resolution=(x, y), resolutionunit=unit)


def ome(**sizes):
    return dict(ome=True, metadata={f"PhysicalSize{key}": value for key, value in sizes.items()})


TIFFS = [
    (imagej(1 / 2, 1 / 6, unit="um"), OBLONG),
    (imagej((500_000, 10**6), (166_666, 10**6), unit="micron"), OBLONG),  # As ImageJ rounds.
    (imagej(1 / 2, 1 / 6000, unit="\\u00B5m", yunit="nm"), OBLONG),
    (imagej(2, 2, unit="cm"), PixelSize(0.5, 0.5, "cm")),
    (imagej(127, 127, unit="inch"), PixelSize(0.2, 0.2, "mm")),
    (ome(X=2, Y=6), OBLONG),
    (ome(X=80, XUnit="nm", Y=80, YUnit="nm"), PixelSize(80, 80, "nm")),
    (tags(5000, 10_000 / 6, "CENTIMETER"), OBLONG),
    (tags(50, 50, "CENTIMETER"), PixelSize(0.2, 0.2, "mm")),
    (tags(12_700, 25_400 / 6, "INCH"), OBLONG),
    (tags(1 / 2, 1 / 6, "MICROMETER"), OBLONG),
    ({}, None),
    (imagej(2, 2, unit="pixel"), None),
    (imagej(300, 300, unit="inch"), None),
    (ome(), None),
    (ome(X=352.7778, Y=352.7778), None),
    (tags(500, 500, "NONE"), None),
    *((tags(dpi, dpi, "INCH"), None) for dpi in (1, 72, 96, 143.99, 220, 300, 1200, 2400)),
    *((tags(dots, dots, "CENTIMETER"), None) for dots in (1, 28, 28.35, 37.8, 72, 118, 118.11)),
]


@pytest.mark.parametrize(("options", "size"), TIFFS)
def test_a_tiffs_calibration_is_read_but_a_printers_default_is_none(tmp_path, options, size):
    tifffile.imwrite(path := tmp_path / "a.tif", GREY, **options)
    assert read_plane(path).pixel_size == list_planes(path)[0].pixel_size == size


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp"])
def test_a_photographs_resolution_counts_only_if_it_is_finer_than_print(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    for dpi, size in ((72, None), (96, None), (300, None), (12_700, PixelSize(2, 2, "um"))):
        Image.fromarray(GREY).save(path, dpi=(dpi, dpi))
        assert read_plane(path).pixel_size == size


def test_a_turned_image_has_its_pixel_turned_too(tmp_path):
    turned = [(274, "H", 1, 6)]
    tifffile.imwrite(tmp_path / "a.tif", GREY, extratags=turned, **imagej(1 / 6, 1 / 2, unit="um"))
    [info] = list_planes(tmp_path / "a.tif")
    assert (info.shape, info.pixel_size) == ((6, 4), OBLONG)
