"""Frozen DINOv2-small from the Hugging Face hub, the image backbone of the light models."""

from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import ColourImage
from indoor3d_core.models.downloads import OFFLINE_ADVICE
from indoor3d_core.vision.feature_map import FeatureMap, ImageBackbone
from indoor3d_core.vision.pictures import resized

REPOSITORY = "facebook/dinov2-small"
FILES = ("config.json", "model.safetensors")
PATCH = 14
PATCHES = 24 * 18
"""By default a picture is scaled to about this many patches, whatever its shape."""
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def cached() -> Path | None:
    """Return the folder of the backbone's files, if they need no download."""
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(REPOSITORY, name) for name in FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def fetch() -> Path:
    """Return the folder of the backbone's files. The network is used only if they are not cached."""
    from huggingface_hub import hf_hub_download

    try:
        if folder := cached():
            return folder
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
        from transformers import Dinov2Model
        from transformers.utils import logging

        logging.disable_progress_bar()
        try:
            self.model = Dinov2Model.from_pretrained(folder).eval().requires_grad_(False)
        except (SafetensorError, OSError, ValueError) as error:
            raise InputError(
                f"The image backbone in {folder.parents[1]} is damaged; it may have been cut short "
                f"({type(error).__name__}). Delete that folder to have it downloaded again. {OFFLINE_ADVICE}"
            ) from error
        # The library would resample the position embedding for every picture.
        embeddings = self.model.embeddings
        resample = embeddings.interpolate_pos_encoding

        @lru_cache(maxsize=8)
        def positions(shape: torch.Size, height: int, width: int) -> torch.Tensor:
            return resample(torch.empty(shape), height, width)

        embeddings.interpolate_pos_encoding = lambda tokens, height, width: positions(tokens.shape, height, width)

    @torch.no_grad()
    def encode(self, image: ColourImage, patches: float = PATCHES) -> FeatureMap:
        columns, rows = image.camera.grid(patches)
        scaled = resized(image, columns * PATCH, rows * PATCH).rgb
        pixels = torch.from_numpy(scaled).to(self.model.device) / 255
        pixels = (pixels - pixels.new_tensor(MEAN)) / pixels.new_tensor(DEVIATION)
        tokens = self.model(pixels.permute(2, 0, 1)[None].to(self.model.dtype)).last_hidden_state[0, 1:]
        return FeatureMap(tokens.unflatten(0, (rows, columns)), image.camera.resized(columns, rows))
