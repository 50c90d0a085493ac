"""Solves K u = f."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays as arrays
from ._arrays import Matrix, Reals
from ._library import SOLVER_MONITOR
from ._settings import Settings, Tolerances
from ._setup import RenewableSetup

if TYPE_CHECKING:
    from typing import Unpack

Monitor: TypeAlias = Callable[[int, float], object]


class Solver(RenewableSetup):
    """A set-up for K, kept for many loads and for new values. It holds its own copy of K.

    Parameters
    ----------
    K
        Any real sparse or dense square matrix: definite, indefinite or not symmetric.
    coords
        A row for each node, whose unknowns are consecutive; or a row for each unknown.
    block
        The unknowns of a node, where `coords` and `dofs` do not tell.
    dofs
        `(nodes, components)` of the unknowns, if some are deleted or they are in another order.
        Row i of `coords` is then node i.
    near_nullspace
        Up to 12 columns of little energy, in the place of the rigid-body modes.
    fixed, fixed_values
        The indices or a mask of the Dirichlet unknowns, and their values, by default zero.
    constraints, gaps
        C and g of C u = g. By default g is zero.
    kind
        "definite" or "indefinite" refuses a matrix of a wider kind.
    triangle
        K is one triangle of a symmetric matrix.
    comm
        An mpi4py communicator. K and all vectors then have this rank's rows.

    Other keywords are the library's options, such as `rtol`, `method`, `threads` and `backend`.
    `saamg.options()` lists them.
    """

    def __init__(self, K: Matrix, **settings: Unpack[Settings]) -> None:
        super().__init__("solver", K, dict(settings))

    def solve(
        self,
        f: Matrix,
        *,
        guess: ArrayLike | None = None,
        monitor: Monitor | None = None,
        **tolerances: Unpack[Tolerances],
    ) -> Reals:
        """Returns u, in the shape of f: a vector, or a column for each load case.

        `monitor(iteration, relative_residual)` stops the solve by returning true. The tolerances
        hold for this call. A solve that does not meet them raises `NotConverged`.
        """
        context, size = self._context, self._system.size
        with context.use() as watch:
            with context.ranks.agreeing():
                loads = arrays.vectors(f, "f", size)
                u = np.zeros(loads.shape, order="F")
                if guess is not None:
                    start = arrays.vectors(guess, "guess", size)
                    if start.shape != loads.shape:
                        raise ValueError(f"f has shape {loads.shape}, but guess {start.shape}")
                    u[...] = start
                self._set_tolerances(tolerances, guess is not None)
            callback = watch.monitor(SOLVER_MONITOR, monitor)
            cases = len(arrays.columns(loads))
            self._iterate("solve_cases", callback, u, cases, loads.ctypes, u.ctypes)
        return u

    def prescribe(self, fixed: ArrayLike | None, values: ArrayLike | None = None) -> None:
        """Replaces the Dirichlet conditions. New values for the same unknowns need no set-up."""
        with self._context.use():
            self._system.prescribe(fixed, values)

    def set_constraints(self, constraints: Matrix | None, gaps: ArrayLike | None = None) -> None:
        """Replaces C and g of C u = g. The next solve sets up anew."""
        with self._context.use():
            self._system.set_constraints(constraints)
            self._system.set_gaps(gaps)

    def set_gaps(self, gaps: ArrayLike | None) -> None:
        """Replaces g, which needs no set-up."""
        with self._context.use():
            self._system.set_gaps(gaps)

    def reactions(self, f: Matrix, u: ArrayLike) -> Reals:
        """The forces of the supports, with zeros at free unknowns."""
        with self._context.use():
            return self._system.forces("matrix_reactions", f, u, self._system.size)

    def multipliers(self, f: Matrix, u: ArrayLike) -> Reals:
        """The λ of K u + Cᵀλ = f, with a row for each constraint."""
        with self._context.use():
            return self._system.forces("matrix_multipliers", f, u, self._system.constraint_rows)


def solve(
    K: Matrix,
    f: Matrix,
    *,
    guess: ArrayLike | None = None,
    monitor: Monitor | None = None,
    **settings: Unpack[Settings],
) -> Reals:
    """Returns the u of K u = f, in the shape of f: a vector, or a column for each load case.

    >>> u = saamg.solve(K, f, coords=xyz)

    `Solver` describes the settings, and `Solver.solve` the guess and the monitor.
    """
    with Solver(K, **settings) as solver:
        return solver.solve(f, guess=guess, monitor=monitor)
