"""`tr3d_node`: TR3D and TR3D+FF on depth images or point clouds."""

import sys

from indoor3d_core.ros.process import run_node
from tr3d_ros.defaults import NODE


def main() -> int:
    return run_node(NODE, "tr3d_ros.detector")


if __name__ == "__main__":
    sys.exit(main())
