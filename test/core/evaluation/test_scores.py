"""Monocular scores. Two unit cubes that are d apart along an axis have an IoU of (1 - d) / (1 + d)."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from indoor3d.cli import app
from indoor3d_core.errors import InputError
from indoor3d_core.evaluation.scores import Scores
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import ColourImage, Frame
from indoor3d_core.geometry.transforms import invert, levelling, rigid
from indoor3d_core.io.frame_folder import write_frame_folder
from indoor3d_core.models.detector import Detector

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PICTURE = ColourImage(np.zeros((100, 200, 3), np.uint8), Camera(200, 100, 100, 100, 99.5, 49.5))
EDGE = 5  # a cube here is half outside the picture, and so ignored
HALF_RECALL = 100 * 51 / 101
NOTHING = Boxes.empty()


def boxes(rows, classes=None, scores=None):
    """Rows are centre and size in the optical frame. Unless scores are given, the first is the best."""
    scores = np.linspace(0.9, 0.5, len(rows)) if scores is None else scores
    return Boxes.from_upright([[*row, 0] for row in rows], classes or "a" * len(rows), scores)


def cubes(*xs, z=5, **rest):
    return boxes([[x, 0, depth, 1, 1, 1] for x, depth in np.broadcast(xs, z)], **rest)


def summary(*scenes, classes=(), monocular=True, **options):
    """Score pairs of labels and detections, in a frame that has no gravity and is far from the colour camera's."""
    pose = rigid(Rotation.from_rotvec([1, -2, 0.5]).as_matrix(), (30, -20, 10))
    scores, colour = Scores(classes, monocular, **options), replace(PICTURE, optical_from_frame=invert(pose))
    for labels, found in scenes:
        scores.add(Frame(colour=colour, labels=labels.transformed(pose)), found.transformed(pose))
    assert scores.frames == len(scenes)
    return json.loads(json.dumps(scores.summary(), allow_nan=False))


def pick(result, keys):
    return pytest.approx([result[key] for key in keys.split()])


@pytest.mark.parametrize(
    ("iou", "expected"),
    [(0.04, [0, 0, 0, 0]), (0.16, [30, 100, 0, 0]), (0.49, [90, 100, 100, 0]), (0.51, [100, 100, 100, 100])],
)
def test_3d_thresholds(iou, expected):
    result = summary((cubes(0), cubes((1 - iou) / (1 + iou))))
    assert pick(result, "ap3d ap3d_15 ap3d_25 ap3d_50") == expected
    assert pick(result, "map_15 map_25 map_50") == expected[1:]
    assert pick(result["classes"]["a"], "ap_15 recall_15 ap3d") == [expected[1], expected[1], expected[0]]


def test_ap3d_counts_an_overlap_at_the_threshold_and_map_does_not():
    scores = Scores((), monocular=True)
    scores.add(Frame(colour=PICTURE, labels=cubes(0)), boxes([[0, 0, 5, 0.5, 1, 1]]))
    assert pick(scores.summary(), "ap3d_50 map_50") == [100, 0]


@pytest.mark.parametrize(("width", "expected"), [(0.49, 0), (0.51, 10), (0.77, 60), (0.96, 100)])
def test_ap2d_sees_only_outlines(width, expected):
    twice_as_far = boxes([[0, 0, 10, 2 * width, 2, 2]])
    assert pick(summary((cubes(0), twice_as_far)), "ap2d ap3d") == [expected, 0]


def test_precision_is_pooled_over_frames_and_read_at_101_recalls():
    # Ranked: hit, duplicate, false, hit, hit; the fourth label is missed. Precision is 1 to recall 0.25, 0.6 to 0.75.
    first = cubes(0, 2), cubes(2, 0, 0, scores=[0.6, 0.9, 0.8])
    result = summary(first, (cubes(0, 2), cubes(0, scores=[0.5])), (NOTHING, cubes(0, scores=[0.7])))
    assert pick(result, "ap3d map_25") == [100 * (26 + 50 * 0.6) / 101, 100 * (1 + 2 * 0.6) / 4]


def test_a_recall_that_is_reached_exactly_counts():
    scenes = [(cubes(0), cubes(0) if index < 7 else NOTHING) for index in range(20)]
    assert pick(summary(*scenes), "ap3d") == [100 * 36 / 101]


def test_equal_scores_keep_their_order():
    assert pick(summary((cubes(0), cubes(2, 0, scores=[0.5, 0.5]))), "ap3d") == [50]


@pytest.mark.parametrize(("better", "expected"), [("a" * 99, 1), ("a" * 100, 0), ("a" * 99 + "b", 1)])
def test_only_the_best_100_of_a_picture_and_class_count(better, expected):
    found = cubes(*[2] * len(better), 0, classes=better + "a")
    assert pick(summary((cubes(0), found[::-1])), "ap3d") == [expected]


def test_a_detection_takes_the_closest_free_label():
    assert pick(summary((cubes(0, 0.3), cubes(0, 0.1))), "ap3d map_25") == [100, 50]
    assert pick(summary((cubes(0, 0.5), cubes(0.3, -0.2))), "ap3d_25") == [100]


def test_an_ignored_label_need_not_be_found_and_absorbs_one_detection():
    assert pick(summary((cubes(0, EDGE), cubes(0))), "ap3d ap2d map_25") == [100, 100, 50]
    assert pick(summary((cubes(0, EDGE), cubes(EDGE, 0))), "ap3d ap2d") == [100, 100]
    assert pick(summary((cubes(0, EDGE), cubes(EDGE, EDGE, 0))), "ap3d ap2d") == [50, 50]


