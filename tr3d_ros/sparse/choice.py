"""Picks an engine by name."""

import logging
from collections.abc import Collection

import torch

from indoor3d_core.errors import InputError, missing_extra
from tr3d_ros.sparse import numba_maps, torch_maps
from tr3d_ros.sparse.engine import Engine
from tr3d_ros.sparse.numba_engine import NumbaEngine

log = logging.getLogger(__name__)


def choose_engine(
    name: str,
    device: torch.device,
    dtype: torch.dtype = torch.float32,
    frozen_layers: Collection[tuple[int, int]] = (),
    triton_dtype: torch.dtype | None = None,
) -> Engine:
    """Return the engine that the `engine` setting names. Its `dtype` says which precision it really has.

    Triton is first tried on layers with the input and output channels of `frozen_layers`, or without any, in
    training. `triton_dtype` takes the place of `dtype` for it alone.
    """
    on_cpu = device.type == "cpu"
    if name == "triton" and on_cpu:
        raise InputError("The triton engine runs on an NVIDIA GPU, but the device is cpu. Set engine to auto.")
    if name in ("auto", "triton") and not on_cpu:
        try:
            return _triton_engine(device, triton_dtype or dtype, frozen_layers)
        except Exception as error:  # Triton, its compilers and the driver share no base class
            fault = _triton_fault(error)
            if name == "triton":
                raise InputError(f"engine is triton, but {fault}. Set engine to auto or torch.") from error
        log.warning("The slower torch engine runs on %s, because %s.", device, fault)
        engine = Engine(dtype)
        engine.remark = fault
        return engine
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


def _triton_engine(device: torch.device, dtype: torch.dtype, frozen_layers: Collection[tuple[int, int]]) -> Engine:
    from tr3d_ros.sparse.triton_check import checked_engine

    return checked_engine(device, dtype, torch.cuda.get_device_properties(device).multi_processor_count, frozen_layers)


def _triton_fault(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "triton":
        return f"triton is not installed (pip install the release that torch {torch.__version__} was built for)"
    last_line = str(error).strip().rpartition("\n")[2]  # a compiler's error starts with the source
    return f"triton fails here ({last_line or type(error).__name__})"
