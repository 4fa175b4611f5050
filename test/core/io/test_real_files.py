"""Files that others made: each gives boxes, perhaps none, or a message that names the cause."""

import re

import pytest

import indoor3d
from indoor3d_core.errors import InputError
from indoor3d_core.io.source import open_source, read_frames

CAUSES = {
    "LICENSE": "is of no kind that indoor3d reads",
    r"rosbag2/\w+/\w+": r"has no depth image or point cloud topic\. It has: /?\w+ \(.*Record a depth camera",
    r"ascii_empty\.pcd": "it is empty",
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_real_file_gives_detections_or_names_the_cause(test_data):
    detector, data = indoor3d.load("tr3d-lite", threads=1), test_data / "data"
    files = [path for name in ("recordings", "cloud-files") for path in (data / name).rglob("*") if path.is_file()]
    assert files
    for path in (*files, *(file.parent for file in files if file.name == "metadata.yaml")):
        cause = next((cause for name, cause in CAUSES.items() if re.search(name, path.as_posix())), None)
        try:
            found = [detector.detect(frame) for frame, _ in read_frames(open_source(path, uses_depth=True))]
        except InputError as error:
            assert cause, error
            assert re.search(f"{re.escape(str(path.parent))}.*{cause}", str(error))
        else:
            assert found
            assert not cause


def test_a_recording_whose_colour_does_not_pair_gives_the_offset_and_a_model_that_runs(test_data):
    path = test_data / "data" / "recordings" / "librealsense" / "single_depth_color_640x480.bag"
    with pytest.raises(InputError, match=r"stamped 0\.268 s before the input, but at most 0\.05 s.*tr3d-lite"):
        list(open_source(path, uses_image=True))
