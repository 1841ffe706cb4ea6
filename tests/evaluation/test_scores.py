import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from curvtool.errors import InputError
from curvtool.evaluation.scores import score, summarize
from curvtool.evaluation.summary import format_scores
from curvtool.registry import METRICS

EMPTY = np.zeros((10, 20), bool)


def bar(rows, columns):
    mask = EMPTY.copy()
    mask[rows, columns] = True
    return mask


def test_scores_follow_their_definitions():
    scores = score(bar(4, slice(5, 15)), bar(4, slice(0, 10)) | bar(4, 15))
    assert scores == pytest.approx(
        {
            "dice": 10 / 21,
            "cldice": 10 / 21,
            "line_f1": 2 * (9 / 11) / (1 + 9 / 11),
            "assd": ((1 + 2 + 3 + 2 + 1) + (5 + 4 + 3 + 2 + 1) + 1) / 21,
            "sensitivity": 5 / 11,
            "specificity": 184 / 189,
            "precision": 5 / 10,
            "accuracy": 189 / 200,
            "auc": None,
        }
    )


def test_cldice_forgives_width():
    scores = score(bar(4, slice(None)), bar(slice(3, 6), slice(None)))
    assert scores["dice"] == 0.5
    assert scores["cldice"] > 0.95


@pytest.mark.parametrize(
    ("width", "offset", "matches"),
    [(1, 3, True), (1, 4, False), (13, 6, True), (13, 8, False), (25, 11, True), (25, 16, False)],
)
def test_line_f1_allows_three_pixels_or_the_true_radius(width, offset, matches):
    truth, line = np.zeros((2, 60, 600), bool)
    truth[30 - width // 2 : 31 + width // 2], line[30 + offset] = True, True
    assert score(line, truth)["line_f1"] == pytest.approx(float(matches), abs=0.04)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(3))
def test_dice_and_assd_agree_with_monai(seed):
    import torch
    from monai.metrics import compute_average_surface_distance, compute_dice

    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(2, 60, 80)), (0, 2, 2))
    masks = noise > 0.1 * seed
    scores, (a, b) = score(*masks), torch.from_numpy(masks)[:, None, None]
    distance = compute_average_surface_distance(a, b, include_background=True, symmetric=True)
    assert scores["dice"] == pytest.approx(compute_dice(a, b).item(), rel=1e-5)
    assert scores["assd"] == pytest.approx(distance.item(), rel=1e-5)


def test_auc_counts_ordered_pairs_and_half_of_each_tie():
    truth = bar(slice(2, 5), slice(None))
    probability = (np.random.default_rng(0).integers(0, 5, truth.shape) + truth) / 5
    expected = (np.sign(probability[truth][:, None] - probability[~truth]).mean() + 1) / 2
    assert score(truth, truth, probability)["auc"] == pytest.approx(expected)


def test_pixels_outside_the_field_of_view_count_for_nothing():
    truth, fov = bar(2, slice(None)), bar(slice(0, 5), slice(None))
    scores = score(truth | bar(8, slice(None)) | bar(4, 0), truth, fov=fov)
    assert (scores["dice"], scores["specificity"]) == (40 / 41, 79 / 80)


def test_undefined_scores_are_counted_and_not_averaged():
    line = bar(4, slice(None))
    images = {
        "both empty": score(EMPTY, EMPTY),
        "empty truth": score(line, EMPTY),
        "shifted": score(bar(6, slice(None)), line),
    }
    assert [(s["dice"], s["cldice"]) for s in images.values()] == [(1, 1), (0, 0), (0, 0)]
    summary = summarize(images, "a protocol")
    assert (summary["mean"]["assd"], summary["undefined"]["assd"]) == (2, 2)
    assert summary["std"]["dice"] == pytest.approx(np.std([1, 0, 0]))
    assert "undefined for 2 of 3" in format_scores(summary)
    assert "a protocol" in format_scores(summary)


def test_sizes_must_agree():
    with pytest.raises(InputError, match="prediction is 20x1, the truth 20x10"):
        score(EMPTY[:1], EMPTY)


def test_the_metric_drops_samples_that_only_pad_a_rank():
    line = bar(4, slice(None))
    samples = [
        {"name": name, "prediction": mask, "probability": mask * 1.0, "label": line, "fov": ~EMPTY}
        for name, mask in (("a", line), ("b", EMPTY), ("a", line))
    ]
    metric = METRICS.build({"type": "CurveMetric"})
    metric.process(None, samples)
    metrics = metric.evaluate(size=2)
    assert (metrics["dice"], metrics["auc"]) == (0.5, 0.75)
    assert list(metrics["summary"]["images"]) == ["a", "b"]
    assert "field of view" in metrics["summary"]["protocol"]
