"""Answers, against SuperLU's."""

import os

import numpy as np
import pytest
import saamg
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, cg, gmres, lobpcg

from models import Block, assert_close, exact

AMG = {"method": "amg", "coarse_size": 100}


def check_multigrid(solver: saamg.Solver, f: np.ndarray, expected: np.ndarray) -> None:
    """Without the right modes it takes over 30 iterations."""
    assert_close(solver.solve(f), expected)
    statistics = solver.statistics
    assert statistics["near_nullspace"] == "rigid_body" and statistics["level_block"][0] == 3
    assert statistics["levels"] > 1 and statistics["iterations"] < 20


def test_every_way_to_give_coordinates(beam: Block, sag: np.ndarray) -> None:
    for coords in (beam.xyz, beam.xyz.T, np.repeat(beam.xyz, 3, axis=0)):
        check_multigrid(saamg.Solver(beam.K, coords=coords, **AMG), beam.f, sag)


def test_shuffled_unknowns_with_their_map(beam: Block, sag: np.ndarray) -> None:
    order = np.random.default_rng(1).permutation(len(sag))
    K = beam.K[order][:, order]
    solver = saamg.Solver(K, coords=beam.xyz, dofs=np.divmod(order, 3), **AMG)
    check_multigrid(solver, beam.f[order], sag[order])


def test_a_near_null_space_or_nothing(beam: Block, sag: np.ndarray) -> None:
    modes = [np.tile(axis, len(beam.xyz)) for axis in np.eye(3)]
    modes += [np.cross(axis, beam.xyz).ravel() for axis in np.eye(3)]
    given = {"block": 3, "near_nullspace": np.column_stack(modes)}
    for settings, name in ((given, "given"), ({}, "recovered")):
        solver = saamg.Solver(beam.K, **settings, **AMG)
        assert_close(solver.solve(beam.f), sag)
        assert solver.statistics["near_nullspace"] == name and solver.statistics["iterations"] < 25


@pytest.mark.parametrize("method", ["auto", "amg"])
def test_the_kind_is_found(beam: Block, method: str) -> None:
    shifted, skewed = beam.K - 1e-3 * beam.M, beam.K + 1e-4 * (sp.triu(beam.K) - sp.tril(beam.K))
    for K, refusing_kind in ((shifted, "definite"), (skewed, "indefinite")):
        assert_close(saamg.solve(K, beam.f, coords=beam.xyz, method=method), exact(K, beam.f))
        with pytest.raises(saamg.KindError):
            saamg.solve(K, beam.f, coords=beam.xyz, method=method, kind=refusing_kind)
    solver = saamg.Solver(beam.K, coords=beam.xyz, method=method)
    solver.solve(beam.f)
    assert solver.statistics["krylov"] == "cg"


def test_supports_and_reactions(beam: Block, sag: np.ndarray) -> None:
    held = len(beam.clamped)
    f = np.concatenate([np.zeros(held), beam.f])
    solver = saamg.Solver(beam.whole, coords=beam.whole_xyz, fixed=beam.clamped)
    u = solver.solve(f)
    assert_close(u, np.concatenate([np.zeros(held), sag]))
    assert_close(solver.reactions(f, u), beam.whole @ u - f)
    solver.prescribe(np.arange(len(f)) < held, 1e3)
    assert_close(solver.solve(f), u + 1e3)


