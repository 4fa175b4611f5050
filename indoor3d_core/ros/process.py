"""A node's process, from its arguments to its exit status."""

import os
import signal
import sys
from importlib import import_module
from threading import Event

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import TransitionCallbackReturn
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from indoor3d_core.errors import InputError
from indoor3d_core.ros.interface import NodeInterface
from indoor3d_core.ros.node import POLL_S, DetectorNode

BAD_SETUP = 2
"""The exit status for bad parameters, or a model that cannot load."""
_GRACE_S = 3.0
"""How long a running job may take to end. `ros2 launch` allows a process five seconds."""


def run_node(interface: NodeInterface, module: str) -> int:
    """Run a detector node until SIGINT or SIGTERM, and return the exit status.

    `module` has the `load_detector`. It is imported late, since torch takes seconds and bad parameters come first.
    """
    # rclpy's own handlers would close the context under a worker that is still publishing.
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = DetectorNode(interface, lambda settings: import_module(module).load_detector(settings), stopping)
    except (InputError, RuntimeError) as error:  # rclpy reports bad arguments and parameter files as RuntimeErrors
        cause = str(error) if isinstance(error, InputError) else f"Bad ROS arguments: {error}"
        get_logger(interface.name).error(cause)
        return BAD_SETUP

    failed = node.get_parameter("autostart").value and not _start(node) and not stopping.is_set()
    if not failed:
        _spin(node, stopping)
    # A launch file repeats the terminal's signal, and Python drops its handlers while it exits.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    idle = node.worker.stop(_GRACE_S)
    node.destroy_node()
    rclpy.shutdown()
    if not idle:  # a download or a compilation cannot be interrupted, and would abort an ordinary exit
        sys.stderr.flush()
        os._exit(0)
    return BAD_SETUP if failed else 0


def _start(node: DetectorNode) -> bool:
    return all(step() == TransitionCallbackReturn.SUCCESS for step in (node.trigger_configure, node.trigger_activate))


def _spin(node: DetectorNode, stopping: Event) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stopping.is_set():
        try:
            executor.spin_once(POLL_S)
        except Exception as error:  # one bad message or request must not end the node
            node.errors.report(error)
    executor.shutdown()
