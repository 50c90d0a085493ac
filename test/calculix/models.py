"""The benchmark's models, in N, mm and t. A smaller `scale` gives smaller elements."""

import itertools
import math
from collections.abc import Callable
from functools import partial

from mesh import Mesh, Part, Point, plane

BOLTS = [(55 * math.cos(k * math.tau / 6), 55 * math.sin(k * math.tau / 6)) for k in range(6)]
CLAMP = ("*BOUNDARY", "ROOT,1,3")
STATIC = ("*STEP", "*STATIC", *CLAMP)


def steel(mesh: Mesh, *more: str) -> None:
    mesh.add("*MATERIAL, NAME=STEEL", "*ELASTIC", "210000,0.3", "*DENSITY", "7.8e-9", *more)


def solid(mesh: Mesh, *more: str) -> None:
    steel(mesh, *more)
    mesh.add("*SOLID SECTION, ELSET=BODY, MATERIAL=STEEL")


def end_step(mesh: Mesh, *cards: str, output: str = "U") -> Mesh:
    mesh.add(*cards, "*NODE PRINT, NSET=TIP", output, "*END STEP")
    return mesh


def cylinder(tag: int, x: float, y: float, ends: tuple[float, float], radius: float) -> str:
    return f"Cylinder({tag}) = {{{x}, {y}, {ends[0]}, 0, 0, {ends[1] - ends[0]}, {radius}}};"


def boolean(operation: str, tag: int, first: int, last: int) -> str:
    """Of the volume `first` with those after it."""
    operands = f"{{Volume{{{first}}}; Delete;}}{{Volume{{{first + 1}:{last}}}; Delete;}}"
    return f"Boolean{operation}({tag}) = {operands};"


def flange_geometry(side: int) -> str:
    steps = [cylinder(1, 0, 0, (0, 12 * side), 70), cylinder(2, 0, 0, (0, 80 * side), 38)]
    steps += [boolean("Union", 10, 1, 2), cylinder(11, 0, 0, (-90, 90), 30)]
    steps += [cylinder(tag, x, y, (-90, 90), 6) for tag, (x, y) in enumerate(BOLTS, 12)]
    return "\n".join([*steps, boolean("Difference", 20, 10, 17)])


def bolts_geometry() -> str:
    steps = []
    for tag, (x, y) in zip(itertools.count(1, 4), BOLTS):
        steps += [cylinder(tag, x, y, (-12, 12), 5), cylinder(tag + 1, x, y, (12, 18), 10)]
        steps += [cylinder(tag + 2, x, y, (-18, -12), 10), boolean("Union", tag + 3, tag, tag + 2)]
    return "\n".join(steps)


def flanges(scale: float) -> tuple[Mesh, Part, Part]:
    """Two pipes that meet in flanges, with meshes that do not match."""
    mesh = Mesh()
    upper = mesh.tetrahedra("BODY", flange_geometry(1), 7 * scale)
    lower = mesh.tetrahedra("BODY", flange_geometry(-1), 8 * scale)
    mesh.surface("UPPER", upper, plane(2, 0))
    mesh.surface("LOWER", lower, plane(2, 0))
    mesh.node_set("ROOT", plane(2, -80))
    mesh.node_set("TIP", plane(2, 80))
    return mesh, upper, lower


def tie(mesh: Mesh, slave: str, master: str) -> None:
    mesh.add(f"*TIE, NAME={slave}, POSITION TOLERANCE=0.1", f"{slave},{master}")


def tied_flanges(scale: float, *material: str) -> Mesh:
    mesh, _, _ = flanges(scale)
    tie(mesh, "UPPER", "LOWER")
    solid(mesh, *material)
    return mesh


def tied(scale: float) -> Mesh:
    return end_step(tied_flanges(scale), *STATIC, "*CLOAD", "TIP,1,20")


def rigid(scale: float) -> Mesh:
    mesh = tied_flanges(scale)
    centre, turn = mesh.node((0, 0, 80)), mesh.node((0, 0, 80))
    mesh.add(f"*RIGID BODY, NSET=TIP, REF NODE={centre}, ROT NODE={turn}")
    return end_step(mesh, *STATIC, "*CLOAD", f"{centre},1,5000", f"{turn},3,1e5")


def coupled(scale: float) -> Mesh:
    mesh = tied_flanges(scale)
    centre = mesh.node((0, 0, 80))
    mesh.part("DCOUP3D", "HUB", [[centre]])
    mesh.add("*DISTRIBUTING COUPLING, ELSET=HUB", "TIP,1.")
    return end_step(mesh, *STATIC, "*CLOAD", f"{centre},1,5000")


