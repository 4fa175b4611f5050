"""Keeps Numba's thread count equal to torch's, so that one setting governs both."""

import threading

import numba
import torch

_last = threading.local()


def follow_torch_threads() -> int:
    """Give the calling thread's Numba kernels as many threads as torch has, and return that number."""
    wanted = torch.get_num_threads()
    threads = min(wanted, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    if getattr(_last, "threads", None) == threads:  # setting it takes longer than a small layer
        return threads
    numba.set_num_threads(threads)
    _last.threads = threads
    if torch.get_num_threads() != wanted:  # starting Numba's pool resets the OpenMP runtime that they share
        torch.set_num_threads(wanted)
    return threads
