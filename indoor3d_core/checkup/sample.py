"""A few seconds of messages, kept so that they can be tried in several ways."""

from collections import defaultdict, deque
from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np

from indoor3d_core.checkup.source import Arrival
from indoor3d_core.sensors.headers import SECOND, stamp_of

_MOST_BYTES = 64 * 2**20
"""Of one topic's pixels or points."""
_FEWEST_WHOLE = 8


class Sample:
    """Only the newest images and clouds keep their data. Pairing needs none, and a few frames are enough to decode."""

    def __init__(self, arrivals: Iterable[Arrival]) -> None:
        self.arrivals: list[Arrival] = []
        self._times: dict[str, list[int]] = defaultdict(list)
        self._emptied: set[int] = set()
        whole: dict[str, deque[Any]] = defaultdict(deque)
        for topic, time, message in arrivals:
            if hasattr(message, "data"):
                message, kept = copy(message), whole[topic]
                kept.append(message)
                while len(kept) > _FEWEST_WHOLE and sum(len(each.data) for each in kept) > _MOST_BYTES:
                    self._empty(kept.popleft())
            self.arrivals.append((topic, time, message))
            self._times[topic].append(time)

    def is_whole(self, message: Any) -> bool:
        return id(message) not in self._emptied

    def count(self, topic: str) -> int:
        return len(self._times.get(topic, ()))

    def rate(self, topic: str) -> float | None:
        """Messages per second of arrival, if there are enough to tell."""
        times = self._times.get(topic, [0])
        return (len(times) - 1) * SECOND / (times[-1] - times[0]) if times[-1] > times[0] else None

    def stamp_ahead(self, topic: str) -> float | None:
        """The median of stamp minus time of arrival, in seconds, or None without stamps. It tells clocks apart."""
        ahead = [
            (stamp - time) / SECOND
            for name, time, message in self.arrivals
            if name == topic
            for part in getattr(message, "transforms", [message])
            if (stamp := stamp_of(part))
        ]
        return float(np.median(ahead)) if ahead else None

    def _empty(self, message: Any) -> None:
        message.data = copy(message.data[:0])  # a NumPy slice alone would keep the whole buffer alive
        self._emptied.add(id(message))
