"""The unlabelled things that fill a furnished room, on its floor and its walls."""

from collections.abc import Mapping

from indoor3d_core.synth.palette import OWN_COLOURS
from indoor3d_core.synth.pieces.props import clutter, heap, oddity, picture
from indoor3d_core.synth.pieces.storage import cupboard, rack
from indoor3d_core.synth.room import ORIGIN, Room, Site
from indoor3d_core.synth.shapes import CURTAIN

WALL_ITEMS = {"window": 20, "door": 15, "hanging": 10, "shelf": 10, "picture": 45}
BATHROOM_WALL_ITEMS = {"window": 20, "door": 15, "hanging": 35, "picture": 30}


def place_model(room: Room, role: str, chance: float = 1.0, at_wall: float = 0.9, covers_wall: bool = False) -> None:
    """With the given chance, stand an unlabelled model on the floor. Without the furniture pack, do nothing."""
    if model := room.resized_model(role, chance):
        width, depth, height = model.size
        scale = min(1, 2.4 / width, 1.2 / depth, 2.2 / height)
        size = (width * scale, depth * scale, height * scale)
        if site := room.find_space(size[0], size[1], at_wall, covers_wall=covers_wall):
            site.add(ORIGIN, size, OWN_COLOURS, model.mesh)


def litter_floor(room: Room, amount: float) -> None:
    dice = room.dice
    for _ in range(int(dice.uniform(0, 6) * room.mess * amount)):
        width, depth = dice.uniform(0.25, 0.6), dice.uniform(0.25, 0.5)
        if dice.chance(0.55):
            place_model(room, "floor", at_wall=0.75)
        elif site := room.find_space(width, depth, at_wall=0.75):
            heap(site, width, depth)


def add_distractors(room: Room) -> None:
    """Things as large as furniture that belong to no class."""
    dice = room.dice
    for _ in range(dice.one_of(0, 0, 1, 1, 2)):
        size = (dice.uniform(0.4, 1.2), dice.uniform(0.3, 0.8), dice.uniform(0.5, 1.7))
        if site := room.find_space(size[0], size[1], at_wall=0.8):
            oddity(site, size)
    for role, chance in (("radiator", 0.2), ("floor_lamp", 0.25), ("stool", 0.2), ("person", 0.04)):
        place_model(room, role, chance, at_wall=0.7)


def add_low_storage(room: Room) -> None:
    """Things that look much like dressers and bookshelves, but are not."""
    dice = room.dice
    size = (dice.uniform(0.45, 1.6), dice.uniform(0.35, 0.6), dice.uniform(0.55, 1.3))
    if dice.chance(0.35) and (site := room.find_space(size[0], size[1])):
        cupboard(site, size)
    size = (dice.uniform(0.5, 1.6), dice.uniform(0.35, 0.55), dice.uniform(0.6, 1.3))
    if dice.chance(0.2) and (site := room.find_space(size[0], size[1])):
        rack(site, size)
    place_model(room, dice.one_of("cabinet", "kitchen_low"), chance=0.25)


def decorate_walls(room: Room, weights: Mapping[str, int]) -> None:
    dice = room.dice
    for _ in range(dice.randint(5, 14)):
        item = dice.weighted(weights)
        width = dice.uniform(0.8, 1.8) if item == "window" else 0.9 if item == "door" else dice.uniform(0.3, 1.0)
        site = room.along_wall(width)
        if not room.wall_is_bare(site, width):
            continue
        room.cover_wall(site, width)
        match item:
            case "window":
                _window(site, width)
            case "door":
                _door(site, width)
            case "hanging":
                _hanging_model(site)
            case "shelf":
                shelf = site.moved(0, -0.11, dice.uniform(1.1, 1.8))
                shelf.add((0, 0, -0.03), (width, 0.22, 0.03), room.palette.timber)
                clutter(shelf, width, 0.15, 30)
            case "picture":
                picture(site.moved(z=dice.uniform(1.1, 1.55)), width, dice.uniform(0.3, 0.9))


def _window(site: Site, width: float) -> None:
    dice, palette = site.dice, site.palette
    sill, head = dice.uniform(0.7, 1.1), 2.15
    view = dice.one_of(None, "blind", "picture")
    daylight = palette.mix((dice.uniform(0.8, 1), 1, 1), view, dice.uniform(0.8, 2), glow=dice.uniform(0.3, 4))
    site.add((0, 0, sill), (width, 0.02, head - sill), daylight)
    for x, thickness in ((-width / 2, 0.07), (0, 0.04), (width / 2, 0.07)):
        site.add((x, 0, sill), (thickness, 0.08, head - sill), palette.white)
    for z, thickness in ((sill, 0.06), (1.55, 0.04), (head - 0.03, 0.06)):
        site.add((0, 0, z), (width, 0.08, thickness), palette.white)
    if dice.chance(0.5):
        cloth, drawn, hem = palette.fabric(), width * dice.uniform(0.2, 0.6), dice.one_of(0.05, sill - 0.1)
        for side in (-1, 1):
            site.add((side * (width + 0.2 - drawn) / 2, -0.08, hem), (drawn, 0.08, head + 0.1 - hem), cloth, CURTAIN)


def _door(site: Site, width: float) -> None:
    palette = site.palette
    paint = site.dice.one_of(palette.white, palette.timber)
    if model := site.room.model("door"):
        site.add(ORIGIN, (width, 0.14, 2.08), site.dice.one_of(OWN_COLOURS, paint, paint), model.mesh)
    else:
        site.add(ORIGIN, (width, 0.05, 2.08), palette.white)
        site.add(ORIGIN, (width - 0.14, 0.08, 2.01), paint)
        site.add((width / 2 - 0.18, -0.06, 1.0), (0.12, 0.04, 0.025), palette.black)


def _hanging_model(site: Site) -> None:
    if model := site.room.resized_model("hanging"):
        width, depth, height = model.size[0], min(model.size[1], 0.25), model.size[2]
        bottom = max(0.3, site.dice.uniform(1.2, 1.9) - height)
        site.add((0, -depth / 2, bottom), (width, depth, height), OWN_COLOURS, model.mesh)
