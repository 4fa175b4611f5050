"""Frozen DINOv2-small from the Hugging Face hub, the image backbone of the light models."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import ColourImage
from indoor3d_core.models.downloads import OFFLINE_ADVICE
from indoor3d_core.stopwatch import stage
from indoor3d_core.vision.feature_map import FeatureMap, ImageBackbone
from indoor3d_core.vision.pictures import resized
from indoor3d_core.vision.transformer import VisionTransformer

REPOSITORY = "facebook/dinov2-small"
WEIGHTS = "model.safetensors"
FILES = ("config.json", WEIGHTS)
DEPTH, PATCH = 12, 14
PATCHES = 24 * 18
"""By default a picture is scaled to about this many patches, whatever its shape."""


def cached() -> Path | None:
    """Return the folder of the backbone's files, if they need no download."""
    from huggingface_hub import constants

    # The hub's documented layout. Its own look-up would import an HTTP client, at every start of a node.
    repository = Path(constants.HF_HUB_CACHE, "models--" + REPOSITORY.replace("/", "--"))
    if not (revision := repository / "refs" / "main").is_file():
        return None
    folder = repository / "snapshots" / revision.read_text(encoding="utf-8").strip()
    return folder if all((folder / name).is_file() for name in FILES) else None


def fetch() -> Path:
    """Return the folder of the backbone's files. The network is used only if they are not cached."""
    if folder := cached():
        return folder
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(REPOSITORY, name) for name in FILES]
    except Exception as error:  # the hub's errors share no base class across its versions
        raise InputError(
            f"This model needs the image backbone {REPOSITORY} (88 MB), which could not be downloaded from "
            f"huggingface.co ({type(error).__name__}). Connect once to fetch it. {OFFLINE_ADVICE}"
        ) from error
    return Path(paths[0]).parent


class Dinov2(ImageBackbone):
    channels = 384

    def __init__(self) -> None:
        super().__init__()
        folder = fetch()
        try:
            self.model = VisionTransformer(load_file(folder / WEIGHTS), DEPTH)
        except (SafetensorError, OSError, KeyError) as error:
            raise InputError(
                f"The image backbone in {folder.parents[1]} is damaged; it may have been cut short "
                f"({type(error).__name__}). Delete that folder to have it downloaded again. {OFFLINE_ADVICE}"
            ) from error

    @torch.no_grad()
    def encode(self, image: ColourImage, patches: float = PATCHES) -> FeatureMap:
        columns, rows = image.camera.grid(patches)
        with stage("image backbone"), torch.autocast(self.model.device.type, enabled=False):
            scaled = resized(image, columns * PATCH, rows * PATCH).rgb
            values = self.model(torch.tensor(scaled, device=self.model.device))
        return FeatureMap(values, image.camera.resized(columns, rows))
