"""Where cameras stand, where they look and what lenses they have."""

from math import atan2, hypot, pi

from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import Array, rigid, rotation_about_z
from indoor3d_core.synth.dice import Dice
from indoor3d_core.synth.room import Footprint, Point, Room
from indoor3d_core.synth.scene import rotation_about_x

CAMERA_HEIGHTS = {(1.0, 1.7): 90, (0.3, 0.9): 10}
"""Ranges in metres, with their percentages: hand-held, and on a low robot."""
FOCAL_LENGTHS = {(0.85, 0.98): 60, (0.55, 0.85): 40}
"""Ranges in image widths, with their percentages: like a Kinect or an Xtion, and wider."""
INTEREST = {"chair": 0.3, "bed": 1.3, "sofa": 1.5, "dresser": 1.3, "toilet": 1.5, "bathtub": 1.5}
"""How strongly an object draws the camera, if not 1. This evens out the boxes per class."""

_CLEARANCE = 0.12  # metres between the camera and any wall or furniture
_TRIES = 60


def pinhole(size: tuple[int, int], focal_in_widths: float) -> Camera:
    width, height = size
    return Camera(width, height, focal_in_widths * width, focal_in_widths * width, (width - 1) / 2, (height - 1) / 2)


def random_camera(size: tuple[int, int], dice: Dice) -> Camera:
    return pinhole(size, dice.uniform(*dice.weighted(FOCAL_LENGTHS)))


def camera_pose(eye: Point, bearing: float, pitch: float, roll: float = 0.0) -> Array:
    """Return `room_from_optical`. `bearing` is the view's angle from the room's x axis; positive `pitch` looks down."""
    return rigid(rotation_about_z(bearing - pi / 2) @ rotation_about_x(-pi / 2 - pitch) @ rotation_about_z(roll), eye)


def random_pose(room: Room, dice: Dice) -> Array | None:
    """Stand on free floor and look roughly at something, mostly a labelled object. None if the room is too full."""
    interest = [INTEREST.get(label.name, 1.0) for label in room.labels]
    nearest = 0.9 if room.width < 2.6 else 1.2
    for _ in range(_TRIES):
        x, y = dice.uniform(0, room.width), dice.uniform(0, room.depth)
        if not room.is_free(Footprint(x, y, _CLEARANCE, _CLEARANCE)):
            continue
        if room.labels and dice.chance(0.8):
            target_x, target_y, _ = dice.choices(room.labels, interest)[0].center
        else:
            target_x, target_y = dice.uniform(0, room.width), dice.uniform(0, room.depth)
        distance = hypot(target_x - x, target_y - y)
        if nearest < distance < dice.uniform(3, 6):
            height = dice.uniform(*dice.weighted(CAMERA_HEIGHTS))
            bearing = atan2(target_y - y, target_x - x) + dice.jitter(0.27)
            pitch = atan2(height - 0.6, distance) * dice.uniform(0.4, 1.1) + dice.jitter(0.06)
            return camera_pose((x, y, height), bearing, min(0.7, max(-0.08, pitch)), roll=dice.jitter(0.03))
    return None