def test_a_label_that_counts_is_preferred_to_a_closer_ignored_one():
    result = summary((cubes(EDGE, EDGE - 0.55), cubes(EDGE)))  # IoU 1 and 0.29
    assert pick(result["classes"]["a"], "labels labels_in_view ap3d") == [2, 1, 50]


def test_classes_count_when_the_model_knows_them_and_a_label_is_not_ignored():
    result = summary((cubes(0, 2, EDGE, -2, classes="abcz"), cubes(0, 0, classes="ad")), classes="abcd")
    assert {name: scores["ap3d"] for name, scores in result["classes"].items()} == {"a": 100, "b": 0, "c": None}
    assert pick(result, "ap3d map_25") == [50, 100 / 3]


def test_what_cannot_be_scored_is_null():
    result = summary((cubes(EDGE), NOTHING), (NOTHING, NOTHING))
    assert pick(result, "ap3d ap3d_15 ap3d_near ap2d size_error distance_error") == [None] * 6
    assert result["size_ratio"] == {"long": None, "short": None, "height": None} and result["map_15"] == 0


def test_a_depth_band_ignores_labels_and_unmatched_detections_outside_it():
    labels = boxes([[0, 0, 5, 1, 1, 1], [0, 0, 20, 4, 4, 4], [0, 0, 50, 4, 4, 4]])
    found = boxes([[9, 0, 20, 4, 4, 4], [0, 0, 5, 1, 1, 1], [0, 0, 20, 4, 4, 4]])
    assert pick(summary((labels, found)), "ap3d_near ap3d_medium ap3d_far") == [100, 50, 0]


def test_a_match_belongs_to_the_band_of_its_label():
    assert pick(summary((cubes(0, z=9.9), cubes(0, z=10.1))), "ap3d_near ap3d_medium") == [100, None]


@pytest.mark.parametrize(
    ("scenes", "complete", "incomplete"),
    [
        pytest.param([(cubes(0), cubes(2, 0))], 50, 100, id="away from all labels is excused"),
        pytest.param([(cubes(0), cubes(0, 0, z=[7, 5]))], 50, 50, id="on a label at the wrong depth is false"),
        pytest.param([(cubes(2, classes="b"), cubes(0)), (cubes(0), cubes(0))], 50, 50, id="class absent is false"),
        pytest.param([(cubes(EDGE), cubes(0)), (cubes(0), cubes(0))], 50, 100, id="an ignored label is a label"),
        pytest.param([(cubes(0), cubes(0.6))], 100, 0, id="a match needs overlapping outlines"),
        pytest.param(  # in the picture it covers only the far label, so it cannot take the near one
            [(boxes([[0, 0, 5, 1, 1, 1], [1.2, 0, 10, 2, 2, 2]]), cubes(0.6))], HALF_RECALL, 0, id="pair by pair"
        ),
    ],
)
def test_incomplete_labels(scenes, complete, incomplete):
    results = [summary(*scenes, classes="a", incomplete_labels=flag)["ap3d_15"] for flag in (False, True)]
    assert results == pytest.approx([complete, incomplete])


def test_flat_and_non_finite_detections_are_false():
    found = boxes([[0, 0, 5, 1, 1, 0], [np.nan, 0, 5, 1, 1, 1], [0, 0, 5, np.inf, 1, 1], [0, 0, 5, 1, 1, 1]])
    assert pick(summary((cubes(0), found)), "ap3d map_25 size_error") == [25, 25, 0]


def test_box_errors_are_medians_over_each_labels_best_match():
    label = boxes([[0, 0, 5, 2, 1, 1]])
    best_then_exact = boxes([[0, 0, 5.1, 2.2, 0.8, 1.3], [0, 0, 5, 2, 1, 1]])
    quarter_turned = Boxes.from_upright([0, 0, 4.8, 0.9, 2.4, 1.4, np.pi / 2], "a")
    found = best_then_exact, quarter_turned, boxes([[0, 0, 5.5, 3, 0.5, 1]]), cubes(3)
    result = summary(*((label, each) for each in found))
    assert result["size_ratio"] == pytest.approx({"long": 1.2, "short": 0.8, "height": 1.3})
    assert pick(result, "size_error distance_error") == [20, 4]


def test_a_depth_model_gets_only_map_and_needs_no_picture():
    assert set(summary((cubes(0), cubes(0)), monocular=False)) == {"map_25", "map_50", "frames", "classes"}
    Scores((), monocular=False).add(Frame(labels=cubes(0)), cubes(0))
    with pytest.raises(InputError, match="no colour image"):
        Scores((), monocular=True).add(Frame(labels=cubes(0)), cubes(0))


@pytest.mark.parametrize(("flags", "ap3d"), [([], 50), (["--incomplete-labels"], 100)])
def test_the_command_scores_a_monocular_model(flags, ap3d, tmp_path, monkeypatch):
    class Fixed(Detector):
        uses_depth, uses_image, uses_point_colours = False, True, False

        def find(self, frame):
            return cubes(2, 0)

        def warm_up(self):
            pass

    frame = Frame(colour=PICTURE, level_from_frame=levelling((0, -1, 0)), labels=cubes(0, EDGE, classes="ab"))
    write_frame_folder(frame, tmp_path / "frame")
    monkeypatch.setattr("indoor3d.architectures.load_detector", lambda settings: Fixed({"a": 0, "b": 0}, settings))
    flags = [*flags, "--model", "mono-lite"]
    result = CliRunner().invoke(app, ["eval", str(tmp_path), "--json", str(tmp_path / "scores.json"), *flags])
    assert result.exit_code == 0, result.output
    written = json.loads((tmp_path / "scores.json").read_text())
    assert pick(written, "map_15 ap3d") == [25, ap3d] and written["incomplete_labels"] == (ap3d == 100)
    assert all(text in result.output for text in ("AP3D", f"{ap3d:.1f}", " - ", "Median error"))
