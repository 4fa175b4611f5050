"""A training recipe: the YAML file that `indoor3d train` reads."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from indoor3d_core.errors import InputError
from indoor3d_core.schema import Record, parse

Share = Annotated[float, Field(ge=0, le=1)]


class Rendered(Record):
    frames: PositiveInt
    seed: NonNegativeInt = 0
    colour: bool = False
    furniture: bool = True
    """Whether to use the downloaded meshes beside the parametric furniture."""
    varied_cameras: bool = False
    """Whether images come in all shapes, with lenses from very wide to narrow, and off-centre."""
    walks: bool = False
    """Whether each room is seen along a short path of posed frames, at 128x96, as view synthesis needs."""


class DataSource(Record):
    folders: Path | None = None
    """A folder of labelled frame folders, relative to the recipe."""
    rendered: Rendered | None = None
    """Rooms rendered once into the cache. Their depth gets fresh sensor noise at each use."""
    weight: PositiveFloat = 1
    """This source's part of each batch, relative to the others."""

    @model_validator(mode="after")
    def _check(self) -> DataSource:
        if (self.folders is None) == (self.rendered is None):
            raise ValueError("give either folders or rendered")
        return self


class Augmentation(Record):
    mirror: Share = 0.5
    turn: NonNegativeFloat = 0.3
    """Radians about z, either way."""
    scale: Annotated[float, Field(ge=0, lt=1)] = 0.12
    shift: NonNegativeFloat = 0.32
    """Metres along each axis, either way."""
    tilt: NonNegativeFloat = 0.015
    """Deviation of the error in gravity, in radians."""
    as_scan: Share = 0.0
    """The chance that a frame is shown as a map or a scan would be: with no sensor, and facing any way."""
    feature_noise: NonNegativeFloat = 0.0
    """Deviation of the noise on image features."""


class Optimiser(Record):
    name: Literal["muon", "adamw"] = "muon"
    """Muon takes the hidden kernels, and leaves the rest to AdamW."""
    learning_rate: PositiveFloat = 2.5e-3
    weight_decay: NonNegativeFloat = 1e-4
    muon_weight_decay: NonNegativeFloat = 0.05
    warm_up_steps: PositiveInt = 50
    decay_share: Annotated[float, Field(gt=0, le=1)] = 0.7
    """The rate falls linearly to zero over this last part of the run."""
    max_gradient_norm: PositiveFloat = 10


class Recipe(Record):
    model: dict[str, Any] = Field(default_factory=dict)
    """The architecture's configuration, or the entries that differ from `start_from`'s."""
    start_from: str | None = None
    """A model's name, or its path relative to the recipe."""
    data: Annotated[list[DataSource], Field(min_length=1)]
    class_balance: Share = 0.3
    """0 draws frames evenly; towards 1, those with a rare class come more often."""
    augmentation: Augmentation = Augmentation()
    optimiser: Optimiser = Optimiser()
    steps: PositiveInt
    batch: PositiveInt = 8
    seed: NonNegativeInt = 0
    score_threshold: Share = 0.3
    """Stored in the model as each class's default."""
    notes: str = ""
    """Stored in the model: what it was trained on, and whom to credit."""


def read_recipe(path: Path, overrides: dict[str, Any]) -> Recipe:
    """Read a recipe, with its paths made absolute and its top-level entries replaced by `overrides`."""
    try:
        values = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the recipe {path}: {error.strerror}. See config/train/ for examples.") from error
    except yaml.YAMLError as error:
        raise InputError(f"The recipe {path} is not valid YAML: {' '.join(str(error).split())}") from error
    recipe = parse(Recipe, values, f"The recipe {path}").model_dump()
    for source in recipe["data"]:
        source["folders"] = source["folders"] and (path.parent / source["folders"].expanduser()).resolve()
    if recipe["start_from"] and (beside := path.parent / recipe["start_from"]).is_file():
        recipe["start_from"] = str(beside.resolve())
    return parse(Recipe, recipe | overrides, f"The recipe {path}")
