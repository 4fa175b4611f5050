"""`difftection_node`: 3DiffTection and mono-lite on single colour images."""

import sys

from difftection_ros.defaults import NODE
from indoor3d_core.ros.process import run_node


def main() -> int:
    return run_node(NODE, "difftection_ros.detector")


if __name__ == "__main__":
    sys.exit(main())
