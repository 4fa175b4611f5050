"""What difftection_node and its launch file start from."""

from indoor3d_core.ros.interface import NodeInterface
from indoor3d_core.settings import MONOCULAR_MODEL, Settings

NODE = NodeInterface("difftection_node", Settings(model=MONOCULAR_MODEL), uses_depth=False)
