"""Sofas, armchairs and chairs."""

from dataclasses import dataclass
from math import tau

from indoor3d_core.synth.meshes import Size
from indoor3d_core.synth.palette import OWN_COLOURS, Paint
from indoor3d_core.synth.pieces.joinery import centres, four_legs
from indoor3d_core.synth.room import ORIGIN, Room, Site
from indoor3d_core.synth.shapes import CUSHION, LUMPS, SOFT_BOX

_SOFA_DEPTH_LIMIT = 1.2
"""A deeper sofa goes round a corner."""

_BACK_RAILS: dict[str, list[tuple[float, float]]] = {
    "solid": [(0, 1.0)],
    "panel": [(0.45, 0.55)],
    "ladder": [(0.25, 0.14), (0.55, 0.14), (0.85, 0.15)],
    "spindle": [(0.8, 0.2)],
    "swivel": [(0.12, 0.88)],
}
"""For each kind of chair, where each rail starts and how tall it is, as shares of the back's height."""
_RECLINE = 0.15


def sofa(site: Site, width: float, depth: float) -> None:
    _upholstered(site, width, depth, "sofa", role="corner_sofa" if depth > _SOFA_DEPTH_LIMIT else "sofa")


def armchair(site: Site, width: float, depth: float) -> None:
    _upholstered(site, width, depth, "chair", role="armchair")


def _upholstered(site: Site, width: float, depth: float, name: str, role: str) -> None:
    dice, palette = site.dice, site.palette
    height, seat, cloth = dice.uniform(0.72, 1.0), dice.uniform(0.4, 0.5), palette.fabric()
    piece = site.labelled(name, (width, depth, height))
    if model := site.room.model(role, chance=0.7 if role == "corner_sofa" else 0.5):
        piece.add(ORIGIN, (width, depth, height), dice.one_of(OWN_COLOURS, cloth, cloth), model.mesh)
    elif role == "corner_sofa":
        bench, wing = dice.uniform(0.85, 1.0), dice.uniform(0.75, 0.95)
        _couch(piece.moved(y=(depth - bench) / 2), (width, bench, height), seat, cloth)
        chaise = piece.moved(dice.side() * (width - wing) / 2, 0.05 - bench / 2)
        chaise.add((0, 0, 0.04), (wing, depth - bench + 0.1, seat - 0.16), cloth, SOFT_BOX)
        chaise.add((0, 0, seat - 0.17), (wing, depth - bench + 0.1, 0.18), cloth, SOFT_BOX)
    else:
        _couch(piece, (width, depth, height), seat, cloth)
    for _ in range(dice.randint(0, int(2 * width))):
        base = (dice.within(width / 2 - 0.35), depth / 2 - 0.48, seat)
        pillow = (dice.uniform(0.35, 0.5), 0.16, dice.uniform(0.3, 0.45))
        shape = CUSHION if dice.chance(0.75) else dice.choice(LUMPS)
        piece.add(base, pillow, palette.fabric(), shape, dice.jitter(0.3), dice.uniform(-0.8, -0.2))


def _couch(site: Site, size: Size, seat: float, cloth: Paint) -> None:
    dice = site.dice
    width, depth, height = size
    arm = dice.uniform(0.1, 0.28) * min(1, width / 1.2) if dice.chance(0.9) else 0
    clearance, padding = dice.uniform(0.01, 0.13), dice.one_of(SOFT_BOX, SOFT_BOX, CUSHION)
    four_legs(site, (width - 0.1, depth - 0.1, 0.15), 0.05, site.palette.black)
    site.add((0, 0, clearance), (width - 0.04, depth - 0.04, seat - clearance - 0.1), cloth, SOFT_BOX)
    back = (width - 0.03, 0.2, height - clearance - dice.uniform(0, 0.1))
    site.add((0, depth / 2 - 0.1, clearance), back, cloth, SOFT_BOX)
    places = max(1, round(width / dice.uniform(0.7, 1)))
    cushion = 1.03 * (width - 2 * arm) / places
    for x in centres(width - 2 * arm, places):
        site.add((x, -0.08, seat - 0.17), (cushion, depth - 0.16, 0.18), cloth, padding)
        site.add((x, depth / 2 - 0.3, seat - 0.04), (cushion, 0.24, height - seat + 0.04), cloth, padding, tilt=-0.22)
    if arm:
        armrest = (arm, depth, dice.uniform(0.55, 0.72) - clearance)
        for side in (-1, 1):
            site.add((side * (width - arm) / 2, 0, clearance), armrest, cloth, SOFT_BOX)


