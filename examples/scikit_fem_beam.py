"""A steel cantilever in scikit-fem, with saamg in the place of spsolve and eigsh.

python scikit_fem_beam.py [elements through the depth]
"""

import sys

import numpy as np
import saamg
import skfem
from skfem.helpers import dot
from skfem.models.elasticity import lame_parameters, linear_elasticity

LENGTH, DEPTH, YOUNG, DENSITY, GRAVITY = 2.0, 0.2, 210e9, 7850.0, 9.81

across = int(sys.argv[1]) if len(sys.argv) > 1 else 8
side = np.linspace(0, DEPTH, across + 1)
mesh = skfem.MeshHex.init_tensor(np.linspace(0, LENGTH, 10 * across + 1), side, side)
basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementHex1()), intorder=2)

K = linear_elasticity(*lame_parameters(YOUNG, 0.3)).assemble(basis)
M = skfem.BilinearForm(lambda u, v, _: DENSITY * dot(u, v)).assemble(basis)
f = skfem.LinearForm(lambda v, _: -DENSITY * GRAVITY * v[2]).assemble(basis)
clamped = basis.get_dofs(lambda x: x[0] == 0).all()

# This replaces skfem.solve(*skfem.condense(K, f, D=clamped)).
u = saamg.solve(K, f, coords=mesh.p.T, fixed=clamped)

# Or keep that line and give it a solver, with a point for each unknown that condense leaves.
points = basis.doflocs.T[basis.complement_dofs(clamped)]
same = skfem.solve(*skfem.condense(K, f, D=clamped), solver=saamg.solve, coords=points)

values, vectors = saamg.modes(K, M, 4, coords=mesh.p.T, fixed=clamped)

bending = YOUNG * DEPTH**2 / (12 * DENSITY * LENGTH**4)
print(f"{basis.N} unknowns")
print(f"sag {-u.min():.4e} m, condensed {-same.min():.4e}, beam theory {GRAVITY / 8 / bending:.4e}")
print("frequencies", *(f"{hertz:.1f}" for hertz in np.sqrt(values) / (2 * np.pi)), "Hz")
print(f"beam theory {3.516 * np.sqrt(bending) / (2 * np.pi):.1f} Hz for the first two")
