"""A context of the library with its handles: their errors, their one user at a time, their end."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p
from typing import TYPE_CHECKING

from ._errors import error_for
from ._library import lib
from ._ranks import Ranks
from ._watch import Watch

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm


def _destroy(handles: list[tuple[str, c_void_p]], ranks: Ranks, lock: threading.RLock) -> None:
    # At exit, a daemon thread may still be inside the library.
    if ranks.have_ended or not lock.acquire(blocking=False):
        return
    for kind, handle in reversed(handles):
        getattr(lib, f"saamg_{kind}_destroy")(handle)
    ranks.free()
    lock.release()


class Context:
    def __init__(self, comm: Intracomm | None = None) -> None:
        self.ranks = Ranks(comm)
        self._lock = threading.RLock()
        self._watch: Watch | None = None  # while it is in use
        self._handles: list[tuple[str, c_void_p]] = []
        self._end = weakref.finalize(self, _destroy, self._handles, self.ranks, self._lock)
        self.handle = self.ranks.create_context()
        self._handles.append(("context", self.handle))

    def __reduce__(self) -> str:
        raise TypeError("a set-up cannot be copied or pickled; make another from the matrix")

    def call(self, name: str, *arguments: object) -> None:
        """ctypes releases the GIL for the call."""
        if self._watch is not None and self.ranks.comm is None:
            self._watch.raise_kept()
        status = getattr(lib, "saamg_" + name)(*arguments)
        if status:
            message = lib.saamg_context_message(self.handle) or lib.saamg_status_text(status)
            raise error_for(status, message.decode(errors="replace"))

    def create(self, kind: str, *arguments: object) -> c_void_p:
        """A handle that lasts as long as the context."""
        handle = c_void_p()
        self._handles.append((kind, handle))
        self.call(f"{kind}_create", *arguments, byref(handle))
        return handle

    @contextmanager
    def use(self) -> Iterator[Watch]:
        """Surrounds all calls. Other threads wait their turn."""
        with self._lock:
            if self._watch is not None:
                raise RuntimeError("a monitor or a signal handler must not use the running solver")
            if not self._end.alive:
                raise ValueError("this set-up has been closed")
            with Watch() as watch:
                self._watch = watch
                try:
                    yield watch
                finally:
                    self._watch = None

    def close(self) -> None:
        with self._lock:
            if self._end.alive:
                with self.use():
                    self._end()
