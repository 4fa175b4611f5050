"""Scores as tables in a terminal."""

from typing import Any

from rich.console import Console
from rich.markup import escape
from rich.table import Column, Table

from indoor3d_core.report.wording import behaviour_rows, number, score_rows

DEPTH_COLUMNS = {"AP@0.25": "ap_25", "AP@0.5": "ap_50", "recall@0.25": "recall_25", "recall@0.5": "recall_50"}
MONOCULAR_COLUMNS = {"AP@0.15": "ap_15", "AP@0.25": "ap_25", "AP@0.5": "ap_50", "AP3D": "ap3d", "AP2D": "ap2d"}


def print_scores(summaries: list[dict[str, Any]]) -> None:
    console = Console(emoji=False)
    for summary in summaries:
        if summary["classes"]:
            console.print(_class_table(summary))
    overview = Table("", *(Column(escape(each["model"]), justify="right", overflow="fold") for each in summaries))
    for rows in (score_rows(summaries), behaviour_rows(summaries)):
        for title, cells in rows.items():
            overview.add_row(title, *cells)
        overview.add_section()
    console.print(overview)


def _class_table(summary: dict[str, Any]) -> Table:
    keys = MONOCULAR_COLUMNS if "ap3d" in summary else DEPTH_COLUMNS
    table = Table("class", *(Column(title, justify="right") for title in ("labels", *keys)))
    table.title = escape(f"{summary['model']} on {summary['frames']} frames")
    for name, scores in summary["classes"].items():
        table.add_row(escape(name), str(scores["labels"]), *(number(scores[key]) for key in keys.values()))
    table.add_section()
    means = (key.replace("ap_", "map_") for key in keys.values())
    table.add_row("mean", "", *(number(summary[key]) for key in means if key in summary))
    if summary.get("size_error") is not None:
        ratios = ", ".join(f"{side} {ratio:.2f}" for side, ratio in summary["size_ratio"].items())
        table.caption = (
            f"Median error: size {summary['size_error']:.1f}%, distance {summary['distance_error']:.1f}%\n"
            f"Size over true size: {ratios}"
        )
    return table
