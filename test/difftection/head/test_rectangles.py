"""Coding, suppression and drawing of rectangles."""

import numpy as np
import pytest

from difftection_ros.head.rectangles import decode, draw_by_overlap, encode, has_area, lies_in, suppress
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.outlines import rectangle_iou

CAMERA = Camera(200, 150, 100, 100, 100, 75)


def random_rectangles(rng, count):
    corners = rng.uniform(0, 70, (count, 2))
    return np.c_[corners, corners + rng.uniform(10, 80, (count, 2))]


def test_deltas_are_a_shift_in_sides_and_a_log_growth():
    deltas = encode(np.array([[10.0, 0, 50, 20]]), np.array([[10.0, 10, 30, 50]]))
    np.testing.assert_allclose(deltas, [[0.5, -0.5, np.log(2), -np.log(2)]])


def test_decoding_undoes_encoding():
    targets, references = np.split(random_rectangles(np.random.default_rng(0), 100), 2)
    np.testing.assert_allclose(decode(encode(targets, references), references, CAMERA), targets)


def test_wild_deltas_stay_within_the_picture():
    found = decode(np.array([[0, 0, 1e4, 1e4], [99, 0, 0, 0]]), np.tile([10.0, 10, 30, 30], (2, 1)), CAMERA)
    assert found.tolist() == [[0, 0, 200, 150], [200, 10, 200, 30]] and has_area(found).tolist() == [True, False]


@pytest.mark.parametrize(("threshold", "limit"), [(0.3, 200), (0.5, 200), (0.7, 5)])
def test_suppression_equals_the_plain_algorithm(threshold, limit):
    rng = np.random.default_rng(1)
    rectangles, scores, groups = random_rectangles(rng, 120), rng.random(120).round(1), rng.integers(3, size=120)
    clashes, kept = (rectangle_iou(rectangles, rectangles) > threshold) & (groups[:, None] == groups), []
    for row in sorted(range(120), key=lambda row: -scores[row]):
        if not clashes[row, kept].any():
            kept.append(row)
    assert len(kept) < 120 and suppress(rectangles, scores, groups, threshold, limit).tolist() == kept[:limit]


def test_lying_in_is_judged_by_the_rectangles_own_area():
    rectangles = np.array([[1.0, 1, 2, 2], [5, 0, 15, 10], [6, 0, 16, 10], [0, 0, 100, 100]])
    assert lies_in(rectangles, np.array([[0.0, 0, 10, 10]])).tolist() == [True, True, False, False]
    assert not lies_in(rectangles, np.zeros((0, 4))).any()


def test_chances_are_in_proportion_to_overlap():
    rng, iou, rows = np.random.default_rng(0), np.array([0.9, 0.1, 0.3, 0.6, 0]), np.arange(1, 5)
    drawn = np.concatenate([draw_by_overlap(rows, iou, 1, rng) for _ in range(3000)])
    np.testing.assert_allclose(np.bincount(drawn, minlength=5) / 3000, [0, 0.1, 0.3, 0.6, 0], atol=0.03)
    assert [len(set(draw_by_overlap(rows, iou, count, rng))) for count in (0, 3, 4, 9)] == [0, 3, 4, 4]
