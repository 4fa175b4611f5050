"""A wall 2 m ahead, whose left half the picture calls a chair and whose right half background."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import invert, levelling
from indoor3d_core.vision.feature_map import FeatureMap
from tr3d_ros.rescoring import Rescorer
from tr3d_ros.scene import Scene

LEFT, RIGHT, OUT_OF_VIEW = ([x, 2, 0, 1.6, 0.4, 3, 0] for x in (-1, 1, 4))


@pytest.fixture
def scene():
    x, z = np.mgrid[-5:5:0.05, -1:1:0.05].reshape(2, -1)
    centroids = torch.tensor(np.c_[x, np.full_like(x, 2), z], dtype=torch.float32)
    halves = torch.eye(2).repeat_interleave(10, 0).expand(10, 20, 2)
    image = FeatureMap(halves, Camera(20, 10, 10, 10, 9.5, 4.5))
    return Scene(torch.empty(0), torch.empty(0), centroids, image, invert(levelling(up=(0, -1, 0))))


@pytest.fixture
def rescorer(scene):
    torch.manual_seed(0)
    rescorer = Rescorer(2, 2, ("table", "chair"))
    rescorer.whitening.basis.copy_(torch.eye(2))
    optimiser = torch.optim.Adam(rescorer.parameters(), 0.3)
    table_about_the_chair, chair = [-1, 2, 0, 2, 1, 3, 0], [-1, 2, 0, 2, 0.4, 3, 0]
    for _ in range(60):
        optimiser.zero_grad()
        rescorer.loss([scene], [torch.tensor([chair, table_about_the_chair])], [torch.tensor([1, 0])]).backward()
        optimiser.step()
    return rescorer.requires_grad_(False)


def test_the_picture_raises_what_it_confirms_and_lowers_the_rest(rescorer, scene):
    boxes = Boxes.from_upright([LEFT, RIGHT, LEFT], ["chair", "chair", "table"], [0.5] * 3)
    confirmed, on_background, of_another_class = rescorer.rescored(boxes, scene).scores
    assert 0.55 < confirmed <= 1 and 0.1 < on_background < 0.3 and 0.1 < of_another_class < 0.3


def test_a_box_outside_the_picture_keeps_its_score(rescorer, scene):
    assert rescorer.rescored(Boxes.from_upright([OUT_OF_VIEW], ["chair"], [0.7]), scene).scores == pytest.approx(0.7)


def test_a_scene_without_boxes_or_without_a_picture_is_no_trouble(rescorer, scene):
    nothing = [torch.zeros(0, 7)], [torch.zeros(0, dtype=torch.long)]
    assert not len(rescorer.rescored(Boxes.empty(), scene))
    assert rescorer.loss([scene], *nothing) > 1
    assert rescorer.loss([replace(scene, image=None)], *nothing) is None
