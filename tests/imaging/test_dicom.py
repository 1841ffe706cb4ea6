from importlib.resources import files

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from curvtool.errors import InputError
from curvtool.imaging.images import read_pixels
from curvtool.imaging.listing import find_images
from curvtool.imaging.planes import read_plane
from tests.imaging.stacks import STACK, planes

FRAMES = STACK[:, 0, 0]
# Not through pydicom's own function, which downloads what it lacks.
SAMPLES = files("pydicom.data") / "test_files"


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def write(path, pixels, kind="MONOCHROME2", syntax=None, encode=None, **attributes):
    dataset = item(SOPClassUID=uid.XRayAngiographicImageStorage, **attributes)
    dataset.file_meta = FileMetaDataset()
    dataset.set_pixel_data(pixels, kind, 12)
    if encode:
        dataset.PixelData = encapsulate([bytes(encode(frame)) for frame in pixels])
    dataset.file_meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian
    dataset.save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.ImplicitVRLittleEndian, None),
        (uid.DeflatedExplicitVRLittleEndian, None),
        (
            uid.JPEGLosslessSV1,
            lambda a: imagecodecs.jpeg8_encode(a, lossless=True, bitspersample=12),
        ),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (uid.JPEG2000Lossless, lambda a: imagecodecs.jpeg2k_encode(a, codecformat="j2k")),
        (uid.HTJ2KLossless, imagecodecs.htj2k_encode),
    ],
)
def test_the_frames_of_a_run_are_read_under_each_compression(tmp_path, syntax, encode):
    path = write(tmp_path / "a.dcm", FRAMES, syntax=syntax, encode=encode)
    expected = {f"t{number:03}": frame for number, frame in enumerate(FRAMES, 1)}
    np.testing.assert_equal(planes(path, stack="each"), expected)
    np.testing.assert_equal(planes(path, stack="min")[""], FRAMES.min(axis=0))
    with pytest.raises(InputError, match="holds 4 frames; choose with --stack"):
        read_pixels(path)


def test_monochrome_1_and_2_give_the_same_picture(tmp_path):
    path = write(tmp_path / "a.dcm", 4095 - FRAMES[0], "MONOCHROME1")
    np.testing.assert_equal(planes(path)[""], FRAMES[0])
    signed = write(path, -1 - (FRAMES[0] // 2).astype("i2"), "MONOCHROME1")
    np.testing.assert_equal(planes(signed)[""], FRAMES[0] // 2)


def test_each_frame_of_an_enhanced_file_has_its_own_rescale(tmp_path):
    groups = [
        item(
            PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=-1000)],
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, slope])],
        )
        for slope in (1, 2)
    ]
    path = write(tmp_path / "a.dcm", FRAMES[:2], PerFrameFunctionalGroupsSequence=groups)
    expected = {"z001": FRAMES[0] - 1000.0, "z002": 2.0 * FRAMES[1] - 1000}
    np.testing.assert_equal(planes(path, stack="each"), expected)


ROW_COLUMN = [0.3, 0.15]
MEASURES = [item(PixelMeasuresSequence=[item(PixelSpacing=ROW_COLUMN)])]


@pytest.mark.parametrize(
    ("attributes", "size"),
    [
        ({}, "None"),
        (dict(PixelSpacing=[0, 0]), "None"),
        (dict(PixelSpacing=ROW_COLUMN, ImagerPixelSpacing=[1, 1]), "0.15x0.3mm"),
        (dict(ImagerPixelSpacing=ROW_COLUMN), "0.15x0.3mm"),
        (dict(SharedFunctionalGroupsSequence=MEASURES), "0.15x0.3mm"),
        (dict(PerFrameFunctionalGroupsSequence=MEASURES), "0.15x0.3mm"),
        (
            dict(ImagerPixelSpacing=ROW_COLUMN, EstimatedRadiographicMagnificationFactor=1.5),
            "0.1x0.2mm",
        ),
        (
            dict(
                ImagerPixelSpacing=ROW_COLUMN,
                DistanceSourceToDetector=1200,
                DistanceSourceToPatient=800,
            ),
            "0.1x0.2mm",
        ),
    ],
)
def test_the_pixel_spacing_is_that_in_the_patient(tmp_path, attributes, size):
    assert str(read_plane(write(tmp_path / "a.dcm", FRAMES[0], **attributes)).pixel_size) == size


def test_files_without_a_suffix_are_found_and_keep_their_names(tmp_path):
    for name in ("IM0001", "1.2.840.7", "1.2.840.8"):
        write(tmp_path / name, FRAMES[0])
    (tmp_path / "README").write_text("notes")
    listing = find_images([tmp_path])
    assert listing.names == ["1.2.840.7", "1.2.840.8", "IM0001"]
    assert listing.passed_over == [tmp_path / "README"]
    np.testing.assert_equal(planes(listing.files[0])[""], FRAMES[0])


@pytest.mark.parametrize(
    "kind", ["RLE", "bigendian", "implicit", "jp2klossless", "jpeg_ls_lossless"]
)
def test_pydicoms_scan_is_the_same_under_each_encoding(kind):
    plane = read_plane(SAMPLES / f"MR_small_{kind}.dcm")
    assert np.array_equal(plane.pixels[..., 0], pydicom.pixel_array(SAMPLES / "MR_small.dcm"))
    assert str(plane.pixel_size) == "0.3125mm"


@pytest.mark.parametrize("kind", ["rgb_jpeg_dcmtk", "rgb_jpeg_gdcm", "ybr_full_422_uncompressed"])
def test_pydicoms_colour_bars_begin_with_red_in_each_colour_space(kind):
    np.testing.assert_allclose(read_pixels(SAMPLES / f"SC_{kind}.dcm")[0, 0], [255, 0, 0], atol=2)


def test_pydicoms_other_samples_have_their_known_values():
    assert read_pixels(SAMPLES / "CT_small.dcm")[0, 0] == 175 - 1024
    assert read_pixels(SAMPLES / "examples_palette.dcm")[0, 0].tolist() == [9472, 15872, 24064]
    assert len(planes(SAMPLES / "examples_ybr_color.dcm", stack="each")) == 30
    twelve_bits, other = (
        read_pixels(SAMPLES / f"{name}.dcm") for name in ("JPGExtended", "JPEG2000")
    )
    assert np.corrcoef(twelve_bits.ravel(), other.ravel())[0, 1] > 0.95


@pytest.mark.parametrize(
    ("name", "cause"),
    [("rtplan", "is a DICOM file without an image"), ("MR_truncated", "cannot be")],
)
def test_a_file_without_a_whole_image_is_named(name, cause):
    with pytest.raises(InputError, match=rf"{name}\.dcm: {cause}"):
        read_pixels(SAMPLES / f"{name}.dcm")
