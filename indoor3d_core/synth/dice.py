"""The source of every random choice in a room."""

import random
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class Dice(random.Random):
    """A room takes thousands of single draws, for which Python's generator is far quicker than NumPy's."""

    @classmethod
    def for_room(cls, seed: int, index: int) -> "Dice":
        return cls(f"{seed}/{index}")

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def one_of(self, *options: T) -> T:
        """Pick evenly. Repeat an option to favour it."""
        return options[int(self.random() * len(options))]

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def side(self) -> int:
        """Return -1 for left or 1 for right."""
        return self.one_of(-1, 1)

    def within(self, limit: float) -> float:
        return self.uniform(-limit, limit)

    def jitter(self, sigma: float) -> float:
        return self.gauss(0, sigma)

    def for_arrays(self) -> np.random.Generator:
        """Branch off a NumPy generator. However much it draws, these dice advance by one throw."""
        return np.random.default_rng(self.getrandbits(64))
