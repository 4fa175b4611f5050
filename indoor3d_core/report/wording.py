"""The figures that the terminal and the page both show, as text."""

from collections.abc import Mapping
from typing import Any

_BEHAVIOUR = {
    "Frames": ("rates", "input_frames", 0),
    "Frames dropped": ("rates", "dropped", 0),
    "Most dropped in a row": ("rates", "most_dropped_in_a_row", 0),
    "Input (Hz)": ("rates", "input_hz", 1),
    "Output (Hz)": ("rates", "output_hz", 1),
    "Boxes a frame": ("rates", "boxes_per_frame", 1),
    "Latency, median (ms)": ("latency_ms", "median", 1),
    "Latency, 99th percentile (ms)": ("latency_ms", "p99", 1),
    "Latency, most (ms)": ("latency_ms", "max", 1),
    "Boxes found again (%)": ("stability", "found_again", 1),
    "Class changes (%)": ("stability", "class_changes", 1),
    "Id changes (%)": ("stability", "id_changes", 1),
    "Jitter (cm)": ("stability", "jitter_cm", 1),
}
_OVERALL = {
    "mAP@0.15": "map_15",
    "mAP@0.25": "map_25",
    "mAP@0.5": "map_50",
    "AP3D": "ap3d",
    "AP2D": "ap2d",
    "Precision": "precision",
    "Recall": "recall",
}
Rows = dict[str, list[str]]
"""By title, one cell for each model."""


def number(value: float | None, digits: int = 1) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def score_rows(summaries: list[dict[str, Any]]) -> Rows:
    rows = {title: [number(summary.get(key)) for summary in summaries] for title, key in _OVERALL.items()}
    for title, key in (("mAP@0.25", "map_25"), ("mAP@0.5", "map_50")):
        rows[f"{title}, best run"] = [number(each.get("runs", {}).get(key, {}).get("best")) for each in summaries]
    return _known(rows)


def behaviour_rows(summaries: list[dict[str, Any]]) -> Rows:
    return _known(
        {
            title: [number((summary[group] or {}).get(key), digits) for summary in summaries]
            for title, (group, key, digits) in _BEHAVIOUR.items()
        }
    )


def remarks(summary: Mapping[str, Any]) -> list[str]:
    """Return what a reader must know to take the figures rightly."""
    rates, said = summary["rates"], []
    if not summary["frames"]:
        said.append("The input has no labels, so there is no mAP. --labels names a file or a topic that has them.")
    if rates["dropped"]:
        missed = ", and their labels count as missed" if summary["frames"] else ""
        said.append(f"{rates['dropped']} of {rates['input_frames']} frames have no detections recorded{missed}.")
    if unlabelled := summary.get("unlabelled_frames"):
        said.append(f"{unlabelled} frames have no labels and were not scored.")
    if unscored := summary.get("unscored_labels"):
        listing = ", ".join(f"{name} ({count})" for name, count in unscored.items())
        said.append(f"Labels of other classes were not scored: {listing}.")
    if "runs" in summary:
        said.append(f"AP is the mean of {len(summary['runs']['map_25']['each'])} runs. The rest is of the first.")
    return said


def _known(rows: Rows) -> Rows:
    return {title: cells for title, cells in rows.items() if set(cells) != {number(None)}}
