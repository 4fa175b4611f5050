"""The UNet of a model file, without any detection head."""

from difftection_ros.config import DETECTOR, GEOMETRIC_CONTROLNET, DiffusionConfig
from difftection_ros.diffusion.controlled import STATE_PREFIX, ControlledUnet
from difftection_ros.loading import open_model
from indoor3d_core.errors import InputError
from indoor3d_core.models.hardware import choose_device, choose_dtype, limit_threads
from indoor3d_core.models.model_file import load_weights
from indoor3d_core.schema import parse
from indoor3d_core.settings import Settings


def load_unet(model: str, settings: Settings, controlnets: bool = True) -> ControlledUnet:
    """Load a geometric ControlNet's file, or a detector that has one. Without `controlnets`, only its frozen base."""
    file = open_model(model, (GEOMETRIC_CONTROLNET, DETECTOR))
    backbone = file.card.config.get("backbone")
    if not (isinstance(backbone, dict) and backbone.get("geometric")):
        raise InputError(
            f"{model} is a detector without a geometric ControlNet, but one is needed. Give what a recipe's "
            f"{GEOMETRIC_CONTROLNET} stage wrote, or a detector that was trained from it."
        )
    config = parse(DiffusionConfig, backbone, f"The configuration in {model}")
    if not controlnets:
        config = config.model_copy(update={"geometric": None, "semantic": False})
    limit_threads(settings.threads)
    device = choose_device(settings.device)
    unet = ControlledUnet(config, device, choose_dtype(settings.precision, device, tolerates_bfloat16=True), blank=True)
    wanted = STATE_PREFIX if controlnets else f"{STATE_PREFIX}prompt"
    weights = {key.removeprefix(STATE_PREFIX): value for key, value in file.weights.items() if key.startswith(wanted)}
    load_weights(unet, weights, model)
    return unet.to(device).eval()
