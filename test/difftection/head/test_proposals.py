"""Anchors, the proposals made from them, and their loss."""

import math

import numpy as np
import pytest
import torch

from difftection_ros.config import HeadConfig
from difftection_ros.head.proposals import AnchorScores, ProposalNetwork
from difftection_ros.head.targets import Targets
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera

CAMERA = Camera(96, 64, 100, 100, 48, 32)


def targets(*rectangles):
    boxes = Boxes.from_upright([[0, 0, 2, 1, 1, 1, 0]] * len(rectangles), ["chair"] * len(rectangles))
    return Targets(boxes, np.zeros(len(boxes), int), np.array(rectangles, float).reshape(-1, 4), np.zeros((0, 4)))


def scored(anchors, logits, levels=None):
    outputs = torch.zeros(len(anchors), 5)
    outputs[:, 0] = torch.tensor(logits)
    return AnchorScores(np.array(anchors, float), np.array(levels or [0] * len(anchors)), outputs.requires_grad_())


def network(**config):
    return ProposalNetwork(3, HeadConfig(**{"anchor_sizes": [[8]], "proposal_kernel": 1} | config))


def test_each_output_belongs_to_the_anchor_in_its_row():
    """The features hold each cell's middle and level, and the network is set to copy them and name the slot."""
    proposer, levels = network(anchor_sizes=[[10, 20], [40, 50]]), []
    for level, stride in enumerate((8, 16)):
        y, x = torch.meshgrid(*(torch.arange(stride / 2, side, stride) for side in (64, 96)), indexing="ij")
        own = torch.stack([x, y, torch.full_like(x, level)])
        levels.append(torch.stack([torch.zeros_like(own), own]))
    proposer.load_state_dict(
        {
            "hidden.weight": torch.eye(3)[..., None, None],
            "hidden.bias": torch.zeros(3),
            "output.weight": torch.eye(5, 3).repeat(6, 1),
            "output.bias": torch.arange(6).repeat_interleave(5) * torch.tensor([0, 0, 0, 1, 0]).repeat(6),
        }
    )
    blank, scores = proposer(levels, CAMERA)
    outputs, sides = scores.outputs.detach().numpy(), scores.anchors[:, 2:] - scores.anchors[:, :2]
    slot = outputs[:, 3].astype(int)
    assert len(outputs) == 6 * (96 + 24) and not blank.outputs[:, :3].any()
    np.testing.assert_allclose(scores.anchors[:, :2] + sides / 2, outputs[:, :2])
    np.testing.assert_array_equal(scores.levels, outputs[:, 2])
    np.testing.assert_allclose(np.sqrt(sides.prod(1)), np.array([[10, 20], [40, 50]])[scores.levels, slot // 3])
    np.testing.assert_allclose(sides[:, 1] / sides[:, 0], np.array([0.5, 1, 2])[slot % 3])


def test_proposals_are_the_best_of_each_level_suppressed_within_it():
    a, near_a, b, c, outside = [0, 0, 20, 20], [0, 0, 20, 21], [40, 0, 60, 20], [70, 0, 90, 20], [100, 0, 120, 20]
    scores = scored([a, near_a, b, c, a, outside], [5.0, 4, 2, 1, 3, 9], [0, 0, 0, 0, 1, 1])
    proposer = network(anchor_sizes=[[8], [16]], candidates=3)
    assert proposer.eval().propose(scores, CAMERA).tolist() == [a, a, b]
    assert proposer.train().propose(scores, CAMERA).tolist() == [a, a, b, c]
    assert network(anchor_sizes=[[8], [16]], proposals=1).propose(scores, CAMERA).tolist() == [a]


def test_the_loss_weighs_foreground_anchors_by_their_iou():
    scores = scored([[0, 0, 20, 20], [0, 0, 10, 20], [0, 0, 4, 4], [50, 50, 60, 60]], [1.0, 2, 3, 4])
    pictures, truths = [scores, scores], [targets([0, 0, 20, 20]), targets()]
    losses = network(sampled_anchors=8).losses(pictures, truths, np.random.default_rng(0))
    entropies = math.log1p(math.exp(-1)), (math.log1p(math.exp(-2)) + math.log1p(math.exp(2))) / 2
    assert losses["objectness"].item() == pytest.approx((entropies[0] + 0.5 * entropies[1]) / 16)
    assert losses["proposal"].item() == pytest.approx(0.5 * (0.5 + math.log(2)) / 16)


def test_each_objects_best_anchor_is_always_drawn():
    scores = scored([*[[0, 0, 20, 20]] * 50, [50, 20, 90, 60]], [0.0] * 51)
    truth = targets([0, 0, 20, 20], [60, 30, 62, 32])
    network(sampled_anchors=4).losses([scores], [truth], np.random.default_rng(0))["objectness"].backward()
    drawn = scores.outputs.grad[:, 0] != 0
    assert drawn[-1] and drawn.sum() == 4
