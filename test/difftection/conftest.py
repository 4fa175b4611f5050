from functools import partial
from itertools import islice
from pathlib import Path

import pytest

from indoor3d.training import train_recipe
from indoor3d_core.settings import Settings
from indoor3d_core.synth.assets import load_assets
from indoor3d_core.synth.views import ViewOptions
from indoor3d_core.synth.walks import render_walks
from indoor3d_core.training.recipe import read_stages
from indoor3d_core.training.stages import train_stages

RECIPE = Path(__file__).parents[2] / "config" / "train" / "difftection-small.yaml"


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """The folder of every stage of difftection-small, after two steps each. Tests must not change it."""
    folder, rooms = tmp_path_factory.mktemp("run"), {"frames": 12, "colour": True, "walks": True, "furniture": False}
    stages = read_stages(RECIPE, {"steps": 2, "batch": 2, "data": [{"rendered": rooms}]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INDOOR3D_CACHE", str(tmp_path_factory.mktemp("cache")))
        train_stages(stages, folder, partial(train_recipe, settings=Settings(device="cpu", precision="fp32")))
    return folder


@pytest.fixture(scope="session")
def walk():
    """Three posed and labelled frames of one room, with exact depth."""
    return list(islice(render_walks(load_assets(furniture=False), 5, ViewOptions((128, 96), (128, 96))), 3))
