"""Furniture in its usual company. Each function finds space in the room, and does nothing if there is none."""

from math import pi

from indoor3d_core.synth.meshes import Size
from indoor3d_core.synth.pieces.beds import bed
from indoor3d_core.synth.pieces.joinery import centres
from indoor3d_core.synth.pieces.seating import ChairDesign, armchair, chair, design_chair, sofa
from indoor3d_core.synth.pieces.storage import bookshelf, cupboard, dresser, night_stand
from indoor3d_core.synth.pieces.tables import desk, school_desk, table
from indoor3d_core.synth.room import Room, Site


def place_bed(room: Room) -> None:
    """A bed between matching night stands."""
    dice = room.dice
    width = dice.uniform(*dice.one_of((0.95, 1.15), (1.35, 1.7), (1.5, 2.05)))
    length = dice.uniform(1.95, 2.25)
    if not (site := room.find_space(width, length, in_corner=0.5 if width < 1.2 else 0.12, essential=True)):
        return
    bed(site, width, length)
    stand = (dice.uniform(0.4, 0.72), dice.uniform(0.35, 0.52), dice.uniform(0.5, 0.78))
    for side in (-1, 1):
        x = side * ((width + stand[0]) / 2 + dice.uniform(0.02, 0.15))
        spot = site.moved(x, (length - stand[1]) / 2 - dice.uniform(0, 0.08), yaw=dice.jitter(0.03))
        if dice.chance(0.8) and spot.claim(stand[0], stand[1]):
            night_stand(spot, stand)


def place_dresser(room: Room) -> None:
    dice = room.dice
    widths, heights = dice.one_of(((0.65, 1.15), (0.8, 1.55)), ((1.05, 1.85), (0.75, 1.15)))  # tall or long
    size = (dice.uniform(*widths), dice.uniform(0.42, 0.6), dice.uniform(*heights))
    if site := room.find_space(size[0], size[1], covers_wall=True, essential=True):
        dresser(site, size)


def place_bookshelf(room: Room, at_wall: float = 1.0) -> None:
    dice = room.dice
    width = dice.uniform(0.55, 1.2) if dice.chance(0.65) else dice.uniform(1.2, 2.6)
    height = dice.uniform(1.5, 2.25) if dice.chance(0.65) else dice.uniform(0.75, 1.5)
    depth = dice.uniform(0.26, 0.42)
    if site := room.find_space(width, depth, at_wall, covers_wall=True):
        bookshelf(site, (width, depth, height))


def place_cupboard(room: Room, max_width: float = 1.8) -> None:
    """A sideboard or a tall cupboard."""
    dice = room.dice
    size = (dice.uniform(0.8, max_width), dice.uniform(0.4, 0.6), dice.uniform(*dice.one_of((0.7, 1), (1.6, 2.1))))
    if site := room.find_space(size[0], size[1], covers_wall=True):
        cupboard(site, size)


def place_chair(room: Room, design: ChairDesign, at_wall: float = 1.0) -> None:
    if site := room.find_space(design.size[0], design.size[1], at_wall):
        chair(site, design)


def place_sofa_group(room: Room, coffee_table: bool) -> None:
    """A sofa, perhaps with end tables and with armchairs that face the space before it."""
    dice = room.dice
    widths, depths = ((2.2, 3.0), (1.5, 2.2)) if dice.chance(0.1) else ((1.4, 2.45), (0.8, 1.05))
    width, depth = dice.uniform(*widths), dice.uniform(*depths)
    if not (site := room.find_space(width, depth, at_wall=0.7)):
        return
    sofa(site, width, depth)
    if coffee_table:
        square = dice.uniform(0.65, 1.0)
        top = (dice.uniform(0.85, 1.35), dice.uniform(0.5, 0.75)) if dice.chance(0.75) else (square, square)
        spot = site.moved(dice.jitter(0.15), -(depth + top[1]) / 2 - dice.uniform(0.25, 0.55), yaw=dice.jitter(0.04))
        if spot.claim(*top):
            table(spot, (*top, dice.uniform(0.36, 0.52)), things_per_square_metre=6)
    for side in (-1, 1):
        square = dice.uniform(0.42, 0.65)
        spot = site.moved(side * ((width + square) / 2 + 0.06), dice.uniform(0, 0.15))
        if dice.chance(0.35) and spot.claim(square, square):
            table(spot, (square, square, dice.uniform(0.5, 0.68)), things_per_square_metre=8)
        x, y = side * (width / 2 + dice.uniform(0.3, 0.8)), -dice.uniform(1.1, 1.6)
        spot, seat = (
            site.moved(x, y, yaw=-side * dice.uniform(1.1, 2)),
            (dice.uniform(0.7, 1), dice.uniform(0.72, 0.95)),
        )
        if dice.chance(0.3) and spot.claim(*seat):
            armchair(spot, *seat)


