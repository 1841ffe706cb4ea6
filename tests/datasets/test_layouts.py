import gzip
import io

import numpy as np
import pytest
from PIL import Image
from skimage.morphology import skeletonize

from curvtool.datasets.sources import MissingLabelsError
from curvtool.errors import InputError
from curvtool.imaging.images import to_uint8, write_image
from curvtool.registry import DATASETS
from tests.toy import drawn

OCTA = (
    "OCTA500/OCTA_6M/ProjectionMaps/OCTA(ILM_OPL)/{}.bmp",
    "OCTA500/OCTA_6M/GT_LargeVessel/{}.bmp",
)
LAYOUTS = {
    "OCTA500": (*OCTA, "10200", "10211"),
    "CHASEDB1": ("CHASEDB1/Image_{}.jpg", "CHASEDB1/Image_{}_1stHO.png", "10R", "11L"),
    "STARE": ("STARE/stare-images/{}.ppm.gz", "STARE/labels-ah/{}.ah.ppm.gz", "im0139", "im0162"),
    "DCA1": (
        "DCA1/Database_134_Angiograms/{}.pgm",
        "DCA1/Database_134_Angiograms/{}_gt.pgm",
        "100",
        "101",
    ),
    "CrackForest": ("CrackForest/image/{}.jpg", "CrackForest/label/{}.png", "040", "041"),
}


def save(path, array):
    if path.suffix != ".gz":
        return write_image(path, array)
    Image.fromarray(to_uint8(array)).save(buffer := io.BytesIO(), "PPM")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(buffer.getvalue()))


@pytest.fixture(autouse=True)
def _data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CURVTOOL_DATA", str(tmp_path))


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_publishers_layout_gives_each_split_its_images_and_masks(name, tmp_path):
    image_path, mask_path, *cases = LAYOUTS[name]
    for seed, case in enumerate(cases):
        save(tmp_path / image_path.format(case), drawn(seed)[0])
        save(tmp_path / mask_path.format(case), drawn(seed)[1])
    for seed, split in enumerate(("train", "test")):
        view = DATASETS.build(dict(type="LabelledImages", data=dict(type=name), split=split))
        assert [case.name for case in view.cases] == [cases[seed]]
        assert np.array_equal(view[0]["label"], drawn(seed)[1])


def test_corn_labels_are_traces_as_they_stand_and_three_pixels_wide_as_truth(tmp_path):
    line = np.zeros((96, 88), bool)
    line[40, :] = True
    save(tmp_path / "CORN/training/train_images/a.tif", drawn()[0])
    save(tmp_path / "CORN/training/train_mask/a.tif", line)
    data = dict(type="CORN")
    assert np.array_equal(
        DATASETS.build(dict(type="BenchmarkTraces", data=data, names="first"))[0]["skeleton"], line
    )
    assert DATASETS.build(dict(type="LabelledImages", data=data))[0]["label"].sum() == 3 * 88


def test_ready_skeletons_of_another_size_are_rescaled(tmp_path):
    image, mask = drawn()
    save(tmp_path / "mine/train/images/a.png", image)
    save(tmp_path / "mine/lines/a.png", skeletonize(mask.repeat(2, 0).repeat(2, 1)))
    config = dict(
        type="BenchmarkTraces",
        data=dict(type="ImageFolder", root="mine"),
        names="all",
        skeletons="lines",
    )
    assert mask[DATASETS.build(config)[0]["skeleton"]].mean() > 0.95


def test_a_plain_folder_pairs_by_name_and_names_an_image_without_a_mask(tmp_path):
    image, mask = drawn()
    for name in ("a.jpg", "b.jpg"):
        save(tmp_path / "mine/train/images" / name, image)
    save(tmp_path / "mine/train/masks/a_mask.png", mask)
    config = dict(type="LabelledImages", data=dict(type="ImageFolder", root="mine"))
    assert np.array_equal(DATASETS.build(dict(config, names=["a"]))[0]["label"], mask)
    with pytest.raises(MissingLabelsError, match=r"b\.jpg"):
        DATASETS.build(config)


def test_missing_data_says_where_it_was_expected():
    with pytest.raises(InputError, match=r"DRIVE: no such folder; set CURVTOOL_DATA"):
        DATASETS.build(dict(type="UnlabelledImages", data=dict(type="DRIVE")))


def test_halves_are_split_by_name_letter_by_letter(tmp_path):
    for name in ("1", "2", "10", "11", "3"):
        for folder, pixels in zip(("images", "masks"), drawn(), strict=True):
            write_image(tmp_path / folder / f"{name}.png", pixels)
    layout = DATASETS.build(dict(type="Halves", root=str(tmp_path)))
    names = [[case.mask.stem for case in layout.cases(split)] for split in ("train", "test")]
    assert names == [["1", "10"], ["11", "2", "3"]]
