"""Every form of an array gives the same answer, and one that fits is not copied."""

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import saamg
import scipy.sparse as sp

from models import Block, assert_close, block, chain, exact


def strided(array: np.ndarray) -> np.ndarray:
    return np.repeat(array, 2, axis=0)[::2]


def unaligned(array: np.ndarray) -> np.ndarray:
    """It is read-only too."""
    return np.frombuffer(b" " + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": strided,
    "backwards": lambda array: array[::-1].copy()[::-1],
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": unaligned,
}
TYPES = [np.int8, np.int64, np.float16, np.float32, np.longdouble]


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("container", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
@pytest.mark.parametrize("skew", [0, 0.05])
def test_every_sparse_format(form: str, container: str, skew: float) -> None:
    small = block(3, 2, 2)
    K = small.K + skew * sp.triu(small.K, 1)
    given = getattr(sp, f"{form}_{container}")(K)
    assert_close(saamg.solve(given, small.f, coords=small.xyz), exact(K, small.f))


@pytest.mark.parametrize("shape", [(3, 3), (2, 2), (3, 2), (24, 24)])
def test_blocks_of_any_shape(beam: Block, sag: np.ndarray, shape: tuple[int, int]) -> None:
    assert_close(saamg.solve(beam.K.tobsr(shape), beam.f, coords=beam.xyz), sag)


def test_dense_matrices_and_lists() -> None:
    assert_close(saamg.solve([[2, -1], [-1, 2]], [0, 3]), np.array([1.0, 2.0]))
    assert_close(saamg.solve(np.eye(2, dtype=bool), [True, False]), np.array([1.0, 0.0]))


def test_a_triangle(beam: Block, sag: np.ndarray) -> None:
    assert_close(saamg.solve(sp.triu(beam.K), beam.f, triangle=True), sag)
    with pytest.raises(saamg.KindError, match="triangle"):
        saamg.solve(sp.triu(beam.K), beam.f)


def test_columns_pass_for_rows_only_if_they_are_the_same() -> None:
    """The transpose of unit rows is what the library would take for a symmetric matrix."""
    K = chain(20).tolil()
    K[0, :2] = [1e30, 0]
    faint = chain(2000) + sp.eye(2000, k=1) * 1e-8
    for matrix in (K.tocsr().T, K.tocsc(), faint.tocsc()):
        f = np.ones(matrix.shape[0])
        assert_close(saamg.solve(matrix, f), exact(matrix, f), 1e-8)
    assert saamg.solve(K.tocsr().T, np.ones(20))[0] > 2e-30


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout(beam: Block, layout: Callable[[np.ndarray], np.ndarray]) -> None:
    f = np.column_stack([beam.f, beam.xyz.ravel()])
    K = beam.K.copy()
    K.data, K.indices, K.indptr = layout(K.data), layout(K.indices), layout(K.indptr)
    u = saamg.solve(K, layout(f), coords=layout(beam.xyz), method="amg")
    assert np.array_equal(u, saamg.solve(beam.K, f, coords=beam.xyz, method="amg"))


@pytest.mark.parametrize("dtype", TYPES)
def test_any_type(dtype: type) -> None:
    K, f = chain(30), np.arange(30.0)
    given = K.copy()
    given.data = K.data.astype(dtype)
    u = saamg.solve(given, f.astype(dtype), coords=f.astype(dtype), fixed=np.array([0], dtype))
    assert u.dtype == np.float64
    assert_close(u[1:], exact(chain(29), f[1:]))


@pytest.mark.parametrize(
    "types", [(np.int64, np.int64), (np.int64, np.int32), (np.uint32, np.int16)]
)
def test_any_index_type(beam: Block, sag: np.ndarray, types: tuple[type, type]) -> None:
    K = beam.K.copy()
    K.indptr, K.indices = K.indptr.astype(types[0]), K.indices.astype(types[1])
    assert_close(saamg.solve(K, beam.f), sag)


def test_duplicates_add_and_the_input_stays_as_it_is() -> None:
    K = sp.csr_array(([-1.0, 1, 1, 2, -1], [1, 0, 0, 1, 0], [0, 3, 5]))
    f, guess = np.array([0.0, 3.0]), np.zeros(2)
    assert_close(saamg.solve(K, f, guess=guess), np.array([1.0, 2.0]))
    assert (list(K.indices), list(f), list(guess)) == ([1, 0, 0, 1, 0], [0, 3], [0, 0])


def test_the_solution_has_the_shape_of_the_load(beam: Block, sag: np.ndarray) -> None:
    solver = saamg.Solver(beam.K)
    assert_close(solver.solve(beam.f[:, None]), sag[:, None])
    assert_close(solver.solve(sp.csc_array(beam.f[:, None])), sag[:, None])


def peak_of(call: Callable[[], Any]) -> int:
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
def test_a_matrix_that_fits_is_not_copied(beam: Block, form: str) -> None:
    K = beam.K.tobsr((3, 3)) if form == "bsr" else beam.K.asformat(form)
    single = K.astype(np.float32)
    assert peak_of(lambda: saamg.Solver(K, method="jacobi")) < beam.K.indices.nbytes / 2
    assert peak_of(lambda: saamg.Solver(single, method="jacobi")) > K.data.nbytes


def test_loads_that_fit_are_not_copied() -> None:
    solver, f = saamg.Solver(chain(5000)), np.ones((5000, 4), order="F")
    by_rows = np.ascontiguousarray(f)
    assert (
        peak_of(lambda: solver.solve(f)) < 1.5 * f.nbytes < peak_of(lambda: solver.solve(by_rows))
    )
