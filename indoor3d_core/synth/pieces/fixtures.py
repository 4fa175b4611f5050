"""What is fitted in bathrooms and kitchens."""

from indoor3d_core.synth.meshes import Size
from indoor3d_core.synth.palette import OWN_COLOURS, Paint
from indoor3d_core.synth.pieces.joinery import carcass, centres
from indoor3d_core.synth.pieces.props import clutter, mirror, small_thing
from indoor3d_core.synth.room import ORIGIN, Site
from indoor3d_core.synth.shapes import BOWL, CURTAIN, CYLINDER, RING, SOFT_BOX, TUB


def toilet(site: Site, width: float, depth: float) -> None:
    dice, white = site.dice, site.palette.white
    model = site.room.model("toilet", chance=0.4)
    has_tank = model is not None or dice.chance(0.88)
    height = dice.uniform(0.7, 0.85) if has_tank else 0.5
    piece, back = site.labelled("toilet", (width, depth, height)), depth / 2 - 0.1
    if has_tank:
        clutter(site.moved(0, back, height), 0.3, 0.1, 12)
    if model:
        piece.add(ORIGIN, (width, depth, height), white, model.mesh)
        return
    lid_closed = dice.chance(0.55)
    piece.add((0, 0.08, 0), (0.22, depth - 0.25, 0.38), white, SOFT_BOX)
    piece.add((0, -0.11, 0), (0.37, depth - 0.22, 0.39), white, BOWL)
    piece.add((0, -0.11, 0.39), (0.38, depth - 0.22, 0.035), white, CYLINDER if lid_closed else RING)
    if not has_tank:
        piece.add((0, back + 0.02, 0.3), (0.05, 0.05, 0.5), site.palette.metal)  # the flush pipe
        return
    piece.add((0, back, 0.37), (width, 0.2, height - 0.39), white, SOFT_BOX)
    piece.add((0, back - 0.005, height - 0.04), (width + 0.02, 0.22, 0.04), white, SOFT_BOX)
    if not lid_closed:
        piece.add((0, back - 0.11, 0.62), (0.37, 0.43, 0.025), white, CYLINDER, tilt=1.5)


def bathtub(site: Site, width: float, depth: float) -> None:
    """A tub with its tiled wall, its tap and often a shower curtain."""
    dice, palette = site.dice, site.palette
    height, model = dice.uniform(0.38, 0.6), site.room.model("bathtub", chance=0.3)
    size = (width, depth, height)
    site.labelled("bathtub", size).add(ORIGIN, size, palette.white, model.mesh if model else TUB)
    clutter(site.moved(0, depth / 2 - 0.06, height), width, 0.05, 15)
    site.add((0, depth / 2, height), (width, 0.03, dice.uniform(0.8, 1.6)), palette.wall_tiles())
    site.add((dice.side() * (width / 2 - 0.06), 0, height + 0.1), (0.14, 0.06, 0.06), palette.metal)
    if dice.chance(0.6):
        drawn, hem = width * dice.uniform(0.15, 0.6), dice.uniform(0.15, 0.5)
        base = (dice.side() * (width - drawn) / 2, dice.uniform(-0.04, 0.1) - depth / 2, hem)
        site.add(base, (drawn, 0.08, 1.95 - hem), dice.one_of(palette.white, palette.fabric()), CURTAIN)


def pedestal_basin(site: Site, width: float, depth: float) -> None:
    white = site.palette.white
    site.add((0, 0, 0.65), (width, depth, 0.2), white, TUB)
    site.add((0, 0.05, 0), (0.2, 0.2, 0.68), white, CYLINDER)


def vanity(site: Site, width: float, depth: float) -> None:
    """A bathroom counter with a basin and a mirror."""
    dice, palette = site.dice, site.palette
    height, wood = dice.uniform(0.76, 0.88), palette.wood()
    worktop = dice.one_of(palette.white, palette.mix(texture="stone"))
    _counter(site, (width, depth, height), wood, worktop, model_chance=0)
    _sink(site.moved(z=height), width, depth, palette.white, RING)
    mirror(site.moved(0, depth / 2, height + 0.2), 0.9 * width, dice.uniform(0.6, 1), wood)


def kitchen_counter(site: Site, width: float, depth: float, wood: Paint, worktop: Paint, island: bool = False) -> None:
    dice = site.dice
    height = dice.uniform(0.86, 0.94)
    _counter(site, (width, depth, height), wood, worktop, model_chance=0.25)
    if dice.chance(0.5):
        _sink(site.moved(z=height), width, depth, site.palette.plain(0.05), TUB)
    for _ in range(int(width * dice.random())):
        small_thing(site.moved(dice.within(0.4) * width, 0.08, height), "appliance", 0.5, yaw=0)
    if not island and dice.chance(0.85):
        above = site.moved(0, depth / 2 - 0.17, dice.uniform(1.35, 1.5))
        carcass(above, (width, 0.34, dice.uniform(0.65, 0.85)), wood, columns=2 * _units_in(width), doors=True)


def _units_in(width: float) -> int:
    return max(1, round(width / 0.9))


def _counter(site: Site, size: Size, wood: Paint, worktop: Paint, model_chance: float) -> None:
    """A row of base units, each of which is a kitchen model with the given chance."""
    width, depth, height = size
    units = _units_in(width)
    for x in centres(width, units):
        if model := site.room.model("kitchen_low", model_chance):
            site.add((x, 0, 0), (width / units, depth, height), OWN_COLOURS, model.mesh)
        else:
            doors, unit = site.dice.chance(0.8), (width / units + 0.02, depth, height)
            carcass(site.moved(x), unit, wood, 1 if doors else 3, columns=2, clearance=0.08, doors=doors, top=worktop)
    site.add((0, 0.04, 0), (width - 0.03, depth - 0.1, 0.1), site.palette.black)
    clutter(site.moved(0, 0.15 * depth, height), width, 0.6 * depth, 10)


def _sink(top: Site, width: float, depth: float, paint: Paint, shape: int) -> None:
    x = top.dice.within(0.4) * max(0, width - 0.6)
    top.add((x, -0.02, -0.01), (0.5, 0.7 * depth, 0.025), paint, shape)
    top.add((x, 0.33 * depth, 0), (0.04, 0.12, top.dice.uniform(0.1, 0.3)), top.palette.plain(0.05), CYLINDER)
