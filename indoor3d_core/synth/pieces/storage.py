"""Dressers, night stands and bookshelves, and the unlabelled storage that they must be told from."""

from indoor3d_core.synth.meshes import Size
from indoor3d_core.synth.palette import OWN_COLOURS, Paint
from indoor3d_core.synth.pieces.joinery import BOARD, carcass, four_legs, shelves
from indoor3d_core.synth.pieces.props import clutter, mirror, screen, table_lamp
from indoor3d_core.synth.room import ORIGIN, Site


def dresser(site: Site, size: Size) -> None:
    dice = site.dice
    width, depth, height = size
    wood = site.palette.wood()
    _chest(site, size, "dresser", wood, open_chance=0, lamp_chance=0.2)
    if dice.chance(0.2):
        screen(site.moved(z=height), min(width, dice.uniform(0.5, 1)))
    elif height < 1.05 and dice.chance(0.35):
        mirror(site.moved(0, depth / 2 - 0.02, height), width * dice.uniform(0.55, 0.85), dice.uniform(0.7, 1.05), wood)


def night_stand(site: Site, size: Size) -> None:
    _chest(site, size, "night_stand", site.palette.wood(), open_chance=0.4, lamp_chance=0.7)


def _chest(site: Site, size: Size, name: str, wood: Paint, open_chance: float, lamp_chance: float) -> None:
    """A chest of drawers. An open one is a single drawer on long legs."""
    dice = site.dice
    width, depth, height = size
    piece = site.labelled(name, size)
    if model := site.room.model(name, chance=0.12):
        piece.add(ORIGIN, size, dice.one_of(OWN_COLOURS, wood), model.mesh)
    else:
        is_open = dice.chance(open_chance)
        clearance = height - dice.uniform(0.16, 0.28) if is_open else dice.one_of(0, dice.uniform(0.04, 0.16))
        rows = max(1, round((height - clearance - 0.1) / dice.uniform(0.17, 0.26)))
        columns = 1 if width < 1 else 2 if width <= 1.4 else dice.randint(2, 3)
        four_legs(piece, (width - 0.03, depth - 0.03, clearance + 0.02), 0.045, wood)
        carcass(piece, size, wood, rows, columns, clearance)
        if is_open and dice.chance(0.7):
            piece.add((0, 0, 0.1), (width - 0.04, depth - 0.04, BOARD), wood)
            clutter(site.moved(z=0.1 + BOARD), 0.6 * width, 0.6 * depth, 12)
    clutter(site.moved(z=height), width, depth, 11)
    if dice.chance(lamp_chance):
        table_lamp(site.moved(dice.within(0.3) * width, 0.05, height))


def bookshelf(site: Site, size: Size) -> None:
    dice = site.dice
    width, depth, height = size
    piece, wood = site.labelled("bookshelf", size), site.palette.wood()
    if model := site.room.model("bookshelf", chance=0.05):
        piece.add(ORIGIN, size, OWN_COLOURS, model.mesh)
    else:
        base = dice.uniform(0.6, 0.85) if height > 1.7 and dice.chance(0.25) else 0
        if base:
            carcass(piece, (width, depth, base), wood, columns=max(1, round(width / 0.45)), doors=True)
        shelves(piece.moved(z=base), (width, depth, height - base), wood, book_share=dice.uniform(0.35, 1))
    clutter(site.moved(z=height), width, depth, 8)


def cupboard(site: Site, size: Size) -> None:
    dice = site.dice
    width, depth, height = size
    rows, columns = 1 if height < 1.3 or dice.chance(0.6) else 2, max(1, round(width / 0.5))
    carcass(site, size, site.palette.wood(), rows, columns, clearance=dice.one_of(0, 0.08), doors=True)
    clutter(site.moved(z=height), width, depth, 7)


def rack(site: Site, size: Size) -> None:
    """Open storage without books."""
    shelves(site, size, site.palette.wood(), book_share=0)
    clutter(site.moved(z=size[2]), size[0], size[1], 16)


def filing_cabinet(site: Site, width: float, depth: float) -> None:
    drawers, palette = site.dice.randint(2, 4), site.palette
    height = 0.33 * drawers
    carcass(site, (width, depth, height), site.dice.one_of(palette.black, palette.plain(0.15)), drawers)
    clutter(site.moved(z=height), width, depth, 10)


def television_stand(site: Site, size: Size) -> None:
    if site.dice.chance(0.5):
        shelves(site, size, site.palette.wood(), book_share=0.1)
    else:
        cupboard(site, size)
    screen(site.moved(z=size[2]), size[0] * site.dice.uniform(0.6, 0.95))
