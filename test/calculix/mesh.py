"""Meshes for CalculiX decks: tetrahedra from Gmsh, and mapped grids of bricks and shells."""

import itertools
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Point = tuple[float, float, float]
Region = Callable[[Point], bool]
Part = dict[int, list[int]]  # the nodes of each element

# The corners of the faces S1, S2 and so on, by the number of an element's nodes.
FACES: dict[int, Sequence[tuple[int, ...]]] = {
    8: [(0, 1, 2, 3), (4, 5, 6, 7), (0, 1, 4, 5), (1, 2, 5, 6), (2, 3, 6, 7), (0, 3, 4, 7)],
    10: [(0, 1, 2), (0, 1, 3), (1, 2, 3), (0, 2, 3)],
}
SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
CELLS: dict[str, Sequence[tuple[float, ...]]] = {
    "S4": SQUARE,
    "S8R": [*SQUARE, (0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)],
    "C3D8": [(*corner, level) for level in (0, 1) for corner in SQUARE],
}
CELLS["C3D8I"] = CELLS["C3D8"]


def plane(axis: int, at: float) -> Region:
    return lambda point: abs(point[axis] - at) < 1e-6


def gmsh_mesh(geometry: str, size: float) -> tuple[list[Point], list[list[int]]]:
    """Points, and quadratic tetrahedra that count them from 0 in CalculiX's order."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "part.geo")
        script.write_text(f'SetFactory("OpenCASCADE");\n{geometry}\n')
        flags = ["-3", "-order", "2", "-clmax", str(size), "-format", "msh22", "-v", "0"]
        subprocess.run(["gmsh", str(script), *flags], check=True)
        sections = script.with_suffix(".msh").read_text().split("$")
    nodes, elements = (
        [line.split() for line in section.splitlines()[2:]]
        for section in sections
        if section.startswith(("Nodes", "Elements"))
    )
    index = {words[0]: k for k, words in enumerate(nodes)}
    order = (*range(-10, -2), -1, -2)
    return (
        [(float(x), float(y), float(z)) for _, x, y, z in nodes],
        [[index[words[k]] for k in order] for words in elements if words[1] == "11"],
    )


@dataclass
class Mesh:
    """A deck's nodes, and the cards that follow them."""

    points: list[Point] = field(default_factory=list)
    cards: list[str] = field(default_factory=list)
    elements: int = 0
    grid_nodes: dict[Point, int] = field(default_factory=dict)

    def add(self, *lines: str) -> None:
        self.cards += lines

    def node(self, point: Point) -> int:
        self.points.append(point)
        return len(self.points)

    def part(self, kind: str, name: str, cells: Iterable[list[int]]) -> Part:
        part = dict(enumerate(cells, self.elements + 1))
        self.elements += len(part)
        self.add(f"*ELEMENT, TYPE={kind}, ELSET={name}")
        self.cards += (",".join(map(str, (number, *nodes))) for number, nodes in part.items())
        return part

    def tetrahedra(self, name: str, geometry: str, size: float) -> Part:
        points, cells = gmsh_mesh(geometry, size)
        numbers = [self.node(point) for point in points]
        return self.part("C3D10", name, ([numbers[k] for k in cell] for cell in cells))

    def grid_node(self, point: Point) -> int:
        key = (round(point[0], 6), round(point[1], 6), round(point[2], 6))
        if key not in self.grid_nodes:
            self.grid_nodes[key] = self.node(point)
        return self.grid_nodes[key]

    def grid(self, kind: str, name: str, counts: list[int], place: Callable[..., Point]) -> Part:
        """`place` maps the unit square or cube. Grids share the nodes where they meet."""

        def node(cell: tuple[int, ...], offset: tuple[float, ...]) -> int:
            at = ((k + step) / n for k, step, n in zip(cell, offset, counts, strict=True))
            return self.grid_node(place(*at))

        cells = itertools.product(*map(range, counts))
        return self.part(kind, name, [[node(cell, at) for at in CELLS[kind]] for cell in cells])

    def node_set(self, name: str, region: Region) -> None:
        self.add(f"*NSET, NSET={name}")
        self.cards += (str(k) for k, point in enumerate(self.points, 1) if region(point))

    def surface(self, name: str, solids: Part, region: Region) -> None:
        self.add(f"*SURFACE, NAME={name}")
        for number, nodes in solids.items():
            for face, corners in enumerate(FACES[len(nodes)], 1):
                if all(region(self.points[nodes[k] - 1]) for k in corners):
                    self.add(f"{number},S{face}")

    def write(self, path: Path) -> Path:
        nodes = (f"{k},{x:.10g},{y:.10g},{z:.10g}" for k, (x, y, z) in enumerate(self.points, 1))
        path.write_text("\n".join(("*NODE, NSET=NODES", *nodes, *self.cards, "")))
        return path
