"""Cube R-CNN's 3D loss (equations 11 and 12): five comparisons of corners, in metres, weighed by the uncertainty."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from difftection_ros.head.cubes import Cubes
from indoor3d_core.geometry.boxes import UNIT_CORNERS, Boxes


def true_cubes(boxes: Boxes, device: torch.device) -> Cubes:
    centre, size, rotation = (
        torch.as_tensor(part, dtype=torch.float32, device=device) for part in (boxes.center, boxes.size, boxes.rotation)
    )
    return Cubes(centre[:, :2] / centre[:, 2:], centre[:, 2], size, rotation)


def corner_errors(found: Cubes, truth: Cubes) -> dict[str, Tensor]:
    """Return each region's five terms. All but the joint one put one predicted part into the true box."""
    target = _corners(truth)
    return {
        "centre": (_corners(replace(truth, plane=found.plane)) - target).abs().mean((1, 2)),
        "depth": (_corners(replace(truth, depth=found.depth)) - target).abs().mean((1, 2)),
        "size": (_corners(replace(truth, size=found.size)) - target).abs().mean((1, 2)),
        "pose": _chamfer(_corners(replace(truth, rotation=found.rotation)), target),
        "joint": _chamfer(_corners(found), target),
    }


def cube_losses(found: Cubes, uncertainty: Tensor, truth: Cubes) -> dict[str, Tensor]:
    weight = math.sqrt(2) * (-uncertainty).exp()
    terms = {name: weight * error for name, error in corner_errors(found, truth).items()} | {"uncertainty": uncertainty}
    finite = torch.stack(list(terms.values())).isfinite().all(0)
    return {name: term[finite].sum() / finite.sum().clamp(min=1) for name, term in terms.items()}


def _corners(cubes: Cubes) -> Tensor:
    return (cubes.size.new_tensor(UNIT_CORNERS) * cubes.size[:, None]) @ cubes.rotation.mT + cubes.centre[:, None]


def _chamfer(a: Tensor, b: Tensor) -> Tensor:
    distances = (a[:, :, None] - b[:, None]).abs().sum(3)
    return distances.min(1).values.mean(1) + distances.min(2).values.mean(1)
