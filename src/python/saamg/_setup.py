"""What a solver, a preconditioner and an eigensolver have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._arrays import Matrix
from ._context import Context
from ._errors import Unfinished
from ._library import REUSES, lib
from ._settings import Reuse, Tolerances
from ._system import System, choice, set_options
from ._tables import options, read_statistics

if TYPE_CHECKING:
    from typing import Self

_DEFAULTS = {name: options()[name].default for name in Tolerances.__annotations__}


class Setup:
    """Owns a context, a matrix, and one handle of the given kind on it."""

    def __init__(self, kind: str, K: Matrix, settings: dict[str, Any]) -> None:
        self._kind = kind
        self._tolerances = {name: settings.get(name, value) for name, value in _DEFAULTS.items()}
        self._context = Context(settings.pop("comm", None))
        try:
            with self._context.use():
                self._system = System(self._context, K, **settings)
                self._handle = self._context.create(kind, self._system.matrix, self._system.options)
        except BaseException:
            self.close()  # the traceback would keep it
            raise

    @property
    def statistics(self) -> dict[str, Any]:
        """A snapshot of the library's statistics. Those of each level or load case are lists."""
        with self._context.use():
            return self._read_statistics()

    def _read_statistics(self) -> dict[str, Any]:
        view = getattr(lib, f"saamg_{self._kind}_statistics")(self._handle)
        return read_statistics(self._context, view)

    def _set_tolerances(self, tolerances: Tolerances, has_guess: bool) -> None:
        """Those that are not given go back to the set-up's."""
        chosen = self._tolerances | tolerances | {"first_guess": "given" if has_guess else "zero"}
        set_options(self._context, f"{self._kind}_set_option", self._handle, chosen)

    def _iterate(self, function: str, monitor: object, result: object, *arguments: object) -> None:
        """Calls a function of the handle that iterates, and fills the arrays of `result`."""
        self._context.call(f"{self._kind}_set_monitor", self._handle, monitor, None)
        try:
            self._context.call(f"{self._kind}_{function}", self._handle, *arguments)
        except Unfinished as error:
            error.partial, error.statistics = result, self._read_statistics()
            raise

    def close(self) -> None:
        """Frees the memory now. With a communicator, all ranks close together."""
        self._context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class RenewableSetup(Setup):
    def update(
        self, K: Matrix, *, reuse: Reuse = "refresh", coords: ArrayLike | None = None
    ) -> None:
        """Takes a new matrix of the same shape. If it is refused, the old one stays.

        `reuse` changes the cost and not the answer: "keep" leaves the preconditioner as it is,
        "refresh" computes it on the same aggregates, and "rebuild" starts anew, as entries outside
        the old pattern always do. A rebuild uses any new `coords`.
        """
        context = self._context
        with context.use():
            with context.ranks.agreeing():
                reuse_number = choice(reuse, REUSES, "reuse")
            self._system.update(K, coords)
            context.call(f"{self._kind}_update", self._handle, reuse_number)