@dataclass(frozen=True)
class ChairDesign:
    """Chairs come in matching sets, so they are designed once and built many times."""

    size: Size
    paint: Paint
    mesh: int | None = None
    """A model. Without one, the fields below describe the chair."""
    cloth: Paint = OWN_COLOURS
    back: str = "solid"
    arms: bool = False
    seat_height: float = 0.46


def design_chair(room: Room, role: str = "chair", scale: float = 1.0) -> ChairDesign:
    """`role` is `chair`, `office_chair` or `armchair`. Children's chairs have a `scale` below 1."""
    dice, palette = room.dice, room.palette
    if model := room.resized_model(role, chance={"chair": 0.65, "office_chair": 0.5, "armchair": 1.0}[role]):
        width, depth, height = model.size
        size = (max(width, 0.42) * scale, max(depth, 0.45) * scale, max(height, 0.76) * scale)
        return ChairDesign(size, dice.one_of(OWN_COLOURS, palette.wood(), palette.plain()), model.mesh)
    if role == "office_chair":
        size = (dice.uniform(0.55, 0.68), dice.uniform(0.55, 0.68), dice.uniform(0.85, 1.2))
        cloth = dice.one_of(palette.black, palette.plain())
        return ChairDesign(size, palette.black, cloth=cloth, back="swivel", arms=dice.chance(0.75))
    size = (dice.uniform(0.42, 0.56) * scale, dice.uniform(0.46, 0.58) * scale, dice.uniform(0.78, 1.08) * scale)
    wood = palette.wood()
    cloth, back = dice.one_of(wood, palette.fabric()), dice.one_of("solid", "panel", "ladder", "spindle")
    return ChairDesign(size, wood, cloth=cloth, back=back, arms=dice.chance(0.25), seat_height=0.46 * scale)


def chair(site: Site, design: ChairDesign) -> None:
    width, depth, height = design.size
    piece = site.labelled("chair", design.size)
    if design.mesh is not None:
        piece.add(ORIGIN, design.size, design.paint, design.mesh)
    else:
        _chair_seat(piece, design)
        _chair_back(piece.moved(0, depth / 2 - 0.1, design.seat_height), design)
    if site.dice.chance(0.08 * site.room.mess):
        jacket = (width, 0.2, 0.53 * height)
        piece.add((0, depth / 2 - 0.07, height / 2), jacket, site.palette.fabric(), site.dice.choice(LUMPS))


def _chair_seat(site: Site, design: ChairDesign) -> None:
    (width, depth, _), seat, paint = design.size, design.seat_height, design.paint
    site.add((0, -0.02, seat - 0.07), (width - 0.06 * design.arms, depth - 0.07, 0.08), design.cloth, SOFT_BOX)
    if design.back == "swivel":
        site.add((0, 0, 0.05), (0.06, 0.06, seat - 0.1), paint)
        for spoke in range(5):
            site.moved(yaw=spoke * tau / 5).add((0.15, 0, 0.03), (0.3, 0.045, 0.06), paint)
    else:
        four_legs(site, (width - 0.02, depth - 0.08, seat - 0.03), 0.04, paint)
    if design.arms:
        for x in (0.025 - width / 2, width / 2 - 0.025):
            site.add((x, 0, seat + 0.18), (0.05, 0.7 * depth, 0.035), paint)
            site.add((x, -depth / 4, seat - 0.04), (0.035, 0.04, 0.22), paint)


def _chair_back(site: Site, design: ChairDesign) -> None:
    width, height, paint = design.size[0], design.size[2] - design.seat_height, design.paint
    swivel = design.back == "swivel"
    if swivel:
        site.add((0, 0, -0.05), (0.07, 0.03, 0.3), paint)
    else:
        for x in (0.03 - width / 2, width / 2 - 0.03):
            site.add((x, 0, 0), (0.04, 0.035, height - 0.01), paint, tilt=-_RECLINE)
    if design.back == "spindle":
        for x in centres(0.64 * width, 4):
            site.add((x, 0, 0), (0.035, 0.02, height - 0.04), paint, tilt=-_RECLINE)
    thickness = 0.08 if design.back in ("solid", "swivel") else 0.035
    finish = paint if design.back in ("ladder", "spindle") else design.cloth
    for start, share in _BACK_RAILS[design.back]:
        base, rail = (0, _RECLINE * start * height, start * height), (width - 0.1 * swivel, thickness, share * height)
        site.add(base, rail, finish, CUSHION if swivel else SOFT_BOX, tilt=-_RECLINE)
