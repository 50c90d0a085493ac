"""The multigrid cycle alone, for scipy's iterations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator

from . import _arrays as arrays
from ._arrays import Matrix
from ._settings import Settings
from ._setup import RenewableSetup

if TYPE_CHECKING:
    from typing import Unpack


class Preconditioner(RenewableSetup, LinearOperator):
    """One cycle: a symmetric positive definite approximation to the inverse of K.

    It takes the settings of `Solver`. `precision` is "double" by default, as GMRES and BiCGStab
    need a cycle that is linear to a double's rounding. For CG and LOBPCG, "mixed" is faster.

    >>> u, info = scipy.sparse.linalg.cg(K, f, M=saamg.Preconditioner(K, coords=xyz))
    """

    def __init__(self, K: Matrix, **settings: Unpack[Settings]) -> None:
        RenewableSetup.__init__(self, "hierarchy", K, {"precision": "double", **settings})
        shape = (self._system.size,) * 2
        LinearOperator.__init__(self, np.dtype(float), shape)  # type: ignore[call-arg]

    def _matmat(self, X: NDArray[Any]) -> NDArray[Any]:
        if np.iscomplexobj(X):
            return np.asarray(self._matmat(X.real) + 1j * self._matmat(X.imag))
        context = self._context
        with context.use():
            with context.ranks.agreeing():
                r = arrays.vectors(X, "the operand", self._system.size)
            self._system.require_same(r.shape[1:], "the number of vectors")
            z = np.empty_like(r)
            for given, result in zip(arrays.columns(r), arrays.columns(z), strict=True):
                context.call("hierarchy_apply", self._handle, given.ctypes, result.ctypes)
        return z

    _matvec = _matmat

    def _adjoint(self) -> Preconditioner:
        return self

    _transpose = _adjoint
