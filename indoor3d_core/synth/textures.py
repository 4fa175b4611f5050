"""Procedural textures, so that every kind of surface exists without the furniture pack."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from numpy.random import Generator

from indoor3d_core.geometry.transforms import Array

TEXTURE_SIZE = 128
"""Pixels on each side of every texture."""

_SHAPE = (TEXTURE_SIZE, TEXTURE_SIZE, 3)
_ROW, _COLUMN = np.indices(_SHAPE[:2])


def procedural_textures(rng: Generator) -> Iterator[tuple[str, Array]]:
    """Yield kinds of surface with their uint8 RGB images."""
    recipes: list[tuple[str, Callable[[Generator], Array], int]] = [
        ("tile", _tiles, 30),
        ("fabric", _blotches, 24),
        ("fabric", _weave, 12),
        ("picture", _blotches, 30),
        ("wood", _wood, 10),
        ("stone", _stone, 4),
        ("books", _books, 3),
        ("paper", _paper, 3),
        ("brick", _bricks, 2),
        ("blind", _blind, 1),
    ]
    for kind, recipe, count in recipes:
        for _ in range(count):
            yield kind, np.broadcast_to(recipe(rng), _SHAPE).clip(0, 255).astype(np.uint8)


def _clouds(rng: Generator, rows: int, columns: int, channels: int = 1) -> Array:
    """Smooth noise of about unit spread that repeats without a seam."""
    coarse = np.tile(rng.standard_normal((rows, columns, channels), np.float32), (2, 2, 1))
    fine = cv2.resize(coarse, (2 * TEXTURE_SIZE, 2 * TEXTURE_SIZE), interpolation=cv2.INTER_CUBIC)
    middle = slice(TEXTURE_SIZE // 2, TEXTURE_SIZE // 2 + TEXTURE_SIZE)
    return np.atleast_3d(fine)[middle, middle]


def _colours(rng: Generator, count: int) -> Array:
    return rng.uniform(30, 220, (count, 1)) + rng.normal(0, 30, (count, 3))


def _blotches(rng: Generator) -> Array:
    cells = int(rng.integers(3, 20))
    layers = _clouds(rng, cells, cells, 4)
    return _colours(rng, 4)[layers.argmax(2)] + 12 * layers[..., :1]


def _weave(rng: Generator) -> Array:
    """Plain, striped or checked cloth."""
    period = rng.choice([8, 16, 32])
    stripes = _COLUMN // period % 2 + rng.integers(2) * (_ROW // period % 2)
    return _colours(rng, 1) * (1 + rng.uniform(0, 0.25) * stripes[..., None]) + 5 * _clouds(rng, 64, 64)


def _tiles(rng: Generator) -> Array:
    image = rng.normal(225, rng.uniform(1, 14), (4, 4, 1))[_ROW // 32, _COLUMN // 32] + 3 * _clouds(rng, 10, 10)
    image[::32] = image[:, ::32] = rng.uniform(90, 210)
    return image


def _wood(rng: Generator) -> Array:
    tone = rng.uniform(130, 235) * np.array([1, rng.uniform(0.68, 0.8), rng.uniform(0.42, 0.6)])
    planks = rng.normal(0, rng.uniform(0, 0.06), (8, 1))[_ROW // 16]
    return tone * (1 + planks + 0.04 * _clouds(rng, 48, 3) + 0.03 * _clouds(rng, 12, 2))


def _stone(rng: Generator) -> Array:
    veins = 6 * _clouds(rng, 5, 5) + 5 * _clouds(rng, 16, 16) + rng.uniform(2, 12) * _clouds(rng, 64, 64)
    return rng.uniform(130, 225) + rng.normal(0, 5, 3) + veins


def _books(rng: Generator) -> Array:
    book = np.cumsum(rng.random(TEXTURE_SIZE) < 0.12)
    image = _colours(rng, book[-1] + 1)[book[_COLUMN]]
    image[abs(_ROW - rng.uniform(30, 100, book[-1] + 1)[book]) < 5] += 60  # titles
    image[:, np.diff(book, prepend=0) > 0] *= 0.3
    return image


def _paper(rng: Generator) -> Array:
    margin = np.minimum(np.minimum(_ROW, _COLUMN), TEXTURE_SIZE - np.maximum(_ROW, _COLUMN))
    ink = (margin > 14) & (_ROW % 6 < 2) & (_clouds(rng, 24, 24)[..., 0] > -0.6)
    return rng.uniform(225, 245, 3) - 130 * ink[..., None]


def _bricks(rng: Generator) -> Array:
    course = _ROW // 8
    along = (_COLUMN + 16 * (course % 2)) % TEXTURE_SIZE
    image = np.array([165, 95, 70]) * rng.normal(1, 0.1, (16, 4, 1))[course, along // 32]
    image[(_ROW % 8 == 0) | (along % 32 == 0)] = rng.uniform(150, 210)
    return image + 5 * _clouds(rng, 64, 64)


def _blind(rng: Generator) -> Array:
    return rng.uniform(220, 245) - 12 * (_ROW % 8)[..., None]
