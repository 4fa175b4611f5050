"""The frames that a recipe trains on, and the order they are drawn in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from indoor3d_core.cache import cache_folder
from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.io.frame_folder import find_frame_folders, read_frame_folder, write_frame_folders
from indoor3d_core.progress import with_progress
from indoor3d_core.synth.assets import load_assets
from indoor3d_core.synth.noise import add_sensor_noise
from indoor3d_core.synth.views import ViewOptions, render_views
from indoor3d_core.synth.walks import render_walks
from indoor3d_core.training.recipe import Recipe, Rendered

RENDERER_VERSION = 1
"""Part of the cache's folder names. Raise it when the same seed starts to give other rooms."""
WALK_SIZE = (128, 96)
COMMON_SHARE = 0.25
"""A class seen in this share of the frames is neither favoured nor held back."""
LEAST_WEIGHT = 0.6
"""Of frames with only common classes, or with none."""


def rendered_folder(rendered: Rendered) -> Path:
    """Return the cached frame folders, rendering them first if need be."""
    traits = [name for name in ("colour", "furniture", "varied_cameras", "walks") if getattr(rendered, name)]
    name = "-".join([f"v{RENDERER_VERSION}", f"seed{rendered.seed}", str(rendered.frames), *traits])
    if not (folder := cache_folder("rooms") / name).exists():
        frames = islice(_render(rendered), rendered.frames)
        write_frame_folders(with_progress(frames, "Rendering", rendered.frames), folder)
    return folder


def _render(rendered: Rendered) -> Iterator[Frame]:
    assets = load_assets(rendered.furniture)
    if rendered.walks:
        return render_walks(assets, rendered.seed, ViewOptions(WALK_SIZE, WALK_SIZE if rendered.colour else None))
    options = ViewOptions(views_per_room=2) if rendered.colour else ViewOptions(colour_size=None)
    return render_views(assets, rendered.seed, replace(options, varied_cameras=rendered.varied_cameras))


class TrainingFrames:
    def __init__(self, recipe: Recipe, classes: Sequence[str], colour: bool) -> None:
        self._colour, self._seed = colour, recipe.seed
        self._folders: list[tuple[Path, bool]] = []  # with whether each is rendered
        chances = []
        for source in recipe.data:
            folders = find_frame_folders(rendered_folder(source.rendered) if source.rendered else source.folders or "")
            self._folders += [(folder, source.rendered is not None) for folder in folders]
            weights = _balancing_weights(folders, classes, recipe.class_balance)
            chances.append(source.weight * weights / weights.sum())
        self._cumulative = np.concatenate(chances).cumsum()

    def order(self, draws: int) -> Array:
        """Return shuffled indices in which each frame occurs as often as its chance asks, to within one."""
        marks = (np.arange(draws) + 0.5) / draws * self._cumulative[-1]
        return np.random.default_rng(self._seed).permutation(np.searchsorted(self._cumulative, marks))

    def read(self, index: int, rng: np.random.Generator) -> Frame:
        folder, rendered = self._folders[index]
        frame = read_frame_folder(folder, self._colour)
        return replace(frame, depth=add_sensor_noise(frame.depth, rng)) if rendered and frame.depth else frame


def _balancing_weights(folders: list[Path], classes: Sequence[str], balance: float) -> Array:
    """Weigh each frame by its rarest class. Reading them all also finds a bad one before training starts."""
    shown = np.zeros((len(folders), len(classes)), bool)
    for row, folder in zip(shown, with_progress(folders, "Reading labels"), strict=True):
        frame = read_frame_folder(folder, colour=False)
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
