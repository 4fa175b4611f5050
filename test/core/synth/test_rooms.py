from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from indoor3d_core.errors import InputError
from indoor3d_core.synth.assets import load_assets
from indoor3d_core.synth.dice import Dice
from indoor3d_core.synth.layouts import CLASSES, ROOM_KINDS, random_room
from indoor3d_core.synth.scene import Scene


@pytest.fixture(scope="module")
def rooms():
    return [random_room(load_assets(furniture=False), Dice(seed)) for seed in range(250)]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("bedroom", "bed"),
        ("living_room", "sofa"),
        ("bathroom", "toilet"),
        ("office", "desk"),
        ("dining_room", "table"),
        ("classroom", "chair"),
        ("schoolroom", "desk"),
        ("lab", "desk"),
        ("library", "bookshelf"),
    ],
)
def test_a_room_nearly_always_holds_its_main_furniture(assets, kind, name):
    rooms = [random_room(assets, Dice(seed), kind) for seed in range(20)]
    assert sum(any(label.name == name for label in room.labels) for room in rooms) >= 18


def test_an_unknown_kind_gets_the_choices(assets):
    with pytest.raises(InputError, match=r"'garage'.*bedroom"):
        random_room(assets, Dice(0), "garage")


def test_the_room_mix_is_in_percent():
    assert sum(kind.percent for kind in ROOM_KINDS.values()) == 100


def test_every_class_occurs_and_beds_have_a_usual_height(rooms):
    heights = defaultdict(list)
    for label in (label for room in rooms for label in room.labels):
        heights[label.name].append(label.size[2])
    assert set(heights) == set(CLASSES)
    assert 0.8 < np.mean(heights["bed"]) < 0.97


def test_large_furniture_stands_on_the_floor_and_apart(rooms):
    for room in rooms:
        assert all(label.center[2] == pytest.approx(label.size[2] / 2) for label in room.labels)
        large = [label for label in room.labels if label.name in ("bed", "sofa", "dresser", "bathtub")]
        for a, b in combinations(large, 2):
            assert np.hypot(*np.subtract(a.center, b.center)[:2]) >= (min(a.size[:2]) + min(b.size[:2])) / 2


def test_boxes_fit_the_parts_that_they_label(rooms):
    """Quilts, pillows and open drawers may stand out, so the typical error of each class is bounded, not the worst."""
    meshes = rooms[0].assets.meshes.split()
    errors = defaultdict(list)
    for scene in map(Scene, rooms[:80]):
        for row, name in enumerate(scene.labels.classes):
            own = scene.parts["label"] == row
            points = np.concatenate(
                [
                    (meshes[part["mesh"]].vertices * part["size"]) @ axes.T + part["base"]
                    for part, axes in zip(scene.parts[own], scene.axes[own], strict=True)
                ]
            )
            local, half = (points - scene.labels.center[row]) @ scene.labels.rotation[row], scene.labels.size[row] / 2
            errors[name].append(np.r_[local.max(0) - half, local.min(0) + half])
    assert set(errors) == set(CLASSES)
    for name, per_face in errors.items():
        assert np.median(np.abs(per_face), axis=0).max() < 0.07, name
