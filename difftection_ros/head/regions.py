"""The second stage in 2D: each proposal's class, and its rectangle for each class."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from difftection_ros.head.rectangles import decode, draw_by_overlap, encode, has_area, lies_in, suppress
from difftection_ros.head.targets import Targets
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import Array

FOREGROUND_IOU, FOREGROUND_SHARE = 0.5, 0.25
DELTA_WEIGHTS = np.array([10, 10, 5, 5])
LEAST_PROBABILITY, MOST_DETECTIONS = 0.01, 100


@dataclass(frozen=True, eq=False)
class SampledRegions:
    """The regions that one picture is trained on, the foreground first."""

    rectangles: Array
    objects: Array
    """For each foreground region, its row of the targets."""


def sample_regions(proposals: Array, truth: Targets, count: int, rng: np.random.Generator) -> SampledRegions:
    proposals = np.concatenate([proposals, truth.rectangles])
    objects, iou = truth.match(proposals)
    foreground = draw_by_overlap(np.flatnonzero(iou >= FOREGROUND_IOU), iou, int(count * FOREGROUND_SHARE), rng)
    elsewhere = np.flatnonzero((iou < FOREGROUND_IOU) & ~lies_in(proposals, truth.ignored))
    background = draw_by_overlap(elsewhere, iou, count - len(foreground), rng)
    return SampledRegions(proposals[np.r_[foreground, background]], objects[foreground])


def two_layers(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())


class RegionHead(nn.Module):
    def __init__(self, inputs: int, width: int, classes: int) -> None:
        super().__init__()
        self.hidden = two_layers(inputs, width)
        self.classify, self.refine = nn.Linear(width, classes + 1), nn.Linear(width, 4 * classes)  # background is last
        for layer, deviation in ((self.classify, 0.01), (self.refine, 0.001)):
            nn.init.normal_(layer.weight, std=deviation)
            nn.init.zeros_(layer.bias)

    def forward(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """Return (N, classes + 1) logits and (N, classes, 4) deltas."""
        hidden = self.hidden(pooled)
        return self.classify(hidden).float(), self.refine(hidden).float().unflatten(1, (-1, 4))

    def select(self, pooled: Tensor, proposals: Array, camera: Camera, nms_iou: float) -> tuple[Array, Array, Array]:
        """Return one picture's final rectangles, with their classes and probabilities."""
        logits, deltas = self(pooled)
        probabilities = logits.softmax(1)[:, :-1].cpu().numpy()
        rows, classes = np.nonzero(probabilities > LEAST_PROBABILITY)
        rectangles = decode(deltas.cpu().numpy()[rows, classes] / DELTA_WEIGHTS, proposals[rows], camera)
        usable = has_area(rectangles)
        rectangles, classes, scores = rectangles[usable], classes[usable], probabilities[rows, classes][usable]
        kept = suppress(rectangles, scores, classes, nms_iou, MOST_DETECTIONS)
        return rectangles[kept], classes[kept], scores[kept]

    def losses(self, pooled: Tensor, regions: list[SampledRegions], targets: list[Targets]) -> dict[str, Tensor]:
        logits, deltas = self(pooled)
        background, labels, wanted = deltas.shape[1], [], []
        for sampled, truth in zip(regions, targets, strict=True):
            found = len(sampled.objects)
            labels += [truth.classes[sampled.objects], np.full(len(sampled.rectangles) - found, background)]
            wanted.append(encode(truth.rectangles[sampled.objects], sampled.rectangles[:found]) * DELTA_WEIGHTS)
        classes, count = torch.as_tensor(np.concatenate(labels), device=logits.device), max(1, len(logits))
        foreground = classes != background
        error = deltas[foreground, classes[foreground]] - deltas.new_tensor(np.concatenate(wanted))
        entropy = nn.functional.cross_entropy(logits, classes, reduction="sum")
        return {"class": entropy / count, "rectangle": error.abs().sum() / count}
