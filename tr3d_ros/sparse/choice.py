"""Picks an engine by name."""

import torch

from indoor3d_core.errors import InputError, missing_extra
from tr3d_ros.sparse import numba_maps, torch_maps
from tr3d_ros.sparse.engine import Engine
from tr3d_ros.sparse.numba_engine import NumbaEngine


def choose_engine(name: str, device: torch.device, dtype: torch.dtype = torch.float32) -> Engine:
    """Return the engine `auto`, `numba`, `spconv` or `torch`. Its `dtype` says which precision it really has."""
    on_cpu = device.type == "cpu"
    if name == "spconv":
        with missing_extra("spconv"):
            from spconv.cppconstants import CPU_ONLY_BUILD

            from tr3d_ros.sparse.spconv_engine import SpconvEngine
        if CPU_ONLY_BUILD and not on_cpu:
            raise InputError(
                f"The installed spconv is built for the CPU, but the device is {device}. Set device to cpu."
            )
        return SpconvEngine(numba_maps if on_cpu else torch_maps)
    if name == "numba" and not on_cpu:
        raise InputError(f"The numba engine runs on the CPU, but the device is {device}. Set engine to auto.")
    return NumbaEngine(dtype) if on_cpu and name != "torch" else Engine(dtype)
