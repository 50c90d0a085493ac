"""A cantilever under its own weight in FEniCSx, solved by CG with GAMG and with libsaamg.

    export PETSC_OPTIONS="-dll_append /usr/local/lib/libsaamg_petsc.so"
    mpiexec -n 2 python fenicsx_beam.py --cells 8

It fails unless the solutions agree with each other, and the deflection with beam theory.
"""

# mypy: disable-error-code="import-not-found"
import argparse
import sys
from dataclasses import dataclass

import numpy as np
import ufl
from dolfinx import fem, mesh
from dolfinx.fem.petsc import assemble_matrix, assemble_vector
from mpi4py import MPI
from petsc4py import PETSc

LENGTH, YOUNG, POISSON, WEIGHT = 10.0, 210e9, 0.3, 77e3  # steel, with a section of 1 by 1
COMM = MPI.COMM_WORLD

CG = {"ksp_type": "cg", "ksp_rtol": "1e-8", "ksp_norm_type": "unpreconditioned"}
PRECONDITIONERS = {
    "gamg": {"pc_type": "gamg"},
    "saamg": {"pc_type": "saamg"},
    "saamg_mixed": {"pc_type": "saamg", "pc_saamg_precision": "mixed"},
}


@dataclass
class Result:
    u: PETSc.Vec
    iterations: int
    seconds: float


def create_space(cells: int, degree: int) -> fem.FunctionSpace:
    corners = [np.zeros(3), np.array([LENGTH, 1.0, 1.0])]
    beam = mesh.create_box(COMM, corners, [round(LENGTH * cells), cells, cells])
    return fem.functionspace(beam, ("Lagrange", degree, (3,)))


def assemble(space: fem.FunctionSpace) -> tuple[PETSc.Mat, PETSc.Vec]:
    """K, with the rigid-body modes as its near null space, and f. The end x = 0 is clamped.

    Both borrow a communicator from the space, which must outlive them.
    """
    clamped = fem.locate_dofs_geometrical(space, lambda x: np.isclose(x[0], 0))
    support = fem.dirichletbc(np.zeros(3), clamped, space)

    u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
    shear = YOUNG / (2 * (1 + POISSON))
    lame = 2 * shear * POISSON / (1 - 2 * POISSON)
    stress = 2 * shear * ufl.sym(ufl.grad(u)) + lame * ufl.div(u) * ufl.Identity(3)
    stiffness = assemble_matrix(fem.form(ufl.inner(stress, ufl.grad(v)) * ufl.dx), bcs=[support])
    stiffness.assemble()
    stiffness.setOption(PETSc.Mat.Option.SPD, True)
    load = assemble_vector(fem.form(-WEIGHT * v[2] * ufl.dx))
    load.ghostUpdate(PETSc.InsertMode.ADD, PETSc.ScatterMode.REVERSE)
    support.set(load.array_w)

    xyz = stiffness.createVecRight()
    xyz.setArray(space.tabulate_dof_coordinates()[: space.dofmap.index_map.size_local].ravel())
    stiffness.setNearNullSpace(PETSc.NullSpace().createRigidBody(xyz))
    return stiffness, load


def solve(name: str, stiffness: PETSc.Mat, load: PETSc.Vec) -> Result:
    """Times the set-up and the solve. PETSC_OPTIONS may add options under the prefix `name`_."""
    options = PETSc.Options(f"{name}_")
    for key, value in (CG | PRECONDITIONERS[name]).items():
        if not options.hasName(key):
            options.setValue(key, value)
    ksp = PETSc.KSP().create(stiffness.getComm())
    ksp.setOptionsPrefix(f"{name}_")
    ksp.setOperators(stiffness)
    ksp.setErrorIfNotConverged(True)
    ksp.setFromOptions()
    u = stiffness.createVecRight()
    COMM.Barrier()
    start = MPI.Wtime()
    ksp.solve(load, u)
    result = Result(u, ksp.getIterationNumber(), COMM.allreduce(MPI.Wtime() - start, MPI.MAX))
    ksp.destroy()
    return result


def tip_deflection() -> float:
    """By Timoshenko's beam theory, with a shear factor of 5/6."""
    bending = WEIGHT * LENGTH**4 / (8 * YOUNG / 12)
    return bending + WEIGHT * LENGTH**2 * (1 + POISSON) / (5 / 6 * YOUNG)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cells", type=int, default=4, help="across the section")
    parser.add_argument("--degree", type=int, default=2, help="of the tetrahedra")
    arguments = parser.parse_args()
    space = create_space(arguments.cells, arguments.degree)
    stiffness, load = assemble(space)
    results = {name: solve(name, stiffness, load) for name in PRECONDITIONERS}

    reference = results["gamg"].u
    deflection = -reference.min()[1]
    is_right = abs(deflection / tip_deflection() - 1) < 0.05
    lines = [
        f"{load.getSize()} unknowns on {COMM.size} ranks",
        f"deflection {deflection:.4e}, by beam theory {tip_deflection():.4e}",
        "preconditioner  iterations  seconds  difference from gamg",
    ]
    for name, result in results.items():
        difference = (result.u - reference).norm() / reference.norm()
        is_right = is_right and difference < 1e-6
        lines.append(f"{name:14}  {result.iterations:10}  {result.seconds:7.2f}  {difference:.1e}")
    if COMM.rank == 0:
        print("\n".join(lines))
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
