import tracemalloc
from importlib.resources import files

import numpy as np
import pytest
import tifffile
from PIL import Image

from curvtool.errors import InputError
from curvtool.imaging.images import read_mask, read_pixels
from curvtool.imaging.planes import list_planes, read_planes
from curvtool.imaging.readers import series, tiff
from curvtool.imaging.selection import Selection
from tests.imaging.stacks import NAMES, STACK, assert_holds_the_stack, planes

PAGES = STACK[:, 0, 0]
IMAGEJ = dict(
    imagej=True,
    resolution=(1 / 2, 1 / 6),
    metadata=dict(axes="TZCYX", unit="um", Labels=NAMES * 12),
)


def ome(axes, **more):
    metadata = dict(axes=axes, PhysicalSizeX=2, PhysicalSizeY=6, Channel=dict(Name=NAMES))
    return dict(ome=True, photometric="minisblack", metadata=metadata, **more)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize(
    ("order", "options"),
    [
        ((0, 1, 2), IMAGEJ),
        ((0, 1, 2), IMAGEJ | dict(truncate=True, byteorder=">")),
        ((0, 1, 2), IMAGEJ | dict(compression="zlib")),
        ((0, 1, 2), ome("TZCYX")),
        ((2, 1, 0), ome("CZTYX", bigtiff=True, tile=(16, 16))),
    ],
)
def test_channels_slices_and_frames_are_told_apart(path, order, options):
    tifffile.imwrite(path, STACK.transpose(*order, 3, 4), **options)
    assert_holds_the_stack(path)


@pytest.mark.parametrize(
    ("channel", "stack", "message"),
    [
        (
            None,
            None,
            r"holds 2 channels \(1 DAPI, 2 CD31\), 4 frames, 3 slices; .*--channel .*--stack",
        ),
        (1, None, r"3 slices; choose with --stack \(max, min, mean or each\)$"),
        (None, "max", r"3 slices; choose with --channel \(1 to 2, or a name\)$"),
        (3, "max", r"has no channel 3; it has 2 channels \(1 DAPI, 2 CD31\)"),
        ("GFP", "max", "has no channel GFP"),
        (1, "max", r"gives 4 planes \(t001 to t004\) where one is needed"),
    ],
)
def test_a_choice_that_is_left_open_is_refused_with_the_axes(path, channel, stack, message):
    tifffile.imwrite(path, STACK, **IMAGEJ)
    with pytest.raises(InputError, match=rf"a\.tif: .*{message}"):
        read_pixels(path, Selection(channel, stack))


@pytest.mark.parametrize("options", [dict(channel=0), dict(channel="-1"), dict(stack="median")])
def test_an_impossible_selection_is_refused(options):
    with pytest.raises(InputError, match=f"^--{next(iter(options))}"):
        Selection(**options)


def test_a_stack_is_no_mask(path):
    tifffile.imwrite(path, PAGES > 2000, photometric="minisblack")
    with pytest.raises(InputError, match="holds 4 pages; save each mask or trace as its own"):
        read_mask(path)


def by_pillow(path):
    first, *rest = map(Image.fromarray, PAGES)
    first.save(path, save_all=True, append_images=rest)


def page_by_page(path):
    for page in PAGES:
        tifffile.imwrite(path, page, append=True)


def at_once(path):
    tifffile.imwrite(path, PAGES, photometric="minisblack", bigtiff=True)


def by_imagej(path):
    tifffile.imwrite(path, PAGES, imagej=True, truncate=True, metadata=dict(axes="ZYX"))


@pytest.mark.parametrize("write", [by_pillow, page_by_page, at_once, by_imagej])
def test_plain_pages_are_projected_or_given_in_turn(path, write):
    write(path)
    np.testing.assert_equal(list(planes(path, stack="each").values()), list(PAGES))
    for stack in ("max", "min", "mean"):
        np.testing.assert_equal(planes(path, stack=stack), {"": getattr(np, stack)(PAGES, axis=0)})


@pytest.mark.parametrize("write", [by_pillow, page_by_page, at_once, by_imagej])
def test_a_stack_that_was_cut_short_is_not_read_in_part(path, write):
    write(path)
    whole = path.read_bytes()
    for share in (0.4, 0.55, 0.7, 0.85):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match="cannot be read"):
            planes(path, stack="max")


def test_the_frames_of_an_animation_are_a_stack(tmp_path):
    first, *rest = map(Image.fromarray, frames := (PAGES // 16).astype("u1"))
    for path in (tmp_path / "a.gif", tmp_path / "a.png"):
        first.save(path, save_all=True, append_images=rest)
        np.testing.assert_equal(planes(path, stack="min")[""], frames.min(axis=0))


@pytest.mark.parametrize(("stack", "value"), [("max", 4), ("min", 1), ("mean", 2.5)])
def test_a_projection_leaves_out_what_is_no_number(path, stack, value):
    pixels = np.array([[np.nan, np.nan], [1, np.inf], [-np.inf, np.nan], [4, np.nan], [np.inf] * 2])
    tifffile.imwrite(path, pixels[:, None].repeat(2, axis=1), photometric="minisblack")
    np.testing.assert_equal(planes(path, stack=stack)[""], [[value, np.nan]] * 2)


def test_one_selection_serves_a_folder_of_stacks_and_single_images():
    np.testing.assert_equal(planes(PAGES[0], 1, "max"), {"": PAGES[0]})


def test_the_colours_of_a_photograph_are_channels():
    rgb = np.dstack(PAGES[:3])
    for channel in ("Green", 2, "2"):
        np.testing.assert_equal(planes(rgb, channel)[""], PAGES[1])
    with pytest.raises(InputError, match=r"no channel 4; it has 3 channels \(1 red, 2 green"):
        planes(rgb, 4)


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize(("kind", "count"), [("minisblack", 2), ("minisblack", 4), ("rgb", 4)])
def test_samples_that_are_not_alpha_are_channels(path, kind, count, planar):
    extras = [0] * (count - (3 if kind == "rgb" else 1))
    pixels = PAGES[:count] if planar == "separate" else np.dstack(PAGES[:count])
    tifffile.imwrite(path, pixels, photometric=kind, planarconfig=planar, extrasamples=extras)
    np.testing.assert_equal(planes(path, count)[""], PAGES[count - 1])
    with pytest.raises(InputError, match=f"holds {count} channels.*--channel"):
        read_pixels(path)


def test_each_series_is_a_scene_with_its_own_size_and_is_projected_alone(path):
    with tifffile.TiffWriter(path, ome=True) as file:
        for side, pixels in ((1, PAGES), (3, PAGES[:2, :5])):
            metadata = dict(axes="ZYX", PhysicalSizeX=side, PhysicalSizeY=side)
            file.write(pixels, photometric="minisblack", metadata=metadata)
    expected = {"s001": PAGES.max(axis=0), "s002": PAGES[:2, :5].max(axis=0)}
    np.testing.assert_equal(planes(path, stack="max"), expected)
    sizes = [str(info.pixel_size) for info in list_planes(path, Selection(stack="max"))]
    assert sizes == ["1um", "3um"]
    with pytest.raises(InputError, match="holds 2 scenes, 4 slices"):
        read_pixels(path)


def test_a_smaller_page_is_a_scene_unless_it_is_marked_as_reduced(path):
    large = np.zeros((64, 64), "u1")
    for reduced, labels in ((0, ["s001", "s002"]), (1, [""])):
        with tifffile.TiffWriter(path) as file:
            file.write(large, metadata=None)
            file.write(large[::2, ::2], metadata=None, subfiletype=reduced)
        assert list(planes(path, stack="each")) == labels


@pytest.mark.parametrize("text", ['{"shape": [4, 90, 130]}', "<?xml <OME><</OME>"])
def test_a_lone_page_is_read_whatever_an_editor_left_of_its_description(path, text):
    Image.fromarray(PAGES[0]).save(path, description=text)
    np.testing.assert_equal(planes(path), {"": PAGES[0]})


@pytest.mark.parametrize("slices", [1, 3])
def test_each_file_of_a_split_ome_data_set_gives_only_its_own_planes(tmp_path, slices):
    parts = "".join(
        f'<TiffData FirstT="{t}" PlaneCount="{slices}"><UUID FileName="{t}.tif">urn:uuid:{t}</UUID>'
        "</TiffData>"
        for t in range(2)
    )
    for t in range(2):
        xml = (
            f'<?xml version="1.0"?><OME xmlns="urn:ome" UUID="urn:uuid:{t}"><Image><Pixels '
            f'DimensionOrder="XYZCT" Type="uint16" SizeX="13" SizeY="9" SizeZ="{slices}" SizeC="1" '
            f'SizeT="2" PhysicalSizeX="2" PhysicalSizeY="6">{parts}</Pixels></Image></OME>'
        )
        options = dict(photometric="minisblack", description=xml, metadata=None)
        tifffile.imwrite(tmp_path / f"{t}.tif", STACK[t, :slices, 0], **options)
    [plane] = read_planes(tmp_path / "1.tif", Selection(stack="max"))
    assert np.array_equal(plane.pixels[..., 0], STACK[1, :slices, 0].max(axis=0))
    assert str(plane.pixel_size) == "2x6um"


@pytest.mark.parametrize("stack", ["max", "mean", "each"])
def test_a_stack_is_never_in_memory_as_a_whole(path, stack):
    tifffile.imwrite(
        path, shape=(200, 256, 256), dtype="u2", imagej=True, metadata=dict(axes="TYX")
    )
    tracemalloc.start()
    count = sum(1 for _ in read_planes(path, Selection(stack=stack)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == (200 if stack == "each" else 1)
    assert peak < path.stat().st_size / 8


@pytest.mark.parametrize(
    ("shape", "axes", "cause"),
    [
        ((65, 2, 2), "CYX", "65 channels, above the limit of 64"),
        ((50_001, 2, 2, 2), "TCYX", "above the limit of 100,000 planes"),
    ],
)
def test_a_stack_past_the_limits_is_refused_from_its_header(path, shape, axes, cause):
    tifffile.imwrite(
        path, np.zeros(shape, "u1"), imagej=True, truncate=True, metadata=dict(axes=axes)
    )
    with pytest.raises(InputError, match=cause):
        list_planes(path, Selection(1, "each"))


def test_too_many_pages_are_refused_before_they_are_parsed(path, monkeypatch):
    by_pillow(path)
    for module in (series, tiff):
        monkeypatch.setattr(module, "MAX_PLANES", 3)
    monkeypatch.setattr(tifffile.TiffFile, "series", None)
    with pytest.raises(InputError, match="above the limit of 3 planes"):
        list_planes(path, Selection(stack="each"))


def test_the_tiffs_that_scikit_image_ships_are_read_as_pillow_reads_them():
    with Image.open(path := files("skimage.data") / "multipage.tif") as image:
        for number, pixels in enumerate(planes(path, stack="each").values()):
            image.seek(number)
            assert np.array_equal(pixels, image)
    assert number == 1
