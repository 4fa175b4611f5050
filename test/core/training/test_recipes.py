"""Recipes, the drawing of frames, and augmentation."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.frame import Cloud, Frame
from indoor3d_core.geometry.transforms import transform_points
from indoor3d_core.io.frame_folder import write_frame_folders
from indoor3d_core.models.catalogue import CATALOGUE
from indoor3d_core.models.downloads import model_path
from indoor3d_core.models.model_file import read_model
from indoor3d_core.schema import merged
from indoor3d_core.training.augmentation import augment, with_drawn_points
from indoor3d_core.training.data import TrainingFrames
from indoor3d_core.training.recipe import Augmentation, DataSource, Recipe, read_stages
from indoor3d_core.training.sources import source_entries

RECIPES = Path(__file__).parents[3] / "config" / "train"


@pytest.mark.parametrize("name", [name for name, model in CATALOGUE.items() if model.package])
def test_each_shipped_model_matches_its_recipe(name):
    recipe, card = read_stages(RECIPES / f"{name}.yaml", {})[""], read_model(model_path(name)).card
    assert merged(card.config, recipe.model) == card.config
    assert card.notes.endswith(recipe.notes) and "CC BY" in card.notes
    assert card.thresholds == recipe.thresholds(card.config["classes"])
    assert all(source.rendered for source in recipe.data)


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_shipped_recipe_reads_and_starts_from_no_later_stage(path):
    stages = read_stages(path, {})
    for index, recipe in enumerate(stages.values()):
        assert recipe.start_from not in list(stages)[index:]


def test_a_recipe_reads_as_people_write_it(tmp_path):
    text = "steps: 10\r\noptimiser: {learning_rate: 1e-3}\r\ndata:\r\n- folders: frames\r\n"
    (tmp_path / "r.yaml").write_text(text, encoding="utf-8-sig")
    recipe = read_stages(tmp_path / "r.yaml", {"steps": 3})[""]
    assert (recipe.steps, recipe.optimiser.learning_rate, recipe.data[0].folders) == (3, 0.001, tmp_path / "frames")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "valid dictionary"),
        ("steps: [", "not valid YAML"),
        ("steps: 1\ndata: [{folders: a}]\nbach: 8", "bach"),
        ("steps: 0\ndata: [{folders: a}]", "steps"),
        ("steps: 1\ndata: [{weight: 2}]", "one of folders, bag, dataset and rendered"),
    ],
)
def test_a_bad_recipe_names_its_fault(tmp_path, text, cause):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_stages(tmp_path / "r.yaml", {})


def test_frames_are_drawn_by_source_weight_and_rarity(tmp_path, rendered_frames):
    def showing(name):
        return replace(rendered_frames[0], colour=None, labels=Boxes.from_upright([0, 0, 2, 1, 1, 1, 0], [name]))

    write_frame_folders(map(showing, ["rare", *["common"] * 9]), tmp_path / "a")
    write_frame_folders([showing("common")], tmp_path / "b")
    recipe = Recipe(steps=1, data=[{"folders": tmp_path / "a", "weight": 3}, {"folders": tmp_path / "b"}])
    counts = np.bincount(TrainingFrames(recipe, ["rare", "common"], colour=False).order(4000))
    assert counts[10] == 1000
    assert counts[0] / counts[1] == pytest.approx(9**0.3, rel=0.01)
    assert TrainingFrames(recipe, ["Rare", "Common"], colour=False).read(0, None).labels.classes == ("Rare",)
    repeated = TrainingFrames(recipe.model_copy(update={"repeat_below": 0.4}), ["rare", "common"], colour=False)
    counts = np.bincount(repeated.order(4000))
    assert counts[0] / counts[1] == pytest.approx(2, rel=0.01)
    with pytest.raises(InputError, match="has a label of the model's classes"):
        TrainingFrames(recipe, ["other"], colour=False)


def test_a_share_of_the_frames_is_fixed_and_nested(tmp_path, rendered_frames):
    write_frame_folders([replace(rendered_frames[0], colour=None)] * 20, tmp_path / "a")
    half, tenth, few = (
        {entry.index for entry in source_entries(DataSource(folders=tmp_path / "a", **limit), monocular=False)}
        for limit in ({"share": 0.5}, {"share": 0.1}, {"most_frames": 5})
    )
    assert (len(tenth), len(few), len(half)) == (2, 5, 10) and tenth < few < half


def test_new_data_replaces_a_users_sources_and_keeps_the_rendered_ones(tmp_path):
    (tmp_path / "r.yaml").write_text("epochs: 2\ndata: [{folders: a, weight: 3}, {rendered: {frames: 5}}]")
    recipe = read_stages(tmp_path / "r.yaml", {"steps": 4, "data": [{"folders": "/b"}, {"bag": "/c"}]})[""]
    assert [source.weight for source in recipe.data] == [1.5, 1.5, 1] and recipe.data[2].rendered
    assert (recipe.steps, recipe.epochs) == (4, None)


def test_points_are_drawn_with_their_colours(rendered_frames):
    values, rng = np.arange(200).repeat(3).reshape(-1, 3), np.random.default_rng(0)
    frame = Frame(cloud=Cloud(values.astype(np.float32), values.astype(np.uint8)))
    few, many = (with_drawn_points(frame, Augmentation(points=count), rng).cloud for count in (50, 300))
    assert len(np.unique(few.xyz)) == 50 and len(many.xyz) == 300 and np.array_equal(many.xyz, many.rgb)
    counts = [len(with_drawn_points(frame, Augmentation(least_points=0.33), rng).cloud.xyz) for _ in range(50)]
    assert 66 <= min(counts) < 90 and max(counts) > 180
    assert np.count_nonzero(with_drawn_points(rendered_frames[0], Augmentation(points=50), rng).depth.metres) == 50


@pytest.mark.parametrize("seed", range(8))
def test_augmented_boxes_stay_on_their_points(seed):
    rows = np.array([[1, 3, -0.5, 0.6, 1.4, 0.8, 0.4]])
    transform, moved = augment(
        rows, Augmentation(turn=3, tilt=0, mirror_y=0.5, normal_shift=1), np.random.default_rng(seed)
    )
    expected = transform_points(transform, Boxes.from_upright(rows, "a").corners()[0])
    distances = np.linalg.norm(Boxes.from_upright(moved, "a").corners()[0, :, None] - expected, axis=2)
    assert distances.min(0).max() < 1e-9
