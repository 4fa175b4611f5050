"""Scores as one HTML page, which has no script and loads nothing."""

from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from indoor3d_core.evaluation.assessment import Assessment
from indoor3d_core.evaluation.class_names import Spelling
from indoor3d_core.report.wording import behaviour_rows, number, remarks, score_rows

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""They stay apart for colour-blind readers."""


def render_page(title: str, assessments: Sequence[Assessment], summaries: list[dict[str, Any]]) -> str:
    spelling = Spelling(())  # models may spell one class differently
    models = [
        _model(assessment, summary, _COLOURS[index % len(_COLOURS)], spelling)
        for index, (assessment, summary) in enumerate(zip(assessments, summaries, strict=True))
    ]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"number": number, "base64": lambda data: b64encode(data).decode()}
    template = environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
    longest = max((each["latency_ms"]["p99"] for each in summaries if each["latency_ms"]), default=0)
    return template.render(
        title=title,
        models=models,
        classes=list(dict.fromkeys(name for model in models for name in model["classes"])),
        bands=sorted({band for model in models for band in model["bands"]}, key=lambda band: band[0]),
        scores=score_rows(summaries),
        behaviour=behaviour_rows(summaries),
        longest_ms=_round_above(longest) if longest else 0,
    )


def _model(assessment: Assessment, summary: dict[str, Any], colour: str, spelling: Spelling) -> dict[str, Any]:
    confusion = {(each["label"], each["found"]): each["count"] for each in summary.get("confusion", ())}
    confused = [name for pair in confusion for name in pair if name is not None]
    latencies, shares = assessment.behaviour.latencies_ms, np.arange(101)
    return {
        "name": summary["model"],
        "colour": colour,
        "remarks": remarks(summary),
        "found": summary["found"],
        "classes": {
            spelling.name(name): scores | {"curve": assessment.breakdown.curve(name)}
            for name, scores in summary["classes"].items()
        },
        "bands": {(band["from_m"], band["to_m"]): band for band in summary.get("by_distance", ())},
        "confusion": confusion,
        "confused": list(dict.fromkeys([*summary["classes"], *confused])),
        "latencies": np.c_[np.percentile(latencies, shares), shares].tolist() if latencies else [],
        "worst": assessment.worst.kept if assessment.worst else [],
    }


def _round_above(value: float) -> float:
    """Return an end for an axis whose quarters are round numbers."""
    decade = 10.0 ** np.floor(np.log10(value))
    return next(float(step * decade) for step in (1.2, 2, 4, 6, 8, 12) if step * decade > value)
