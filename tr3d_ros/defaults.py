"""What tr3d_node and its launch file start from."""

from indoor3d_core.ros.interface import NodeInterface
from indoor3d_core.settings import Settings

NODE = NodeInterface("tr3d_node", Settings(input="depth"), uses_depth=True)
