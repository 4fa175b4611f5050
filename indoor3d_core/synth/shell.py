"""The bare room: floor, ceiling, walls and doorways."""

from colorsys import hsv_to_rgb

from indoor3d_core.synth.palette import Paint
from indoor3d_core.synth.room import ORIGIN, Room, Site

_SURROUNDINGS = 4.0
"""Metres by which floor, ceiling and walls run on, so that there is something to see through a doorway."""
_WALL_THICKNESS = 0.12
_DOOR_HEIGHT = 2.05


def build_shell(room: Room, tiled_floor: float, tiled_walls: float, doorway: float) -> None:
    """The arguments are chances; that of a doorway holds for each wall."""
    dice, palette = room.dice, room.palette
    middle = Site(room, room.width / 2, room.depth / 2)
    slab = (room.width + 2 * _SURROUNDINGS, room.depth + 2 * _SURROUNDINGS, 0.1)
    flooring = "tile" if dice.chance(tiled_floor) else dice.one_of("wood", "wood", "stone", "tile", None)
    tint = hsv_to_rgb(dice.uniform(0.03, 0.14), dice.uniform(0, 0.35), dice.uniform(0.45, 1))
    middle.add((0, 0, -0.1), slab, palette.mix(tint, flooring, dice.uniform(0.6, 1.5)))
    middle.add((0, 0, room.height), slab, palette.white)

    if dice.chance(tiled_walls):
        paint = palette.wall_tiles()
    elif dice.chance(0.9):
        paint = palette.plain(0.35, darkest=0.6)
    else:
        paint = palette.mix(texture=dice.one_of("brick", "wood", "fabric"))
    for wall in range(4):
        opening = dice.uniform(0.75, 1.5) if dice.chance(doorway) else 0
        _wall(room.wall_middle(wall), room.wall_length(wall), opening, paint)

    if dice.chance(0.35):  # a pillar or a chimney breast
        width, depth = dice.uniform(0.3, 1.2) * min(1, room.width / 4), dice.uniform(0.2, 0.6)
        if site := room.find_space(width, depth, in_corner=0.6, covers_wall=True):
            site.add(ORIGIN, (width, depth, room.height), paint)
    if dice.chance(0.4):
        rug = (room.width * dice.uniform(0.3, 0.6), room.depth * dice.uniform(0.2, 0.5), 0.012)
        middle.add((room.width * dice.within(0.15), room.depth * dice.within(0.15), 0), rug, palette.fabric())


def _wall(site: Site, length: float, opening: float, paint: Paint) -> None:
    room, dice = site.room, site.dice
    end, door = length / 2 + _SURROUNDINGS, dice.within(length - opening - 0.2) / 2
    for left, right in [(-end, door - opening / 2), (door + opening / 2, end)] if opening else [(-end, end)]:
        site.add(((left + right) / 2, _WALL_THICKNESS / 2, 0), (right - left, _WALL_THICKNESS, room.height), paint)
        site.add(((left + right) / 2, 0, 0), (right - left, 0.03, 0.1), site.palette.white)  # the skirting board
    if opening:
        site.add((door, _WALL_THICKNESS / 2, _DOOR_HEIGHT), (opening, _WALL_THICKNESS, room.height), paint)
        next_room = site.palette.plain(0.3, darkest=0.6)
        site.add((0, dice.uniform(1.2, 3.5), 0), (2 * end, 0.1, room.height), next_room)
        site.moved(door, -0.2).claim(opening, 0.4)
        room.cover_wall(site.moved(door), opening)
