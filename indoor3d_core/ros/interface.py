"""The names and descriptions that a node and its launch file share. Imports no ROS."""

from dataclasses import Field

TOPICS = {
    "image": "Colour images.",
    "camera_info": "The colour camera's calibration.",
    "depth": "Depth images.",
    "depth_camera_info": "The depth camera's calibration.",
    "points": "Point clouds, with input:=points.",
    "imu": "An IMU, as a source of gravity.",
    "detections": "The boxes found in each frame.",
    "markers": "The boxes, for RViz.",
    "overlay": "The colour image with the boxes drawn in.",
}
AUTOSTART_HELP = "Whether the node configures and activates itself. Set it to false under a lifecycle manager."


def describe(setting: Field) -> str:
    """Return a setting's description, with its choices."""
    choices = setting.metadata["choices"]
    return setting.metadata["help"] + (f" One of {', '.join(choices)}." if choices else "")
