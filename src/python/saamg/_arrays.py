"""The caller's arrays as the library reads them. One that fits already is not copied."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from ._library import INDICES_64, OFFSETS_64

Reals: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int32 | np.int64]
Matrix: TypeAlias = "sp.sparray[Any, Any] | sp.spmatrix[Any] | ArrayLike"

ROUNDING = 1e-13


def dense(array: object, name: str) -> NDArray[Any]:
    if np.ma.is_masked(array):
        raise ValueError(f"{name} has masked entries")
    return array.toarray() if hasattr(array, "toarray") else np.asarray(array)


def reals(array: object, name: str, order: Literal["C", "F"] = "C") -> Reals:
    numbers = dense(array, name)
    if numbers.dtype.kind not in "biuf":
        found = type(array).__name__ if numbers.ndim == 0 else numbers.dtype
        raise TypeError(f"{name} must hold real numbers, not {found}")
    return np.require(numbers, np.float64, [order, "ALIGNED"])


def integers(array: object, name: str) -> Integers:
    """Whole floats pass too, as a table read from a file has them."""
    array = dense(array, name)
    is_whole = array.dtype.kind == "f" and np.all(array == np.rint(array))
    if array.dtype.kind not in "iu" and not (is_whole and float(abs(array).max(initial=0)) < 2**62):
        raise TypeError(f"{name} must hold integers, not {array.dtype}")
    return np.require(array, np.int32 if array.dtype == np.int32 else np.int64, ["C", "ALIGNED"])


def index_format(indices: Integers) -> int:
    return INDICES_64 if indices.itemsize == 8 else 0


def vectors(array: object, name: str, length: int) -> Reals:
    """One vector, or one in each column, stored one after another."""
    result = reals(array, name, "F")
    if result.ndim not in (1, 2) or len(result) != length:
        raise ValueError(f"{name} must have shape ({length},) or ({length}, k), not {result.shape}")
    return result


def columns(array: Reals) -> Reals:
    """A view whose rows are the vectors."""
    return np.atleast_2d(array.T)


def one_each(array: object, name: str, length: int) -> Reals:
    """A number for each of `length` things, given as such or as one for all."""
    result = reals(array, name)
    if result.ndim == 0 and (length > 0 or result == 0):
        return np.full(length, result)
    if result.shape not in ((length,), (length, 1)):
        raise ValueError(f"{name} must have shape ({length},), not {result.shape}")
    return result


def points(coords: object) -> Reals:
    """A row for each point. Many columns of up to three rows are taken for the transpose."""
    array = dense(coords, "coords")
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or min(array.shape) > 3:
        raise ValueError(f"coords must have a row of 1 to 3 numbers a node, not {array.shape}")
    return reals(array.T if array.shape[1] > 3 else array, "coords")


class Rows(NamedTuple):
    """Compressed rows of square blocks."""

    shape: tuple[int, int]
    block: int
    offsets: Integers
    columns: Integers
    values: Reals

    @property
    def format(self) -> int:
        return index_format(self.columns) | (OFFSETS_64 if self.offsets.itemsize == 8 else 0)

    @property
    def arrays(self) -> tuple[Any, Any, Any]:
        return self.offsets.ctypes, self.columns.ctypes, self.values.ctypes


def _is_symmetric(matrix: sp.csc_array[Any]) -> bool:
    """Compares two products, which costs less than a transposition. A pair that differs shows in
    both of its rows, so a penalty in one cannot hide it."""
    if matrix.shape[0] != matrix.shape[1] or matrix.dtype != np.float64:
        return False
    x = np.random.default_rng(0).uniform(1, 2, matrix.shape[0])
    with np.errstate(all="ignore"):
        return bool(np.all(abs(matrix @ x - matrix.T @ x) <= ROUNDING * abs(matrix.diagonal())))


def rows(given: object, name: str, *, as_stored: bool = True) -> Rows:
    """`as_stored` admits square blocks, and the columns of a symmetric matrix for its rows."""
    matrix: Any = given if hasattr(given, "tocsr") else reals(given, name)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must be a matrix, not of shape {matrix.shape}")
    if isinstance(matrix, np.ndarray):
        matrix = sp.csr_array(matrix)
    block = 1
    if as_stored and matrix.format == "bsr" and matrix.blocksize[0] == matrix.blocksize[1]:
        block = matrix.blocksize[0]
    elif not (as_stored and matrix.format == "csc" and _is_symmetric(matrix)):
        matrix = matrix.tocsr()
    offsets = integers(matrix.indptr, f"{name}.indptr")
    indices = integers(matrix.indices, f"{name}.indices")
    values = reals(matrix.data, name)
    stored = min(indices.size, values.size // block**2)
    if offsets.size != matrix.shape[0] // block + 1 or offsets.max() > stored:
        raise ValueError(f"{name}.indptr does not fit its shape, its indices or its data")
    return Rows(matrix.shape, block, offsets, indices, values)
