"""The kinds of room, how common each is, and what stands in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from indoor3d_core.errors import InputError
from indoor3d_core.synth import dressing, groups
from indoor3d_core.synth.assets import Assets
from indoor3d_core.synth.dice import Dice
from indoor3d_core.synth.pieces import fixtures, storage
from indoor3d_core.synth.pieces.props import small_thing
from indoor3d_core.synth.pieces.seating import armchair, design_chair, sofa
from indoor3d_core.synth.pieces.tables import table
from indoor3d_core.synth.room import Room, Site
from indoor3d_core.synth.shell import build_shell

CLASSES = ("bed", "table", "sofa", "chair", "toilet", "desk", "dresser", "night_stand", "bookshelf", "bathtub")
"""Every class that a room can label."""


def _bedroom(room: Room) -> None:
    dice = room.dice
    for _ in range(2 if dice.chance(0.12) else 1):
        groups.place_bed(room)
    for _ in range(dice.one_of(0, 1, 1, 2, 2)):
        groups.place_dresser(room)
    if dice.chance(0.4):
        groups.place_workplace(room, at_wall=1)
    if dice.chance(0.3):
        groups.place_bookshelf(room)
    dressing.place_model(room, "wardrobe", chance=0.2, at_wall=1, covers_wall=True)
    seat = (dice.uniform(0.7, 0.95), dice.uniform(0.7, 0.9))
    if dice.chance(0.15) and (site := room.find_space(*seat)):
        armchair(site, *seat)
    if dice.chance(0.2):
        groups.place_chair(room, design_chair(room))
    dressing.place_model(room, "cabinet", chance=0.15)


def _living_room(room: Room) -> None:
    dice = room.dice
    groups.place_sofa_group(room, coffee_table=dice.chance(0.8))
    if dice.chance(0.5):
        groups.place_sofa_group(room, coffee_table=False)
    stand = (dice.uniform(0.9, 1.8), dice.uniform(0.4, 0.55), dice.uniform(0.4, 0.7))
    if dice.chance(0.6) and (site := room.find_space(stand[0], stand[1], covers_wall=True)):
        storage.television_stand(site, stand)
    for _ in range(dice.one_of(0, 0, 1, 2)):
        groups.place_bookshelf(room)
    dressing.place_model(room, "cabinet", chance=0.4, at_wall=1, covers_wall=True)
    console = (dice.uniform(0.8, 1.5), dice.uniform(0.35, 0.5), dice.uniform(0.7, 0.85))
    if dice.chance(0.25) and (site := room.find_space(console[0], console[1])):
        table(site, console, things_per_square_metre=8)
    if dice.chance(0.4):
        groups.place_chair(room, design_chair(room, dice.one_of("chair", "armchair")), at_wall=0.6)
    if dice.chance(0.15):
        groups.place_workplace(room)


def _dining_room(room: Room) -> None:
    dice = room.dice
    square = dice.uniform(0.75, 1.4)
    top = (square, square) if dice.chance(0.3) else (dice.uniform(1.1, 2.3), dice.uniform(0.75, 1.15))
    groups.place_dining_set(room, (*top, dice.uniform(0.72, 0.79)), design_chair(room))
    if dice.chance(0.6):
        groups.place_cupboard(room)
    if dice.chance(0.15):
        groups.place_bookshelf(room)
    if dice.chance(0.3):
        groups.place_chair(room, design_chair(room))
    if dice.chance(0.4):
        small_thing(Site(room, room.width / 2, room.depth / 2, 1.8), "pendant", 0.55)


def _office(room: Room) -> None:
    dice = room.dice
    for _ in range(dice.randint(1, 3)):
        groups.place_workplace(room)
    for _ in range(dice.one_of(0, 1, 1, 2)):
        groups.place_bookshelf(room)
    for _ in range(dice.randint(0, 2)):
        cabinet = (dice.one_of(0.4, 0.45, 0.9), dice.uniform(0.48, 0.65))
        if site := room.find_space(*cabinet):
            storage.filing_cabinet(site, *cabinet)
    if dice.chance(0.3):
        groups.place_cupboard(room)
    if dice.chance(0.25):
        square = dice.uniform(0.8, 1.2)
        groups.place_dining_set(room, (square, square, 0.74), design_chair(room))
    if dice.chance(0.5):
        groups.place_chair(room, design_chair(room), at_wall=0.6)
    couch = (dice.uniform(1.4, 2.1), 0.85)
    if dice.chance(0.12) and (site := room.find_space(*couch)):
        sofa(site, *couch)


def _kitchen(room: Room) -> None:
    dice, palette = room.dice, room.palette
    wood = palette.wood()
    worktop = palette.grey(0.4, 1, "stone", repeats=2) if dice.chance(0.6) else palette.plain(0.2)
    for _ in range(dice.randint(2, 4)):
        counter = (dice.uniform(1.2, 3.2), dice.uniform(0.6, 0.66))
        if site := room.find_space(*counter, in_corner=0.8, covers_wall=True):
            fixtures.kitchen_counter(site, *counter, wood, worktop)
    dressing.place_model(room, "fridge", at_wall=1, covers_wall=True)
    island = (dice.uniform(1.2, 2), dice.uniform(0.72, 1))
    if dice.chance(0.3) and (site := room.find_space(*island, at_wall=0)):
        fixtures.kitchen_counter(site, *island, wood, worktop, island=True)
    if dice.chance(0.6):
        size = (dice.uniform(0.8, 1.4), dice.uniform(0.7, 0.95), 0.75)
        groups.place_dining_set(room, size, design_chair(room), at_wall=0.4)


def _bathroom(room: Room) -> None:
    dice = room.dice
    tub = (min(room.width - 0.05, dice.uniform(1.45, 1.8)), dice.uniform(0.7, 0.9))
    if dice.chance(0.8) and (site := room.find_space(*tub, in_corner=1, covers_wall=True, essential=True)):
        fixtures.bathtub(site, *tub)
    toilet = (dice.uniform(0.4, 0.55), dice.uniform(0.66, 0.82))
    if site := room.find_space(*toilet, in_corner=0, essential=True):
        fixtures.toilet(site, *toilet)
    if dice.chance(0.65):
        vanity = (dice.uniform(0.6, 1.5), dice.uniform(0.48, 0.58))
        if site := room.find_space(*vanity, covers_wall=True):
            fixtures.vanity(site, *vanity)
    else:
        basin = (dice.uniform(0.48, 0.65), dice.uniform(0.4, 0.5))
        if site := room.find_space(*basin):
            fixtures.pedestal_basin(site, *basin)


def _classroom(room: Room) -> None:
    """One conference table or several small ones, at times of children's size."""
    dice = room.dice
    scale = dice.uniform(0.68, 0.9) if dice.chance(0.3) else 1
    design = design_chair(room, "office_chair" if scale == 1 and dice.chance(0.35) else "chair", scale)
    if dice.chance(0.3):
        count, top = 1, (dice.uniform(2.4, 4), dice.uniform(1, 1.5))
    else:
        square = dice.uniform(0.75, 1.3)
        count, top = 6, (square, square) if dice.chance(0.3) else (dice.uniform(1.1, 2), dice.uniform(0.6, 0.9))
    for _ in range(count):
        groups.place_dining_set(room, (*top, 0.74 * scale), design)
    for _ in range(dice.randint(0, 3)):
        match dice.one_of("bookshelf", "workplace", "cupboard", "chair"):
            case "bookshelf":
                groups.place_bookshelf(room)
            case "workplace":
                groups.place_workplace(room)
            case "cupboard":
                groups.place_cupboard(room, max_width=2.5)
            case "chair":
                groups.place_chair(room, design)


