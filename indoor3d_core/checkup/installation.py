"""What is installed for this interpreter. Nothing is downloaded."""

import platform
import sys
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec

import numpy as np

_LIBRARIES = (
    "torch",
    "numba",
    "rosbags",
    "safetensors",
    "huggingface_hub",
    "threadpoolctl",
)
"""What bags and the shipped models need, beside the libraries without which the command does not start."""
_EXTRAS = {"diffusion": ("diffusers", "transformers"), "train": ("accelerate", "trimesh"), "spconv": ("spconv",)}


@dataclass
class Installation:
    facts: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """Each keeps detection from running."""


def check_installation() -> Installation:
    found = Installation({"Python": f"{platform.python_version()}, {sys.executable}", "NumPy": np.__version__})
    if missing := [name for name in _LIBRARIES if find_spec(name) is None]:
        found.problems.append(
            f"{sys.executable} lacks {', '.join(missing)}. "
            f"In the indoor3d checkout, run: {sys.executable} -m pip install ."
        )
    # Only an import shows whether a compiled library fits this NumPy and this machine.
    for name, label in (("torch", "torch"), ("numba", "Numba")):
        try:
            found.facts[label] = "missing" if name in missing else import_module(name).__version__
        except Exception as error:
            found.problems.append(f"{name} is installed, but does not import: {error}. Reinstall it.")
    if not found.problems:
        found.facts |= {"device": _device(), "backbone": _backbone()}
    found.facts["extras"] = ", ".join(
        f"{extra} {'yes' if all(map(find_spec, modules)) else 'no'}" for extra, modules in _EXTRAS.items()
    )
    return found


def _device() -> str:
    import torch

    from indoor3d_core.models.hardware import choose_device, unused_gpu

    device = choose_device("auto")
    if device.type == "cuda":
        return f"cuda, {torch.cuda.get_device_name(device)}"
    return f"cpu. {advice}" if (advice := unused_gpu()) else "cpu"


def _backbone() -> str:
    from indoor3d_core.vision.dinov2 import REPOSITORY, cached

    if cached():
        return f"{REPOSITORY} is cached, so the shipped models need no network."
    return (
        f"{REPOSITORY} is not cached. tr3d-ff-lite and mono-lite download it when they first start, as does "
        "`indoor3d models fetch tr3d-ff-lite`. tr3d-lite needs no download."
    )
