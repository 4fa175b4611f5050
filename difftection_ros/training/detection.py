"""Training the head, with the semantic ControlNet if there is one, on labelled pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor, nn

from difftection_ros.config import DETECTOR, GEOMETRIC_CONTROLNET, CubeRcnnConfig
from difftection_ros.head.cubes import OUTPUTS
from difftection_ros.head.network import Surveyed
from difftection_ros.head.targets import Targets
from difftection_ros.network import CubeRcnn
from difftection_ros.training.dense_depth import DenseDepth
from difftection_ros.training.start import Start
from difftection_ros.view import View, by_size
from indoor3d_core.errors import InputError
from indoor3d_core.evaluation.class_names import Spelling
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.models.hardware import choose_dtype, mixed_precision
from indoor3d_core.models.model_file import ModelCard, ModelFile, compact, write_model
from indoor3d_core.schema import parse
from indoor3d_core.settings import Settings
from indoor3d_core.training.data import TrainingFrames
from indoor3d_core.training.recipe import Recipe
from indoor3d_core.training.trainee import Trainee, hidden_kernels
from indoor3d_core.vision.pictures import stood_upright

CALIBRATION_FRAMES = 500
MIRROR = np.diag([-1.0, 1, 1])
ROWS_PER_CLASS = {
    "head.regions.classify": 1,
    "head.regions.refine": 4,
    "head.cubes.output": sum(map(len, OUTPUTS.values())),
    "head.cubes.mean_sizes": 1,
}


class Example(NamedTuple):
    frame: Frame
    view: View
    targets: Targets


class DetectionTrainee(Trainee[Frame]):
    def __init__(self, recipe: Recipe, settings: Settings, device: torch.device) -> None:
        super().__init__()
        self.recipe, self.device = recipe, device
        self.dtype = choose_dtype(settings.precision, device, tolerates_bfloat16=True)
        start = Start.of(recipe, (DETECTOR, GEOMETRIC_CONTROLNET))
        self.config, self._notes = parse(CubeRcnnConfig, start.config, "The recipe's model"), start.notes
        self.network = CubeRcnn(self.config, device, self.dtype, recipe.augmentation.feature_noise)
        self._known_classes = tuple(map(Spelling(self.config.classes).name, start.classes))
        if start.lacks_geometric(self.config.backbone):
            raise InputError(
                f"The recipe's backbone has a geometric ControlNet, but {recipe.start_from} has none. "
                "Train one with `architecture: geometric-controlnet`, and start from that."
            )
        start.fill(self.network, self._rows_by_class(start.weights))
        self.dense_depth = DenseDepth(self.network.backbone.channels) if self.config.dense_depth_weight else None

    def open_data(self) -> TrainingFrames:
        return TrainingFrames(self.recipe, self.config.classes, colour=True, monocular=True)

    def prepare(self, frame: Frame, rng: np.random.Generator) -> Example:
        return Example(frame, *self._sample(frame, rng))

    def forward(self, examples: Sequence[Example], rng: np.random.Generator) -> dict[str, Tensor]:
        frames, views, targets = map(list, zip(*examples, strict=True))

        def survey(group: list[int]) -> list[Surveyed]:
            alike = [views[index] for index in group]
            return self.network.head.survey(self.network.backbone(alike), alike)

        with mixed_precision(self.device, self.dtype):
            pictures = by_size(views, survey)
            losses = self.network.head.losses(pictures, targets, rng)
        if self.dense_depth:
            losses["dense depth"] = self.config.dense_depth_weight * self.dense_depth(pictures, frames)
        return losses

    def calibrate(self, frames: Iterator[Frame]) -> None:
        rng = np.random.default_rng(self.recipe.seed)
        views, targets = zip(*(self._sample(frame, rng) for frame in islice(frames, CALIBRATION_FRAMES)), strict=True)
        self.network.backbone.calibrate(views)
        sizes = np.concatenate([each.boxes.size for each in targets])
        classes = np.concatenate([each.classes for each in targets])
        for index in np.unique(classes):
            if self.config.classes[index] not in self._known_classes:
                self.network.head.cubes.mean_sizes[index] = torch.as_tensor(sizes[classes == index].mean(0))

    def hidden_matrices(self) -> list[nn.Parameter]:
        head = self.network.head
        return hidden_kernels(self.network.backbone, head.proposals.hidden, head.regions.hidden, head.cubes.hidden)

    def backbone_parameters(self) -> Iterator[nn.Parameter]:
        return self.network.backbone.parameters()

    def save(self, path: Path) -> None:
        card = ModelCard(
            architecture=DETECTOR,
            config=self.config.model_dump(mode="json"),
            thresholds=self.recipe.thresholds(self.config.classes),
            notes=self._notes,
        )
        write_model(ModelFile(card, compact(self.network)), path)

    def _rows_by_class(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return the starting model's per-class tensors in this model's order, with fresh rows for new classes."""
        rearranged = {}
        for key, own in self.network.state_dict().items():
            rows = ROWS_PER_CLASS.get(key.removesuffix(".weight").removesuffix(".bias"))
            if rows and key in weights and weights[key].shape[1:] == own.shape[1:]:
                known = dict(zip([*self._known_classes, None], weights[key].split(rows), strict=False))
                names = [*self.config.classes, None]  # None is the background, where there is a row for it
                parts = zip(names, own.cpu().split(rows), strict=False)
                rearranged[key] = torch.cat([known.get(name, fresh).float() for name, fresh in parts])
        return rearranged

    def _sample(self, frame: Frame, rng: np.random.Generator) -> tuple[View, Targets]:
        assert frame.labels is not None
        view, limits = View.of(stood_upright(frame), self.network.backbone.picture_size), self.recipe.augmentation
        labels = frame.labels.transformed(view.picture.optical_from_frame)
        if view.up is not None:
            tilted = Rotation.from_rotvec(rng.normal(0, limits.tilt, 3)).apply(view.up)
            view = replace(view, up=None if rng.random() < limits.without_gravity else tilted)
        if rng.random() < limits.mirror:
            view = view.in_a_mirror()
            labels = replace(labels, center=labels.center @ MIRROR, rotation=MIRROR @ labels.rotation @ MIRROR)
        return view, Targets.of(labels, view.camera, self.config.classes, self.config.head.ignores_hard_labels)
