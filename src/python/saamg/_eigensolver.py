"""Natural frequencies and buckling loads."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays as arrays
from ._arrays import Matrix, Reals
from ._library import MODES_MONITOR, lib
from ._settings import Settings, Tolerances
from ._setup import Setup

if TYPE_CHECKING:
    from typing import Unpack

Monitor: TypeAlias = Callable[[int, int, float], object]
Eigenpairs: TypeAlias = tuple[Reals, Reals]


class Eigensolver(Setup):
    """A set-up for a symmetric, positive semi-definite K. It takes the settings of `Solver`."""

    def __init__(self, K: Matrix, **settings: Unpack[Settings]) -> None:
        super().__init__("eigensolver", K, {"kind": "indefinite", **settings})

    def modes(
        self,
        M: Matrix,
        count: int,
        *,
        guess: ArrayLike | None = None,
        monitor: Monitor | None = None,
        **tolerances: Unpack[Tolerances],
    ) -> Eigenpairs:
        """Returns the lowest λ of K x = λ M x, ascending, and the M-orthonormal x as columns.

        M is a matrix, or a vector that is its diagonal. `guess` has up to `count` columns to start
        from. `monitor(iteration, converged, residual)` stops the iteration by returning true.
        """
        return self._find("modes", M, "M", count, guess, monitor, tolerances)

    def buckling(
        self,
        KG: Matrix,
        count: int,
        *,
        guess: ArrayLike | None = None,
        monitor: Monitor | None = None,
        **tolerances: Unpack[Tolerances],
    ) -> Eigenpairs:
        """Likewise, the lowest positive load factors of (K + λ KG) x = 0, with K-orthonormal x."""
        return self._find("buckling", KG, "KG", count, guess, monitor, tolerances)

    def effective_masses(self, M: Matrix, vectors: ArrayLike) -> tuple[Reals, Reals]:
        """Returns six for each mode, along and about x, y and z, and the six of all that is free.

        It needs `coords`.
        """
        with self._context.use(), self._companion(M, "M") as mass:
            with self._context.ranks.agreeing():
                given = arrays.columns(arrays.vectors(vectors, "vectors", self._system.size))
            masses, totals = np.zeros((len(given), 6)), np.zeros(6)
            pointers = (given.ctypes, masses.ctypes, totals.ctypes)
            self._context.call("matrix_effective_masses", mass, len(given), *pointers)
        return masses, totals

    def update(self, K: Matrix, *, coords: ArrayLike | None = None) -> None:
        """Takes a new stiffness of the same shape. The next call refreshes the set-up."""
        with self._context.use():
            self._system.update(K, coords)

    @contextmanager
    def _companion(self, given: Matrix, name: str) -> Iterator[c_void_p]:
        """A matrix on the unknowns of K, for one call."""
        context, system, handle = self._context, self._system, c_void_p()
        with context.ranks.agreeing():
            matrix: Any = given if hasattr(given, "tocsr") else arrays.reals(given, name)
            diagonal = arrays.one_each(matrix, name, system.size) if matrix.ndim < 2 else None
        system.require_same(diagonal is None, f"whether {name} is a diagonal")
        context.call("matrix_create_like", system.matrix, byref(handle))
        try:
            if diagonal is None:
                system.set_entries(handle, matrix, name)
            else:
                context.call("matrix_set_lumped_mass", handle, diagonal.ctypes)
            yield handle
        finally:
            lib.saamg_matrix_destroy(handle)

    def _find(
        self,
        function: str,
        matrix: Matrix,
        name: str,
        count: int,
        guess: ArrayLike | None,
        monitor: Monitor | None,
        tolerances: Tolerances,
    ) -> Eigenpairs:
        system = self._system
        with self._context.use() as watch, self._companion(matrix, name) as other:
            with self._context.ranks.agreeing():
                count = operator.index(count)
                if not 1 <= count <= system.total:
                    raise ValueError(f"count must be from 1 to {system.total}, not {count}")
                values, vectors = np.zeros(count), np.zeros((system.size, count), order="F")
                if guess is not None:
                    start = arrays.columns(arrays.vectors(guess, "guess", system.size))[:count]
                    vectors.T[: len(start)] = start
                self._set_tolerances(tolerances, guess is not None)
            callback, result = watch.monitor(MODES_MONITOR, monitor), (values, vectors)
            self._iterate(function, callback, result, other, count, values.ctypes, vectors.ctypes)
        return result


def modes(
    K: Matrix,
    M: Matrix,
    count: int,
    *,
    guess: ArrayLike | None = None,
    monitor: Monitor | None = None,
    **settings: Unpack[Settings],
) -> Eigenpairs:
    """Returns the lowest λ = ω² of K x = λ M x, ascending, and the M-orthonormal x as columns.

    >>> values, vectors = saamg.modes(K, M, 6, coords=xyz)

    `Solver` describes the settings, and `Eigensolver.modes` the rest.
    """
    with Eigensolver(K, **settings) as eigensolver:
        return eigensolver.modes(M, count, guess=guess, monitor=monitor)


def buckling(
    K: Matrix,
    KG: Matrix,
    count: int,
    *,
    guess: ArrayLike | None = None,
    monitor: Monitor | None = None,
    **settings: Unpack[Settings],
) -> Eigenpairs:
    """Returns the lowest positive load factors of (K + λ KG) x = 0, and the x as columns.

    KG is the geometric stiffness of a reference load, which compression makes negative.
    """
    with Eigensolver(K, **settings) as eigensolver:
        return eigensolver.buckling(KG, count, guess=guess, monitor=monitor)
