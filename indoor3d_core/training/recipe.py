"""A training recipe: the YAML file that `indoor3d train` reads."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from indoor3d_core.errors import InputError
from indoor3d_core.schema import Record, Share, merged, parse

Architecture = Literal["tr3d", "cube-rcnn", "autoencoder", "denoiser", "geometric-controlnet"]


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
    scans: bool = False
    """Whether each frame is a whole room, fused from many views into one cloud without colour, as in a map."""

    @model_validator(mode="after")
    def _check(self) -> Rendered:
        if self.walks and self.varied_cameras:
            raise ValueError("walks have one shape of camera, so leave varied_cameras out")
        if self.scans and (self.colour or self.walks or self.varied_cameras):
            raise ValueError("scans have no pictures, so leave colour, walks and varied_cameras out")
        return self


class DataSource(Record):
    folders: Path | None = None
    """A folder of frame folders, relative to the recipe."""
    bag: Path | None = None
    """A bag, relative to the recipe. A few frames a second are copied from it into the cache."""
    rendered: Rendered | None = None
    """Rooms rendered once into the cache. Their depth gets fresh sensor noise at each use."""
    weight: PositiveFloat = 1
    """This source's part of each batch, relative to the others."""

    @model_validator(mode="after")
    def _check(self) -> DataSource:
        if [self.folders, self.bag, self.rendered].count(None) != 2:
            raise ValueError("give one of folders, bag and rendered")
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
    without_gravity: Share = 0.3
    """The chance that a monocular model is not told where up is."""


class Pairing(Record):
    """Which two posed frames make a pair for view synthesis."""

    max_gap: PositiveFloat = 5
    """Seconds between their stamps."""
    overlap: tuple[Share, Share] = (0.3, 0.95)
    """The least and the most of the target view that lies within the source view."""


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
    architecture: Architecture | None = None
    """What is trained. Unset: the same as `start_from`, or else tr3d."""
    model: dict[str, Any] = Field(default_factory=dict)
    """The architecture's configuration, or the entries that differ from `start_from`'s."""
    start_from: str | None = None
    """A model's name or path, a diffusion model's hub id or folder, or an earlier stage. Paths are from the recipe."""
    data: Annotated[list[DataSource], Field(min_length=1)]
    class_balance: Share = 0.3
    """0 draws frames evenly; towards 1, those with a rare class come more often."""
    augmentation: Augmentation = Augmentation()
    pairing: Pairing = Pairing()
    optimiser: Optimiser = Optimiser()
    steps: PositiveInt
    batch: PositiveInt = 8
    seed: NonNegativeInt = 0
    score_threshold: Share = 0.3
    """Stored in the model as each class's default."""
    notes: str = ""
    """Stored in the model: what it was trained on, and whom to credit."""

    def notes_after(self, inherited: str) -> str:
        """Return a model's notes. The starting model's credits and terms hold for whatever is made from it."""
        return inherited if self.notes in inherited else f"{inherited} {self.notes}".strip()

    @property
    def writes_folder(self) -> bool:
        """Whether the result is a folder in the hub's layout, not a model file."""
        return self.architecture in ("autoencoder", "denoiser")


def read_stages(path: Path, overrides: dict[str, Any]) -> dict[str, Recipe]:
    """Read a recipe's stages by name. A recipe without `stages` is one stage, whose name is empty.

    Entries beside `stages` are the defaults of each. Paths are made absolute, and `overrides` replace top-level
    entries, except a `start_from` that names an earlier stage.
    """
    try:
        values = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the recipe {path}: {error.strerror}. See config/train/ for examples.") from error
    except yaml.YAMLError as error:
        raise InputError(f"The recipe {path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not (isinstance(values, dict) and "stages" in values):
        return {"": _resolved(parse(Recipe, values, f"The recipe {path}"), path, overrides)}
    stages: dict[str, Recipe] = {}
    for name, own in parse(_Stages, {"stages": values.pop("stages")}, f"The recipe {path}").stages.items():
        recipe = parse(Recipe, merged(values, own), f"The stage {name} of {path}")
        earlier = {"start_from": recipe.start_from} if recipe.start_from in stages else {}
        stages[name] = _resolved(recipe, path, overrides | earlier)
    return stages


class _Stages(Record):
    stages: Annotated[dict[Annotated[str, Field(pattern=r"^\w[\w-]*$")], dict[str, Any]], Field(min_length=1)]


def _resolved(recipe: Recipe, path: Path, overrides: dict[str, Any]) -> Recipe:
    values = recipe.model_dump()
    for source, key in product(values["data"], ("folders", "bag")):
        source[key] = source[key] and (path.parent / source[key].expanduser()).resolve()
    if recipe.start_from and (beside := path.parent / Path(recipe.start_from).expanduser()).exists():
        values["start_from"] = str(beside.resolve())
    return parse(Recipe, values | overrides, f"The recipe {path}")
