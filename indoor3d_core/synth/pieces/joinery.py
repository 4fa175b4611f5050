"""Assemblies that several kinds of furniture share: legs, carcasses and shelves."""

from indoor3d_core.synth.meshes import Size
from indoor3d_core.synth.palette import Paint
from indoor3d_core.synth.pieces.props import small_thing
from indoor3d_core.synth.room import ORIGIN, Site
from indoor3d_core.synth.shapes import CUBE, SOFT_BOX

BOARD = 0.025
"""The thickness of a shelf or a side panel."""


def centres(length: float, count: int) -> list[float]:
    """Return the middles of `count` equal sections of a length that is centred on 0."""
    return [((section + 0.5) / count - 0.5) * length for section in range(count)]


def four_legs(site: Site, size: Size, thickness: float, paint: Paint, shape: int = CUBE) -> None:
    x, y = (size[0] - thickness) / 2, (size[1] - thickness) / 2
    for base in ((-x, -y, 0), (-x, y, 0), (x, -y, 0), (x, y, 0)):
        site.add(base, (thickness, thickness, size[2]), paint, shape)


def carcass(
    site: Site,
    size: Size,
    paint: Paint,
    rows: int = 1,
    columns: int = 1,
    clearance: float = 0.0,
    doors: bool = False,
    top: Paint | None = None,
) -> None:
    """A closed body with a grid of drawers or doors. It starts `clearance` above the floor."""
    dice, palette = site.dice, site.palette
    width, depth, height = size
    site.add((0, 0.01, clearance), (width - 0.03, depth - 0.04, height - clearance - 0.02), paint)
    site.add((0, 0, height - 0.03), (width, depth, 0.03), paint if top is None else top)
    gaps = palette.black if dice.chance(0.7) else paint  # shows between the fronts
    site.add((0, 0.03 - depth / 2, clearance + 0.05), (width - 0.08, 0.012, height - clearance - 0.1), gaps)

    front_width, front_height = (width - 0.07) / columns, (height - clearance - 0.09) / rows
    handle, grip = dice.one_of(palette.black, palette.white, paint, palette.metal), dice.one_of(0.03, 0.1, 0.13)
    for column, x in enumerate(centres(width - 0.07, columns)):
        for row in range(rows):
            front = site.moved(x, -depth / 2, clearance + 0.05 + row * front_height)
            pulled = dice.uniform(0.03, 0.2) if not doors and dice.chance(0.03) else 0
            front.add((0, 0.02 - pulled / 2, 0), (front_width - 0.014, BOARD + pulled, front_height - 0.014), paint)
            if doors:
                at = (front_width * (-0.36 if column % 2 else 0.36), 0, front_height * (0.75 if height < 1 else 0.45))
                front.add(at, (0.02, 0.03, grip), handle)
                front.add((0, 0.008, 0.06), (front_width - 0.13, 0.012, front_height - 0.13), paint, SOFT_BOX)
            else:
                for offset in (-0.27, 0.27) if front_width > 0.6 else (0,):
                    front.add((offset * front_width, -pulled, front_height / 2 - 0.015), (grip, 0.03, 0.025), handle)


def shelves(site: Site, size: Size, paint: Paint, book_share: float) -> None:
    """Open shelves. Books fill `book_share` of their length, and other things some of the rest."""
    dice = site.dice
    width, depth, height = size
    bays, levels = max(1, round(width / dice.uniform(0.6, 1))), max(1, round(height / dice.uniform(0.29, 0.4)))
    for upright in range(bays + 1):
        site.add(((upright / bays - 0.5) * (width - BOARD), 0, 0), (BOARD, depth, height), paint)
    if dice.chance(0.8):
        site.add((0, depth / 2 - 0.01, 0), (width, 0.015, height), paint)
    spacing = (height - 0.07) / levels
    for level in range(levels + 1):
        site.add((0, 0, 0.045 + level * spacing), (width, depth, BOARD), paint)
    for level in range(levels):
        _fill_shelf(site.moved(z=0.07 + level * spacing), (width, depth, spacing), book_share)


def _fill_shelf(shelf: Site, space: Size, book_share: float) -> None:
    dice = shelf.dice
    width, depth, headroom = space
    left = 0.03 - width / 2
    while left < width / 2 - 0.12:
        length = min(dice.uniform(0.08, 0.4), width / 2 - 0.03 - left)
        middle = left + length / 2
        if dice.chance(book_share):
            _books(shelf.moved(middle, dice.uniform(0.11, 0.15) - depth / 2), length, headroom)
        elif dice.chance(0.4):
            small_thing(shelf.moved(middle, -0.02), "small", min(headroom / 2, 0.2))
        elif dice.chance(0.5):
            box = (0.9 * length, 0.75 * depth, headroom * dice.uniform(0.15, 0.7))
            shelf.add((middle, -0.02, 0), box, shelf.palette.accent())
        left += length


def _books(site: Site, length: float, headroom: float) -> None:
    """A row of books: one block with a picture of spines, or single volumes."""
    dice, palette = site.dice, site.palette
    if dice.chance(0.5):
        spines = palette.mix((1.25, 1.25, 1.25), "books", repeats=1 / (0.85 * headroom))
        site.add(ORIGIN, (length, 0.19, headroom * dice.uniform(0.6, 0.85)), spines)
        return
    count, height = max(1, int(length / 0.04)), headroom * dice.uniform(0.6, 0.8)
    for x in centres(length, count):
        volume = (length / count - 0.003, 0.19, height * dice.uniform(0.8, 1.1))
        site.add((x, dice.uniform(0, 0.02), 0), volume, palette.accent())
