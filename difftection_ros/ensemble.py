"""The virtual-view ensemble (equations 7 and 8)."""

import math

import numpy as np

from difftection_ros.backbones.diffusion import DiffusionBackbone
from difftection_ros.config import CubeRcnnConfig
from difftection_ros.network import CubeRcnn
from difftection_ros.view import View
from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.cuboid_overlap import suppress_cuboids
from indoor3d_core.geometry.quaternions import rotation_of
from indoor3d_core.geometry.transforms import rigid

TURN = math.radians(15)
VIRTUAL_VIEWS = [rigid(rotation_of((*axis, 1 / math.tan(TURN / 2)))) for axis in np.r_[np.eye(3), -np.eye(3)]]
"""`source_from_target`: a turn either way about each of the camera's axes."""


def require_geometric(config: CubeRcnnConfig, model: str) -> None:
    if not getattr(config.backbone, "geometric", None):
        raise InputError(
            f"ensemble is on, but {model} has no geometric ControlNet to make virtual views with. Turn it off."
        )


def detect_in_each_view(network: CubeRcnn, view: View) -> list[Boxes]:
    """Return the boxes from the real view, then from each of `VIRTUAL_VIEWS`.

    All are in the real view's frame: only the geometric branch is turned, while the UNet and the semantic
    branch still see the picture as it is.
    """
    assert isinstance(network.backbone, DiffusionBackbone)
    levels = network.backbone.from_poses(view, [rigid(), *VIRTUAL_VIEWS])
    return [network.head.detect(each) for each in network.head.survey(levels, [view] * len(levels[0]))]


def detect_from_virtual_views(network: CubeRcnn, view: View, iou: float) -> Boxes:
    boxes = Boxes.joined(detect_in_each_view(network, view))
    return boxes[suppress_cuboids(boxes, iou)]
