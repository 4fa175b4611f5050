import json

import numpy as np
import pytest

from indoor3d_core.errors import InputError
from indoor3d_core.evaluation.average_precision import Evaluation
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.transforms import invert, levelling


def cubes(xs, classes, scores=None):
    return Boxes.from_upright([[x, 0, 0, 1, 1, 1, 0] for x in xs], classes, scores)


def summary(scenes, classes=()):
    evaluation, level = Evaluation(classes), levelling((0.1, -1, -0.4))
    for labels, found in scenes:
        frame = Frame(level_from_frame=level, labels=labels.transformed(invert(level)))
        evaluation.add(frame, found.transformed(invert(level)))
    return evaluation.summary()


def test_a_worked_example():
    # Ranked: a hit, a duplicate, a false box in an empty frame, and a hit at IoU 1/3.
    found = cubes([5.5, 0, 0.1], "aaa", [0.6, 0.9, 0.8])
    result = summary([(cubes([0, 5], "aa"), found), (Boxes.empty(), cubes([0], "a", [0.7]))])
    assert (result["map_25"], result["map_50"]) == pytest.approx((75, 50))


def test_a_detection_has_no_second_choice():
    assert summary([(cubes([0, 0.3], "aa"), cubes([0, 0.1], "aa", [0.9, 0.8]))])["map_25"] == pytest.approx(50)


def test_classes_count_when_they_have_labels_and_the_model_knows_them():
    result = summary([(cubes([0, 3, 6], "abz"), cubes([0, 9], "ac"))], classes="abc")
    assert {name: scores["ap_25"] for name, scores in result["classes"].items()} == pytest.approx({"a": 100, "b": 0})
    with pytest.raises(InputError, match="labels of z"):
        summary([(cubes([0], "z"), Boxes.empty())], classes="a")


@pytest.mark.parametrize("kind", ["rotated", "aligned"])
def test_golden_metrics(reference, kind):
    def boxes(rows, labels, scores=None):
        return Boxes.from_upright(
            [np.pad(row, (0, 7 - len(row))) for row in rows], [f"class{n}" for n in labels], scores
        )

    golden = json.loads((reference / "evaluation.json").read_text())[kind]
    result = summary(
        (boxes(scene["gt_boxes"], scene["gt_labels"]), boxes(scene["boxes"], scene["labels"], scene["scores"]))
        for scene in golden["scenes"]
    )
    ours = {}
    for at in (25, 50):
        ours[f"mAP_0.{at}"] = result[f"map_{at}"]
        ours[f"mAR_0.{at}"] = np.mean([scores[f"recall_{at}"] for scores in result["classes"].values()])
        for name, scores in result["classes"].items():
            ours |= {f"{name}_AP_0.{at}": scores[f"ap_{at}"], f"{name}_rec_0.{at}": scores[f"recall_{at}"]}
    assert {key: value / 100 for key, value in ours.items()} == pytest.approx(golden["metrics"], abs=1e-4)
