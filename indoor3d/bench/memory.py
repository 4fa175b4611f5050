"""The memory that one call needs, in a process that holds many models."""

import ctypes
import gc
import re
from collections.abc import Callable
from pathlib import Path

import torch

_RESET_PEAK = "5"
"""What /proc/PID/clear_refs takes to set the peak resident size back to the current one."""


def peak_bytes(call: Callable[[], object], device: torch.device) -> int | None:
    """Make the call, and return how far the device's memory in use rose. None if the system cannot tell."""
    gc.collect()
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        call()
        return torch.cuda.max_memory_allocated(device) - before
    try:
        ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse, uncounted, what earlier ones freed
        Path("/proc/self/clear_refs").write_text(_RESET_PEAK)
    except (OSError, AttributeError, TypeError):  # not Linux with glibc, or a sandbox
        call()
        return None
    before = _peak_resident_bytes()
    call()
    return _peak_resident_bytes() - before


def _peak_resident_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0])
