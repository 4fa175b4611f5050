"""Turns the `device`, `precision` and `threads` settings into torch's terms."""

import re
from pathlib import Path

import torch

from indoor3d_core.errors import InputError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
PRECISIONS = {dtype: name for name, dtype in DTYPES.items()}
GPU_SIGNS = (Path("/etc/nv_tegra_release"), Path("/dev/nvidia0"))
"""Files that only a Jetson, or another machine with an NVIDIA GPU, has."""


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


def unused_gpu(signs: tuple[Path, ...] = GPU_SIGNS) -> str:
    """Say so if the machine has a GPU that this build of torch cannot reach, as with PyPI's on a Jetson."""
    if not any(sign.exists() for sign in signs) or torch.cuda.is_available():
        return ""
    return (
        f"This machine has an NVIDIA GPU, but torch {torch.__version__} cannot use it, so the model runs on the CPU. "
        "Install a CUDA build of torch; on a Jetson, NVIDIA's own."
    )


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
    """Set the CPU threads of torch, OpenCV and NumPy's BLAS. Numba's kernels take their number from torch.

    torch's number holds for the calling thread, and the others for the process.
    """
    if threads:
        import cv2
        import scipy.linalg  # noqa: F401 (Numba loads this second BLAS later, and only a loaded one can be limited)
        from threadpoolctl import threadpool_limits

        cv2.setNumThreads(threads)
        threadpool_limits(threads, user_api="blas")
        torch.set_num_threads(threads)


def mixed_precision(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    """Return a context in which matrix products and convolutions run in `dtype`."""
    return torch.autocast(device.type, None if dtype == torch.float32 else dtype, enabled=dtype != torch.float32)
