"""`tr3d_node`: TR3D and TR3D+FF on depth images or point clouds."""

import sys

from indoor3d_core.models.detector import Detector
from indoor3d_core.ros.process import run_node
from indoor3d_core.settings import Settings
from tr3d_ros.defaults import NODE_DEFAULTS


def _load(settings: Settings) -> Detector:
    from tr3d_ros.detector import load_detector  # torch takes seconds to import, so bad parameters are reported first

    return load_detector(settings)


def main() -> int:
    return run_node("tr3d_node", NODE_DEFAULTS, _load)


if __name__ == "__main__":
    sys.exit(main())
