"""The keywords of the package's functions, for type checkers. The library checks the options."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from ._arrays import Matrix

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

Kind: TypeAlias = Literal["definite", "indefinite", "general"]
Reuse: TypeAlias = Literal["keep", "refresh", "rebuild"]


class Tolerances(TypedDict, total=False):
    """The options that may change from solve to solve."""

    rtol: float
    atol: float
    max_iterations: int
    accuracy: str


class Options(Tolerances, total=False):
    """See `saamg.options()`."""

    backend: str
    device: int
    method: str
    ordering: str
    smoother: str
    sweeps: int
    ilu_sweeps: int
    cycle: str
    prolongation: str
    strength_threshold: float
    aggressive_levels: int
    coarse_size: int
    gather_size: int
    partition: str
    reorder: str
    threads: int | None
    precision: str
    isa: str
    batches: str


class Settings(Options, total=False):
    """What describes the structure, beside the options. See `Solver`."""

    coords: ArrayLike | None
    block: int | None
    dofs: tuple[ArrayLike, ArrayLike] | None
    near_nullspace: ArrayLike | None
    fixed: ArrayLike | None
    fixed_values: ArrayLike | None
    constraints: Matrix | None
    gaps: ArrayLike | None
    kind: Kind
    triangle: bool
    comm: Intracomm | None
