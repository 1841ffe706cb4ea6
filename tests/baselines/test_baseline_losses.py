"""Each loss against a value worked by hand or by brute force."""

import math

import numpy as np
import pytest
import torch
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

from curvtool.baselines.crf import DenseCRF, GatedCRF
from curvtool.baselines.gce import GeneralizedCrossEntropy
from curvtool.baselines.regularizers import ActiveContour, Entropy, MumfordShah
from curvtool.baselines.tree_energy import tree_energy
from curvtool.baselines.tree_filter import edge_costs, tree_filter
from curvtool.pipeline.config import load_config
from curvtool.registry import MODELS

HEIGHT, WIDTH = 5, 7
PLACES = torch.cartesian_prod(torch.arange(HEIGHT), torch.arange(WIDTH)).float()


def plane(*rows):
    return torch.tensor(rows, dtype=torch.float32)[None, None]


def squared_distances(points):
    return (points[..., None, :] - points[..., None, :, :]).square().sum(-1)


def pixels(planes):
    return planes.flatten(2).mT


@pytest.fixture
def case():
    """Logits, image, label and weight."""
    torch.manual_seed(0)
    logits = torch.randn(2, 1, HEIGHT, WIDTH, requires_grad=True)
    weight = (torch.rand_like(logits) < 0.3).float()
    return logits, 0.2 * torch.rand(2, 3, HEIGHT, WIDTH), weight, weight


def assert_same_with_gradients(ours, expected, *inputs):
    assert ours.item() == pytest.approx(expected.item(), rel=1e-4)
    for one, other in zip(*(torch.autograd.grad(v, inputs) for v in (ours, expected)), strict=True):
        assert (one - other).abs().max() < 1e-3 * other.abs().max()


def disagreement(logits):
    p = pixels(logits.sigmoid())
    return p * (1 - p.mT) + (1 - p) * p.mT


def test_partial_cross_entropy_counts_the_scribbles_alone():
    loss = MODELS.build(load_config("drive/pce")["model"]["loss"])
    value = loss(plane([0.8, 0.4, 0.01]).logit(), plane([1, 0, 1]), plane([1, 1, 0]))
    assert value.item() == pytest.approx(-(math.log(0.8) + math.log(0.6)) / 2)


def test_generalized_cross_entropy_lies_between_cross_entropy_and_absolute_error():
    case = plane([0.25, 0.36, 0.9]).logit(), plane([1, 0, 0]), plane([1, 1, 0])
    expected = {0.5: (1.0 + 0.4) / 2, 1: (0.75 + 0.36) / 2, 1e-3: -math.log(0.25 * 0.64) / 2}
    for q, value in expected.items():
        assert GeneralizedCrossEntropy(q)(*case).item() == pytest.approx(value, rel=2e-3)


def test_a_hopeless_label_does_not_pull_on_generalized_cross_entropy():
    logits = plane([-200.0]).requires_grad_()
    GeneralizedCrossEntropy()(logits, plane([1]), plane([1])).backward()
    assert logits.grad.item() == 0


def test_entropy_is_in_bits():
    value = Entropy()(plane([0, math.log(3), 50, -50]), None, None, None)
    assert value.item() == pytest.approx((1 + 2 - 0.75 * math.log2(3)) / 4)


def test_mumford_shah_is_the_spread_in_each_class_plus_their_outlines():
    # The classes hold (0.2, 0.4) and (0.5, 0.9), and each has one step of 1.
    value = MumfordShah(0.1)(plane([50, 50, -50, -50]), plane([0.2, 0.4, 0.5, 0.9]), None, None)
    assert value.item() == pytest.approx((0.02 + 0.08 + 0.1 * 2) / 4)


def test_mumford_shah_has_the_gradient_of_its_definition(case):
    logits, image = case[:2]
    expected = 0
    for share in (logits.sigmoid(), 1 - logits.sigmoid()):
        mean = (share * image).sum((2, 3), keepdim=True) / share.sum((2, 3), keepdim=True)
        expected += (share * (image - mean).square()).sum() / logits.numel()
    assert_same_with_gradients(MumfordShah(0)(*case), expected, logits)


