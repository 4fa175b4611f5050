"""Single views of random rooms: the training data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.synth.assets import Assets
from indoor3d_core.synth.dice import Dice
from indoor3d_core.synth.layouts import random_room
from indoor3d_core.synth.lighting import Lighting
from indoor3d_core.synth.photo import PhotoStyle
from indoor3d_core.synth.scene import Scene
from indoor3d_core.synth.shot import Shot, unreadable_parts
from indoor3d_core.synth.viewpoints import random_camera, random_pose, varied_camera

_TRIES_PER_VIEW = 4
_KEEP_EMPTY_VIEW = 0.2
"""The chance that a view with no label is kept."""


@dataclass(frozen=True)
class ViewOptions:
    depth_size: tuple[int, int] = (192, 144)
    """Width and height in pixels."""
    colour_size: tuple[int, int] | None = (336, 252)
    """The same view as the depth image's, so of the same shape. None renders no colour."""
    views_per_room: int = 3
    varied_cameras: bool = False
    """Whether each view has a shape and lens of its own. Only the widths above then count, as those of a 4:3 view."""

    def __post_init__(self) -> None:
        (width, height), (colour_width, colour_height) = self.depth_size, self.colour_size or self.depth_size
        if min(width, height, colour_width, colour_height, self.views_per_room) < 1:
            raise InputError(f"Image sizes and views_per_room must be at least 1, but got {self}.")
        if width * colour_height != height * colour_width:
            raise InputError(
                f"The colour image ({colour_width}x{colour_height}) must have the aspect ratio of the depth image "
                f"({width}x{height}), since they show the same view."
            )


def render_room(assets: Assets, seed: int, index: int, options: ViewOptions) -> list[Frame]:
    """Return views of room number `index`: `views_per_room` of them, or fewer in a cramped room, but at least one.

    The result depends on the arguments alone, and its depth and labels do not depend on `colour_size`.
    """
    dice = Dice.for_room(seed, index)
    while True:
        scene = Scene(random_room(assets, dice))
        if frames := list(islice(_usable_views(scene, dice, options), options.views_per_room)):
            return frames


def render_views(assets: Assets, seed: int, options: ViewOptions) -> Iterator[Frame]:
    """Yield the views of room 0, 1, 2 and so on, without end."""
    for index in count():
        yield from render_room(assets, seed, index, options)


def _usable_views(scene: Scene, dice: Dice, options: ViewOptions) -> Iterator[Frame]:
    for _ in range(_TRIES_PER_VIEW * options.views_per_room):
        if (pose := random_pose(scene.room, dice)) is None:
            continue
        width, colour_size = options.depth_size[0], options.colour_size
        camera = varied_camera(width, dice) if options.varied_cameras else random_camera(options.depth_size, dice)
        if colour_size:
            colour_size = (round(camera.width * colour_size[0] / width), round(camera.height * colour_size[0] / width))
        shot = Shot(scene, camera, pose)
        if not shot.is_blocked() and (len(shot.labels) or dice.chance(_KEEP_EMPTY_VIEW)):
            lighting, style, rng = Lighting.random(scene, dice), PhotoStyle.random(dice), dice.for_arrays()
            yield shot.frame(colour_size, lighting, style, unreadable_parts(scene, rng), rng)
