import json
import zipfile
from itertools import pairwise

import cv2
import numpy as np
import pytest
from PIL import Image
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi, roiwrite
from scipy import ndimage
from skimage import data
from skimage.draw import line, line_aa

from curvtool.errors import InputError
from curvtool.skeletons.read import read_skeleton, read_strokes

SHAPE = (90, 120)
STROKES = [[(10, 20), (60, 30), (110, 15)], [(20, 75), (100, 55)]]  # x, y
LINES = np.zeros(SHAPE, bool)
for stroke in STROKES:
    for (x0, y0), (x1, y1) in pairwise(stroke):
        LINES[line(y0, x0, y1, x1)] = True
DISTANCE = ndimage.distance_transform_edt(~LINES)
SOFT = (255 * np.exp(-(DISTANCE**2) / 18)).astype(np.uint8)


def drawn(ground, ink, dtype=np.uint8):
    return np.array([ground, ink], dtype)[LINES.astype(int)]


def saved(path, pixels):
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path)
    return path


def palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(colours)
    return image


THIN = {
    "0-1.png": drawn(0, 1),
    "3-253.gif": drawn(3, 253),
    "16-bit.png": drawn(0, 65535, np.uint16),
    "1-bit.png": LINES,
    "palette.png": palette(LINES, [0, 0, 0, 255, 255, 255]),
    "palette-reversed.png": palette(~LINES, [255, 255, 255, 0, 0, 0]),
    "black-on-white.png": drawn(255, 0),
    "red-on-white.png": drawn((255, 255, 255), (255, 0, 0)),
    "red-layer.png": drawn((0, 0, 0, 0), (255, 0, 0, 255)),
    "black-layer.png": drawn((0, 0, 0, 0), (0, 0, 0, 128)),
    "ilastik.tif": drawn(2, 1),
    "lossy.jpg": drawn(0, 255),
}


@pytest.mark.parametrize("name", THIN)
def test_a_thin_line_is_read_unchanged(tmp_path, name):
    skeleton = read_skeleton(saved(tmp_path / name, THIN[name]), SHAPE)
    assert skeleton.dtype == bool
    assert np.array_equal(skeleton, LINES)


def test_a_staircase_keeps_its_corners():
    stairs = np.eye(30, dtype=bool) | np.eye(30, k=1, dtype=bool)
    assert np.array_equal(read_skeleton(stairs, (30, 30)), stairs)


WIDE = {
    "soft.png": SOFT,
    "soft-on-white.jpg": 255 - SOFT,
    "soft-layer.png": np.dstack([np.full((*SHAPE, 3), (255, 0, 0), np.uint8), SOFT]),
    "hard.png": DISTANCE < 4,
}


@pytest.mark.parametrize("name", WIDE)
def test_a_wide_brush_gives_the_centre_lines(tmp_path, name):
    skeleton = read_skeleton(saved(tmp_path / name, WIDE[name]), SHAPE)
    assert np.percentile(DISTANCE[skeleton], 95) <= 1
    assert skeleton.sum() == pytest.approx(LINES.sum(), rel=0.06)


@pytest.mark.parametrize("row", range(5, 86, 8))
def test_an_anti_aliased_line_is_unbroken(row):
    wu, smooth = np.zeros(SHAPE), np.zeros(SHAPE, np.uint8)
    rows, columns, values = line_aa(5, 5, row, 85)
    wu[rows, columns] = values
    cv2.line(smooth, (5, 5), (85, row), 255, 1, cv2.LINE_AA)
    for picture in (wu, smooth):
        skeleton = read_skeleton(picture, SHAPE)
        assert ndimage.label(skeleton, np.ones((3, 3)))[1] == 1
        assert 78 <= skeleton.sum() <= 90


def test_every_label_of_a_label_image_is_a_curve():
    labels = LINES * np.where(np.arange(90) < 45, 1, 200)[:, None]
    with pytest.warns(UserWarning, match="2 labels"):
        assert np.array_equal(read_skeleton(labels, SHAPE), LINES)


PHOTO = data.camera()[::4, ::4][:90, :120]
UNUSABLE = {
    "is 90x120, but its image is 120x90": LINES.T,
    "is empty": np.full(SHAPE, 255, np.uint8),
    "looks like a photograph": PHOTO,
    "lines drawn over one": np.where(LINES[..., None], np.uint8([255, 0, 0]), PHOTO[..., None]),
    "filled area": np.pad(np.ones((50, 50), bool), ((20, 20), (35, 35))),
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_what_is_no_trace_is_refused(tmp_path, cause):
    with pytest.raises(InputError, match=rf"a\.png: .*{cause}"):
        read_skeleton(saved(tmp_path / "a.png", UNUSABLE[cause]), SHAPE)


def labelme(strokes=STROKES, kind="linestrip", width=120):
    shapes = [{"shape_type": kind, "points": np.add(s, 0.6).tolist()} for s in strokes]
    shapes.append({"shape_type": "rectangle", "points": [[1, 1], [50, 50]]})
    return json.dumps({"shapes": shapes, "imageHeight": 90, "imageWidth": width})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labelme_lines_are_drawn(tmp_path, encoding):
    (tmp_path / "a.json").write_text(labelme(), encoding)
    assert np.array_equal(read_skeleton(tmp_path / "a.json", SHAPE), LINES)


def test_a_line_may_run_just_off_the_image(tmp_path):
    (tmp_path / "a.json").write_text(labelme([[(-3, 7), (122, 7)]], "line"))
    skeleton = read_skeleton(tmp_path / "a.json", SHAPE)
    assert skeleton[7].all()
    assert skeleton.sum() == 120


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", labelme(width=240), "drawn on 240x90"),
        ("a.json", labelme(kind="polygon"), "no lines"),
        ("a.json", labelme([[(5, 5), (400, 5)]]), "x=400.6.*outside"),
        ("a.json", labelme()[:40], "cannot be read as a LabelMe"),
        ("a.json", "{}", "has no 'shapes'"),
        ("a.roi", "text", "cannot be read as Fiji"),
        ("a.zip", "text", "cannot be read as Fiji"),
    ],
)
def test_an_unusable_trace_file_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_skeleton(tmp_path / name, SHAPE)


