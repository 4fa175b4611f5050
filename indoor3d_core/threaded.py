"""Numbered batches of work on all cores, in their order."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from typing import TypeVar

Item = TypeVar("Item")


def first_of_batches(batch: Callable[[int], list[Item]], size: int, wanted: int, most_threads: int) -> Iterator[Item]:
    """Yield the first `wanted` items of `batch(0)`, `batch(1)` and so on, which each hold from one to `size`.

    No batch is begun that may not be needed, and no more than one for each thread waits to be taken.
    """
    threads, numbers = max(1, min(os.cpu_count() or 1, most_threads)), count()
    pending: deque[Future[list[Item]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        while wanted:
            while len(pending) <= threads and len(pending) * size < wanted:
                pending.append(pool.submit(batch, next(numbers)))
            items = pending.popleft().result()[:wanted]
            wanted -= len(items)
            yield from items
    finally:
        pool.shutdown(cancel_futures=True)
