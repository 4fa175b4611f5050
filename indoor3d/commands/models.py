"""`indoor3d models`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Column, Table

from indoor3d.api import load
from indoor3d_core.models.catalogue import CATALOGUE
from indoor3d_core.models.downloads import stored_path

models = typer.Typer()
Model = Annotated[str, typer.Argument(help="A model's name or path.")]


@models.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    """List, fetch and convert models."""
    if context.invoked_subcommand is None:
        table = Table(Column("name", no_wrap=True), "file", "what it is, and its terms", show_lines=True)
        for name, model in CATALOGUE.items():
            state = "included" if model.package else "fetched" if stored_path(name).exists() else "not fetched"
            table.add_row(name, state, f"{model.summary} {model.terms}")
        Console().print(table)


@models.command()
def fetch(model: Model) -> None:
    """Download all that a model needs, and check that it loads. It then runs without a network."""
    print(f"{model} is ready. Its classes: {', '.join(load(model).classes)}.")


@models.command()
def convert(model: Model, out: Annotated[Path, typer.Argument(help="A new *.safetensors file.")]) -> None:
    """Store an official checkpoint in our format, without its optimiser state. The weights do not change."""
    from indoor3d_core.models.model_file import check_new_model_path, write_model
    from tr3d_ros.loading import open_model

    check_new_model_path(out)
    write_model(open_model(model), out)
    print(f"Wrote {out}.")
