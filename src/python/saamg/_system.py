"""A matrix of the library, with its nodes, supports, constraints and options.

The library takes bare pointers, so every length is checked here, and the ranks agree on that."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from ctypes import c_void_p
from typing import Any

import numpy as np

from . import _arrays as arrays
from ._context import Context
from ._library import INDICES_64, KINDS, TRIANGLE

MOST_BLOCK = 12


def choice(word: str, words: Sequence[str], name: str) -> int:
    if word not in words:
        raise ValueError(f"{name} must be one of {', '.join(words)}, not {word!r}")
    return words.index(word)


def set_options(context: Context, setter: str, handle: c_void_p, options: dict[str, Any]) -> None:
    for name, value in options.items():
        context.call(setter, handle, name.encode(), str(value).encode())


class System:
    """All methods are called within `context.use()`."""

    def __init__(
        self,
        context: Context,
        K: object,
        *,
        coords: object = None,
        block: int | None = None,
        dofs: Iterable[object] | None = None,
        near_nullspace: object = None,
        fixed: object = None,
        fixed_values: object = None,
        constraints: object = None,
        gaps: object = None,
        kind: str = "general",
        triangle: bool = False,
        **options: object,
    ) -> None:
        self.context, self.ranks = context, context.ranks
        self.format = TRIANGLE if triangle else 0
        self.constraint_rows = 0
        self.options = self._create_options(options)
        with self.ranks.agreeing():
            rows = arrays.rows(K, "K")
            self.size = rows.shape[0]
            xyz = None if coords is None else arrays.points(coords)
            self.dofs = None if dofs is None else self._read_dofs(dofs)
            kind_number = choice(kind, KINDS, "kind")
            if block is not None and not 1 <= operator.index(block) <= MOST_BLOCK:
                raise ValueError(f"block must be from 1 to {MOST_BLOCK}, not {block}")
        self.require_same(dofs is None, "whether they give dofs")
        self.require_same(block, "block")
        self.total = sum(self.ranks.gather(self.size))
        self.block = block or self._find_block(xyz)

        self.matrix = context.create("matrix", context.handle, self.size, self.block)
        context.call("matrix_prepare", self.matrix, self.options)
        context.call("matrix_set_kind", self.matrix, kind_number)
        if self.dofs is not None:
            nodes, components = self.dofs
            context.call(
                "matrix_set_dofs", self.matrix, INDICES_64, nodes.ctypes, components.ctypes
            )
        if self._is_given(fixed, fixed_values):
            self.prescribe(fixed, fixed_values)
        # The entries come before coordinates, which would keep the library from looking for nodes.
        self._set_rows(self.matrix, rows, "K")
        if self._is_given(xyz):
            self._set_coordinates(xyz)
        if self._is_given(near_nullspace):
            self._set_near_nullspace(near_nullspace)
        if self._is_given(constraints, gaps):
            self.set_constraints(constraints)
            self.set_gaps(gaps)

    def _is_given(self, *arguments: object) -> bool:
        """On any rank, for the ranks make their calls together."""
        return any(self.ranks.gather(any(a is not None for a in arguments)))

    def _create_options(self, options: dict[str, Any]) -> c_void_p:
        context, threads = self.context, self.ranks.default_threads()
        options = {"batches": "always", **options}
        if options.get("threads") is None:
            options["threads"] = threads
        with self.ranks.agreeing():
            if "first_guess" in options:
                raise TypeError("there is no option first_guess in Python; pass the guess itself")
            handle = context.create("options", context.handle)
            set_options(context, "options_set", handle, options)
            context.call("context_set_threads", context.handle, int(float(options["threads"])))
        return handle

    def _read_dofs(self, dofs: Iterable[object]) -> tuple[arrays.Integers, arrays.Integers]:
        pair = [arrays.integers(part, "dofs").astype(np.int64, copy=False) for part in dofs]
        if [part.shape for part in pair] != [(self.size,)] * 2:
            raise ValueError(f"dofs must be (nodes, components), each of shape ({self.size},)")
        return pair[0], pair[1]

    def _find_block(self, xyz: arrays.Reals | None) -> int:
        if self.dofs is not None:
            return max(self.ranks.gather(int(self.dofs[1].max(initial=0)))) + 1
        nodes = sum(self.ranks.gather(0 if xyz is None else len(xyz)))
        if nodes and (self.total % nodes or not 1 <= self.total // nodes <= MOST_BLOCK):
            raise ValueError(
                f"{self.total} unknowns do not make {nodes} nodes of 1 to {MOST_BLOCK} each. If "
                "supports were deleted from K, give dofs, or a row of coords for each unknown"
            )
        return self.total // nodes if nodes else 1

    def _set_rows(self, handle: c_void_p, rows: arrays.Rows, name: str) -> None:
        with self.ranks.agreeing():
            if rows.shape != (self.size, self.total):
                raise ValueError(
                    f"{name} must have shape {self.size, self.total}, not {rows.shape}"
                )
        self.context.call(
            "matrix_set_bsr", handle, rows.format | self.format, rows.block, *rows.arrays
        )

    def set_entries(self, handle: c_void_p, matrix: object, name: str) -> None:
        with self.ranks.agreeing():
            rows = arrays.rows(matrix, name)
        self._set_rows(handle, rows, name)

    def update(self, K: object, coords: object) -> None:
        if self._is_given(coords):
            self._set_coordinates(coords)
        self.context.call("matrix_new_pattern", self.matrix)
        self.set_entries(self.matrix, K, "K")

    def _set_coordinates(self, coords: object) -> None:
        with self.ranks.agreeing():
            xyz = arrays.points(coords)
            count, dim = xyz.shape
            if self.dofs is None and count * self.block != self.size:
                raise ValueError(
                    f"coords has {count} points, for {self.size} unknowns of {self.block} a node"
                )
        if self.dofs is None:
            self.context.call("matrix_set_coordinates", self.matrix, dim, xyz.ctypes)
            return
        nodes = np.arange(count, dtype=np.int64)
        given = (INDICES_64, dim, count, nodes.ctypes, xyz.ctypes)
        self.context.call("matrix_set_node_coordinates", self.matrix, *given)

    def _set_near_nullspace(self, vectors: object) -> None:
        with self.ranks.agreeing():
            modes = arrays.columns(arrays.vectors(vectors, "near_nullspace", self.size))
        self.context.call("matrix_set_near_nullspace", self.matrix, len(modes), modes.ctypes)

    def prescribe(self, fixed: object, values: object) -> None:
        with self.ranks.agreeing():
            given = np.asarray([] if fixed is None else fixed).ravel()
            if given.dtype == bool and given.size != self.size:
                raise ValueError(f"fixed is a mask of {given.size} entries, not of {self.size}")
            unknowns = arrays.integers(
                given.nonzero()[0] if given.dtype == bool else given, "fixed"
            )
            numbers = arrays.one_each(
                0 if values is None else values, "fixed_values", unknowns.size
            )
        layout = arrays.index_format(unknowns)
        self.context.call(
            "matrix_prescribe", self.matrix, layout, unknowns.size, unknowns.ctypes, numbers.ctypes
        )

    def set_constraints(self, constraints: object) -> None:
        with self.ranks.agreeing():
            given = np.empty((0, self.total)) if constraints is None else constraints
            rows = arrays.rows(given, "constraints", as_stored=False)
            count, width = rows.shape
            if width != self.total:
                raise ValueError(f"constraints must have {self.total} columns, not {width}")
        self.context.call("matrix_set_constraints", self.matrix, rows.format, count, *rows.arrays)
        self.constraint_rows = count

    def set_gaps(self, gaps: object) -> None:
        with self.ranks.agreeing():
            numbers = arrays.one_each(0 if gaps is None else gaps, "gaps", self.constraint_rows)
        self.context.call("matrix_set_gaps", self.matrix, numbers.ctypes)

    def forces(self, function: str, f: object, u: object, length: int) -> arrays.Reals:
        """Reactions or multipliers, for each load case."""
        with self.ranks.agreeing():
            loads, solutions = arrays.vectors(f, "f", self.size), arrays.vectors(u, "u", self.size)
            if loads.shape != solutions.shape:
                raise ValueError(f"f has shape {loads.shape}, but u {solutions.shape}")
        self.require_same(loads.shape[1:], "the number of load cases")
        result = np.zeros((length, *loads.shape[1:]), order="F")
        for case in zip(*map(arrays.columns, (loads, solutions, result)), strict=True):
            self.context.call(function, self.matrix, *(vector.ctypes for vector in case))
        return result

    def require_same(self, value: object, what: str) -> None:
        if any(other != value for other in self.ranks.gather(value)):
            raise ValueError(f"the ranks differ in {what}")
