"""The five terms, on cases small enough to work out."""

import math
from dataclasses import replace

import pytest
import torch
from scipy.spatial.transform import Rotation

from difftection_ros.head.cube_loss import corner_errors, cube_losses, true_cubes
from indoor3d_core.geometry.boxes import Boxes

TERMS = ("centre", "depth", "size", "pose", "joint")


def cubes(count=1, centre=(2, -1, 4), size=(1, 2, 3), yaw=0):
    return true_cubes(Boxes.from_upright([[*centre, *size, yaw]] * count, ["bed"] * count), torch.device("cpu"))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, {}),
        ({"centre": (2.3, -1, 4)}, {"centre": 0.1, "joint": 0.6}),
        ({"centre": (2.2, -1.1, 4.4)}, {"depth": 0.7 / 3, "joint": 1.4}),  # along the true ray
        ({"size": (1.6, 2, 3)}, {"size": 0.1, "joint": 0.6}),
        ({"yaw": math.pi / 2}, {"pose": 2, "joint": 2}),
        # Each error stays in its own term, though together they give the true box.
        ({"yaw": math.pi / 2, "size": (2, 1, 3)}, {"size": 1 / 3, "pose": 2}),
        # The centre is judged at the true depth, and the depth on the true ray.
        ({"centre": (2, -1.1, 4.4)}, {"centre": (2 - 2 / 1.1) / 3, "depth": 0.7 / 3, "joint": 1}),
    ],
)
def test_each_term_sees_only_its_own_part(change, expected):
    errors = {name: error.item() for name, error in corner_errors(cubes(**change), cubes()).items()}
    assert errors == pytest.approx(dict.fromkeys(TERMS, 0) | expected, abs=1e-5)


@pytest.mark.parametrize("axis", "xyz")
def test_a_half_turn_about_any_axis_costs_nothing(axis):
    truth, turn = cubes(yaw=0.7), torch.tensor(Rotation.from_euler(axis, math.pi).as_matrix()).float()
    assert max(corner_errors(replace(truth, rotation=truth.rotation @ turn), truth).values()) < 1e-5


def test_the_chamfer_distance_adds_both_directions():
    small, large = cubes(centre=(1, 0, 5), size=(1e-9,) * 3), cubes(centre=(0, 0, 5), size=(2, 2, 2))
    for pair in ((small, large), (large, small)):
        assert corner_errors(*pair)["joint"].item() == pytest.approx(2 + 3)


def test_uncertainty_weighs_all_terms_and_is_added_once():
    losses = cube_losses(cubes(2, size=(1.6, 2, 3)), torch.tensor([1.0, 3]), cubes(2))
    expected = math.sqrt(2) * (math.exp(-1) + math.exp(-3)) / 2 * (0.1 + 0.6) + 2
    assert sum(losses.values()).item() == pytest.approx(expected)


def test_regions_that_are_not_finite_are_left_out():
    found = replace(cubes(2), depth=torch.tensor([4.4, math.inf]))
    alone = cube_losses(cubes(centre=(2.2, -1.1, 4.4)), torch.ones(1), cubes())
    torch.testing.assert_close(cube_losses(found, torch.tensor([1.0, 7]), cubes(2)), alone)
    assert sum(cube_losses(cubes(0), torch.ones(0), cubes(0)).values()) == 0