def test_constraints(beam: Block, sag: np.ndarray) -> None:
    n = len(sag)
    C = sp.coo_array(([1.0, -1, 2], ([0, 0, 1], [n - 1, n // 2, n - 2])), shape=(2, n))
    saddle = sp.bmat([[beam.K, C.T], [C, None]])
    solver = saamg.Solver(beam.K, coords=beam.xyz, constraints=C, gaps=[5, 7])
    for gaps in ([5, 7], [-90, 0]):
        expected = exact(saddle, np.append(beam.f, gaps))
        u = solver.solve(beam.f)
        assert_close(u, expected[:n])
        assert_close(solver.multipliers(beam.f, u), expected[n:])
        assert_close(saamg.solve(saddle, np.append(beam.f, gaps)), expected)
        solver.set_gaps([-90, 0])
    solver.set_constraints(None)
    assert_close(solver.solve(beam.f), sag)


def test_several_loads_go_in_a_batch_that_a_monitor_sees(beam: Block) -> None:
    f, seen = np.random.default_rng(2).normal(size=(len(beam.f), 8)), []
    solver = saamg.Solver(beam.K, coords=beam.xyz, **AMG)
    assert_close(solver.solve(f, monitor=lambda *step: seen.append(step)), exact(beam.K, f))
    statistics = solver.statistics
    assert statistics["case_converged"] == [True] * 8
    assert statistics["iterations"] <= len(seen) < sum(statistics["case_iterations"]) / 2


@pytest.mark.parametrize("reuse", ["keep", "refresh", "rebuild"])
def test_new_values_and_a_new_pattern(beam: Block, reuse: str) -> None:
    n = len(beam.f)
    link = sp.coo_array(([1.0, -1], ([0, 0], [2, n - 1])), shape=(1, n))
    solver = saamg.Solver(beam.K, coords=beam.xyz, **AMG)
    for K in (2 * beam.K + 0.01 * beam.M, beam.K + link.T @ link, beam.K + 1e-3 * sp.eye(n, k=1)):
        solver.update(K, reuse=reuse, coords=beam.xyz + 1)
        assert_close(solver.solve(beam.f), exact(K, beam.f))


def test_a_guess_and_a_tolerance_hold_for_one_solve(beam: Block, sag: np.ndarray) -> None:
    solver = saamg.Solver(beam.K, coords=beam.xyz, rtol=1e-6, **AMG)
    counts = []
    for settings in ({}, {"guess": sag}, {}, {"rtol": 1e-2}, {}):
        solver.solve(beam.f, **settings)
        counts.append(solver.statistics["iterations"])
    assert counts[1] == 0 and counts[3] < counts[0] == counts[2] == counts[4]


def test_the_cycle_is_a_linear_operator(beam: Block, sag: np.ndarray) -> None:
    cycle = saamg.Preconditioner(beam.K, coords=beam.xyz, **AMG)
    assert isinstance(cycle, LinearOperator) and cycle.statistics["levels"] > 1
    X = np.random.default_rng(3).normal(size=(len(sag), 3))
    Z = cycle @ X
    assert_close(Z, np.column_stack([cycle @ x for x in X.T]), 0)
    assert_close(X.T @ Z, (X.T @ cycle) @ X, 1e-12)
    assert_close(cycle @ (X[:, 0] + 2j * X[:, 1]), Z[:, 0] + 2j * Z[:, 1], 1e-12)
    assert_close(cycle @ X.sum(axis=1), Z.sum(axis=1), 1e-12)
    assert_close(cg(beam.K, beam.f, M=cycle, rtol=1e-8, maxiter=20)[0], sag)
    assert_close(gmres(beam.K, beam.f, M=cycle, rtol=1e-9, maxiter=3)[0], sag)
    values, vectors = lobpcg(beam.K, X.copy(), beam.M, cycle, largest=False, tol=1e-7, maxiter=30)
    assert_close(beam.K @ vectors, beam.M @ vectors * values, 1e-3)
    cycle.update(4 * beam.K)
    assert_close(cycle @ X, Z / 4, 1e-2)


@pytest.mark.skipif(os.environ.get("OPENCL") == "0", reason="built without OpenCL")
def test_opencl(beam: Block, sag: np.ndarray) -> None:
    solver = saamg.Solver(beam.K, coords=beam.xyz, backend="opencl", device=0, method="jacobi")
    assert_close(solver.solve(beam.f), sag)
    assert solver.statistics["backend"] == "opencl"
    assert solver.statistics["device"] in saamg.devices()[0]
