"""What the library says of itself: its options, its statistics and its devices."""

from collections.abc import Callable, Iterator
from ctypes import byref, c_char_p, c_double, c_int
from itertools import count
from typing import Any, NamedTuple

from ._context import Context
from ._library import STATISTIC_COUNTERS, STATISTIC_TYPES, lib


class Option(NamedTuple):
    default: str
    values: str
    help: str


def _text(pointer: c_char_p) -> str:
    return (pointer.value or b"").decode(errors="replace")


def _table(describe: Callable[..., int], *types: type) -> Iterator[list[Any]]:
    for index in count():
        row = [kind() for kind in types]
        if describe(index, *map(byref, row)):
            return
        yield [_text(cell) if isinstance(cell, c_char_p) else cell.value for cell in row]


def options() -> dict[str, Option]:
    """The library's options by name, with the defaults that they have in C."""
    rows = _table(lib.saamg_option_describe, c_char_p, c_char_p, c_char_p, c_char_p)
    return {name: Option(*rest) for name, *rest in rows}


def devices() -> list[str]:
    """Describes the OpenCL devices, in the order in which the option `device` counts them."""
    context, number, text, found = Context(), c_int(), c_char_p(), []
    with context.use():
        context.call("device_count", context.handle, byref(number))
        for index in range(number.value):
            context.call("device_describe", context.handle, index, byref(text))
            found.append(_text(text))
    return found


_STATISTICS = list(_table(lib.saamg_statistic_describe, c_char_p, c_int, c_int, c_char_p))


def read_statistics(context: Context, statistics: int) -> dict[str, Any]:
    """Those of each level or load case are lists."""

    def read(name: str, kind: type[float | str], index: int) -> float | str:
        if kind is str:
            text = c_char_p()
            context.call("statistics_get_text", statistics, name.encode(), index, byref(text))
            return _text(text)
        number = c_double()
        context.call("statistics_get", statistics, name.encode(), index, byref(number))
        return kind(number.value)

    result: dict[str, Any] = {}
    for name, type_index, scope, _ in _STATISTICS:
        kind, counter = STATISTIC_TYPES[type_index], STATISTIC_COUNTERS[scope]
        length = int(read(counter, int, 0)) if counter else 1
        values = [read(name, kind, index) for index in range(length)]
        result[name] = values if counter else values[0]
    return result
