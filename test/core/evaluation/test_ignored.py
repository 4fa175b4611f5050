import numpy as np
import pytest

from indoor3d_core.evaluation.ignored import EVALUATION, TRAINING, ignored_labels
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera

pytestmark = pytest.mark.filterwarnings("error")

CAMERA = Camera(200, 100, 100, 100, 99.5, 49.5)  # at 1 m it sees 2 m by 1 m


def sheet(outside=0.0, height=0.5):
    """A thin box 1 m away with this share beyond the picture's right edge, and this share of the picture's height."""
    return [0.5 + outside, 0, 1, 1, height, 1e-6]


@pytest.mark.parametrize(
    ("box", "in_training", "in_evaluation"),
    [
        (sheet(), False, False),
        (sheet(outside=0.33), False, False),
        (sheet(outside=0.34), False, True),
        (sheet(outside=0.74), False, True),
        (sheet(outside=0.76), True, True),
        (sheet(outside=2), True, True),
        (sheet(height=0.063), False, False),
        (sheet(height=0.062), False, True),
        (sheet(height=0.051), False, True),
        (sheet(height=0.049), True, True),
        ([0, 0, 1.01, 0.1, 0.1, 2], False, False),
        ([0, 0, 0.99, 0.1, 0.1, 2], True, True),  # reaches behind the camera, with its outline inside the picture
        ([0, 0, -3, 1, 1, 1], True, True),
        ([0, 0, 3, 1, 1, 0], True, True),
        ([0, 0, 3, -1, 1, 1], True, True),
        ([np.nan, 0, 3, 1, 1, 1], True, True),
        ([0, 0, np.inf, 1, 1, 1], True, True),
        ([0, 0, 3, np.inf, 1, 1], True, True),
    ],
)
def test_limits(box, in_training, in_evaluation):
    labels = Boxes.from_upright([*box, 0], "a")
    assert ignored_labels(labels, CAMERA, TRAINING).tolist() == [in_training]
    assert ignored_labels(labels, CAMERA, EVALUATION).tolist() == [in_evaluation]


def test_no_labels():
    ignored = ignored_labels(Boxes.empty(), CAMERA, TRAINING)
    assert (ignored.shape, ignored.dtype) == ((0,), bool)
