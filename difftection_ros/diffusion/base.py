"""The frozen latent diffusion model, in the folder layout of the Hugging Face hub."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import Tensor

from indoor3d_core.errors import InputError, missing_extra
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import Array

WEIGHTS = "diffusion_pytorch_model.safetensors"
NETWORK_FILES = (
    "vae/config.json",
    f"vae/{WEIGHTS}",
    "unet/config.json",
    f"unet/{WEIGHTS}",
    "scheduler/scheduler_config.json",
)
TEXT_FILES = ("text_encoder/config.json", "text_encoder/model.safetensors", "tokenizer/*")
STORED_PROMPT = "empty_prompt.safetensors"
"""Takes the place of the text encoder in a base that `indoor3d train` made."""
PLAIN_BLOCKS = {"DownBlock2D", "CrossAttnDownBlock2D", "UpBlock2D", "CrossAttnUpBlock2D"}


def import_diffusers() -> Any:
    with missing_extra("diffusion"):
        import diffusers
    diffusers.utils.logging.set_verbosity_error()
    return diffusers


def base_folder(base: str, files: tuple[str, ...] = NETWORK_FILES) -> Path:
    """Return a base's folder, in which `files` exist. Those of a hub id are downloaded once."""
    folder = Path(base).expanduser()
    if not (folder.is_absolute() or folder.exists()):
        folder = _download(base, files)
    if not folder.is_dir():
        raise InputError(f"The frozen base {base} is not there. Copy its folder there, or beside the model file.")
    if missing := _missing(folder, files):
        raise InputError(
            f"The frozen base {base} has no {missing[0]}. It must be a diffusers folder with safetensors weights."
        )
    return folder


def _missing(folder: Path, files: tuple[str, ...]) -> list[str]:
    return [name for name in files if not any(folder.glob(name))]


def _download(repository: str, files: tuple[str, ...]) -> Path:
    from huggingface_hub import snapshot_download

    with suppress(Exception):  # the hub's errors share no base class across its versions
        if not _missing(cached := Path(snapshot_download(repository, local_files_only=True)), files):
            return cached
    try:
        return Path(snapshot_download(repository, allow_patterns=list(files)))
    except Exception as error:
        raise InputError(
            f"The frozen base {repository} is no folder here, and could not be downloaded from huggingface.co "
            f"({type(error).__name__}). Connect once to fetch it. The model mono-lite needs no diffusion model."
        ) from error


@contextmanager
def reading(base: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (SafetensorError, OSError, ValueError, TypeError, KeyError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The frozen base {base} is damaged or of another kind ({cause}). Copy it again.") from error


def fingerprint(base: str) -> str:
    """Tell one base from another by its first layers, whether it is stored in float32 or float16."""
    folder, digest = base_folder(base), hashlib.sha256()
    for part, key in (("vae", "encoder.conv_in.weight"), ("unet", "conv_in.weight")):
        with reading(base), safe_open(folder / part / WEIGHTS, "pt") as file:
            digest.update(file.get_tensor(key).half().numpy().tobytes())
    return digest.hexdigest()[:16]


@torch.no_grad()
def empty_prompt(base: str) -> Tensor:
    """Return the (1, tokens, channels) embedding of the empty text. Model files store it, not the text encoder."""
    with reading(base):
        if (stored := base_folder(base) / STORED_PROMPT).exists():
            return load_file(stored)["prompt"]
        from transformers import CLIPTextModel, CLIPTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()
        folder = base_folder(base, TEXT_FILES)
        encoder = _whole(CLIPTextModel, folder / "text_encoder").float()
        length = encoder.config.max_position_embeddings
        tokens = CLIPTokenizer.from_pretrained(folder / "tokenizer")("", padding="max_length", max_length=length)
        return encoder(torch.tensor([tokens.input_ids])).last_hidden_state


def load_part(base: str, kind: str, part: str) -> Any:
    """Load the `vae` or the `unet` as the diffusers class `kind`, frozen, in float32."""
    folder = base_folder(base, tuple(name for name in NETWORK_FILES if name.startswith(part)))
    with reading(base):
        return _whole(getattr(import_diffusers(), kind), folder / part)


def _whole(kind: Any, folder: Path) -> Any:
    """The libraries would fill missing tensors with random numbers."""
    network, report = kind.from_pretrained(folder, use_safetensors=True, output_loading_info=True)
    if report["missing_keys"]:
        raise ValueError(f"{folder.name} lacks {min(report['missing_keys'])}")
    return network.requires_grad_(False)


@dataclass(frozen=True, eq=False)
class Base:
    """Not a torch module, so that it stays out of the state of whatever is trained on it."""

    vae: Any
    unet: Any
    scheduler: Any

    @classmethod
    def load(cls, base: str) -> Base:
        with reading(base):
            scheduler = import_diffusers().DDIMScheduler.from_pretrained(
                base_folder(base) / "scheduler", clip_sample=False, timestep_spacing="trailing"
            )
        vae, unet = load_part(base, "AutoencoderKL", "vae"), load_part(base, "UNet2DConditionModel", "unet")
        if unet.config.in_channels != vae.config.latent_channels:
            raise InputError(
                f"The UNet of {base} reads more than latents, as one for inpainting does. Use a plain one."
            )
        plain = {*unet.config.down_block_types, *unet.config.up_block_types} <= PLAIN_BLOCKS
        if not plain or unet.config.addition_embed_type or unet.config.class_embed_type or unet.mid_block is None:
            raise InputError(
                f"The UNet of {base} is not built like those of Stable Diffusion 1 and 2. Use one of those."
            )
        return cls(vae, unet, scheduler)

    def move(self, device: torch.device, dtype: torch.dtype) -> None:
        for network in (self.vae, self.unet):
            network.to(device=device, dtype=dtype, memory_format=torch.channels_last)

    @property
    def latent_stride(self) -> int:
        return latent_stride(self.vae)

    @property
    def coarsest_stride(self) -> int:
        """Pixels in a cell of the UNet's middle."""
        return self.latent_stride * 2 ** (len(self.unet.config.block_out_channels) - 1)

    @torch.no_grad()
    def encode(self, pictures: Tensor) -> Tensor:
        """Return the mean latents of pictures from -1 to 1, at the scale that the UNet works in."""
        return self.vae.encode(pictures).latent_dist.mean * self.vae.config.scaling_factor

    @torch.no_grad()
    def decode(self, latents: Tensor) -> Array:
        """Return (N, height, width, 3) uint8 RGB."""
        pictures = self.vae.decode(latents / self.vae.config.scaling_factor).sample.float().permute(0, 2, 3, 1)
        return ((pictures + 1) * 127.5).round().clamp(0, 255).byte().cpu().numpy()

    def noised(self, latents: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Draw timesteps and noise. Return the noisy latents, the timesteps, and what the UNet should predict."""
        latents = latents.float()
        noise = torch.randn_like(latents)
        timesteps = torch.randint(len(self.scheduler), (len(latents),), device=latents.device)
        velocity = self.scheduler.config.prediction_type == "v_prediction"
        wanted = self.scheduler.get_velocity(latents, noise, timesteps) if velocity else noise
        return self.scheduler.add_noise(latents, noise, timesteps), timesteps, wanted


def latent_stride(vae: Any) -> int:
    """Return the pixels in a cell of an autoencoder's latent, each way."""
    return 2 ** (len(vae.config.block_out_channels) - 1)


def fitted_size(camera: Camera, resolution: int, stride: int) -> tuple[int, int]:
    """Return a size of about `resolution` along the longer side, whose sides are multiples of `stride`."""
    scale = resolution / max(camera.width, camera.height) / stride
    return stride * max(1, round(camera.width * scale)), stride * max(1, round(camera.height * scale))
