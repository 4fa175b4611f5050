"""3DiffTection and `mono-lite` as detectors."""

import numpy as np
import torch

from difftection_ros.config import CubeRcnnConfig
from difftection_ros.ensemble import detect_from_virtual_views, require_geometric
from difftection_ros.loading import open_model
from difftection_ros.network import CubeRcnn
from difftection_ros.view import View
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import ColourImage, Frame
from indoor3d_core.geometry.points import SENSOR_RANGE
from indoor3d_core.geometry.transforms import invert
from indoor3d_core.models.detector import Detector
from indoor3d_core.models.hardware import PRECISIONS, choose_device, choose_dtype, limit_threads, mixed_precision
from indoor3d_core.models.model_file import ModelFile, load_weights
from indoor3d_core.schema import parse
from indoor3d_core.settings import Settings
from indoor3d_core.stopwatch import stage
from indoor3d_core.vision.pictures import stood_upright

DISPLAY_THRESHOLD = 0.25
"""Cube R-CNN's, for a class that the model file gives none."""


def load_detector(settings: Settings) -> Detector:
    limit_threads(settings.threads)
    return MonocularDetector(open_model(settings.model), settings)


class MonocularDetector(Detector):
    uses_depth, uses_image, uses_point_colours = False, True, False

    def __init__(self, file: ModelFile, settings: Settings) -> None:
        self.config = parse(CubeRcnnConfig, file.card.config, f"The configuration in {settings.model}")
        super().__init__(
            {name: file.card.thresholds.get(name, DISPLAY_THRESHOLD) for name in self.config.classes}, settings
        )
        if settings.ensemble:
            require_geometric(self.config, settings.model)
        self.device = choose_device(settings.device)
        self.dtype = choose_dtype(settings.precision, self.device, tolerates_bfloat16=True)
        self.network = CubeRcnn(self.config, self.device, self.dtype, blank=True).eval()
        load_weights(self.network, file.weights, settings.model)
        self.network.backbone.to(self.dtype)
        self.runs_on = f"{self.device} in {PRECISIONS[self.dtype]}"

    @torch.no_grad()
    def find(self, frame: Frame) -> Boxes:
        backbone, head = self.network.backbone, self.network.head
        view = View.of(stood_upright(frame, self.settings.camera_roll), backbone.picture_size)
        with stage("head"), mixed_precision(self.device, self.dtype):
            if self.settings.ensemble:
                boxes = detect_from_virtual_views(self.network, view, self.config.ensemble_iou)
            else:
                boxes = head.detect(*head.survey(backbone([view]), [view]))
        boxes = boxes[np.linalg.norm(boxes.center, axis=1) <= (self.settings.max_range or SENSOR_RANGE)]
        return boxes.transformed(invert(view.picture.optical_from_frame))

    def warm_up(self) -> None:
        self.find(Frame(colour=ColourImage(np.zeros((480, 640, 3), np.uint8), Camera(640, 480, 570, 570, 320, 240))))
