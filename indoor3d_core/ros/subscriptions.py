"""Subscriptions that follow their publishers' quality of service."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks


class MatchedSubscription:
    """Is reliable unless a publisher is best-effort.

    Neither fixed choice serves: a reliable subscription never hears a best-effort camera, and a best-effort one
    loses most large images. It starts reliable, so that the usual camera loses nothing to a change.
    """

    def __init__(
        self, node: Node, message_type: type, topic: str, callback: Callable[[Any], None], depth: int, latched: bool
    ) -> None:
        """With `latched`, it also takes what transient-local publishers sent before it started."""
        self._node, self._type, self._topic, self._callback = node, message_type, topic, callback
        self._depth, self._latched = depth, latched
        self._subscribe(self._fitting_qos() or QoSProfile(depth=depth))

    def refresh(self) -> None:
        """Subscribe anew if the publishers have changed their kind. rclpy has no event for that on Humble."""
        qos = self._fitting_qos()
        if qos is not None and qos != self._qos:
            self.close()
            self._subscribe(qos)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self, qos: QoSProfile) -> None:
        # rclpy's own warning says that no message will arrive, which `refresh` is about to make untrue.
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._qos = qos
        self._subscription = self._node.create_subscription(
            self._type, self._topic, self._callback, qos, event_callbacks=events
        )

    def _fitting_qos(self) -> QoSProfile | None:
        offers = [publisher.qos_profile for publisher in self._node.get_publishers_info_by_topic(self._topic)]
        if not offers:
            return None
        qos = QoSProfile(depth=self._depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self._latched and all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos
