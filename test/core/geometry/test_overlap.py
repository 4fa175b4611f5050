import cv2
import numpy as np
import pytest

from indoor3d_core.geometry.overlap import iou_matrix, shared_footprint, suppress


def random_boxes(seed, count=60):
    rng = np.random.default_rng(seed)
    return np.c_[rng.normal(0, 0.5, (count, 3)), rng.uniform(0.2, 2, (count, 3)), rng.uniform(-7, 7, count)]


def test_shared_area_equals_opencv():
    a, b = random_boxes(0), random_boxes(1)
    outlines = ([cv2.boxPoints((box[:2], box[3:5], np.degrees(box[6]))) for box in boxes] for boxes in (a, b))
    expected = [cv2.intersectConvexConvex(*pair)[0] for pair in zip(*outlines, strict=True)]
    np.testing.assert_allclose(shared_footprint(a, b)[0], expected, atol=1e-4)


def test_the_gradient_equals_finite_differences():
    a, b = random_boxes(2), random_boxes(3)
    slopes = [(shared_footprint(a + step, b)[0] - shared_footprint(a - step, b)[0]) / 2e-6 for step in np.eye(7) * 1e-6]
    np.testing.assert_allclose(shared_footprint(a, b)[1], np.transpose(slopes), atol=1e-5)


@pytest.mark.parametrize("quarters", range(4))
def test_a_box_equals_itself_under_any_of_its_headings(quarters):
    boxes = random_boxes(4)
    turned = boxes[:, [0, 1, 2, 4, 3, 5, 6]] if quarters % 2 else boxes.copy()
    turned[:, 6] += quarters * np.pi / 2
    np.testing.assert_allclose(iou_matrix(boxes, turned).diagonal(), 1, atol=1e-9)


def test_iou_is_symmetric_and_ignores_where_the_pair_stands():
    a, b, far = random_boxes(5), random_boxes(6), np.array([4e3, -7e3, 30, 0, 0, 0, 0])
    np.testing.assert_allclose(iou_matrix(a, b), iou_matrix(b + far, a + far).T, atol=1e-9)


def test_height_counts_for_volumes_but_not_for_footprints():
    low, high = np.array([[0, 0, 0, 1, 1, 1, 0.0]]), np.array([[0, 0, 0.5, 1, 1, 1, 0.0]])
    assert iou_matrix(low, high)[0, 0] == pytest.approx(1 / 3)
    assert iou_matrix(low, high, True)[0, 0] == pytest.approx(1)
    assert iou_matrix(low * 0, low * 0)[0, 0] == 0


def test_nms_keeps_boxes_apart_and_drops_none_without_cause():
    boxes, scores = random_boxes(7, 200), np.random.default_rng(7).random(200)
    rows, kept, _ = suppress(boxes, scores, 0.3, False, np.zeros(len(boxes), bool))
    assert np.array_equal(kept, boxes[rows]) and (np.diff(scores[rows]) < 0).all()
    assert (np.triu(iou_matrix(kept, kept, True), 1) <= 0.3).all()
    assert ((iou_matrix(boxes, kept, True) > 0.3) & (scores[rows] >= scores[:, None])).any(1).all()


def test_merging_averages_boxes_whichever_way_they_are_described():
    boxes = np.array([[0, 0, 0, 1, 2, 1, 0], [0, 0, 0.3, 2, 1, 1, np.pi / 2]])
    rows, merged, _ = suppress(boxes, np.array([1, 0.5**0.5]), 0.5, True, np.zeros(2, bool))
    assert rows.tolist() == [0]
    np.testing.assert_allclose(merged, [[0, 0, 0.1, 1, 2, 1, 0]], atol=1e-9)


def test_golden_overlaps(reference):
    golden = np.load(reference / "box_ops.npz")
    a, b = golden["pair_a"].astype(float), golden["pair_b"].astype(float)
    no_yaw = np.array([1, 1, 1, 1, 1, 1, 0])
    for name, actual, tolerance in (
        ("rotated_iou3d", iou_matrix(a, b), 1e-4),
        ("rotated_bev_iou_exact", iou_matrix(a, b, True), 1e-4),
        ("rotated_nms_iou", iou_matrix(a, b, True), 5e-3),  # the official NMS overlap is that inexact
        ("aligned_iou3d", iou_matrix(a * no_yaw, b * no_yaw), 1e-4),
        ("aligned_nms_iou", iou_matrix(a * no_yaw, b * no_yaw, True), 1e-4),
    ):
        np.testing.assert_allclose(actual.diagonal(), golden[name], atol=tolerance, err_msg=name)


def test_only_much_the_same_box_from_another_view_seconds_a_box():
    boxes = np.array([[x, 0, 0, 1, 1, 1, 0] for x in (0, 0.05, 0.5, 0.1, 9)])
    views = np.array([False, False, True, True, True])
    rows, _, seconded = suppress(boxes, np.array([0.9, 0.8, 0.7, 0.6, 0.5]), 0.25, True, views)
    assert (rows.tolist(), seconded.tolist()) == ([0, 4], [0.6, 0])
