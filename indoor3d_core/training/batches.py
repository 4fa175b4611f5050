"""Reading and preparing one process's share of each batch, on several threads."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from indoor3d_core.geometry.transforms import Array
from indoor3d_core.processes import Processes
from indoor3d_core.training.data import Samples
from indoor3d_core.training.trainee import Trainee

GPU_THREADS = 8
"""That feed one GPU. Launchers set torch's own number to 1."""
STEPS_AHEAD = 2
"""That are prepared while a GPU works. On a CPU the network needs the cores itself, so the two take turns."""


@contextmanager
def prepared_batches(
    trainee: Trainee,
    samples: Samples,
    order: Array,
    steps: range,
    seed: int,
    processes: Processes,
    device: torch.device,
) -> Iterator[Iterator[list[Any]]]:
    """Yield an iterator over the steps' samples. `order` has a row of indices for each step.

    A sample's randomness depends on its step and its place in the batch alone, so neither resuming nor the number of
    threads and processes changes it.
    """
    threads, on_cpu = torch.get_num_threads(), device.type == "cpu"

    def start_thread() -> None:
        torch.set_num_threads(1)
        if not on_cpu and device.index is not None:
            torch.cuda.set_device(device)

    def prepare(step: int, place: int) -> Any:
        rng = np.random.default_rng([seed, step, place, 1])
        return trainee.prepare(samples.read(order[step, place], rng), rng)

    def batches() -> Iterator[list[Any]]:
        places = list(processes.own(range(order.shape[1])))
        ordered: deque[list[Future]] = deque()
        for step in steps:
            ordered.append([pool.submit(prepare, step, place) for place in places])
            if len(ordered) > (0 if on_cpu else STEPS_AHEAD):
                yield [each.result() for each in ordered.popleft()]
        yield from ([each.result() for each in batch] for batch in ordered)

    pool = ThreadPoolExecutor(threads if on_cpu else GPU_THREADS, "prepare", start_thread)
    try:
        yield batches()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # new threads start with the number that was set last