def bolted(scale: float, *friction: str) -> Mesh:
    """The bolts are tightened by cooling, and press the flanges into contact."""
    mesh, upper, lower = flanges(scale)
    first = len(mesh.points) + 1
    bolts = mesh.tetrahedra("BODY", bolts_geometry(), 6 * scale)
    mesh.add("*NSET, NSET=BOLTS, GENERATE", f"{first},{len(mesh.points)}")
    for name, flange, height in (("HEADS", upper, 12), ("NUTS", lower, -12)):
        mesh.surface(name, bolts, plane(2, height))
        mesh.surface(f"UNDER{name}", flange, plane(2, height))
        tie(mesh, name, f"UNDER{name}")
    solid(mesh, "*EXPANSION", "1e-5")
    mesh.add("*SURFACE INTERACTION, NAME=FACES")
    mesh.add("*SURFACE BEHAVIOR, PRESSURE-OVERCLOSURE=LINEAR", "2e6,1", *friction)
    mesh.add("*CONTACT PAIR, INTERACTION=FACES, TYPE=SURFACE TO SURFACE", "UPPER,LOWER")
    mesh.add("*INITIAL CONDITIONS, TYPE=TEMPERATURE", "NODES,0")
    return end_step(mesh, *STATIC, "*TEMPERATURE", "BOLTS,-100", "*CLOAD", "TIP,1,20")


def rubbing(scale: float) -> Mesh:
    return bolted(scale, "*FRICTION", "0.2,2e4")


def plastic(scale: float) -> Mesh:
    mesh = tied_flanges(scale, "*PLASTIC", "250,0", "450,0.2")
    cards = ("*STEP, NLGEOM", "*STATIC", "0.5,1", *CLAMP, "TIP,1,1,0.7")
    return end_step(mesh, *cards)


def vibrating(scale: float) -> Mesh:
    return end_step(tied_flanges(scale), "*STEP", "*FREQUENCY", "10", *CLAMP)


def floating(scale: float) -> Mesh:
    return end_step(tied_flanges(scale), "*STEP", "*FREQUENCY", "10")


def buckling(scale: float) -> Mesh:
    mesh = tied_flanges(scale)
    mesh.add("*STEP", "*BUCKLE", "3", *CLAMP, "*CLOAD", "TIP,3,-1000", "*END STEP")
    return mesh


def heated(scale: float) -> Mesh:
    mesh = tied_flanges(scale, "*CONDUCTIVITY", "50")
    mesh.add("*INITIAL CONDITIONS, TYPE=TEMPERATURE", "NODES,20")
    cards = ("*STEP", "*HEAT TRANSFER, STEADY STATE", "*BOUNDARY", "ROOT,11,11,200")
    return end_step(mesh, *cards, "*CFLUX", "TIP,11,-10", output="NT")


def divisions(scale: float, *counts: int) -> list[int]:
    return [max(1, round(count / scale)) for count in counts]


def bar_mesh(kind: str, scale: float, *material: str) -> Mesh:
    """A quarter of a ring."""

    def place(along: float, across: float, up: float) -> Point:
        radius, angle = 150 - 40 * across, along * math.pi / 2
        return radius * math.cos(angle), radius * math.sin(angle), 20 * up

    mesh = Mesh()
    mesh.grid(kind, "BODY", divisions(scale, 72, 14, 7), place)
    mesh.node_set("ROOT", plane(1, 0))
    mesh.node_set("TIP", plane(0, 0))
    solid(mesh, *material)
    return mesh


def bar(kind: str, scale: float) -> Mesh:
    return end_step(bar_mesh(kind, scale), *STATIC, "*CLOAD", "TIP,3,1")


def hang(mesh: Mesh, thickness: float) -> Mesh:
    """Shells that are clamped at x = 0, under their own weight."""
    mesh.node_set("ROOT", plane(0, 0))
    mesh.node_set("TIP", plane(0, 2000))
    steel(mesh)
    mesh.add("*SHELL SECTION, ELSET=BODY, MATERIAL=STEEL", str(thickness))
    return end_step(mesh, *STATIC, "*DLOAD", "BODY,GRAV,9810,0,0.3,-1")


def roof(kind: str, scale: float) -> Mesh:
    def place(along: float, across: float) -> Point:
        angle = 1.4 * (across - 0.5)
        return 2000 * along, 1000 * math.sin(angle), 1000 * math.cos(angle)

    mesh = Mesh()
    mesh.grid(kind, "BODY", divisions(scale, 48, 36), place)
    return hang(mesh, 5)


def girder(scale: float) -> Mesh:
    """A box section, along whose folds CalculiX generates knots."""

    def place(a: complex, b: complex, along: float, across: float) -> Point:
        point = a + across * (b - a)
        return 2000 * along, point.real, point.imag

    mesh = Mesh()
    for a, b in itertools.pairwise((0, 200, 200 + 200j, 200j, 0)):
        mesh.grid("S8R", "BODY", divisions(scale, 64, 7), partial(place, a, b))
    return hang(mesh, 4)


MODELS: dict[str, Callable[[], Mesh]] = {
    "tie": partial(tied, 0.7),
    "rigid_body": partial(rigid, 1),
    "coupling": partial(coupled, 1),
    "contact": partial(bolted, 1.5),
    "friction": partial(rubbing, 1.5),
    "plasticity": partial(plastic, 1.5),
    "frequencies": partial(vibrating, 1),
    "free_frequencies": partial(floating, 1),
    "buckling": partial(buckling, 1),
    "heat": partial(heated, 0.7),
    "bar_C3D8I": partial(bar, "C3D8I", 1),
    "roof_S4": partial(roof, "S4", 0.5),
    "roof_S8R": partial(roof, "S8R", 0.7),
    "girder_S8R": partial(girder, 0.7),
    "large_tie": partial(tied, 0.245),
}
