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
from indoor3d_core.settings import DETECTING, READING, TRACKING, Settings

log = logging.getLogger(__name__)

DEPTH_COLUMNS = {"AP@0.25": "ap_25", "AP@0.5": "ap_50", "recall@0.25": "recall_25", "recall@0.5": "recall_50"}
MONOCULAR_COLUMNS = {"AP@0.15": "ap_15", "AP@0.25": "ap_25", "AP@0.5": "ap_50", "AP3D": "ap3d", "AP2D": "ap2d"}


@with_settings("model", *DETECTING, *READING, *TRACKING)
def evaluate(
    path: Input,
    settings: Settings,
    json_path: Annotated[Path | None, typer.Option("--json", help="A new file for the scores.")] = None,
    incomplete_labels: Annotated[
        bool,
        typer.Option("--incomplete-labels", help="For AP3D and AP2D: excuse detections of objects that lack a label."),
    ] = False,
    topics: Topics = None,
) -> None:
    """Score a model against the input's labels, as mAP in percent. Scores count from 0.01 unless you set otherwise."""
    from indoor3d_core.evaluation.average_precision import LOWEST_SCORE
    from indoor3d_core.evaluation.scores import Scores

    if json_path:
        refuse_existing(json_path)
    if settings.score_threshold is None:
        settings = replace(settings, score_threshold=LOWEST_SCORE)
    run = Run(path, settings, topics, colour=False)
    monocular = not run.detector.uses_depth
    if incomplete_labels and not monocular:
        log.warning("--incomplete-labels has no effect: %s uses depth, so it gets no AP3D.", settings.model)
    scores, unlabelled = Scores(settings.classes or run.detector.classes, monocular, incomplete_labels), 0
    for frame, boxes, _ in run:
        if frame.labels is None:
            unlabelled += 1
        else:
            scores.add(frame, boxes)
    if not scores.frames:
        raise InputError(f"{path} has no labels. Give frame folders with boxes, or a bag with a labels topic.")
    if unlabelled:
        log.warning("%d frames have no labels and were not scored.", unlabelled)
    summary = {"model": settings.model, **scores.summary()}
    Console().print(_score_table(summary, monocular))
    if json_path:
        with staged(json_path) as partial:
            partial.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")


def _score_table(summary: dict[str, Any], monocular: bool) -> Table:
    keys = MONOCULAR_COLUMNS if monocular else DEPTH_COLUMNS
    table = Table("class", *(Column(title, justify="right") for title in ("labels", *keys)))
    table.title = escape(f"{summary['model']} on {summary['frames']} frames")
    for name, scores in summary["classes"].items():
        table.add_row(escape(name), str(scores["labels"]), *(_cell(scores[key]) for key in keys.values()))
    table.add_section()
    means = (key.replace("ap_", "map_") for key in keys.values())
    table.add_row("mean", "", *(_cell(summary[key]) for key in means if key in summary))
    if summary.get("size_error") is not None:
        ratios = ", ".join(f"{side} {ratio:.2f}" for side, ratio in summary["size_ratio"].items())
        table.caption = (
            f"Median error: size {summary['size_error']:.1f}%, distance {summary['distance_error']:.1f}%\n"
            f"Size over true size: {ratios}"
        )
    return table


def _cell(score: float | None) -> str:
    return "-" if score is None else f"{score:.1f}"
