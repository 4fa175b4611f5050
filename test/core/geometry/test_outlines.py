import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.outlines import outlines, rectangle_iou, shared_areas

pytestmark = pytest.mark.filterwarnings("error")

CAMERA = Camera(200, 100, 100, 50, 99.5, 49.5)


@pytest.mark.parametrize(
    ("box", "rectangle", "truncation"),
    [
        ([0, 0, 3, 2, 2, 2], [50, 25, 150, 75], 0),  # the front face, at 2 m, hides the rest
        ([1.5, 0, 3, 1, 2, 2], [125, 25, 200, 75], 0),  # the far face gives the left side
        ([2.5, 0, 3, 1, 2, 2], [150, 25, 200, 75], 0.5),
        ([0, 0, 1.5, 4, 4, 1], [0, 0, 200, 100], 0.75),
        ([0, 0, 0, 0.2, 0.2, 4], [50, 25, 150, 75], 0),  # through the camera, and cut off at 0.2 m
        ([20, 0, 3, 2, 2, 2], [200, 25, 200, 75], 1),
        ([0, 0, -3, 2, 2, 2], [0, 0, 0, 0], 1),
    ],
)
def test_known_outlines(box, rectangle, truncation):
    rectangles, truncations = outlines(Boxes.from_upright([*box, 0], "a"), CAMERA)
    assert [*rectangles[0], truncations[0]] == pytest.approx([*rectangle, truncation])


def test_an_outline_bounds_the_projected_corners_and_scales_with_the_picture():
    rng = np.random.default_rng(0)
    center, rotation = rng.uniform((-1, -1, 4), (1, 1, 6), (20, 3)), Rotation.from_quat(rng.normal(size=(20, 4)))
    boxes = Boxes(center, rng.uniform(0.2, 1.5, (20, 3)), rotation.as_matrix(), ("a",) * 20, np.ones(20))
    pixels = CAMERA.project(boxes.corners().reshape(-1, 3)).reshape(20, 8, 2) + 0.5
    rectangles = outlines(boxes, CAMERA)[0]
    assert rectangles == pytest.approx(np.c_[pixels.min(1), pixels.max(1)])
    assert outlines(boxes, CAMERA.resized(100, 300))[0] == pytest.approx(rectangles * (0.5, 3, 0.5, 3))


def test_no_boxes():
    rectangles, truncation = outlines(Boxes.empty(), CAMERA)
    assert (rectangles.shape, truncation.shape) == ((0, 4), (0,))
    assert rectangle_iou(rectangles, np.ones((2, 4))).shape == (0, 2)


def test_overlap_of_rectangles():
    square, others = np.array([[0, 0, 2, 2]]), np.array([[0, 0, 2, 2], [1, 1, 3, 3], [2, 0, 4, 2], [3, 3, 5, 5]])
    assert shared_areas(square, others).tolist() == [[4, 1, 0, 0]]
    assert rectangle_iou(square, others)[0] == pytest.approx([1, 1 / 7, 0, 0])
    assert rectangle_iou(np.zeros((1, 4)), np.zeros((1, 4))) == 0