def _schoolroom(room: Room) -> None:
    groups.place_school_desks(room)
    groups.place_workplace(room, at_wall=0.3)
    for _ in range(room.dice.randint(1, 4)):
        groups.place_bookshelf(room)


def _lab(room: Room) -> None:
    for _ in range(room.dice.randint(5, 9)):
        groups.place_workplace(room, at_wall=0.6)
    if room.dice.chance(0.5):
        groups.place_bookshelf(room)


def _library(room: Room) -> None:
    for _ in range(room.dice.randint(3, 7)):
        groups.place_bookshelf(room, at_wall=0.7)
    if room.dice.chance(0.6):
        _dining_room(room)
    else:
        groups.place_workplace(room)


def _open_plan(room: Room) -> None:
    for _ in range(2):
        room.dice.weighted({_living_room: 4, _dining_room: 4, _office: 1.5, _kitchen: 1.5, _bedroom: 1.5})(room)


@dataclass(frozen=True)
class RoomKind:
    percent: float
    furnish: Callable[[Room], None]
    widths: tuple[float, float]
    depths: tuple[float, float]
    tiled_floor: float = 0.0
    """A chance, as are the next two."""
    tiled_walls: float = 0.0
    doorway: float = 0.25
    litter: float = 1.0
    """Scales the number of things on the floor."""
    extras: tuple[Callable[[Room], None], ...] = (dressing.add_distractors, dressing.add_low_storage)
    wall_items: Mapping[str, int] = field(default_factory=dressing.WALL_ITEMS.copy)


ROOM_KINDS = {
    # Beside a bed, a low cupboard could not be told from a night stand or a dresser.
    "bedroom": RoomKind(25, _bedroom, (2.9, 5), (3.2, 5.8), extras=(dressing.add_distractors,)),
    "living_room": RoomKind(15, _living_room, (3.3, 5.5), (4, 7)),
    "bathroom": RoomKind(
        14,
        _bathroom,
        (1.5, 2.6),
        (2.6, 4),
        tiled_floor=0.8,
        tiled_walls=0.5,
        doorway=0,
        litter=0.4,
        extras=(),
        wall_items=dressing.BATHROOM_WALL_ITEMS,
    ),
    "office": RoomKind(10, _office, (2.7, 5), (3, 6)),
    "kitchen": RoomKind(7, _kitchen, (2.6, 5), (3.2, 6), tiled_floor=0.8),
    "open_plan": RoomKind(8, _open_plan, (4.5, 7), (6, 9)),
    "dining_room": RoomKind(7, _dining_room, (3.3, 5.5), (4, 7)),
    "classroom": RoomKind(5, _classroom, (5, 8), (6, 9)),
    "schoolroom": RoomKind(3, _schoolroom, (5, 8), (6, 9)),
    "lab": RoomKind(3, _lab, (4, 7), (5, 8)),
    "library": RoomKind(3, _library, (4, 8), (5, 9)),
}


def random_room(assets: Assets, dice: Dice, kind: str | None = None) -> Room:
    """Build and furnish a room of the named kind, or of a random one."""
    if kind is None:
        kind = dice.weighted({name: other.percent for name, other in ROOM_KINDS.items()})
    elif kind not in ROOM_KINDS:
        raise InputError(f"There is no kind of room called '{kind}'. Choose from {', '.join(ROOM_KINDS)}.")
    plan = ROOM_KINDS[kind]
    room = Room(assets, dice, (dice.uniform(*plan.widths), dice.uniform(*plan.depths), dice.uniform(2.35, 3.1)))
    build_shell(room, plan.tiled_floor, plan.tiled_walls, plan.doorway)
    plan.furnish(room)
    dressing.litter_floor(room, plan.litter)
    for add in plan.extras:
        add(room)
    dressing.decorate_walls(room, plan.wall_items)
    return room
