"""Hands a recipe to the trainee of its architecture."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from difftection_ros.training.base_model import AutoencoderTrainee, DenoiserTrainee
from difftection_ros.training.detection import DetectionTrainee
from difftection_ros.training.view_synthesis import ViewSynthesisTrainee
from indoor3d.architectures import architecture_of
from indoor3d_core.errors import InputError
from indoor3d_core.models.hardware import choose_device, limit_threads
from indoor3d_core.settings import Settings
from indoor3d_core.training import loop
from indoor3d_core.training.recipe import Recipe
from tr3d_ros.trainee import Tr3dTrainee

TRAINEES: dict[str, Callable[[Recipe, Settings, torch.device], loop.Trainee]] = {
    "tr3d": Tr3dTrainee,
    "cube-rcnn": DetectionTrainee,
    "autoencoder": AutoencoderTrainee,
    "denoiser": DenoiserTrainee,
    "geometric-controlnet": ViewSynthesisTrainee,
}


def train_recipe(recipe: Recipe, out: Path, settings: Settings) -> None:
    limit_threads(settings.threads)
    architecture = recipe.architecture or (architecture_of(recipe.start_from) if recipe.start_from else "tr3d")
    if architecture not in TRAINEES:
        raise InputError(f"{recipe.start_from} is a {architecture} model, which this release cannot train. Upgrade it.")
    loop.train(recipe, partial(TRAINEES[architecture], recipe, settings), out, choose_device(settings.device))
