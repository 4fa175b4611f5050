"""Where cameras stand, where they look and what lenses they have."""

from dataclasses import replace
from math import atan2, exp, hypot, log, pi, sqrt

from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import Array, rigid, rotation_about_z
from indoor3d_core.synth.dice import Dice
from indoor3d_core.synth.room import Footprint, Point, Room
from indoor3d_core.synth.scene import rotation_about_x

CAMERA_HEIGHTS = {(1.0, 1.7): 90, (0.3, 0.9): 10}
"""Ranges in metres, with their percentages: hand-held, and on a low robot."""
FOCAL_LENGTHS = {(0.85, 0.98): 60, (0.55, 0.85): 40}
"""Ranges in image widths, with their percentages: like a Kinect or an Xtion, and wider."""
SHAPES = {(24, 18): 30, (28, 16): 25, (26, 17): 10, (21, 21): 10, (18, 24): 12, (16, 28): 8, (30, 14): 5}
"""Widths and heights of about one area, in 24ths of a 4:3 image's width, with their percentages."""
ZOOMS = (0.38, 2.0)
"""Focal lengths over the root of the image's area: from a 115-degree lens to a crop of half a Kinect's width."""
INTEREST = {"chair": 0.3, "bed": 1.3, "sofa": 1.5, "dresser": 1.3, "toilet": 1.5, "bathtub": 1.5}
"""How strongly an object draws the camera, if not 1. This evens out the boxes per class."""

CLEARANCE = 0.12  # metres between the camera and any wall or furniture
_TRIES = 60


def pinhole(size: tuple[int, int], focal_in_widths: float) -> Camera:
    width, height = size
    return Camera(width, height, focal_in_widths * width, focal_in_widths * width, (width - 1) / 2, (height - 1) / 2)


def random_camera(size: tuple[int, int], dice: Dice) -> Camera:
    return pinhole(size, dice.uniform(*dice.weighted(FOCAL_LENGTHS)))


def varied_camera(width: int, dice: Dice) -> Camera:
    """Return a camera of any shape and lens, with about the pixels of a 4:3 image of this width.

    Half of them look off-centre, as a crop does.
    """
    columns, rows = (max(1, round(side * width / 24)) for side in dice.weighted(SHAPES))
    zoom = exp(dice.uniform(*map(log, ZOOMS)))
    camera = pinhole((columns, rows), zoom * sqrt(rows / columns))
    reach = 0.25 * zoom * dice.chance(0.5)
    return replace(camera, cx=camera.cx + dice.within(reach) * columns, cy=camera.cy + dice.within(reach / 2) * rows)


def camera_pose(eye: Point, bearing: float, pitch: float, roll: float = 0.0) -> Array:
    """Return `room_from_optical`. `bearing` is the view's angle from the room's x axis; positive `pitch` looks down."""
    return rigid(rotation_about_z(bearing - pi / 2) @ rotation_about_x(-pi / 2 - pitch) @ rotation_about_z(roll), eye)


def random_pose(room: Room, dice: Dice) -> Array | None:
    """Stand on free floor and look roughly at something, mostly a labelled object. None if the room is too full."""
    interest = [INTEREST.get(label.name, 1.0) for label in room.labels]
    nearest = 0.9 if room.width < 2.6 else 1.2
    for _ in range(_TRIES):
        x, y = dice.uniform(0, room.width), dice.uniform(0, room.depth)
        if not room.is_free(Footprint(x, y, CLEARANCE, CLEARANCE)):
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
