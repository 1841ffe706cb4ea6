import numpy as np
import pytest
from scipy.spatial import cKDTree

from curvtool.curves.growth import Tree, grow, jittered_grid
from curvtool.curves.shapes import Curves
from curvtool.errors import InputError
from curvtool.registry import CURVES
from tests.curves.plain_growth import plain_grow

FORK = Tree(np.array([[0.0, 0], [1, 0], [2, 1], [2, -1], [3, 2]]), np.array([-1, 0, 1, 1, 2]))


@pytest.mark.parametrize("seed", range(4))
def test_growth_gives_the_nodes_of_the_plain_algorithm(seed):
    attractors = jittered_grid((150, 120), 9, 12, np.random.default_rng(seed))
    arguments = attractors, np.array([[75.0, -10], [20, 100]]), 30, 5, 5
    ours, plain = grow(*arguments).points, plain_grow(*arguments)
    assert len(ours) == len(plain) > 200
    assert cKDTree(plain).query(ours)[0].max() < 1e-4


def test_each_node_is_one_step_from_its_parent_even_when_steps_overshoot():
    attractors = jittered_grid((200, 200), 10, 12, np.random.default_rng(0))
    tree = grow(attractors, np.array([100, 100]), 35, 3, 10)
    assert np.linalg.norm(tree.points[1:] - tree.points[tree.parents[1:]], axis=1) == pytest.approx(
        10
    )


def test_growth_stops_at_the_node_limit_and_without_attractors():
    attractors = jittered_grid((200, 200), 10, 5, np.random.default_rng(0))
    assert len(grow(attractors, np.array([100, 100]), 30, 5, 5, max_nodes=40).points) == 40
    assert len(grow(np.empty((0, 2)), np.array([1, 1]), 30, 5, 5).points) == 1


def test_radii_follow_murrays_law():
    assert FORK.murray_radii() == pytest.approx([2 ** (1 / 3), 2 ** (1 / 3), 1, 1, 1])


def test_pruning_drops_the_short_branch_of_a_fork():
    pruned = FORK.without_twigs(2)
    assert pruned.points.tolist() == [[0, 0], [1, 0], [2, 1], [3, 2]]
    assert pruned.parents.tolist() == [-1, 0, 1, 2]


@pytest.mark.parametrize("radius", [0.7, 1.5, 4.2])
def test_a_segment_covers_its_own_area(radius):
    curves = Curves(np.array([[20.0, 10]]), np.array([[50.0, 90]]), np.array([radius]), (70, 100))
    area = 2 * radius * np.hypot(30, 80) + np.pi * radius**2
    assert curves.coverage().sum() == pytest.approx(area, rel=0.03)


def test_trees_keep_inside_their_bound_and_out_of_obstacles():
    config = dict(
        type="SpaceColonization",
        canvas=300,
        roots=[(150, 40)],
        bound=dict(type="Circle", centre=(150, 150), radius=120),
        obstacles=[dict(type="Square", centre=(150, 150), radius=40)],
        grid=30,
        jitter=5,
    )
    ends = CURVES.build(config)((300, 300), np.random.default_rng(0)).ends - 149.5
    assert len(ends) > 500
    assert np.linalg.norm(ends, axis=1).max() < 125
    assert np.abs(ends).max(axis=1).min() > 30


def test_the_swapped_columns_of_table_1_are_refused():
    with pytest.raises(InputError, match="kill"):
        CURVES.build(
            dict(type="SpaceColonization", canvas=100, roots=[(0, 0)], attraction=5, kill=30)
        )
