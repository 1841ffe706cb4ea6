"""CZI files are written by Zeiss's library, and LIF files here. Nothing at hand writes ND2."""

import struct
import sys
from contextlib import nullcontext
from types import SimpleNamespace as Namespace

import nd2
import numpy as np
import pytest
from pylibCZIrw import czi

from curvtool.errors import InputError
from curvtool.imaging.images import read_pixels
from curvtool.imaging.planes import read_plane
from tests.imaging.stacks import NAMES, STACK, assert_holds_the_stack, planes

RGB = (np.dstack(STACK[0, :, 0]) // 16).astype("u1")


def test_a_czi_gives_its_channels_slices_and_frames(tmp_path):
    with czi.create_czi(str(tmp_path / "a.czi")) as file:
        for t, z, c in np.ndindex(STACK.shape[:3]):
            file.write(STACK[t, z, c, ..., None], plane=dict(T=t, Z=z, C=c))
        file.write_metadata(channel_names=dict(enumerate(NAMES)), scale_x=2e-6, scale_y=6e-6)
    assert_holds_the_stack(tmp_path / "a.czi")


def test_each_scene_of_a_czi_is_put_together_from_its_tiles(tmp_path):
    with czi.create_czi(str(path := tmp_path / "a.czi")) as file:
        for scene, location in ((0, (-5, 0)), (0, (8, 0)), (1, (100, 50))):
            file.write(RGB[..., ::-1].copy(), location, scene=scene)
    np.testing.assert_equal(planes(path, stack="each"), dict(s001=np.hstack([RGB] * 2), s002=RGB))
    with pytest.raises(InputError, match=r"holds 2 scenes; choose with --stack each$"):
        read_pixels(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=r"a\.czi: cannot be read"):
        planes(path, stack="each")


def lif_element(number, pixels, axes):
    """`axes` has a letter for each of the array's; C stands for channels, and S for BGR."""
    strides = dict(zip(axes, pixels.strides, strict=True))
    sizes = dict(zip(axes, pixels.shape, strict=True))
    kind = "S" if "S" in axes else "C"
    channels = "".join(
        f'<ChannelDescription DataType="0" ChannelTag="{3 - c if kind == "S" else 0}" Unit="" '
        f'Resolution="{8 * pixels.itemsize}" NameOfMeasuredQuantity="" Min="0" Max="1" BitInc="0" '
        f'LUTName="{name}" IsLUTInverted="0" BytesInc="{c * strides.get(kind, 0)}"/>'
        for c, name in enumerate(["Blue", "Green", "Red"][: sizes.get(kind, 1)])
    )
    dimensions = "".join(
        f'<DimensionDescription DimID="{"XYZT".index(axis) + 1}" NumberOfElements="{sizes[axis]}" '
        f'Origin="0" Length="{(sizes[axis] - 1) * (2e-6 if axis == "X" else 6e-6)}" Unit="m" '
        f'BitInc="0" BytesInc="{strides[axis]}"/>'
        for axis in axes.replace(kind, "")
    )
    return (
        f'<Element Name="Series{number}"><Data><Image><ImageDescription><Channels>{channels}'
        f"</Channels><Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
        f'<Memory Size="{pixels.nbytes}" MemoryBlockID="MemBlock_{number}"/></Element>'
    )


def write_lif(path, *images):
    """An image that is a view of a wider array is stored with that padding."""
    elements = "".join(lif_element(number, *image) for number, image in enumerate(images))
    xml = (
        f'<LMSDataContainerHeader Version="2"><Element Name="a"><Children>{elements}</Children>'
        "</Element></LMSDataContainerHeader>"
    )
    data = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml)) + xml.encode("utf-16-le")
    for number, (pixels, _) in enumerate(images):
        name, block = (
            f"MemBlock_{number}",
            (pixels if pixels.base is None else pixels.base).tobytes(),
        )
        data += struct.pack("<IIBQBI", 0x70, 2 * len(name) + 14, 0x2A, len(block), 0x2A, len(name))
        data += name.encode("utf-16-le") + block
    path.write_bytes(data)
    return path


def test_a_lif_gives_its_channels_slices_and_frames(tmp_path):
    assert_holds_the_stack(write_lif(tmp_path / "a.lif", (STACK.copy(), "TZCYX")), name="green")


def test_every_image_of_a_lif_is_read_or_named(tmp_path):
    grey = STACK[0, 0, 0].copy()
    path = write_lif(
        tmp_path / "a.lif", (grey, "YX"), (grey, "TX"), (RGB[:, :12, ::-1].copy(), "YXS")
    )
    with pytest.warns(UserWarning, match="Series1 is left out"):
        np.testing.assert_equal(planes(path, stack="each"), dict(s001=grey, s002=RGB[:, :12]))


def test_the_padding_of_a_lifs_colour_rows_is_no_part_of_the_picture(tmp_path):
    padded = np.pad(RGB[..., ::-1], ((0, 0), (0, 3), (0, 0))).copy()
    assert np.array_equal(read_pixels(write_lif(tmp_path / "a.lif", (padded[:, :-3], "YXS"))), RGB)


def stand_in_nd2(monkeypatch, path, frames, sizes, calibrated):
    """What the nd2 library tells of a file, in place of one."""
    volume = Namespace(axesCalibration=(2, 6, 1), axesCalibrated=(calibrated,) * 3)
    channels = [Namespace(channel=Namespace(name=name), volume=volume) for name in NAMES]
    file = Namespace(
        sizes=sizes,
        read_frame=frames.__getitem__,
        attributes=Namespace(channelCount=sizes.get("C", 1)),
        metadata=Namespace(channels=channels[: sizes.get("C", 1)]),
    )
    monkeypatch.setattr(nd2, "ND2File", lambda _: nullcontext(file))
    path.write_bytes(b"\xda\xce\xbe\x0a")
    return path


def test_an_nd2s_loops_become_frames_and_slices(tmp_path, monkeypatch):
    frames, sizes = STACK.reshape(12, 2, 9, 13), dict(zip("TZCYX", STACK.shape, strict=True))
    assert_holds_the_stack(stand_in_nd2(monkeypatch, tmp_path / "a.nd2", frames, sizes, True))


def test_an_nd2s_colours_are_turned_to_rgb_and_its_default_size_is_none(tmp_path, monkeypatch):
    sizes = dict(Y=9, X=13, S=3)
    plane = read_plane(
        stand_in_nd2(monkeypatch, tmp_path / "a.nd2", [RGB[..., ::-1]], sizes, False)
    )
    assert np.array_equal(plane.pixels, RGB) and plane.pixel_size is None


def test_without_the_extra_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "liffile", None)
    monkeypatch.delitem(sys.modules, "curvtool.imaging.readers.lif", raising=False)
    with pytest.raises(InputError, match=r"a\.lif: LIF files need .*curvtool\[microscopy\]"):
        read_pixels(write_lif(tmp_path / "a.lif", (STACK[0, 0, 0].copy(), "YX")))
