"""`indoor3d eval`."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.markup import escape
from rich.table import Column, Table

from indoor3d.commands.options import Input, Topics, with_settings
from indoor3d.commands.run import Run
from indoor3d_core.errors import InputError
from indoor3d_core.io.output import refuse_existing, staged
from indoor3d_core.settings import DETECTING, READING, Settings

log = logging.getLogger(__name__)


@with_settings("model", *DETECTING, *READING)
def evaluate(
    path: Input,
    settings: Settings,
    json_path: Annotated[Path | None, typer.Option("--json", help="A new file for the scores.")] = None,
    topics: Topics = None,
) -> None:
    """Score a model against the input's labels, as mAP in percent. Scores count from 0.01 unless you set otherwise."""
    from indoor3d_core.evaluation.average_precision import LOWEST_SCORE, Evaluation

    if json_path:
        refuse_existing(json_path)
    if settings.score_threshold is None:
        settings = replace(settings, score_threshold=LOWEST_SCORE)
    run = Run(path, settings, topics, colour=False)
    evaluation, unlabelled = Evaluation(settings.classes or run.detector.classes), 0
    for frame, boxes, _ in run:
        if frame.labels is None:
            unlabelled += 1
        else:
            evaluation.add(frame, boxes)
    if not evaluation.frames:
        raise InputError(f"{path} has no labels. Give frame folders with boxes, or a bag with a labels topic.")
    if unlabelled:
        log.warning("%d frames have no labels and were not scored.", unlabelled)
    summary = {"model": settings.model, **evaluation.summary()}
    Console().print(_score_table(summary))
    if json_path:
        with staged(json_path) as partial:
            partial.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")


def _score_table(summary: dict[str, Any]) -> Table:
    keys = {"AP@0.25": "ap_25", "AP@0.5": "ap_50", "recall@0.25": "recall_25", "recall@0.5": "recall_50"}
    table = Table("class", *(Column(title, justify="right") for title in ("labels", *keys)))
    table.title = escape(f"{summary['model']} on {summary['frames']} frames")
    for name, scores in summary["classes"].items():
        table.add_row(escape(name), str(scores["labels"]), *(f"{scores[key]:.1f}" for key in keys.values()))
    table.add_section()
    table.add_row("mean", "", f"{summary['map_25']:.1f}", f"{summary['map_50']:.1f}")
    return table
