"""The settings that tr3d_node and its launch file start from."""

from indoor3d_core.settings import Settings

NODE_DEFAULTS = Settings(input="depth")
