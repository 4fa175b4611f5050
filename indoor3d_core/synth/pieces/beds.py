"""Beds."""

from math import sin

from indoor3d_core.synth.palette import OWN_COLOURS, Paint
from indoor3d_core.synth.pieces.joinery import centres, four_legs
from indoor3d_core.synth.room import ORIGIN, Site
from indoor3d_core.synth.shapes import CUBE, CUSHION, LUMPS, QUILTS, SOFT_BOX


def bed(site: Site, width: float, length: float) -> None:
    """The head is at +y. The box reaches the top of the headboard, or of a pillow lying flat if there is none."""
    dice, palette = site.dice, site.palette
    if model := site.room.model("bed", chance=0.25):
        size = (width, length, model.size[2] * dice.uniform(0.85, 1.15))
        site.labelled("bed", size).add(ORIGIN, size, OWN_COLOURS, model.mesh)
        return

    top = dice.uniform(0.4, 0.72)  # of the mattress
    # Tall headboards are rare. With even heights, detectors overestimate real beds.
    headboard = top + 0.15 + 0.65 * dice.random() ** 1.6 if dice.chance(0.65) else 0
    piece = site.labelled("bed", (width, length, max(headboard, top + 0.12)))
    wood, cover = palette.wood(), palette.fabric()

    four_legs(piece, (width - 0.05, length - 0.05, 0.3), 0.07, wood)
    clearance = dice.one_of(0.02, dice.uniform(0.1, 0.22))
    frame = (width - 0.06, length - 0.04, top - 0.2 - clearance)
    piece.add((0, 0, clearance), frame, dice.one_of(wood, cover, palette.white))
    sheet = dice.one_of(palette.white, palette.fabric())
    piece.add((0, 0, top - 0.28), (width - 0.04, length - 0.08, 0.26), sheet, SOFT_BOX)
    turned_down, overhang = dice.one_of(0, dice.uniform(0.3, 0.7)), dice.uniform(0.25, top - 0.03)
    quilt = (width + 0.03, length - turned_down - 0.05, overhang + 0.03)
    piece.add((0, -turned_down / 2, top - overhang), quilt, cover, dice.choice(QUILTS))

    if headboard:
        _end_board(piece.moved(y=length / 2 - 0.03), width, headboard, wood)
        if dice.chance(0.35):
            _end_board(piece.moved(y=0.03 - length / 2), width, min(headboard, top + dice.uniform(-0.1, 0.25)), wood)
    for row in range(dice.randint(1, 2)):
        _pillows(piece.moved(0, length / 2 - 0.27 - 0.2 * row, top - 0.03), width, cover)
    for _ in range(int(dice.uniform(0, 3.5) * site.room.mess)):
        base = (dice.within(0.3) * width, dice.uniform(-0.35, 0.2) * length, top - 0.07)
        laundry = (dice.uniform(0.3, 0.9), dice.uniform(0.25, 0.6), dice.uniform(0.12, 0.3))
        piece.add(base, laundry, dice.one_of(cover, palette.fabric()), dice.choice(LUMPS), dice.uniform(0, 3))


def _end_board(site: Site, width: float, height: float, wood: Paint) -> None:
    dice = site.dice
    if dice.chance(0.65):
        site.add((0, 0, 0.1), (width, 0.07, height - 0.1), wood, dice.one_of(CUBE, CUBE, SOFT_BOX, CUSHION))
        return
    site.add((0, 0, height - 0.08), (width, 0.05, 0.08), wood)
    gaps = dice.randint(5, 12)
    for slat in range(gaps + 1):
        site.add(((slat / gaps - 0.5) * (width - 0.06), 0, 0), (0.045, 0.04, height), wood)


def _pillows(site: Site, bed_width: float, cover: Paint) -> None:
    dice, palette = site.dice, site.palette
    paint = dice.one_of(cover, palette.white, palette.fabric())
    tilt = dice.one_of(dice.uniform(0, 0.3), dice.uniform(0.5, 1.2))  # lying or propped up
    for x in centres(bed_width, 2 if bed_width > 1.25 else 1):
        size = (dice.uniform(0.5, 0.72), 0.45, dice.uniform(0.13, 0.2))
        site.add((x + dice.jitter(0.04), 0, 0.17 * sin(tilt)), size, paint, CUSHION, dice.jitter(0.12), tilt)
