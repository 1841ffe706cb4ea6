"""DICOM, with one frame or many."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.pixels import apply_color_lut, as_pixel_options, get_decoder

from curvtool.errors import InputError
from curvtool.imaging.calibration import PixelSize, stated_size
from curvtool.imaging.readers.dicom_codecs import plugin_for
from curvtool.imaging.readers.series import Index, Series

_PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_CENTIMETRES = 3  # Among the units of an ultrasound region.
# Of a file without a header, by whether its values are implicit and little-endian.
_PLAIN_SYNTAXES = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}

logging.getLogger("pydicom").addHandler(logging.NullHandler())


@contextmanager
def open_series(path: Path) -> Iterator[list[Series]]:
    with path.open("rb") as file:
        with _quiet():
            header = pydicom.dcmread(file, defer_size=1024, force=True)
            series = _series(path, header, file)
        yield [series]


def _quiet() -> warnings.catch_warnings:
    """Most devices break the standard somewhere, in ways that pydicom mends and warns of."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def _series(path: Path, header: Dataset, file: Any) -> Series:
    keyword = next((keyword for keyword in _PIXEL_KEYWORDS if keyword in header), None)
    if keyword is None:
        raise InputError(f"{path}: is a DICOM file without an image")
    syntax = header.file_meta.get("TransferSyntaxUID") or _PLAIN_SYNTAXES[header.original_encoding]  # type: ignore[index]
    element: Any = header.get_item(keyword, keep_deferred=True)
    options = as_pixel_options(header, pixel_keyword=keyword, pixel_vr=element.VR)
    source = header.buffer if syntax.is_deflated else file
    frames, axis = options["number_of_frames"], _axis(header)

    def read(index: Index) -> np.ndarray:
        # From the file, since the data set would load all frames to give one.
        source.seek(element.value_tell)
        with _quiet():
            pixels, _ = get_decoder(syntax).as_array(
                source, index=index[axis], decoding_plugin=plugin_for(syntax), **options
            )
            return _picture(pixels, header, index[axis])

    shape = (header.Rows, header.Columns)
    described = len(header.get("PerFrameFunctionalGroupsSequence") or ())
    sizes = {_pixel_size(header, frame) for frame in range(max(described, 1))}
    return Series(shape, read, {axis: frames}, pixel_size=sizes.pop() if len(sizes) == 1 else None)


def _axis(header: Dataset) -> str:
    if "TotalPixelMatrixColumns" in header:
        return "m"
    is_volume = "GridFrameOffsetVector" in header or "ImagePositionPatient" in _group(
        header, 0, "PlanePositionSequence"
    )
    return "z" if is_volume else "t"


def _group(header: Dataset, frame: int, name: str) -> Dataset:
    """Where an enhanced file keeps a kind of attribute for a frame. Other files have it on top."""
    per_frame = header.get("PerFrameFunctionalGroupsSequence") or []
    shared = header.get("SharedFunctionalGroupsSequence") or []
    groups = [*per_frame[frame : frame + 1], *shared[:1]]
    return next((group.get(name)[0] for group in groups if group.get(name)), header)


def _picture(pixels: np.ndarray, header: Dataset, frame: int) -> np.ndarray:
    """In the modality's units, with white high. A viewer's window would clip, and is left out."""
    kind = header.PhotometricInterpretation
    if kind == "PALETTE COLOR":
        return apply_color_lut(pixels, header)
    if pixels.ndim == 3:
        return pixels
    if kind == "MONOCHROME1":
        white = 2**header.BitsStored - 1 if pixels.dtype.kind == "u" else -1
        pixels = white - pixels
    scale = _group(header, frame, "PixelValueTransformationSequence")
    slope, intercept = (scale.get(name) for name in ("RescaleSlope", "RescaleIntercept"))
    if (slope or 1) == 1 and not intercept:
        return pixels
    return pixels.astype(np.float32) * np.float32(slope or 1) + np.float32(intercept or 0)


def _pixel_size(header: Dataset, frame: int) -> PixelSize | None:
    detector = _group(header, frame, "FramePixelDataPropertiesSequence").get("ImagerPixelSpacing")
    patient = _group(header, frame, "PixelMeasuresSequence").get("PixelSpacing")
    # Devices that know no better repeat the detector's spacing as the patient's.
    if detector and (not patient or patient == detector):
        return _spacing(detector, _magnification(header, frame))
    if spacing := patient or header.get("NominalScannedPixelSpacing"):
        return _spacing(spacing)
    sizes = {
        stated_size(region.PhysicalDeltaX * 10, region.PhysicalDeltaY * 10, "mm")
        for region in header.get("SequenceOfUltrasoundRegions") or ()
        if region.PhysicalUnitsXDirection == region.PhysicalUnitsYDirection == _CENTIMETRES
    }
    return sizes.pop() if len(sizes) == 1 else None


def _spacing(spacing: Any, magnification: float = 1) -> PixelSize | None:
    """DICOM gives the distance between rows first, which is a pixel's height."""
    sides = np.atleast_1d(np.array(spacing, float)) / magnification
    return stated_size(sides[-1], sides[0], "mm")


def _magnification(header: Dataset, frame: int) -> float:
    """An X-ray's shadow on the detector is larger than the vessel, often by a third."""
    if factor := header.get("EstimatedRadiographicMagnificationFactor"):
        return float(factor)
    geometry = _group(header, frame, "XRayGeometrySequence")
    to_detector = geometry.get("DistanceSourceToDetector")
    to_patient = geometry.get("DistanceSourceToPatient") or geometry.get(
        "DistanceSourceToIsocenter"
    )
    return to_detector / to_patient if to_detector and to_patient else 1.0
