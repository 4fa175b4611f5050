"""Targets, the regions sampled for them, and the 2D stage."""

import math

import numpy as np
import pytest
import torch

from difftection_ros.head.regions import RegionHead, SampledRegions, sample_regions
from difftection_ros.head.targets import Targets
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.outlines import rectangle_iou

CAMERA = Camera(200, 200, 100, 100, 99.5, 99.5)
CLASSES = ("table", "chair")
CHAIR = [0, 0, 2.5, 1, 1, 1, 0]
"""Its outline is from 75 to 125 each way."""
TINY, MOSTLY_OUTSIDE, BEHIND, FLAT = (
    [2, 2, 4, 0.1, 0.1, 0.1, 0],
    [-3.2, 0, 2.5, 1, 1, 1, 0],
    [0, 0, -2, 1, 1, 1, 0],
    [0, -1, 2.5, 1, 0.5, 0, 0],
)


def targets(*rows, ignore_hard=True):
    return Targets.of(Boxes.from_upright(rows, ["chair"] * len(rows)), CAMERA, CLASSES, ignore_hard)


def constant_head(probabilities, deltas):
    head = RegionHead(1, 2, 2).requires_grad_(False)
    for layer, bias in ((head.classify, np.log(probabilities)), (head.refine, np.ravel(deltas))):
        layer.weight.zero_()
        layer.bias.copy_(torch.tensor(bias))
    return head


def test_other_classes_are_background_and_hard_labels_are_ignored():
    labels = Boxes.from_upright([CHAIR, CHAIR, TINY, MOSTLY_OUTSIDE, BEHIND, FLAT], ["lamp", *["chair"] * 5])
    strict, lenient = (Targets.of(labels, CAMERA, CLASSES, ignore_hard) for ignore_hard in (True, False))
    assert (strict.classes.tolist(), strict.rectangles.tolist(), len(strict.ignored)) == ([1], [[75, 75, 125, 125]], 4)
    assert lenient.boxes.center.tolist() == [CHAIR[:3], TINY[:3], MOSTLY_OUTSIDE[:3]] and len(lenient.ignored) == 2


def test_at_most_a_quarter_is_foreground_and_it_comes_first():
    rng, truth = np.random.default_rng(0), targets(CHAIR, [1.5, 1.5, 3, 1, 1, 1, 0])
    proposals = truth.rectangles[rng.integers(2, size=300)] + np.tile(rng.normal(0, 12, (300, 2)), 2)
    sampled = sample_regions(proposals, truth, 64, rng)
    iou = rectangle_iou(sampled.rectangles, truth.rectangles)
    assert len(np.unique(sampled.rectangles, axis=0)) == 64 and len(sampled.objects) == 16
    assert (iou[np.arange(16), sampled.objects] >= 0.5).all() and (iou[16:] < 0.5).all()


def test_true_rectangles_join_the_proposals():
    sampled = sample_regions(np.zeros((0, 4)), targets(CHAIR), 8, np.random.default_rng(0))
    assert sampled.rectangles.tolist() == [[75, 75, 125, 125]] and sampled.objects.tolist() == [0]


@pytest.mark.parametrize("others", [[], [CHAIR]])
def test_background_within_an_ignored_label_is_left_out(others):
    truth, clear = targets(MOSTLY_OUTSIDE, *others), [150, 0, 190, 40]
    sampled = sample_regions(np.array([truth.ignored[0], clear]), truth, 8, np.random.default_rng(0))
    assert sampled.rectangles[len(others) :].tolist() == [clear]


def test_only_a_foreground_regions_own_class_learns_a_rectangle():
    head = constant_head([0.2, 0.5, 0.3], [[9, 9, 9, 9], [1, 0, 0, 0]])
    sampled = SampledRegions(np.array([[65.0, 75, 115, 115], [0, 0, 9, 9]]), np.array([0]))
    losses = head.losses(torch.zeros(2, 1), [sampled], [targets(CHAIR)])
    assert losses["class"].item() == pytest.approx(-(math.log(0.5) + math.log(0.3)) / 2)
    assert losses["rectangle"].item() == pytest.approx((10 * 10 / 50 - 1 + 10 * 5 / 40 + 5 * math.log(50 / 40)) / 2)


def test_selection_refines_and_suppresses_class_by_class():
    proposals, deltas = np.array([[50.0, 50, 100, 100], [51, 50, 101, 100]]), [[0, 0, 0, 0], [2, 0, 0, 0]]
    given = (torch.zeros(2, 1), proposals, CAMERA, 0.5)
    rectangles, classes, scores = constant_head([0.2, 0.5, 0.3], deltas).select(*given)
    np.testing.assert_allclose(rectangles, [[60, 50, 110, 100], [50, 50, 100, 100]])
    assert classes.tolist() == [1, 0] and scores == pytest.approx([0.5, 0.2])
    _, classes, _ = constant_head([0.011, 0.009, 0.98], deltas).select(*given)
    assert classes.tolist() == [0]
