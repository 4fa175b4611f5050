"""Model files, ours and the official ones, as networks."""

import torch

from indoor3d_core.errors import InputError
from indoor3d_core.models.downloads import model_path
from indoor3d_core.models.model_file import SUFFIX, ModelFile, load_weights, read_model
from indoor3d_core.models.torch_checkpoint import read_state_dict
from indoor3d_core.vision.dinov2 import Dinov2
from indoor3d_core.vision.feature_map import ImageBackbone
from tr3d_ros.config import ARCHITECTURE, Tr3dConfig
from tr3d_ros.official import IMAGE_PREFIX, convert_checkpoint
from tr3d_ros.resnet_fpn import ResnetFpn

Weights = dict[str, torch.Tensor]


def open_model(model: str) -> ModelFile:
    """Read a model by name or path."""
    path = model_path(model)
    file = read_model(path) if path.suffix == SUFFIX else convert_checkpoint(read_state_dict(path), str(path))
    if file.card.architecture != ARCHITECTURE:
        raise InputError(f"{model} is a {file.card.architecture} model, but a TR3D model is needed, such as tr3d-lite.")
    return file


def split_weights(weights: Weights) -> tuple[Weights, Weights]:
    """Return the tensors of the sparse network, and those of a stored image backbone."""
    image = {key: value for key, value in weights.items() if key.startswith(IMAGE_PREFIX)}
    return {key: value for key, value in weights.items() if key not in image}, image


def load_image_backbone(config: Tr3dConfig, stored: Weights, origin: str) -> ImageBackbone | None:
    if config.image_backbone != "resnet50-fpn":
        return Dinov2() if config.image_backbone else None
    backbone = ResnetFpn()
    weights = {key.removeprefix(IMAGE_PREFIX): value for key, value in stored.items()}
    load_weights(backbone, weights, f"The image backbone of {origin}")
    return backbone
