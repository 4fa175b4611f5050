"""Splits a frame's time into stages for the benchmark. While no stopwatch runs, a mark costs under a microsecond."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from time import perf_counter
from typing import Literal

Stage = Literal["decode", "voxels", "maps", "image backbone", "convolutions", "head", "NMS", "messages", "other"]

_running: ContextVar[Stopwatch | None] = ContextVar("stopwatch", default=None)
_UNTIMED = nullcontext()


class Stopwatch:
    """Sums seconds and floating-point operations by stage. A stage within another is not counted in the outer one."""

    def __init__(self, wait: Callable[[], None] = lambda: None) -> None:
        """`wait` returns once the device has finished its queued work."""
        self.seconds: dict[Stage, float] = defaultdict(float)
        self.operations: dict[Stage, float] = defaultdict(float)
        self._wait, self._since = wait, 0.0
        self.open_stages: list[Stage] = []

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _running.set(self)
        try:
            with self.timing("other"):
                yield
        finally:
            _running.reset(token)

    @contextmanager
    def timing(self, name: Stage) -> Iterator[None]:
        self._lap()
        self.open_stages.append(name)
        try:
            yield
        finally:
            self._lap()
            self.open_stages.pop()

    def _lap(self) -> None:
        self._wait()
        now = perf_counter()
        if self.open_stages:
            self.seconds[self.open_stages[-1]] += now - self._since
        self._since = now


def stage(name: Stage) -> AbstractContextManager[None]:
    """Mark the enclosed work as a stage."""
    return watch.timing(name) if (watch := _running.get()) else _UNTIMED


def count_operations(count: Callable[[], float]) -> None:
    """Credit the current stage with useful multiplications and additions. `count` is called only if timed."""
    if watch := _running.get():
        watch.operations[watch.open_stages[-1]] += count()
