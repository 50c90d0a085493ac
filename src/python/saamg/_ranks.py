"""The processes that solve together: this one alone, or those of an mpi4py communicator."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_void_p
from typing import TYPE_CHECKING, TypeVar

from ._cores import usable_cores
from ._errors import UNAVAILABLE, error_for
from ._library import HAS_MPI, lib

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

T = TypeVar("T")


def _mpi_says(question: str) -> bool:
    """Asks the MPI that the library is linked with, which need not be mpi4py's."""
    answer = c_int()
    getattr(lib, question)(byref(answer))
    return bool(answer.value)


class Ranks:
    def __init__(self, comm: Intracomm | None) -> None:
        self.comm = None
        if comm is None:
            return
        if not hasattr(comm, "py2f"):
            raise TypeError(f"comm must be a communicator of mpi4py, not {type(comm).__name__}")
        if not HAS_MPI:
            raise error_for(UNAVAILABLE, "saamg was built without MPI; install MPI and rebuild it")
        if not _mpi_says("MPI_Initialized"):
            raise error_for(
                UNAVAILABLE,
                "the MPI that saamg was built with is not running; if mpi4py uses another, "
                "reinstall saamg with SAAMG_SETTINGS=MPICC=that MPI's mpicc",
            )
        self.comm = comm.Dup()  # the caller may free theirs

    @property
    def have_ended(self) -> bool:
        return self.comm is not None and _mpi_says("MPI_Finalized")

    def free(self) -> None:
        if self.comm is not None:
            self.comm.Free()

    def create_context(self) -> c_void_p:
        context = c_void_p()
        if self.comm is None:
            status = lib.saamg_context_create(byref(context))
        else:
            status = lib.saamg_context_create_fortran(self.comm.py2f(), byref(context))
        if status:
            raise error_for(status, lib.saamg_status_text(status).decode())
        return context

    def gather(self, value: T) -> list[T]:
        return [value] if self.comm is None else self.comm.allgather(value)

    @contextmanager
    def agreeing(self) -> Iterator[None]:
        """Raises on all ranks what the block raises on one, so that none is left waiting."""
        try:
            yield
        except Exception as error:
            self.gather(error)
            raise
        for failure in self.gather(None):
            if failure is not None:
                raise failure

    def default_threads(self) -> int:
        """Ranks that may run on the same cores divide them, and all take the least share."""
        if self.comm is None:
            return usable_cores()
        from mpi4py import MPI

        host, cores = MPI.Get_processor_name(), os.sched_getaffinity(0)
        sharers = sum(h == host and bool(c & cores) for h, c in self.gather((host, cores)))
        may_thread = MPI.Query_thread() >= MPI.THREAD_FUNNELED
        return min(self.gather(usable_cores(sharers) if may_thread else 1))
