"""Tables and desks."""

from indoor3d_core.synth.meshes import Size
from indoor3d_core.synth.palette import OWN_COLOURS, Paint
from indoor3d_core.synth.pieces.joinery import BOARD, carcass, centres, four_legs, shelves
from indoor3d_core.synth.pieces.props import clutter, screen, small_thing, table_lamp
from indoor3d_core.synth.room import ORIGIN, Site
from indoor3d_core.synth.shapes import CUBE, CYLINDER, QUILTS

_BARE_DESK_LIMIT = 0.85
"""A taller desk model has shelves or a mirror above its top, and keeps its own height."""


def table(site: Site, size: Size, things_per_square_metre: float = 3) -> None:
    """With equal width and depth, it is more often round than square."""
    dice = site.dice
    width, depth, height = size
    piece, wood = site.labelled("table", size), site.palette.wood()
    role = "table" if height > 0.6 else "coffee_table"
    if model := site.room.model(role, chance=0.3, fits=lambda other: _is_square(other) == _is_square(size)):
        piece.add(ORIGIN, size, dice.one_of(OWN_COLOURS, wood), model.mesh)
    else:
        _plain_table(piece, size, wood, oval=dice.chance(0.73 if width == depth else 0.1))
    top = site.moved(z=height)
    clutter(top, 0.8 * width, 0.8 * depth, things_per_square_metre * dice.uniform(0, 2))
    if width < 0.7 and dice.chance(0.5):
        table_lamp(top)


def _is_square(size: Size) -> bool:
    return abs(size[0] / size[1] - 1) < 0.1


def _plain_table(site: Site, size: Size, wood: Paint, oval: bool) -> None:
    dice, palette = site.dice, site.palette
    width, depth, height = size
    underside = height - dice.uniform(0.025, 0.06)
    site.add((0, 0, underside), (width, depth, height - underside), wood, CYLINDER if oval else CUBE)
    if dice.chance(0.5 if oval else 0.12):
        pedestal = dice.uniform(0.08, 0.25)
        for x in centres(width, 1 if width < 1.4 else 2):
            site.add((x, 0, 0), (pedestal, pedestal, underside), wood, CYLINDER)
            site.add((x, 0, 0), (0.55 * depth, 0.55 * depth, 0.05), wood, CYLINDER)
    else:
        stance = 0.7 if oval else dice.uniform(0.82, 0.99)
        span_x, span_y = stance * width, stance * depth
        paint = wood if dice.chance(0.75) else palette.black
        four_legs(site, (span_x, span_y, underside), dice.uniform(0.03, 0.09), paint, dice.one_of(CUBE, CYLINDER))
        if dice.chance(0.6):  # an apron
            site.add((0, 0, underside - 0.08), (span_x - 0.02, span_y - 0.02, 0.08), wood)
        if min(height, depth) < 0.6 and dice.chance(0.4):  # a low shelf
            site.add((0, 0, dice.uniform(0.1, 0.2)), (span_x, span_y, BOARD), wood)
    if height > 0.68 and dice.chance(0.15):
        tablecloth = (width + 0.02, depth + 0.02, 0.26)
        site.add((0, 0, height - 0.25), tablecloth, palette.fabric(), CYLINDER if oval else QUILTS[0])


def desk(site: Site, width: float, depth: float) -> None:
    dice = site.dice
    height, wood = dice.uniform(0.71, 0.79), site.palette.wood()
    allow_tall = dice.chance(0.3)
    if model := site.room.model("desk", chance=0.25, fits=lambda size: allow_tall or size[2] < _BARE_DESK_LIMIT):
        size = (width, depth, height if model.size[2] < _BARE_DESK_LIMIT else model.size[2])
        site.labelled("desk", size).add(ORIGIN, size, dice.one_of(OWN_COLOURS, wood), model.mesh)
    else:
        hutch = dice.uniform(0.5, 0.9) if dice.chance(0.1) else 0
        piece = site.labelled("desk", (width, depth, height + hutch))
        _plain_desk(piece, (width, depth, height), wood)
        if hutch:
            _hutch(piece.moved(0, depth / 2 - 0.14, height), (width, 0.28, hutch), wood)
    _desk_equipment(site.moved(z=height), width, depth)
    if dice.chance(0.4):  # a computer on the floor
        site.add((dice.within(0.4) * width, 0, 0), (0.2, 0.42, 0.42), site.palette.accent())


def _plain_desk(site: Site, size: Size, wood: Paint) -> None:
    dice = site.dice
    width, depth, height = size
    site.add((0, 0, height - 0.035), (width, depth, 0.035), wood)
    underside, panelled = height - 0.03, dice.chance(0.65)
    if panelled:
        clearance = dice.uniform(0.02, 0.4)
        site.add((0, depth / 2 - 0.04, clearance), (width - 0.06, 0.02, underside - clearance), wood)
    else:
        paint = dice.one_of(wood, site.palette.black)
        four_legs(site, (width - 0.04, depth - 0.04, underside), dice.uniform(0.035, 0.06), paint)
    for side in (-1, 1):
        if dice.chance(0.45 if width > 1.1 else 0.2):
            drawers, rows = site.moved(side * (width / 2 - 0.22)), dice.randint(2, 4)
            carcass(drawers, (0.42, depth - 0.03, underside), wood, rows, clearance=dice.one_of(0, 0.1, 0.25))
        elif panelled:
            site.add((side * (width / 2 - 0.03), 0, 0), (0.03, depth - 0.04, underside), wood)
    if dice.chance(0.4):  # a pencil drawer
        site.add((0, 0, height - 0.13), (width - 0.1, depth - 0.06, 0.1), wood)


def _hutch(site: Site, size: Size, wood: Paint) -> None:
    width, depth, height = size
    for side in (-1, 1):
        site.add((side * (width / 2 - 0.015), 0, 0), (BOARD, depth, height), wood)
    shelves(site.moved(z=height - 0.33), (width, depth, 0.33), wood, book_share=0.6)


def _desk_equipment(top: Site, width: float, depth: float) -> None:
    dice, palette = top.dice, top.palette
    clutter(top, width, depth, dice.uniform(3, 22))
    for _ in range(dice.one_of(0, 0, 1, 1, 2)):
        x, keyboard = dice.within(0.3) * width, dice.one_of(palette.black, palette.white)
        screen(top.moved(x, 0.2 * depth, yaw=dice.jitter(0.25)), dice.uniform(0.35, 0.58))
        top.add((x, -0.22 * depth, 0), (0.44, 0.15, 0.025), keyboard, yaw=dice.jitter(0.1))
    if dice.chance(0.3):
        table_lamp(top.moved(dice.side() * 0.38 * width, 0.25 * depth))
    if dice.chance(0.25):
        small_thing(top.moved(dice.side() * 0.35 * width, 0.1 * depth), "appliance", 0.45, yaw=0)


def school_desk(site: Site, size: Size, wood: Paint, tray_height: float) -> None:
    width, depth, height = size
    piece, steel = site.labelled("desk", size), site.palette.black
    piece.add((0, 0, height - BOARD), (width, depth, BOARD), wood)
    piece.add((0, 0, height - 0.02 - tray_height), (width - 0.08, depth - 0.08, tray_height), steel)
    four_legs(piece, (width - 0.06, depth - 0.06, height - 0.03), 0.03, steel)
    clutter(site.moved(z=height), width, depth, 2)
