import numpy as np
import pytest

from curvtool.baselines.confident import SmoothedLabels, label_errors
from curvtool.baselines.labels import CleanOrNoisy, NoisyMasks, Scribbles
from curvtool.baselines.walker import walk
from curvtool.datasets.sources import Bank
from curvtool.datasets.traces import BenchmarkTraces
from curvtool.datasets.transforms import RandomPatch
from curvtool.imaging.geometry import dilate
from curvtool.pipeline.stage import Job
from tests.toy import drawn

DATA = dict(type="DRIVE")
TRACES = dict(type="BenchmarkTraces", data=DATA, names="all")


def test_scribbles_are_yolocurvsegs_skeleton_and_thin_lines_in_the_background(drive):
    sample, mask = Scribbles(TRACES)[0], drawn(25)[1]
    assert set(sample) == {"name", "image", "label", "weight"}
    curves, ground = sample["weight"] & sample["label"], sample["weight"] & ~sample["label"]
    assert np.array_equal(curves, BenchmarkTraces(DATA, ["25"])[0]["skeleton"])
    assert 0.01 < ground.mean() < 0.1
    assert not (ground & mask).any()


def test_a_turned_scribble_keeps_its_class(drive):
    patch = RandomPatch(rotate=1)(dict(Scribbles(TRACES)[0], size=48, rng=np.random.default_rng(0)))
    assert ((patch["weight"] > 0) & (patch["weight"] < 1)).any()
    # Classes mix only where scribbles of both kinds touch.
    mixed = np.minimum(patch["label"], 1 - patch["label"])
    assert np.average(mixed, weights=patch["weight"]) < 0.01


def test_annotations_follow_the_zoom(drive):
    zoomed = dict(TRACES, zoom=0.5)
    for sample in (Scribbles(zoomed)[0], *NoisyMasks(zoomed, 1, full_masks=1)):
        assert sample["label"].shape == sample["image"].shape[:2] == (48, 44)


def test_only_the_chosen_image_has_its_full_mask(drive, tmp_path):
    masks = NoisyMasks(TRACES, radius=2, full_masks=1, first=["26"])
    assert np.array_equal(masks[1]["label"], drawn(26)[1])
    assert np.array_equal(masks[0]["label"], dilate(masks.traces[0]["skeleton"], 2))
    for index in range(3):
        Bank.write(tmp_path, index, masks[index])
    names = [[one["name"] for one in CleanOrNoisy(tmp_path, clean)] for clean in (True, False)]
    assert names == [["26"], ["25", "27"]]
    assert not any(one["clean"] for one in NoisyMasks(TRACES, radius=2, first=["26"]))


@pytest.mark.parametrize("channels", [1, 3])
def test_the_random_walker_stops_at_an_edge_and_without_one_half_way(channels):
    image, label, weight = np.zeros((6, 20, channels)), np.zeros((6, 20)), np.zeros((6, 20))
    image[:, 4:] = label[:, 0] = weight[:, [0, -1]] = 1
    assert walk(image, label, weight, beta=100).sum(1).tolist() == [4] * 6
    assert walk(image, label, weight, beta=1e-6).sum(1).tolist() == [10] * 6


# The classes' mean probabilities are 0.6 and 0.75. Of five labelled curves, three are confidently
# so and one is confidently not: a quarter of five is one error. The background's is two in eight.
PROBABILITY = np.array([0.9, 0.9, 0.8, 0.3, 0.1, *[0.05] * 6, 0.8, 0.9], np.float32)
LABEL = np.arange(13) < 5


def test_confident_learning_finds_planted_errors_and_spares_a_doubtful_pixel():
    assert np.flatnonzero(label_errors(PROBABILITY, LABEL)).tolist() == [4, 11, 12]
    assert not label_errors(LABEL * 0.8 + 0.1, LABEL).any()
    assert not label_errors(PROBABILITY, np.zeros(13, bool)).any()


def test_clsls_smooths_the_errors_of_noisy_labels_and_leaves_a_full_mask(tmp_path, monkeypatch):
    class Teacher:
        def probability(self, image):
            return image[..., 0]

    monkeypatch.setattr("curvtool.baselines.confident.load_for_zoomed_images", lambda _: Teacher())
    (smoothed := tmp_path / "smoothed").mkdir()
    for index, clean in enumerate([True, False]):
        sample = dict(image=PROBABILITY[None, :, None], label=LABEL[None], clean=clean)
        Bank.write(tmp_path, index, sample)
    SmoothedLabels("teacher", tmp_path).build(Job("smoothed", smoothed, 0, tmp_path))
    full, noisy = (sample["label"][0].tolist() for sample in Bank(smoothed))
    assert full == LABEL.tolist()
    assert noisy == [1, 1, 1, 1, 0.75, 0, 0, 0, 0, 0, 0, 0.25, 0.25]
