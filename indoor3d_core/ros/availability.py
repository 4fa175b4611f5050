"""Whether this interpreter can use ROS. Importing this module needs none."""

import sys
from importlib import import_module

FOR_LISTENING = ("rclpy", "sensor_msgs.msg", "tf2_msgs.msg")
FOR_NODES = (*FOR_LISTENING, "vision_msgs.msg", "visualization_msgs.msg", "diagnostic_msgs.msg")


def import_problem(modules: tuple[str, ...]) -> str | None:
    """Say which of the modules is the first not to import, and what to do about it."""
    for module in modules:
        try:
            import_module(module)
        except Exception as error:  # a library built for another Python or NumPy fails in many ways
            package = module.partition(".")[0]
            advice = (
                "Source ROS 2's setup.bash, and use the Python that it was built for."
                if package == "rclpy"
                else f"Install it: sudo apt install ros-$ROS_DISTRO-{package.replace('_', '-')}"
            )
            cause = str(error).partition("\n")[0] or type(error).__name__
            return f"{sys.executable} cannot import {package} ({cause}). {advice}"
    return None
