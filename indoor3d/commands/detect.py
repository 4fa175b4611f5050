"""`indoor3d detect` and `indoor3d eval`: run a model over an input."""

import json
import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.markup import escape
from rich.table import Column, Table

from indoor3d.commands.options import Input, Topics, topics_by_role, with_settings
from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.frame import Detections, Frame
from indoor3d_core.io.output import refuse_existing, staged
from indoor3d_core.settings import DETECTING, READING, Settings

log = logging.getLogger(__name__)


class _Run:
    """A detector and its input. Iterating yields each frame with its boxes and their latency in milliseconds."""

    def __init__(self, path: Path, settings: Settings, topics: Topics, colour: bool, calibration: Path | None = None):
        from indoor3d_core.io.source import open_source, require_input

        require_input(path)  # before the seconds, and perhaps the download, that a model takes
        from tr3d_ros.detector import load_detector

        self.detector = load_detector(settings)
        self._source = open_source(
            path,
            settings,
            uses_image=self.detector.uses_image,
            uses_point_colours=self.detector.uses_point_colours,
            colour_if_present=colour,
            calibration=calibration,
            topics=topics_by_role(topics),
        )

    def __iter__(self) -> Iterator[tuple[Frame, Boxes, float]]:
        from indoor3d_core.io.source import read_frames

        self.detector.warm_up()
        for frame, start in read_frames(self._source, "Detecting"):
            boxes = self.detector.detect(frame)
            yield frame, boxes, 1000 * (time.perf_counter() - start)


@with_settings("model", *DETECTING, *READING, "output_frame")
def detect(
    path: Input,
    settings: Settings,
    out: Annotated[Path | None, typer.Option(help="A new *.jsonl file, or else a new bag.")] = None,
    pictures: Annotated[Path | None, typer.Option(help="A new folder for pictures of the boxes.")] = None,
    calibration: Annotated[Path | None, typer.Option(help="The camera's YAML file, if INPUT is a picture.")] = None,
    topics: Topics = None,
) -> None:
    """Find the furniture in every frame."""
    from indoor3d_core.io.pictures import draw_boxes, write_picture
    from indoor3d_core.io.results import open_results

    if pictures and not (pictures.is_dir() and not any(pictures.iterdir())):
        refuse_existing(pictures)
    found: Counter[str] = Counter()
    frames = 0
    with open_results(out) if out else nullcontext() as results:
        run = _Run(path, settings, topics, pictures is not None, calibration)
        for frames, (frame, boxes, latency_ms) in enumerate(run, 1):
            found.update(boxes.classes)
            if results:
                results.write(Detections.of(frame, boxes, latency_ms, settings.output_frame))
            if pictures:
                name = frame.name or f"{frames - 1:06d}"
                write_picture(pictures / f"{name}.jpg", draw_boxes(frame, boxes))
    listing = ", ".join(f"{name} {count}" for name, count in found.most_common()) or "none"
    print(f"Frames: {frames}. Boxes: {listing}. Ran {settings.model} on {run.detector.runs_on}.")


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
    run = _Run(path, settings, topics, colour=False)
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
