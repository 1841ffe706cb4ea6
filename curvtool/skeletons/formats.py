"""Traces that other tools save as coordinates: LabelMe's JSON, and Fiji's ROIs."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi
from scipy.interpolate import CubicSpline
from skimage.draw import line

from curvtool.errors import InputError
from curvtool.imaging.readers import IMAGE_SUFFIXES
from curvtool.utils.files import read_json

VECTOR_SUFFIXES = (".json", ".roi", ".zip")
TRACE_SUFFIXES = (*IMAGE_SUFFIXES, *VECTOR_SUFFIXES)

_LABELME_LINES = ("line", "linestrip")
_FIJI_LINES = (ROI_TYPE.LINE, ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE)
# How far a point may lie off the image, as a share of its size, before the trace is another's.
_OVERSHOOT = 0.05
_SPLINE_STEP_PX, _MAX_SPLINE_STEPS = 3, 1000
MAX_BYTES = 100_000_000


def draw_vector_trace(path: Path, shape: tuple[int, int]) -> np.ndarray:
    """The file's lines, one pixel wide, on an image of `shape`. Other shapes are passed over."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    _check_bytes(path, path.stat().st_size)
    is_labelme = path.suffix.lower() == ".json"
    try:
        lines = list(_labelme_lines(path, shape) if is_labelme else _fiji_lines(path))
    except InputError:
        raise
    except Exception as error:  # damaged files raise many unrelated types
        kind = "a LabelMe file" if is_labelme else "Fiji ROIs"
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: cannot be read as {kind} ({cause})") from error
    if not lines:
        tools = "line or linestrip" if is_labelme else "straight, segmented or freehand line"
        raise InputError(f"{path}: holds no lines; trace with the {tools} tool")

    size = np.array(shape)
    margin = np.ceil(_OVERSHOOT * size).astype(int)
    canvas = np.zeros(size + 2 * margin, bool)
    for xy in lines:
        # The integers are the corners of pixels in LabelMe, and their centres for Fiji's lines.
        points = np.floor(xy[:, ::-1] + (0 if is_labelme else 0.5)) + margin
        inside = ((points >= 0) & (points < canvas.shape)).all(axis=1)
        if not inside.all():
            x, y = xy[~inside][0]
            image = f"{shape[1]}x{shape[0]} image"
            raise InputError(f"{path}: the point x={x:g}, y={y:g} lies outside the {image}")
        corners = points.astype(int).tolist()
        for start, end in zip(corners, corners[1:] or corners, strict=False):
            canvas[line(*start, *end)] = True
    return canvas[margin[0] : -margin[0], margin[1] : -margin[1]]


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path}: holds {size // 10**6} MB, above the limit of {MAX_BYTES // 10**6} MB for a "
            "trace; save it without the image's data"
        )


def _labelme_lines(path: Path, shape: tuple[int, int]) -> Iterator[np.ndarray]:
    document = read_json(path)
    items = document["shapes"]
    height = int(document.get("imageHeight") or shape[0])
    width = int(document.get("imageWidth") or shape[1])
    if (height, width) != tuple(shape):
        raise InputError(
            f"{path}: was drawn on {width}x{height}, but its image is {shape[1]}x{shape[0]}"
        )
    for item in items:
        if item.get("shape_type") in _LABELME_LINES:
            yield np.array([(x, y) for x, y in item["points"]], float).reshape(-1, 2)


def _roi_files(path: Path) -> Iterator[bytes]:
    """roifile's own reader stumbles over the folders and `._` files of an archive made by hand."""
    if path.suffix.lower() == ".roi":
        yield path.read_bytes()
        return
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if Path(m.filename.lower()).match("[!.]*.roi")]
        _check_bytes(path, sum(member.file_size for member in members))
        for member in members:
            with archive.open(member) as file:
                yield file.read(member.file_size)  # Or it would unpack all before it counts.


def _fiji_lines(path: Path) -> Iterator[np.ndarray]:
    for roi in map(ImagejRoi.frombytes, _roi_files(path)):
        if roi.roitype in _FIJI_LINES:
            points = np.asarray(roi.coordinates(), float)
            yield _spline(points) if roi.options & ROI_OPTIONS.SPLINE_FIT else points


def _spline(nodes: np.ndarray) -> np.ndarray:
    """The curve that Fiji shows: a natural cubic spline, whose parameter grows from node to node
    by the root of their distance. The file holds the nodes alone.
    """
    nodes = nodes[np.append(True, np.diff(nodes, axis=0).any(axis=1))]
    if len(nodes) < 3:
        return nodes
    distances = np.hypot(*np.diff(nodes, axis=0).T)
    knots = np.append(0, np.cumsum(np.sqrt(distances)))
    steps = np.clip(np.ceil(distances / _SPLINE_STEP_PX), 1, _MAX_SPLINE_STEPS).astype(int)
    pieces = map(np.linspace, knots[:-1], knots[1:], steps + 1)
    return CubicSpline(knots, nodes, bc_type="natural")(np.concatenate(list(pieces)))