def test_fiji_lines_are_drawn(tmp_path):
    segmented = ImagejRoi.frompoints(STROKES[0], name="one")
    segmented.roitype = ROI_TYPE.POLYLINE
    straight = ImagejRoi(roitype=ROI_TYPE.LINE, name="two", x1=20, y1=75, x2=100, y2=55)
    oval = ImagejRoi(roitype=ROI_TYPE.OVAL, name="three", right=30, bottom=30)
    roiwrite(tmp_path / "RoiSet.zip", [segmented, straight, oval])
    roiwrite(tmp_path / "one.roi", segmented)
    assert np.array_equal(read_skeleton(tmp_path / "RoiSet.zip", SHAPE), LINES)
    assert np.array_equal(read_skeleton(tmp_path / "one.roi", SHAPE)[:45], LINES[:45])


def test_an_archive_of_rois_made_by_hand_is_read_without_its_clutter(tmp_path):
    roi = ImagejRoi(roitype=ROI_TYPE.LINE, x1=20, y1=75, x2=100, y2=55).tobytes()
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.mkdir("rois")
        archive.writestr("rois/one.roi", roi)
        archive.writestr("__MACOSX/rois/._one.roi", "clutter")
    assert np.array_equal(read_skeleton(tmp_path / "a.zip", SHAPE)[45:], LINES[45:])


def test_the_integers_of_a_fiji_line_are_the_centres_of_pixels(tmp_path):
    roiwrite(tmp_path / "a.roi", ImagejRoi(roitype=ROI_TYPE.LINE, x1=9.7, y1=20.7, x2=90, y2=21.3))
    assert np.argwhere(read_skeleton(tmp_path / "a.roi", SHAPE)).tolist() == [
        [21, column] for column in range(10, 91)
    ]


def test_a_spline_fitted_roi_lies_on_the_curve_that_fiji_shows(tmp_path):
    roi = ImagejRoi.frompoints([(10.3, 70.2), (30, 12), (100.6, 20), (110, 75.5), (60, 50)])
    roi.roitype, roi.options = ROI_TYPE.POLYLINE, roi.options | ROI_OPTIONS.SPLINE_FIT
    roiwrite(tmp_path / "a.roi", roi)
    skeleton = read_skeleton(tmp_path / "a.roi", SHAPE)
    # Points of ImageJ 1.52's own spline through these nodes.
    shown = np.array(
        [(13.1, 43.2), (32.8, 10.2), (78.1, 6.6), (111.6, 38.8), (110.0, 75.5), (78.7, 64.6)]
    )
    assert np.hypot(*(np.argwhere(skeleton)[:, None, ::-1] - shown).T).min(axis=1).max() < 1
    assert ndimage.label(skeleton, np.ones((3, 3)))[1] == 1


BESIDE = DISTANCE > 6  # Most of the picture, and far wider than a line.
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def painted(ground, red, green):
    return np.array([ground, red, green], np.uint8)[LINES + 2 * BESIDE]


@pytest.mark.parametrize(
    "pixels",
    [
        painted((0, 0, 0, 0), (*RED, 180), (*GREEN, 180)),
        painted((0, 0, 0), RED, GREEN),
        painted((255, 255, 255), (230, 30, 30), (40, 170, 60)),
    ],
)
def test_green_strokes_beside_red_ones_are_not_curves(tmp_path, pixels):
    curves, not_curves = read_strokes(path := saved(tmp_path / "a.png", pixels), SHAPE)
    assert np.array_equal(curves, LINES) and np.array_equal(not_curves, BESIDE)
    assert np.array_equal(read_skeleton(path, SHAPE), LINES)


@pytest.mark.parametrize(
    "colours", [[(0, 0, 0), GREEN], [GREEN, RED], [(0, 0, 0), RED, GREEN, BLUE]]
)
def test_green_marks_nothing_else_alone_as_the_ground_or_among_more_colours(colours):
    labels = LINES * (1 + np.arange(120) * (len(colours) - 1) // 120)
    curves, not_curves = read_strokes(np.array(colours, np.uint8)[labels], SHAPE)
    assert np.array_equal(curves, LINES) and not not_curves.any()


def test_rootpainters_green_strokes_alone_are_no_trace():
    with pytest.raises(InputError, match="only RootPainter's green strokes"):
        read_skeleton(drawn((0, 0, 0, 0), (*GREEN, 180)), SHAPE)
