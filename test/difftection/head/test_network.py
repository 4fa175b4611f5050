"""The whole head, on features that are given."""

import math

import numpy as np
import pytest
import torch

from difftection_ros.config import HeadConfig
from difftection_ros.head.network import Head
from difftection_ros.head.targets import Targets
from difftection_ros.view import View
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import ColourImage

CAMERA = Camera(64, 48, 60, 60, 31.5, 23.5)
PICTURE = ColourImage(np.zeros((48, 64, 3), np.uint8), CAMERA)
CHAIR = Boxes.from_upright([0, 0, 3, 1, 1, 1, 0], ["chair"])


@pytest.fixture(params=[False, True], ids=["plain", "cues"])
def head(request):
    torch.manual_seed(0)
    return Head(4, HeadConfig(anchor_sizes=[[16], [32]], bins=2, width=8, region_cues=request.param), ["bed", "chair"])


def survey(head, count=1, up=None):
    return head.survey([torch.randn(count, 4, 6, 8), torch.randn(count, 4, 3, 4)], [View(PICTURE, up)] * count)


def losses(head, *labels):
    targets = [Targets.of(each, CAMERA, head.classes, ignore_hard=True) for each in labels]
    return head.losses(survey(head, len(labels)), targets, np.random.default_rng(0))


def test_pictures_without_objects_teach_only_the_background(head):
    found = losses(head, Boxes.empty(), Boxes.empty())
    sum(found.values()).backward()
    assert [name for name, loss in found.items() if loss != 0] == ["class"]
    assert head.regions.classify.bias.grad.sign().tolist() == [1, 1, -1]
    assert all(each.grad.isfinite().all() for each in head.parameters())


def test_one_object_in_a_batch_reaches_every_parameter(head):
    found = losses(head, Boxes.empty(), CHAIR)
    sum(found.values()).backward()
    assert len(found) == 10 and all(loss > 0 for loss in found.values())
    assert all(each.grad.any() for each in head.parameters())


@torch.no_grad()
def test_the_score_joins_probability_and_uncertainty(head):
    head.regions.classify.weight.zero_()
    head.regions.classify.bias.copy_(torch.tensor([0.001, 0.64, 0.359]).log())
    head.cubes.output.weight.zero_()
    head.cubes.output.bias[[15, 25]] = torch.tensor([1, math.log(4)])
    boxes = head.eval().detect(*survey(head, up=np.array([0, -0.8, -0.6])))
    assert set(boxes.classes) == {"chair"} and len(boxes) <= 100
    np.testing.assert_allclose(boxes.scores, 0.4, atol=1e-6)
    np.testing.assert_allclose(boxes.rotation[:, :, 2] - (0, -0.8, -0.6), 0, atol=1e-6)


@pytest.mark.parametrize("cause", ["background", "no proposal"])
@torch.no_grad()
def test_nothing_may_be_found(head, cause):
    if cause == "background":
        head.regions.classify.bias[-1] = 20
    else:
        head.proposals.output.bias[1::5] = 100
    assert head.eval().detect(*survey(head)).corners().shape == (0, 8, 3)
