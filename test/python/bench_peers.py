"""bench_peers.py [ELEMENTS ACROSS]...: times saamg, pyamg, PARDISO and spsolve on a cantilever.

Each is handed the format that it wants, and timed from there to u."""

import sys
import time
from collections.abc import Callable

import numpy as np
import pyamg
import pypardiso
import saamg
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

from models import Block, block

MOST_UNKNOWNS = {"spsolve": 30_000, "PARDISO": 100_000}
PARDISO_CHOLESKY = 2


def contenders(beam: Block) -> dict[str, Callable[[], np.ndarray]]:
    rows = sp.csr_matrix(beam.K)
    blocks, upper, columns = rows.tobsr((3, 3)), sp.triu(rows, format="csr"), rows.tocsc()
    modes = [np.tile(axis, len(beam.xyz)) for axis in np.eye(3)]
    modes += [np.cross(axis, beam.xyz).ravel() for axis in np.eye(3)]

    def by_pyamg() -> np.ndarray:
        hierarchy = pyamg.smoothed_aggregation_solver(
            blocks, np.column_stack(modes), max_coarse=100
        )
        return hierarchy.solve(beam.f, tol=1e-8, accel="cg", maxiter=500)

    def by_pardiso() -> np.ndarray:
        solver = pypardiso.PyPardisoSolver(mtype=PARDISO_CHOLESKY)
        u = solver.solve(upper, beam.f)
        solver.free_memory(everything=True)
        return u

    return {
        "saamg": lambda: saamg.solve(rows, beam.f, coords=beam.xyz),
        "saamg, K alone": lambda: saamg.solve(rows, beam.f),
        "pyamg": by_pyamg,
        "PARDISO": by_pardiso,
        "spsolve": lambda: spsolve(columns, beam.f),
    }


for warm_up in contenders(block(8, 4, 4)).values():
    warm_up()
print("unknowns  solver          seconds  runs  residual")
for across in map(int, sys.argv[1:] or (12, 20, 30)):
    beam = block(across * 7 // 2, across, across)
    for name, solve in contenders(beam).items():
        if len(beam.f) > MOST_UNKNOWNS.get(name, np.inf):
            continue
        seconds: list[float] = []
        while len(seconds) < 3 and sum(seconds) < 3:
            start = time.perf_counter()
            u = solve()
            seconds.append(time.perf_counter() - start)
        residual = np.linalg.norm(beam.f - beam.K @ u) / np.linalg.norm(beam.f)
        print(
            f"{len(u):8}  {name:15} {min(seconds):7.3f} {len(seconds):5}  {residual:.0e}",
            flush=True,
        )
