"""Eigenpairs, against LAPACK's."""

import os
import signal

import numpy as np
import pytest
import saamg
import scipy.sparse as sp
from scipy.linalg import eigh, null_space

from models import assert_close, block

BAR = block(8, 3, 2)
K, M, XYZ = BAR.K, BAR.M, BAR.xyz
N = K.shape[0]


def lowest(stiffness: sp.csr_array, mass: sp.csr_array, count: int) -> np.ndarray:
    return eigh(stiffness.toarray(), mass.toarray(), eigvals_only=True)[:count]


@pytest.mark.parametrize("settings", [{}, {"method": "amg", "coarse_size": 50}])
def test_the_lowest_modes(settings: dict) -> None:
    values, vectors = saamg.modes(K, M, 6, coords=XYZ, **settings)
    assert np.allclose(values, lowest(K, M, 6), rtol=1e-6, atol=0)
    assert_close(vectors.T @ M @ vectors, np.eye(6))
    assert_close(vectors.T @ K @ vectors, np.diag(values))


def test_every_form_of_the_mass() -> None:
    lumped = (1 + np.arange(N) // 3 % 4).astype(np.int16)
    diagonal, eigensolver = sp.diags(lumped, dtype=float), saamg.Eigensolver(K.tocoo())
    for mass in (lumped, list(lumped), diagonal, diagonal.tocsc(), diagonal.toarray()):
        assert_close(eigensolver.modes(mass, 3)[0], lowest(K, diagonal, 3))
    assert_close(eigensolver.modes(M.tobsr((3, 3)), 3)[0], lowest(K, M, 3))
    assert_close(saamg.modes(sp.tril(K), sp.triu(M), 3, triangle=True)[0], lowest(K, M, 3))


@pytest.mark.parametrize("method", ["auto", "amg"])
def test_a_free_body_and_its_supports(method: str) -> None:
    masses = np.ones(BAR.whole.shape[0])
    settings = {"coords": BAR.whole_xyz, "method": method, "coarse_size": 50}
    free = saamg.modes(BAR.whole, masses, 8, **settings)[0]
    assert_close(free, lowest(BAR.whole, sp.diags(masses), 8))
    held, vectors = saamg.modes(BAR.whole, masses, 2, fixed=BAR.clamped, **settings)
    assert_close(held, lowest(K, sp.eye(N), 2))
    assert not vectors[BAR.clamped].any()


def test_constraints() -> None:
    C = np.eye(N)[[N - 1, N - 2]] - np.eye(N)[[N // 2, 7]]
    T = sp.csr_array(null_space(C))
    values, vectors = saamg.modes(K, M, 4, coords=XYZ, constraints=C)
    assert_close(values, lowest(T.T @ K @ T, T.T @ M @ T, 4))
    assert abs(C @ vectors).max() < 1e-12


def test_buckling() -> None:
    """KG is that of compressed strings along x."""
    rise = sp.eye(N) - sp.eye(N, k=-len(BAR.clamped))
    KG = -rise.T @ rise
    factors, vectors = saamg.buckling(K, KG, 3, coords=XYZ)
    assert_close(factors, lowest(K, -KG, 3))
    assert_close(vectors.T @ K @ vectors, np.eye(3))


def test_a_guess_saves_iterations_after_new_values() -> None:
    eigensolver = saamg.Eigensolver(K, coords=XYZ, method="amg", coarse_size=50)
    values, vectors = eigensolver.modes(M, 4)
    cold = eigensolver.statistics["iterations"]
    eigensolver.update(2 * K)
    assert_close(eigensolver.modes(M, 4, guess=vectors)[0], 2 * values)
    assert eigensolver.statistics["iterations"] < cold
    assert_close(eigensolver.modes(M, 4, guess=vectors[:, 3])[0], 2 * values)


def test_effective_masses() -> None:
    eigensolver = saamg.Eigensolver(K, coords=XYZ)
    vectors = eigensolver.modes(M, 4)[1]
    masses, totals = eigensolver.effective_masses(M, vectors)
    translations = np.tile(np.eye(3), (len(XYZ), 1))
    assert_close(masses[:, :3], (vectors.T @ M @ translations) ** 2)
    assert_close(totals[:3], np.diag(translations.T @ M @ translations))


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"M": M * 1j}, TypeError),
        ({"M": M * np.nan}, saamg.InputError),
        ({"M": np.ones(N - 1)}, ValueError),
        ({"M": -np.ones(N)}, saamg.Error),
        ({"M": M[1:, 1:]}, ValueError),
        ({"M": M + sp.triu(M, 1) / 10}, saamg.KindError),
        ({"K": K + sp.triu(K, 1) / 10}, saamg.KindError),
        ({"K": K - M / 10}, saamg.KindError),
        ({"count": 0}, ValueError),
        ({"count": 2**32 + 1}, ValueError),
        ({"count": 2.5}, TypeError),
        ({"guess": np.ones((N - 1, 2))}, ValueError),
        ({"method": "jacobi", "max_iterations": 2}, saamg.NotConverged),
        ({"monitor": lambda *_: True}, saamg.Stopped),
    ],
)
def test_refusal(change: dict, error: type[Exception]) -> None:
    with pytest.raises(error):
        saamg.modes(**{"K": K, "M": M, "count": 2, **change})


def test_an_interrupt_stops_the_iteration() -> None:
    eigensolver = saamg.Eigensolver(K, method="jacobi")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        eigensolver.modes(
            M, 2, monitor=lambda k, *_: k == 3 and os.kill(os.getpid(), signal.SIGINT)
        )
    signal.signal(signal.SIGINT, before)
    assert eigensolver.statistics["reason"] == "stopped"
    assert eigensolver.statistics["iterations"] <= 4
