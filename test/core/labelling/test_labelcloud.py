import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.labelling.cloud import FusedCloud
from indoor3d_core.labelling.labelcloud import CLASSES, LABELS, read_objects, write_objects, write_project

CART = {
    "name": "cart",
    "centroid": {"x": 1, "y": 2, "z": 0.5},
    "dimensions": {"length": 2, "width": 0.6, "height": 1},
    "rotations": {"x": 0, "y": 0, "z": 90},
}


@pytest.fixture
def project(tmp_path):
    write_project(tmp_path, FusedCloud(), Boxes.empty(), ["chair"])
    return tmp_path


def save(project, kind="centroid_abs", encoding="utf-8", **changes):
    (project / LABELS).write_text(json.dumps({"folder": "x", "objects": [CART | changes]}, indent="\t"), encoding)
    (project / CLASSES).write_text(json.dumps({"classes": [], "format": kind}), encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("kind", "quarter"), [("centroid_abs", 90), ("centroid_rel", np.pi / 2)])
def test_length_lies_along_x_which_turns_about_x_first_and_z_last(project, kind, quarter, encoding):
    save(project, kind, encoding, rotations={"x": quarter, "y": 0, "z": quarter})
    cart = read_objects(project)
    assert np.ptp(cart.corners()[0], axis=0) == pytest.approx([1, 2, 0.6])
    assert cart.rotation[0, :, 0] == pytest.approx([0, 1, 0]) and cart.center.tolist() == [[1, 2, 0.5]]


def test_any_boxes_come_back(project):
    rng = np.random.default_rng(0)
    rotations = Rotation.from_rotvec(rng.normal(size=(50, 3))).as_matrix()
    boxes = Boxes(rng.normal(size=(50, 3)), rng.uniform(0.1, 2, (50, 3)), rotations, ('<b>&"ü',) * 50, np.ones(50))
    write_objects(project, boxes)
    back = read_objects(project)
    assert back.classes == boxes.classes and back.corners() == pytest.approx(boxes.corners(), abs=1e-5)
    assert (project / LABELS).read_bytes().isascii()  # labelCloud reads in the locale's encoding


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kind": "kitti"}, "Choose centroid_abs"),
        ({"name": " "}, "objects.0.name"),
        ({"centroid": {"x": 1, "y": float("nan"), "z": 0}}, "objects.0.centroid.y"),
        ({"dimensions": {"length": 1, "width": 0, "height": 1}}, "objects.0.dimensions.width"),
        ({"rotations": [0, 0, 0]}, "objects.0.rotations"),
    ],
)
def test_a_fault_is_named(project, changes, message):
    save(project, **changes)
    with pytest.raises(InputError, match=message):
        read_objects(project)


def test_a_cut_or_missing_file_is_not_taken_for_no_objects(project):
    (project / LABELS).write_text('{"objects": [')
    with pytest.raises(InputError, match="not valid JSON"):
        read_objects(project)
    (project / LABELS).unlink()
    with pytest.raises(InputError, match="Cannot read"):
        read_objects(project)


def test_boxes_on_an_aligned_cloud_are_refused(project):
    (project / "pointclouds" / "original_pointclouds").mkdir()
    with pytest.raises(InputError, match="alignment"):
        read_objects(project)
