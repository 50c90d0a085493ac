"""What test_process.py runs under mpiexec. Rank 1 has no rows."""

import numpy as np
import pytest
import saamg
import scipy.sparse as sp
from mpi4py import MPI

from models import assert_close, block, exact

comm = MPI.COMM_WORLD
beam = block(12, 3, 3)
n = len(beam.f)
first, end = [0, 70, 70, len(beam.xyz)][comm.rank : comm.rank + 2]
mine = slice(3 * first, 3 * end)
K, f, xyz = beam.K[mine], beam.f[mine], beam.xyz[first:end]


def whole(part: np.ndarray) -> np.ndarray:
    return np.concatenate(comm.allgather(part))


sag = exact(beam.K, beam.f)
solver = saamg.Solver(K, coords=xyz, comm=comm, method="amg", coarse_size=100)
assert_close(whole(solver.solve(np.column_stack([f, 2 * f]))), np.column_stack([sag, 2 * sag]))
assert solver.statistics["ranks"] == 3 and solver.statistics["levels"] > 1
solver.update(2 * K)
assert_close(whole(solver.solve(f)), sag / 2)

# One rank gives a tie between the rows of two.
C = sp.csr_array(([1.0, -1], ([0, 0], [2, n - 1])), shape=(1, n))
tied = saamg.solve(K, f, coords=xyz, comm=comm, constraints=C if comm.rank == 1 else None)
assert_close(whole(tied), exact(sp.bmat([[beam.K, C.T], [C, None]]), np.append(beam.f, 0))[:n])

with saamg.Preconditioner(K, coords=xyz, comm=comm, method="direct") as inverse:
    assert_close(whole(inverse @ f), sag)

values, vectors = saamg.modes(K, beam.M[mine], 2, coords=xyz, comm=comm)
assert_close(beam.K @ whole(vectors), beam.M @ whole(vectors) * values, 1e-2)

# A fault on one rank is raised on all.
is_faulty = comm.rank == 2
with pytest.raises(ValueError, match="f must have shape"):
    solver.solve(f[1:] if is_faulty else f)
with pytest.raises(saamg.InputError, match="finite"):
    solver.solve(f * np.nan if is_faulty else f)
with pytest.raises(TypeError, match="real numbers"):
    saamg.Solver(K * 1j if is_faulty else K, comm=comm)
with pytest.raises(saamg.OptionError):
    saamg.Solver(K, comm=comm, rtol=-1 if is_faulty else 1e-6)
with pytest.raises(ZeroDivisionError if is_faulty else saamg.Stopped):
    solver.solve(f, monitor=(lambda *_: 1 / 0) if is_faulty else None)

# A solver outlasts its communicator, and even MPI.
alone = comm.Split(comm.rank)
own = saamg.Solver(beam.K, comm=alone, threads=1)
alone.Free()
assert_close(own.solve(beam.f), sag)
if comm.rank == 0:
    print("checked on", comm.size, "ranks")
MPI.Finalize()