def place_workplace(room: Room, at_wall: float = 0.7) -> None:
    """A desk with its chair, and at times a partition, a wall cupboard or a second desk at right angles."""
    dice = room.dice
    width, depth = dice.uniform(0.95, 1.9), dice.uniform(0.52, 0.85)
    if not (site := room.find_space(width, depth, at_wall, in_corner=0.4)):
        return
    desk(site, width, depth)
    design = design_chair(room, "office_chair" if dice.chance(0.65) else "chair")
    spot = site.moved(dice.within(0.2) * width, -depth / 2 - dice.uniform(-0.12, 0.45), yaw=pi + dice.jitter(0.6))
    if dice.chance(0.85) and spot.claim(design.size[0], design.size[1], overlap=0.55):
        chair(spot, design)
    if dice.chance(0.25):
        paint = room.palette.plain(0.2)
        if dice.chance(0.6):
            site.add((0, depth / 2 + 0.025, 0), (width, 0.05, dice.uniform(1.2, 1.7)), paint)
        else:
            site.add((0, depth / 2 - 0.125, dice.uniform(1.25, 1.45)), (width, 0.35, 0.42), paint)
    length, side = dice.uniform(0.9, 1.5), dice.side()
    spot = site.moved(side * (width / 2 - 0.3), -(depth + length) / 2, yaw=-side * pi / 2)
    if dice.chance(0.25) and spot.claim(length, 0.6, overlap=0.15):
        desk(spot, length, 0.6)


def place_dining_set(room: Room, size: Size, design: ChairDesign, at_wall: float = 0.12) -> None:
    """A table with matching chairs, most of them pushed in."""
    dice = room.dice
    width, depth, _ = size
    if not (site := room.find_space(width + 0.6, depth + 0.8, at_wall)):
        return
    table(site, size)
    along = centres(width, max(1, int(width / dice.uniform(0.55, 0.8))))
    seats = [site.moved(x, y, yaw=yaw) for x in along for y, yaw in ((depth / 2, 0), (-depth / 2, pi))]
    seats += [site.moved(side * width / 2, yaw=-side * pi / 2) for side in (-1, 1) if dice.chance(0.7)]
    for seat in seats:
        if dice.chance(0.85):
            pulled_out = dice.within(0.15) if dice.chance(0.8) else dice.uniform(0.1, 0.4)
            chair(seat.moved(y=pulled_out, yaw=dice.jitter(dice.one_of(0.06, 0.06, 0.4))), design)


def place_school_desks(room: Room) -> None:
    """Rows of like desks, each with its chair."""
    dice = room.dice
    scale = dice.uniform(0.8, 1) if dice.chance(0.4) else 1
    width = dice.uniform(0.58, 0.8) if dice.chance(0.65) else dice.uniform(1.1, 1.5)
    depth, row_spacing, tray_height = dice.uniform(0.42, 0.6), dice.uniform(1.05, 1.5), dice.uniform(0.03, 0.15)
    wood, design = room.palette.wood(), design_chair(room, scale=0.95 * scale)
    for y in _steps(1.6, room.depth - 1.3, row_spacing):
        for x in _steps(1.3, room.width - 1.2, width + dice.one_of(0.02, dice.uniform(0.3, 0.8))):
            site = Site(room, x, y, yaw=dice.jitter(0.06))
            if dice.chance(0.85) and site.claim(width, depth, overlap=0.1):
                school_desk(site, (width, depth, 0.75 * scale), wood, tray_height)
                spot = site.moved(y=-depth / 2 - dice.uniform(-0.1, 0.2), yaw=pi + dice.jitter(0.2))
                if dice.chance(0.85) and spot.claim(design.size[0], design.size[1], overlap=0.45):
                    chair(spot, design)


def _steps(first: float, limit: float, step: float) -> list[float]:
    return [first + count * step for count in range(int((limit - first) / step) + 1)]
