"""The names and descriptions that a node and its launch file share. Imports no ROS."""

from dataclasses import Field, dataclass

from indoor3d_core.settings import DEPTH_ONLY, MONOCULAR_ONLY, SETTINGS, Settings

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
_DEPTH_TOPICS = ("depth", "depth_camera_info", "points")
AUTOSTART_HELP = "Whether the node configures and activates itself. Set it to false under a lifecycle manager."


@dataclass(frozen=True)
class NodeInterface:
    """What sets one detector node apart from the other."""

    name: str
    """Of the node and its executable."""
    defaults: Settings
    uses_depth: bool

    @property
    def settings(self) -> dict[str, Field]:
        """The settings that apply to it, by name."""
        foreign = MONOCULAR_ONLY if self.uses_depth else DEPTH_ONLY
        return {name: setting for name, setting in SETTINGS.items() if name not in foreign}

    @property
    def topics(self) -> dict[str, str]:
        """Its topics' descriptions, by name."""
        return {name: text for name, text in TOPICS.items() if self.uses_depth or name not in _DEPTH_TOPICS}


def describe(setting: Field) -> str:
    """Return a setting's description, with its choices."""
    choices = setting.metadata["choices"]
    return setting.metadata["help"] + (f" One of {', '.join(choices)}." if choices else "")
