"""`indoor3d train`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from indoor3d.commands.options import with_settings
from indoor3d_core.errors import InputError
from indoor3d_core.settings import HARDWARE, Settings


@with_settings(*HARDWARE)
def train(
    config: Annotated[Path, typer.Argument(help="A recipe, such as config/train/tr3d-lite.yaml.")],
    settings: Settings,
    out: Annotated[
        Path | None, typer.Option(help="The new model file, or a folder if there are stages. Unset: under runs/.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Replaces the recipe's steps.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Replaces the recipe's batch.")] = None,
    start_from: Annotated[str | None, typer.Option(help="Replaces the recipe's start_from.")] = None,
    data: Annotated[Path | None, typer.Option(help="Frame folders or a bag that replace the recipe's data.")] = None,
    stage: Annotated[list[str] | None, typer.Option(help="Train only this stage of the recipe. Repeatable.")] = None,
) -> None:
    """Train or fine-tune a model. After an interruption, the same command resumes."""
    from indoor3d.training import train_recipe
    from indoor3d_core.io.bag_reader import bag_parts
    from indoor3d_core.models.model_file import SUFFIX
    from indoor3d_core.training.recipe import read_stages
    from indoor3d_core.training.stages import train_stages

    sources = data and [{"bag" if bag_parts(data) else "folders": data.resolve()}]
    overrides = {"steps": steps, "batch": batch, "start_from": start_from, "data": sources}
    stages = read_stages(config, {name: value for name, value in overrides.items() if value})
    if (recipe := stages.get("")) is None:
        run = partial(train_recipe, settings=settings)
        results = train_stages(stages, out or Path("runs", config.stem), run, stage or ())
    elif stage:
        raise InputError(f"{config} has no stages. Leave --stage out.")
    else:
        results = [out or Path("runs", config.stem + ("" if recipe.writes_folder else SUFFIX))]
        train_recipe(recipe, results[0], settings)
    print(f"Wrote {', '.join(map(str, results))}.")
