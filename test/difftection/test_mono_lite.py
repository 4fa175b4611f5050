"""The shipped monocular model."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

import indoor3d
from indoor3d_core.evaluation.scores import Scores
from tools.score_reframing import CROPS, SCALES, distance_changes


@pytest.fixture(scope="module")
def detector():
    return indoor3d.load("mono-lite", score_threshold=0.01)


def score(detector, frames, gravity=True):
    scores = Scores(detector.classes, monocular=True)
    for frame in frames:
        scores.add(frame, detector.detect(frame if gravity else replace(frame, level_from_frame=None)))
    return scores.summary()


@pytest.mark.parametrize("gravity", [True, False])
def test_it_finds_rendered_furniture(detector, rendered_frames, gravity):
    assert score(detector, rendered_frames, gravity)["map_15"] > 55


def test_its_boxes_stand_on_gravity_and_ignore_depth(detector, rendered_frames):
    frame = rendered_frames[0]
    boxes = detector.detect(frame)
    np.testing.assert_allclose(boxes.transformed(frame.level_from_frame).rotation[:, 2, 2], 1, atol=1e-5)
    np.testing.assert_array_equal(boxes.center, detector.detect(replace(frame, depth=None)).center)


def test_resizing_and_cropping_keep_its_distances(rendered_frames):
    changes = distance_changes(indoor3d.load("mono-lite"), rendered_frames[:8])
    for kind in (SCALES, CROPS):  # one crop alone keeps too few boxes for a median
        assert np.nanmedian(np.abs([change for name in kind for change in changes[name]])) < 0.1


def test_it_keeps_its_accuracy_on_real_frames(detector, test_data):
    summary = score(detector, islice(indoor3d.read(test_data / "data/real-frames", uses_depth=False), 0, None, 2))
    assert summary["map_15"] > 44 and summary["size_error"] < 15
