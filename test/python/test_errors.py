"""What cannot be solved raises, and leaves the solver usable."""

import copy
import pickle
from typing import Any

import numpy as np
import pytest
import saamg
import scipy.sparse as sp

from models import Block, assert_close, chain

K, F = chain(6), np.ones(6)
ROW = np.eye(6)[:1]


def damaged(**arrays: np.ndarray) -> sp.csr_array:
    matrix = K.copy()
    vars(matrix).update(arrays)
    return matrix


REFUSALS = [
    ({"K": K * 1j}, TypeError, "K must hold real numbers"),
    ({"f": F + 1j}, TypeError, "f must hold real numbers"),
    ({"f": ["1"] * 6}, TypeError, "real numbers"),
    ({"f": np.ma.masked_equal(np.arange(6), 3)}, ValueError, "masked"),
    ({"K": None}, TypeError, "real numbers"),
    ({"K": F}, ValueError, "must be a matrix"),
    ({"K": K[:, :5]}, ValueError, r"shape \(6, 6\)"),
    ({"K": damaged(data=K.data[:-1])}, ValueError, "indptr"),
    ({"K": damaged(indptr=K.indptr[:-1])}, ValueError, "indptr"),
    ({"K": damaged(indices=K.indices + 1)}, saamg.InputError, "6"),
    ({"K": K * np.nan}, saamg.InputError, "finite"),
    ({"K": (K * np.inf).tocsc()}, saamg.InputError, "finite"),
    ({"f": F * np.inf}, saamg.InputError, "finite"),
    ({"f": F[:5]}, ValueError, "f must have shape"),
    ({"f": np.ones((6, 1, 1))}, ValueError, "f must have shape"),
    ({"guess": np.ones((6, 2))}, ValueError, "guess"),
    ({"coords": np.ones((4, 3))}, ValueError, "do not make 4 nodes"),
    ({"coords": np.ones((2, 3)), "block": 2}, ValueError, "coords has 2 points"),
    ({"coords": np.full((2, 3), np.nan)}, saamg.InputError, "coordinate of node 0"),
    ({"block": 2**32 + 1}, ValueError, "block"),
    ({"dofs": ([0, 1], [0, 0])}, ValueError, "dofs"),
    ({"near_nullspace": F[:3]}, ValueError, "near_nullspace"),
    ({"fixed": [0.5]}, TypeError, "integers"),
    ({"fixed": [6]}, saamg.InputError, "6"),
    ({"fixed": [True, False]}, ValueError, "mask"),
    ({"fixed": [0], "fixed_values": [1, 2]}, ValueError, "fixed_values"),
    ({"fixed_values": 1}, ValueError, "fixed_values"),
    ({"constraints": ROW[:, :5]}, ValueError, "6 columns"),
    ({"constraints": ROW, "gaps": [1, 2]}, ValueError, "gaps"),
    ({"gaps": 1}, ValueError, "gaps"),
    ({"constraints": ROW, "gaps": 1, "fixed": [0]}, saamg.InputError, "constraint"),
    ({"kind": "hermitian"}, ValueError, "kind must be one of"),
    ({"rtoll": 1}, saamg.OptionError, "rtoll"),
    ({"method": "guess"}, saamg.OptionError, "amg"),
    ({"threads": 0}, saamg.OptionError, "threads"),
    ({"first_guess": "given"}, TypeError, "guess"),
    ({"comm": 0}, TypeError, "mpi4py"),
    ({"K": K * 0}, saamg.SingularError, "row"),
]


@pytest.mark.parametrize(("change", "error", "words"), REFUSALS)
def test_refusal(change: dict[str, Any], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        saamg.solve(**{"K": K, "f": F, **change})


@pytest.mark.parametrize("kind", ["general", "definite"])
def test_a_loose_body(beam: Block, kind: str) -> None:
    with pytest.raises(saamg.SingularError):
        saamg.solve(beam.whole, np.ones(beam.whole.shape[0]), coords=beam.whole_xyz, kind=kind)


def test_an_unfinished_solve_raises_with_what_it_has(beam: Block, sag: np.ndarray) -> None:
    solver = saamg.Solver(beam.K, coords=beam.xyz, method="amg")
    with pytest.raises(saamg.NotConverged, match="7 iterations") as caught:
        solver.solve(beam.f, max_iterations=7)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.status == 1 and error.statistics["reason"] == "max_iterations"
    assert_close(error.partial, sag, 0.1)
    with pytest.raises(saamg.Stopped, match="after 2 iterations"):
        solver.solve(beam.f, monitor=lambda iteration, _: iteration == 2)
    assert_close(solver.solve(beam.f), sag)


def test_a_refused_update_leaves_the_old_matrix(beam: Block, sag: np.ndarray) -> None:
    solver = saamg.Solver(beam.K)
    for matrix in (beam.K * np.nan, beam.whole):
        with pytest.raises(ValueError):
            solver.update(matrix)
    with pytest.raises(saamg.OptionError, match="shapes the set-up"):
        solver.solve(beam.f, method="amg")
    assert_close(solver.solve(beam.f), sag)


def test_a_monitor_may_raise_but_not_touch_its_solver() -> None:
    solver = saamg.Solver(K)
    with pytest.raises(ZeroDivisionError):
        solver.solve(F, monitor=lambda *_: 1 / 0)
    for misuse in (solver.close, lambda: solver.solve(F)):
        with pytest.raises(RuntimeError, match="running solver"):
            solver.solve(F, monitor=lambda *_, misuse=misuse: misuse())
    assert_close(K @ solver.solve(F), F)


def test_a_solver_is_neither_copied_nor_used_once_closed() -> None:
    with saamg.Solver(K) as solver, pytest.raises(TypeError, match="copied"):
        copy.deepcopy(solver)
    solver.close()
    with pytest.raises(ValueError, match="closed"):
        solver.solve(F)
