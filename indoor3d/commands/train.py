"""`indoor3d train`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from indoor3d.commands.options import with_settings
from indoor3d_core.settings import HARDWARE, Settings


@with_settings(*HARDWARE)
def train(
    config: Annotated[Path, typer.Argument(help="A recipe, such as config/train/tr3d-lite.yaml.")],
    settings: Settings,
    out: Annotated[Path | None, typer.Option(help="The new model file. Unset: runs/RECIPE.safetensors.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Replaces the recipe's steps.")] = None,
    start_from: Annotated[str | None, typer.Option(help="Replaces the recipe's start_from.")] = None,
    data: Annotated[Path | None, typer.Option(help="Labelled frame folders that replace the recipe's data.")] = None,
) -> None:
    """Train or fine-tune a model. After an interruption, the same command resumes."""
    from indoor3d_core.models.hardware import choose_device, limit_threads
    from indoor3d_core.training import loop
    from indoor3d_core.training.recipe import read_recipe
    from tr3d_ros.trainee import Tr3dTrainee

    overrides = {"steps": steps, "start_from": start_from, "data": data and [{"folders": data.resolve()}]}
    recipe = read_recipe(config, {name: value for name, value in overrides.items() if value})
    out = out or Path("runs", f"{config.stem}.safetensors")
    limit_threads(settings.threads)
    loop.train(recipe, partial(Tr3dTrainee, recipe, settings), out, choose_device(settings.device))
    print(f"Wrote {out}. Use it with --model {out}.")
