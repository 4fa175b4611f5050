"""The lifecycle node that runs any detector."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from threading import Event
from time import perf_counter

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import Detections
from indoor3d_core.io.pictures import draw_boxes
from indoor3d_core.models.detector import Detector
from indoor3d_core.ros.health import ErrorLog, Health
from indoor3d_core.ros.inputs import Inputs
from indoor3d_core.ros.interface import NodeInterface
from indoor3d_core.ros.markers import marker_array
from indoor3d_core.ros.messages import make
from indoor3d_core.ros.parameters import declare_parameters, read_settings
from indoor3d_core.ros.worker import Worker
from indoor3d_core.sensors.assembler import Capture, FrameAssembler
from indoor3d_core.sensors.encode import detections_message, image_message
from indoor3d_core.settings import Settings

Load = Callable[[Settings], Detector]

POLL_S, REPORT_S = 0.2, 1.0
MARKER_LIFETIME_S = 2.0
"""The least that markers last. A slow model's last longer, so that they do not blink."""


class DetectorNode(LifecycleNode):
    """Configuring loads and warms the model, and activating subscribes. Callbacks only pair; a worker detects."""

    def __init__(self, interface: NodeInterface, load: Load, stopping: Event) -> None:
        """Setting `stopping` makes the node give up waiting for a model to load."""
        super().__init__(interface.name)
        self._interface = interface
        declare_parameters(self, interface)
        read_settings(self, interface)
        self.add_on_set_parameters_callback(self._check_change)
        self.errors, self.worker = ErrorLog(self.get_logger()), Worker()
        self._load, self._stopping = load, stopping
        self._detector: Detector | None = None
        self._inputs: Inputs | None = None
        self._health: Health | None = None
        self._detections = self.create_lifecycle_publisher(Detection3DArray, "detections", 10)
        self._markers = self.create_lifecycle_publisher(MarkerArray, "markers", 10)
        self._overlay = self.create_lifecycle_publisher(Image, "overlay", 1)
        self._diagnostics = self.create_lifecycle_publisher(DiagnosticArray, "/diagnostics", 10)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may stand still
        self.create_timer(POLL_S, self._poll, clock=steady)
        self.create_timer(REPORT_S, self._report, clock=steady)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        settings = read_settings(self, self._interface)
        self.get_logger().info(f"Loading {settings.model}.")
        loading = self.worker.submit(partial(self._prepare, settings))
        while not wait([loading], POLL_S).done:
            if self._stopping.is_set():
                return TransitionCallbackReturn.FAILURE
        if error := loading.exception():
            self.errors.report(error, always=True)
            return TransitionCallbackReturn.FAILURE
        self._detector = loading.result()
        self.get_logger().info(f"{settings.model} is ready, on {self._detector.runs_on}.")
        return super().on_configure(state)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        detector = self._detector
        assert detector
        assembler = FrameAssembler(
            detector.settings,
            detector.uses_image,
            detector.uses_point_colours,
            self._remark,
            uses_depth=detector.uses_depth,
            colour_if_present=True,
        )
        self._inputs = Inputs(self, assembler, self._submit)
        self._health = Health(self._inputs, self.get_logger(), detector)
        self.get_logger().info(f"Listening to {', '.join(self._inputs.topics.values())}.")
        return super().on_activate(state)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._inputs:
            self._inputs.close()
        self._inputs = self._health = None
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._detector = None
        return super().on_cleanup(state)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    on_error = on_shutdown

    def _check_change(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {each.name: each.value for each in parameters if each.name in self._interface.settings}
        try:
            if unset := [name for name, value in changes.items() if value is None]:  # rclpy would undeclare them
                raise InputError(f"{unset[0]} cannot be deleted. Restart the node to unset it.")
            settings = read_settings(self, self._interface, changes)
            if self._detector and settings != self._detector.settings:
                raise InputError(
                    f"{', '.join(changes)} cannot change while the model is loaded. Deactivate the node and clean it "
                    "up (ros2 lifecycle set), set the parameter, then configure and activate it."
                )
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _remark(self, text: str) -> None:
        self.get_logger().info(text)

    def _poll(self) -> None:
        if self._inputs:
            self._inputs.poll()

    def _report(self) -> None:
        if self._health:
            status = self._health.report(self.errors)
            status.name = self.get_fully_qualified_name()
            message = DiagnosticArray(status=[status])
            message.header.stamp = self.get_clock().now().to_msg()
            self._diagnostics.publish(message)

    def _submit(self, capture: Capture) -> None:
        assert self._detector and self._health
        job = self.worker.submit(partial(self._process, self._detector, capture, perf_counter()))
        job.add_done_callback(partial(self._count, self._health))

    def _count(self, health: Health, job: Future) -> None:
        if job.cancelled():
            health.busy += 1
        elif error := job.exception():
            self.errors.report(error)
            health.failed += 1
        else:
            health.count_result(job.result())

    def _prepare(self, settings: Settings) -> Detector:
        try:
            detector = self._load(settings)
            detector.warm_up()
        except ImportError as error:
            raise InputError(
                f"{sys.executable} cannot load the model: {error}. Install indoor3d's libraries for that interpreter, "
                "or build with the one that has them: python -m colcon build."
            ) from error
        return detector

    def _process(self, detector: Detector, capture: Capture, received_at: float) -> float:
        """Detect and publish. Returns the latency in milliseconds."""
        frame, settings = capture.frame(), detector.settings
        boxes = detector.detect(frame)
        latency_s = perf_counter() - received_at
        detections = Detections.of(frame, boxes, 1000 * latency_s, settings.output_frame)
        self._detections.publish(detections_message(make, detections))
        period_s = max(latency_s, 1 / settings.max_rate if settings.max_rate else 0)
        self._markers.publish(marker_array(detections, max(MARKER_LIFETIME_S, 3 * period_s)))
        if self._overlay.get_subscription_count():
            seen_from = (capture.colour if frame.colour and capture.colour else capture.lead).message.header
            self._overlay.publish(image_message(make, draw_boxes(frame, boxes), seen_from.frame_id, frame.stamp_ns))
        return detections.latency_ms
