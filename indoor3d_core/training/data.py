"""The frames that a recipe trains on, and the order they are drawn in."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.progress import with_progress
from indoor3d_core.synth.noise import add_sensor_noise
from indoor3d_core.synth.scans import turned_at_random
from indoor3d_core.training.recipe import Recipe
from indoor3d_core.training.sources import read_sample, source_folders

COMMON_SHARE = 0.25
"""A class seen in this share of the frames is neither favoured nor held back."""
LEAST_WEIGHT = 0.6
"""Of frames with only common classes, or with none."""


Sample = TypeVar("Sample")


class Samples(ABC, Generic[Sample]):
    """What a trainee learns from, numbered through all sources."""

    def __init__(self, recipe: Recipe, weights: Sequence[Array]) -> None:
        """`weights` has, for each of the recipe's sources, the relative chance of each of its samples."""
        chances = [source.weight * each / each.sum() for source, each in zip(recipe.data, weights, strict=True)]
        self._cumulative, self._seed = np.concatenate(chances).cumsum(), recipe.seed

    def order(self, draws: int) -> Array:
        """Return shuffled indices in which each sample occurs as often as its chance asks, to within one."""
        marks = (np.arange(draws) + 0.5) / draws * self._cumulative[-1]
        return np.random.default_rng(self._seed).permutation(np.searchsorted(self._cumulative, marks))

    @abstractmethod
    def read(self, index: int, rng: np.random.Generator) -> Sample: ...


class TrainingFrames(Samples[Frame]):
    def __init__(self, recipe: Recipe, classes: Sequence[str], colour: bool, monocular: bool = False) -> None:
        """With no `classes`, frames need no labels."""
        self._colour = colour
        self._folders: list[tuple[Path, bool]] = []  # with whether its depth is to get a sensor's noise
        weights = []
        for source in recipe.data:
            folders = source_folders(source, monocular)
            self._folders += [(folder, source.rendered is not None and not monocular) for folder in folders]
            weights.append(
                _balancing_weights(folders, classes, recipe.class_balance) if classes else np.ones(len(folders))
            )
        super().__init__(recipe, weights)

    def read(self, index: int, rng: np.random.Generator) -> Frame:
        folder, noisy = self._folders[index]
        frame = read_sample(folder, self._colour)
        if not frame.has_sensor:
            return turned_at_random(frame, rng)
        return replace(frame, depth=add_sensor_noise(frame.depth, rng)) if noisy and frame.depth else frame


def _balancing_weights(folders: list[Path], classes: Sequence[str], balance: float) -> Array:
    """Weigh each frame by its rarest class. Reading them all also finds a bad one before training starts."""
    shown = np.zeros((len(folders), len(classes)), bool)
    for row, folder in zip(shown, with_progress(folders, "Reading labels"), strict=True):
        frame = read_sample(folder, colour=False)
        if frame.labels is None or frame.level_from_frame is None:
            raise InputError(f"{folder} has no boxes or no gravity, but training needs both. Label it or remove it.")
        row[:] = [name in frame.labels.classes for name in classes]
    if not shown.any():
        raise InputError(
            f"No frame in {folders[0].parent} has a label of the model's classes ({', '.join(classes)}). "
            "Set model.classes in the recipe to the names that the labels use."
        )
    rarity = (COMMON_SHARE / shown.mean(0).clip(min=1e-6)) ** balance
    return (shown * rarity).max(1).clip(min=LEAST_WEIGHT if balance else 1)
