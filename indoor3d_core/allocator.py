"""Has the C library keep freed memory for the next frame."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
"""glibc's names for `mallopt`."""
KEPT_BYTES, LARGEST_KEPT_BLOCK = 256 << 20, 32 << 20
"""glibc allows no larger block."""


def keep_freed_memory() -> None:
    """Otherwise glibc hands large arrays back to Linux, and faulting them in again costs a tenth of a frame."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TRIM_THRESHOLD, KEPT_BYTES)
        mallopt(_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK)
