"""Smoothed-aggregation multigrid for the stiffness matrices of finite element codes.

>>> u = saamg.solve(K, f, coords=xyz)
>>> values, vectors = saamg.modes(K, M, 6, coords=xyz)

`Solver` keeps its set-up and describes the settings. `Eigensolver` keeps that of `modes` and
`buckling`, and `Preconditioner` is the cycle alone.
"""

from ._eigensolver import Eigensolver, buckling, modes
from ._errors import (
    DeviceError,
    Error,
    InputError,
    KindError,
    NotConverged,
    OptionError,
    OutOfMemory,
    SingularError,
    Stopped,
    Unavailable,
    Unfinished,
)
from ._library import lib as _lib
from ._preconditioner import Preconditioner
from ._settings import Settings
from ._solver import Solver, solve
from ._tables import devices, options

__version__: str = _lib.saamg_version().decode()

__all__ = [
    "DeviceError",
    "Eigensolver",
    "Error",
    "InputError",
    "KindError",
    "NotConverged",
    "OptionError",
    "OutOfMemory",
    "Preconditioner",
    "Settings",
    "SingularError",
    "Solver",
    "Stopped",
    "Unavailable",
    "Unfinished",
    "buckling",
    "devices",
    "modes",
    "options",
    "solve",
]

# Tracebacks and help then show the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
