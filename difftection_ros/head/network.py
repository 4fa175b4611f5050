"""The three parts of the head, on the pyramid of any backbone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from difftection_ros.config import HeadConfig
from difftection_ros.head.cube_loss import cube_losses, true_cubes
from difftection_ros.head.cubes import CubeHead, Regions
from difftection_ros.head.pooling import pool
from difftection_ros.head.proposals import AnchorScores, ProposalNetwork
from difftection_ros.head.regions import RegionHead, sample_regions
from difftection_ros.head.targets import Targets
from difftection_ros.view import View
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.cuboid_overlap import merge_cuboids
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.stopwatch import stage


@dataclass(frozen=True, eq=False)
class Surveyed:
    """One picture after the dense part of the network."""

    view: View
    levels: tuple[Tensor, ...]
    anchors: AnchorScores


class Head(nn.Module):
    def __init__(self, channels: int, config: HeadConfig, classes: Sequence[str]) -> None:
        super().__init__()
        self.config, self.classes = config, tuple(classes)
        self.proposals = ProposalNetwork(channels, config)
        self.regions = RegionHead(channels * config.bins**2, config.width, len(classes))
        self.cubes = CubeHead(channels * config.bins**2, config, len(classes))

    def survey(self, levels: Sequence[Tensor], views: Sequence[View]) -> list[Surveyed]:
        """Split the pyramid of a batch of views of one size."""
        pyramids = zip(*(level.unbind() for level in levels), strict=True)
        return list(map(Surveyed, views, pyramids, self.proposals(levels, views[0].camera)))

    def detect(self, picture: Surveyed) -> Boxes:
        """Return boxes in the view's optical frame. They stand upright if its gravity is known."""
        view = picture.view
        proposals = self.proposals.propose(picture.anchors, view.camera)
        pooled = self._pool(picture, proposals)
        rectangles, classes, probability = self.regions.select(pooled, proposals, view.camera, self.config.nms_iou)
        pooled = self._pool(picture, rectangles)
        regions = Regions.of([view], [rectangles], [classes], pooled.device)
        cubes, uncertainty = self.cubes(pooled, regions, stand_upright=view.up is not None)
        centre, size, rotation, mu = (
            part.double().cpu().numpy() for part in (cubes.centre, cubes.size, cubes.rotation, uncertainty)
        )
        names = tuple(self.classes[index] for index in classes)
        boxes = Boxes(centre, size, rotation, names, np.sqrt(probability * np.exp(-mu)))[centre[:, 2] > 0]
        with stage("NMS"):
            return boxes if self.config.merge_iou is None else merge_cuboids(boxes, self.config.merge_iou)

    def losses(self, pictures: list[Surveyed], targets: list[Targets], rng: np.random.Generator) -> dict[str, Tensor]:
        sampled, pooled = [], []
        for picture, truth in zip(pictures, targets, strict=True):
            proposals = self.proposals.propose(picture.anchors, picture.view.camera)
            sampled.append(sample_regions(proposals, truth, self.config.sampled_regions, rng))
            pooled.append(self._pool(picture, sampled[-1].rectangles))
        features = torch.cat(pooled)
        foreground = np.concatenate([np.arange(len(each.rectangles)) < len(each.objects) for each in sampled])
        regions = Regions.of(
            [picture.view for picture in pictures],
            [each.rectangles[: len(each.objects)] for each in sampled],
            [truth.classes[each.objects] for each, truth in zip(sampled, targets, strict=True)],
            features.device,
        )
        found, uncertainty = self.cubes(features[np.flatnonzero(foreground)], regions)
        losses = self.regions.losses(features, sampled, targets)
        with torch.autocast(features.device.type, enabled=False):
            boxes = [truth.boxes[each.objects] for each, truth in zip(sampled, targets, strict=True)]
            losses |= cube_losses(found, uncertainty, true_cubes(Boxes.joined(boxes), features.device))
            return self.proposals.losses([picture.anchors for picture in pictures], targets, rng) | losses

    def _pool(self, picture: Surveyed, rectangles: Array) -> Tensor:
        return pool(picture.levels, rectangles, picture.view.camera, self.config.bins)
