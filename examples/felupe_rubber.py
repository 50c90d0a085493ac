"""A rubber block that FElupe stretches by half, with saamg in its Newton iteration.

python felupe_rubber.py [points along an edge]
"""

import sys

import felupe as fem
import numpy as np
import saamg
import scipy.sparse as sp


class TangentSolver:
    """FElupe's `solver`. It keeps one set-up for all tangents, which come without supports."""

    def __init__(self, field: fem.FieldContainer, boundaries: dict[str, fem.Boundary]) -> None:
        _, free = fem.dof.partition(field, boundaries)
        self.field, self.dofs = field[0], np.divmod(free, field[0].dim)
        self.solver: saamg.Solver | None = None
        self.iterations: list[int] = []

    def __call__(self, K: sp.csr_matrix, f: np.ndarray) -> np.ndarray:
        deformed = self.field.region.mesh.points + self.field.values
        if self.solver is None:
            self.solver = saamg.Solver(K, coords=deformed, dofs=self.dofs)
        else:
            self.solver.update(K, coords=deformed)
        u = self.solver.solve(f)
        self.iterations.append(self.solver.statistics["iterations"])
        return u


def stretch(points: int, with_saamg: bool = True) -> np.ndarray:
    """The displacements of the last step."""
    region = fem.RegionHexahedron(fem.Cube(n=points))
    field = fem.FieldContainer([fem.Field(region, dim=3)])
    boundaries = fem.dof.uniaxial(field, clamped=True, return_loadcase=False)
    solid = fem.SolidBody(fem.NeoHooke(mu=1.0, bulk=20.0), field)
    step = fem.Step([solid], {boundaries["move"]: [0.25, 0.5]}, boundaries)

    if with_saamg:
        solver = TangentSolver(field, boundaries)
        fem.Job([step]).evaluate(solver=solver, verbose=False)
        print(f"{field[0].values.size} unknowns; iterations for each tangent:", *solver.iterations)
    else:
        fem.Job([step]).evaluate(verbose=False)
    return field[0].values


if __name__ == "__main__":
    u = stretch(int(sys.argv[1]) if len(sys.argv) > 1 else 21)
    print(f"the waist narrows by {-u[:, 1].min():.1%}")
