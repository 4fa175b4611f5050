"""`Settings` as ROS parameters."""

from collections.abc import Mapping
from dataclasses import Field, replace
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.node import Node
from rclpy.parameter import Parameter

from indoor3d_core.errors import InputError
from indoor3d_core.ros.interface import AUTOSTART_HELP, NodeInterface, describe
from indoor3d_core.settings import Settings

_KINDS: dict[Any, str] = {str: "text", bool: "true or false", int | None: "a whole number", float | None: "a number"}


def declare_parameters(node: Node, interface: NodeInterface) -> None:
    """Declare `autostart`, and one parameter per setting that applies to the node."""
    _declare(node, "autostart", True, _KINDS[bool], description=AUTOSTART_HELP, read_only=True)
    for name, setting in interface.settings.items():
        default, description = getattr(interface.defaults, name), describe(setting)
        if isinstance(default, tuple):
            kind = "a list, such as [chair, table]"
            if _declare(node, name, Parameter.Type.STRING_ARRAY, kind, description=description).value is None:
                # One typed parameter without a value would make `ros2 param dump` fail for the whole node.
                node.set_parameters([Parameter(name, Parameter.Type.STRING_ARRAY, list(default))])
        else:
            # Dynamic typing lets a number be unset, or be written as 5 instead of 5.0.
            _declare(node, name, default, _KINDS[setting.type], description=description, dynamic_typing=default is None)


def read_settings(node: Node, interface: NodeInterface, changes: Mapping[str, Any] | None = None) -> Settings:
    """Return the settings that the node's parameters give, or would give after `changes`."""
    settings = interface.settings
    values = {name: node.get_parameter(name).value for name in settings} | dict(changes or {})
    return replace(interface.defaults, **{name: _convert(settings[name], value) for name, value in values.items()})


def _declare(node: Node, name: str, default: Any, kind: str, **descriptor: Any) -> Parameter:
    try:
        return node.declare_parameter(name, default, ParameterDescriptor(**descriptor))
    except InvalidParameterTypeException as error:
        raise InputError(f"The parameter {name} must be {kind}. {error}") from None


def _convert(setting: Field, value: Any) -> Any:
    if isinstance(setting.default, tuple):
        return tuple(value)
    if setting.type == float | None and type(value) is int:
        return float(value)
    kind: Any = setting.type
    if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
        raise InputError(f"The parameter {setting.name} is {value!r}, but must be {_KINDS[kind]}.")
    return value
