"""Draw a structure from its VTK file, deformed: its ranks on the left, its stress on the right.

A file with modes gets their shapes instead.
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

Reals = NDArray[np.float64]
Indices = NDArray[np.int64]

# The faces of a cell, by its number of corners.
FACES = {
    3: [[0, 1, 2]],
    4: [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]],
    8: [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]],
}


@dataclass
class Grid:
    points: Reals
    cells: Indices
    displacement: Reals
    modes: list[Reals]
    von_mises: Reals
    rank: Indices


def read(path: Path) -> Grid:
    """Reads what the structures program writes, and no other VTK file."""
    data, position = path.read_bytes(), 0

    def array(heading: bytes, kind: str, width: int) -> Reals:
        """The heading's group counts the rows."""
        nonlocal position
        found = re.compile(heading).search(data, position)
        if not found:
            raise SystemExit(f"picture: {path} was not written by the structures program")
        values = np.frombuffer(data, kind, int(found[1]) * width, found.end())
        position = found.end() + values.nbytes
        return values.astype(np.float64).reshape(-1, width)

    points = array(rb"POINTS (\d+) float\n", ">f4", 3)
    cells = array(rb"CELLS \d+ (\d+)\n", ">i4", 1).astype(np.int64)
    modes = re.search(rb"\nFIELD modes (\d+)\n", data)
    return Grid(
        points,
        cells.reshape(-1, int(cells[0, 0]) + 1)[:, 1:],
        array(rb"POINT_DATA (\d+)\n.*\n", ">f4", 3),
        [
            array(rb"mode_\d+ 3 (\d+) float\n", ">f4", 3)
            for _ in range(int(modes[1]) if modes else 0)
        ],
        array(rb"CELL_DATA (\d+)\n.*\n.*\n", ">f4", 1).ravel(),
        array(rb"rank 1 (\d+) int\n", ">i4", 1).ravel().astype(np.int64),
    )


def surface(cells: Indices) -> tuple[Indices, Indices]:
    """The faces that only one cell has, and those cells."""
    pattern = np.array(FACES[cells.shape[1]])
    faces = cells[:, pattern].reshape(-1, pattern.shape[1])
    _, first, count = np.unique(np.sort(faces), axis=0, return_index=True, return_counts=True)
    outer = first[count == 1]
    return faces[outer], outer // len(pattern)


def view(points: Reals, azimuth: float, elevation: float) -> Reals:
    """Coordinates to the right, up, and towards the viewer."""
    a, e = np.radians([azimuth, elevation])
    right = np.array([-np.sin(a), np.cos(a), 0])
    towards = np.array([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)])
    return np.asarray(points @ np.array([right, np.cross(towards, right), towards]).T)


def paint(axes: Axes, polygons: Reals, colours: Reals) -> None:
    """Paints the faces that look at the viewer, the farthest first."""
    normals = np.cross(polygons[:, 1] - polygons[:, 0], polygons[:, 2] - polygons[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    shaded = colours[:, :3] * (0.75 + 0.25 * normals @ [-0.3, 0.6, 0.74])[:, None]
    order = np.argsort(polygons[:, :, 2].mean(axis=1))
    order = order[normals[order, 2] > 0]
    faces = PolyCollection(list(polygons[order, :, :2]), linewidths=0.3)
    faces.set(facecolor=shaded[order], edgecolor=0.7 * shaded[order])
    axes.add_collection(faces)
    axes.autoscale()
    axes.set_aspect("equal")
    axes.set_axis_off()


def draw_statics(grid: Grid, azimuth: float, elevation: float) -> Figure:
    size = np.ptp(grid.points, axis=0).max()
    scale = float(f"{0.15 * size / np.abs(grid.displacement).max():.1g}")
    faces, cells = surface(grid.cells)
    polygons = view(grid.points + scale * grid.displacement, azimuth, elevation)[faces]
    stress = grid.von_mises[cells] / 1e6
    colours = ScalarMappable(Normalize(0, float(np.percentile(stress, 99.5))), "turbo")

    figure = plt.figure(figsize=(10, 3.4), layout="constrained")
    left = figure.add_subplot(1, 2, 1, title=f"{grid.rank.max() + 1} ranks")
    right = figure.add_subplot(1, 2, 2, title=f"Displacement magnified {scale:.0f} times")
    paint(left, polygons, np.asarray(colormaps["Set2"](grid.rank[cells] % 8)))
    paint(right, polygons, np.asarray(colours.to_rgba(stress)))
    figure.colorbar(colours, ax=right, label="von Mises stress, MPa", shrink=0.8, extend="max")
    return figure


def draw_modes(grid: Grid, azimuth: float, elevation: float) -> Figure:
    size, rows = np.ptp(grid.points, axis=0).max(), (len(grid.modes) + 2) // 3
    faces, _ = surface(grid.cells)
    figure = plt.figure(figsize=(10, 2.3 * rows), layout="constrained")
    for number, shape in enumerate(grid.modes, 1):
        motion = np.linalg.norm(shape, axis=1)
        points = view(grid.points + 0.12 * size / motion.max() * shape, azimuth, elevation)
        colours = colormaps["turbo"](motion[faces].mean(axis=1) / motion.max())
        axes = figure.add_subplot(rows, 3, number, title=f"Mode {number}")
        paint(axes, points[faces], np.asarray(colours))
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vtk", type=Path)
    parser.add_argument("png", type=Path)
    parser.add_argument("--azimuth", type=float, default=20, help="degrees round z, from x")
    parser.add_argument("--elevation", type=float, default=30, help="degrees above the x-y plane")
    args = parser.parse_args()
    grid = read(args.vtk)
    figure = (draw_modes if grid.modes else draw_statics)(grid, args.azimuth, args.elevation)
    figure.savefig(args.png, dpi=90)
    Image.open(args.png).quantize(256, Image.Quantize.FASTOCTREE).save(args.png, optimize=True)


if __name__ == "__main__":
    main()
