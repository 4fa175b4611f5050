"""Starting, stopping and parameters of the real node."""

import signal

import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter

from indoor3d_core.ros.messages import make
from indoor3d_core.sensors.encode import boxes_from_message, frame_messages
from indoor3d_core.sensors.headers import SECOND
from tools.player import exchange
from tr3d_ros.defaults import NODE


def call(node, service, name, **request):
    client = node.peer.create_client(service, f"tr3d_node/{name}")
    node.wait(client.service_is_ready)
    answer = client.call_async(service.Request(**request))
    node.wait(answer.done)
    return answer.result()


def change_state(node, label):
    return call(node, ChangeState, "change_state", transition=Transition(label=label)).success


def set_parameter(node, name, value):
    parameter = Parameter(name, value=value).to_parameter_msg()
    return call(node, SetParameters, "set_parameters", parameters=[parameter]).results[0]


def test_a_managed_node_takes_parameters_until_it_is_configured(start_node, frames):
    with start_node(autostart=False, model="no-such-model", classes=[], use_sim_time=True) as node:
        assert call(node, GetState, "get_state").current_state.label == "unconfigured"
        assert len(call(node, GetParameters, "get_parameters", names=list(NODE.settings)).values) == len(NODE.settings)
        assert not change_state(node, "configure")
        assert "no-such-model" in node.errors()[0]

        assert "from 0 to 1" in set_parameter(node, "score_threshold", 2).reason
        assert "must be a number" in set_parameter(node, "max_range", "far").reason
        for name, value in {"model": "tr3d-lite", "score_threshold": 0, "classes": ["chair"]}.items():
            assert set_parameter(node, name, value).successful
        assert change_state(node, "configure")
        assert "cannot change while the model is loaded" in set_parameter(node, "score_threshold", 0.5).reason

        assert change_state(node, "activate")
        node.connect()
        answer = exchange(node, frame_messages(make, frames[0], SECOND))
        assert set(boxes_from_message(answer).classes) == {"chair"}

        assert change_state(node, "deactivate")
        node.wait(lambda: not node.publishers["depth"].get_subscription_count())
        assert change_state(node, "cleanup")
        assert set_parameter(node, "score_threshold", 0.5).successful


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"model": "/no/such/file.safetensors"}, "/no/such/file.safetensors"),
        ({"gravity": "down"}, "must be one of auto, tf, imu, estimate"),
        ({"classes": "chair"}, "classes must be a list"),
    ],
)
def test_a_bad_set_up_ends_the_node_with_one_message(start_node, parameters, cause):
    with start_node(**parameters) as node:
        assert node.process.wait(300) == 2
        (error,) = node.errors()
        assert cause in error
        assert "Traceback" not in node.log()


def test_a_signal_while_the_model_loads_ends_the_node_cleanly(start_node):
    with start_node() as node:
        node.wait(lambda: "Loading" in node.log())
        assert node.stop(signal.SIGINT) == 0
        assert "Traceback" not in node.log() and not node.errors()
