"""The library's statuses as exceptions."""

import builtins
from typing import Any

import numpy as np


class Error(Exception):
    """A failure that the library reports, with its message and its `saamg_status`."""

    status: int


class Unfinished(Error, RuntimeError):
    """An iteration ended early. `partial` is what the call would have returned by then."""

    partial: Any
    statistics: dict[str, Any]


class NotConverged(Unfinished, np.linalg.LinAlgError):
    """The iterations ran out or stagnated, or rounding leaves the result uncertain."""


class Stopped(Unfinished):
    """The monitor asked to stop, or another rank was interrupted."""


class InputError(Error, ValueError):
    """A bad number, index or size, or constraints that contradict each other."""


class OptionError(Error, ValueError):
    """An option's name is unknown, or its value is bad."""


class KindError(Error, np.linalg.LinAlgError):
    """The matrix is not symmetric or not definite, where it has to be."""


class SingularError(Error, np.linalg.LinAlgError):
    """A load acts on a mode that nothing resists."""


class OutOfMemory(Error, builtins.MemoryError):
    """The host has no more memory."""


class DeviceError(Error, RuntimeError):
    """There is no usable OpenCL device, or a call to it failed."""


class Unavailable(Error, RuntimeError):
    """This build or backend lacks what was asked for."""


UNAVAILABLE = 15
_CLASSES: dict[int, type[Error]] = {
    1: NotConverged,
    2: Stopped,
    3: InputError,
    4: OptionError,
    5: InputError,
    6: KindError,
    7: KindError,
    8: SingularError,
    9: InputError,
    10: InputError,
    11: OutOfMemory,
    13: DeviceError,
    UNAVAILABLE: Unavailable,
}


def error_for(status: int, message: str) -> Error:
    error = _CLASSES.get(status, Error)(message)
    error.status = status
    return error
