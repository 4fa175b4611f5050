"""Turns the `device`, `precision` and `threads` settings into torch's terms."""

import re

import torch

from indoor3d_core.errors import InputError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
PRECISIONS = {dtype: name for name, dtype in DTYPES.items()}


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d?))?", name):
        raise InputError(f"device is '{name}', but must be auto, cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device is '{name}', but torch {torch.__version__} sees {torch.cuda.device_count()} GPUs. "
            "Set device to auto or cpu."
        )
    return device


def choose_dtype(precision: str, device: torch.device, tolerates_bfloat16: bool) -> torch.dtype:
    """`auto` is bfloat16 where the model tolerates it and the hardware multiplies it natively, else float32."""
    if precision != "auto":
        return DTYPES[precision]
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()  # absent from older torch
    return torch.bfloat16 if native and tolerates_bfloat16 else torch.float32


def limit_threads(threads: int | None) -> None:
    """Set the CPU threads that the calling thread's models use."""
    if threads:
        torch.set_num_threads(threads)


def mixed_precision(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    """Return a context in which matrix products and convolutions run in `dtype`."""
    return torch.autocast(device.type, None if dtype == torch.float32 else dtype, enabled=dtype != torch.float32)
