"""The launch description of a detector node. Its arguments follow from `Settings`."""

import os
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from indoor3d_core.errors import InputError
from indoor3d_core.ros.interface import AUTOSTART_HELP, NodeInterface, describe

# A profile of ours would override the transports that any of these choose.
_TRANSPORT_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")


def describe_launch(interface: NodeInterface) -> LaunchDescription:
    """Launch the node. An empty argument passes nothing on, so `params_file` or the node's own default holds."""
    parameters = {
        **{name: (getattr(interface.defaults, name), describe(each)) for name, each in interface.settings.items()},
        "autostart": (True, AUTOSTART_HELP),
        "use_sim_time": (False, "Whether the node's clock follows /clock. Detection uses stamps alone."),
    }
    arguments = {
        "namespace": "The node's namespace.",
        "params_file": "A parameter file. The other arguments override it.",
        **{name: f"Topic. {text} Unset: {name}" for name, text in interface.topics.items()},
        **{
            name: text if default in (None, "", ()) else f"{text} Unset: {default}"
            for name, (default, text) in parameters.items()
        },
    }

    def start(context: LaunchContext) -> list[Node]:
        given = {name: text for name in arguments if (text := context.launch_configurations[name])}
        files = [Path(given["params_file"]).expanduser()] if "params_file" in given else []
        if files and not files[0].is_file():  # launch_ros would only warn, and start the node without it
            raise InputError(f"params_file is {files[0]}, but there is no such file.")
        values = {name: _parse(given[name], default) for name, (default, _) in parameters.items() if name in given}
        node = Node(
            package="indoor3d",
            executable=interface.name,
            name=interface.name,
            namespace=given.get("namespace", ""),
            parameters=[*files, {name: value for name, value in values.items() if value != []}],
            remappings=[(name, given[name]) for name in interface.topics if name in given],
            additional_env=_large_message_profile(),
            output="screen",
        )
        return [node]

    declared = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in arguments.items()]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _parse(text: str, default: Any) -> Any:
    if isinstance(default, tuple):
        return [name for part in text.strip("[]").split(",") if (name := part.strip(" '\""))]
    return text if isinstance(default, str) else yaml.safe_load(text)


def _large_message_profile() -> dict[str, str]:
    # On Humble, the profile's UDP transport would undo ROS_LOCALHOST_ONLY.
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1" or any(map(os.environ.get, _TRANSPORT_VARIABLES)):
        return {}
    profile = str(get_package_share_path("indoor3d") / "config" / "large_messages.xml")
    return {"FASTRTPS_DEFAULT_PROFILES_FILE": profile, "FASTDDS_DEFAULT_PROFILES_FILE": profile}  # Fast DDS 2 and 3