def test_the_active_contour_is_its_length_plus_the_scribbles_on_its_wrong_side():
    logits = plane([-50, -50, -50], [-50, 50, -50], [-50, -50, -50])
    label, weight = torch.ones_like(logits), plane([1, 0, 0], [0, 1, 0], [0, 0, 0])
    value = ActiveContour(region=5)(logits, None, label, weight)
    assert value.item() == pytest.approx((2 + math.sqrt(2) + 5) / 9, rel=1e-4)


def test_the_dense_crf_is_the_sum_over_all_pairs(case):
    logits, image = case[:2]
    near = (-squared_distances(PLACES) / (2 * 3**2)).exp()
    alike = (-squared_distances(pixels(image)) / (2 * 0.1**2)).exp()
    expected = (near * alike * disagreement(logits)).sum() / (2 * near.sum())
    assert_same_with_gradients(DenseCRF(0.1, 3, partners=35)(*case), expected, logits)


def test_few_partners_give_the_dense_crf_and_its_gradient_on_average(case):
    case = (case[0] - 2, *case[1:])  # Mostly background, or the gradient's terms cancel.
    exact = DenseCRF(0.1, 3, partners=35)(*case)
    sampled = torch.stack([DenseCRF(0.1, 3, partners=12)(*case) for _ in range(200)])
    assert sampled.std() > 0
    assert sampled.mean().item() == pytest.approx(exact.item(), rel=0.03)
    one, other = (torch.autograd.grad(value, case[0])[0] for value in (sampled.mean(), exact))
    assert (one - other).norm() < 0.05 * other.norm()


@pytest.mark.parametrize("radius", [2, 9])
def test_the_gated_crf_scores_unlabelled_pixels_against_their_window(case, radius):
    logits, image, _, weight = case
    apart = torch.cdist(PLACES, PLACES, math.inf)
    window, gate = (apart > 0) & (apart <= radius), pixels(1 - weight)
    exponent = squared_distances(PLACES) / 3**2 + squared_distances(pixels(image)) / 0.1**2
    expected = (gate * window * (-exponent / 2).exp() * disagreement(logits)).sum() / gate.sum()
    assert_same_with_gradients(GatedCRF(0.1, 3, radius)(*case), expected, logits)


def filtered_by_brute_force(values, features, sigma):
    """With SciPy's tree, and the path between every two pixels written out."""
    results = []
    for value, costs in zip(pixels(values), squared_distances(pixels(features)), strict=True):
        tree = minimum_spanning_tree((costs * (squared_distances(PLACES) == 1)).detach().numpy())
        hops = shortest_path(tree, directed=False, unweighted=True)
        first, second = tree.nonzero()
        side = hops[first] < hops[second]
        crosses = torch.tensor(side[:, :, None] != side[:, None, :])
        affinity = (-(crosses * costs[first, second, None, None]).sum(0) / sigma).exp()
        results.append(affinity @ value / affinity.sum(1, keepdim=True))
    return torch.stack(results).view_as(values)


def test_the_tree_energy_is_that_of_two_filters_along_minimum_spanning_trees(case):
    logits, image, _, weight = case
    embedding = (0.5 * torch.randn(2, 4, HEIGHT, WIDTH)).requires_grad_()
    pseudo = filtered_by_brute_force(logits.sigmoid(), image, 0.02)
    pseudo = filtered_by_brute_force(pseudo, embedding, 1)
    expected = 2 * (logits.sigmoid() - pseudo).abs()[weight == 0].mean()
    ours = tree_energy(logits.sigmoid(), image, embedding, weight, 0.02)
    assert_same_with_gradients(ours, expected, logits, embedding)


def test_the_tree_filter_averages_each_flat_region():
    image, values = plane([0, 0, 9], [0, 9, 9]), plane([3, 0, 1], [0, 2, 6])
    assert np.allclose(tree_filter(values, edge_costs(image)), plane([1, 1, 3], [1, 3, 3]))
