"""Boxes as RViz markers."""

from geometry_msgs.msg import Point, Vector3
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from indoor3d_core.geometry.boxes import EDGES
from indoor3d_core.geometry.frame import Detections
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.io.pictures import class_colour
from indoor3d_core.ros.messages import make
from indoor3d_core.sensors.encode import header_message

LINE_WIDTH, TEXT_HEIGHT = 0.015, 0.12
"""Metres."""


def marker_array(detections: Detections, lifetime_s: float) -> MarkerArray:
    """Return a marker that clears the last frame's, then a wire box and a label for each object."""
    boxes, header = detections.boxes, header_message(make, detections.frame_id, detections.stamp_ns)
    lifetime = Duration(seconds=lifetime_s).to_msg()
    above = boxes.center + boxes.rotation[:, :, 2] * (boxes.size[:, 2:] / 2 + TEXT_HEIGHT)
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for index, (name, score, corners) in enumerate(zip(boxes.classes, boxes.scores, boxes.corners(), strict=True)):
        red, green, blue = (float(channel) / 255 for channel in class_colour(name))
        colour = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        shared = {"header": header, "id": index, "color": colour, "lifetime": lifetime}
        wire = Marker(ns="boxes", type=Marker.LINE_LIST, scale=Vector3(x=LINE_WIDTH), **shared)
        # RViz keeps a line's points in float32, so they are relative to the centre, which may be far out in a map.
        wire.pose.position = _point(boxes.center[index])
        wire.points = [_point(end) for end in corners[EDGES.ravel()] - boxes.center[index]]
        label = Marker(ns="labels", type=Marker.TEXT_VIEW_FACING, scale=Vector3(z=TEXT_HEIGHT), **shared)
        label.pose.position = _point(above[index])
        label.text = f"{name}:{score:.2f}".replace(" ", "_")  # RViz draws spaces far too wide
        markers += [wire, label]
    return MarkerArray(markers=markers)


def _point(xyz: Array) -> Point:
    x, y, z = xyz.tolist()
    return Point(x=x, y=y, z=z)
