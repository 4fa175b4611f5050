"""Novel views: what the geometric ControlNet is trained to make."""

import torch

from difftection_ros.diffusion.controlled import ControlledUnet
from difftection_ros.diffusion.warp import ViewChange
from difftection_ros.view import View, stack_pictures
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.models.hardware import mixed_precision


@torch.no_grad()
def novel_view(unet: ControlledUnet, source: View, source_from_target: Array, steps: int, seed: int) -> Array:
    """Return the (height, width, 3) uint8 RGB picture that the source's camera would take from another pose."""
    base, device = unet.base, unet.prompt.device
    base.scheduler.set_timesteps(steps)
    with mixed_precision(device, base.unet.dtype):
        pictures = stack_pictures([source], device)
        guidance = unet.guidance(pictures, [ViewChange(source.camera, source.camera, source_from_target)])
        shape = (1, base.unet.config.in_channels, *(side // base.latent_stride for side in pictures.shape[2:]))
        latents = torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(device)
        for timestep in base.scheduler.timesteps[:steps]:  # rounding can add one more, which is negative
            predicted = unet.denoise(latents, timestep[None].to(device), guidance)
            latents = base.scheduler.step(predicted, timestep, latents).prev_sample
        return base.decode(latents)[0]
