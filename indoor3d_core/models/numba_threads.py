"""Keeps Numba's thread count equal to torch's, so that one setting governs both."""

import numba
import torch


def follow_torch_threads() -> int:
    """Give the calling thread's Numba kernels as many threads as torch has, and return that number."""
    wanted = torch.get_num_threads()
    threads = min(wanted, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    numba.set_num_threads(threads)
    if torch.get_num_threads() != wanted:  # starting Numba's pool resets the OpenMP runtime that they share
        torch.set_num_threads(wanted)
    return threads
