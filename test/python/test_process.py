"""The binding as a guest: signals, threads, forks, memory and MPI."""

import os
import shlex
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import saamg
from saamg._cores import quota

from models import Block, assert_close, chain

HERE = Path(__file__).parent


def run(script: str, **variables: str) -> str:
    environment = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"} | variables
    command = [sys.executable, "-c", "import os, saamg\n" + script]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def signal_within_the_library(number: int) -> threading.Thread:
    """The thread gets that far only if the GIL is released during the call."""

    def send() -> None:
        while True:
            frame = sys._current_frames()[threading.main_thread().ident]
            if frame.f_code.co_name == "call" and frame.f_locals["name"] == "solver_solve_cases":
                return os.kill(os.getpid(), number)
            time.sleep(0.01)

    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    return thread


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("cases", "threads"), [(1, 1), (1, 2), (11, 2)])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGUSR1])
def test_a_signal_stops_a_solve(number: int, cases: int, threads: int) -> None:
    f = np.random.default_rng(4).normal(size=(20_000, cases))
    solver = saamg.Solver(chain(len(f)), method="jacobi", threads=threads, max_iterations=5000)
    before = signal.signal(number, signal.default_int_handler)
    sender = signal_within_the_library(number)
    with pytest.raises(KeyboardInterrupt):
        solver.solve(f)
    sender.join()
    assert signal.signal(number, before) is signal.default_int_handler
    assert solver.statistics["reason"] == "stopped" and solver.statistics["iterations"] < 5000
    assert not solver.solve(0 * f).any()


def test_threads_share_a_solver_or_have_their_own(beam: Block, sag: np.ndarray) -> None:
    shared = saamg.Solver(beam.K, coords=beam.xyz, method="amg")

    def work(k: int) -> np.ndarray:
        return shared.solve(k * beam.f) if k % 3 else saamg.solve(beam.K, k * beam.f, threads=1)

    with ThreadPoolExecutor(3) as pool:
        for k, u in enumerate(pool.map(work, range(1, 7)), 1):
            assert_close(u, k * sag)


def test_threads_default_to_the_usable_cores() -> None:
    count = "print(saamg.Solver([[1]]).statistics['threads'])"
    assert int(run(count)) == min(len(os.sched_getaffinity(0)), quota())
    assert run("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n" + count) == "1"
    assert run(count, OMP_NUM_THREADS="1") == run(count, OMP_THREAD_LIMIT="1") == "1"
    assert saamg.Solver([[1]], threads=3).statistics["threads"] == 3


@pytest.mark.parametrize(
    ("group", "files", "cores"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "350000 100000"}, 3),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("3:cpu,x:/a", {"cpu,x/cpu.cfs_quota_us": "400", "cpu,x/cpu.cfs_period_us": "100"}, 4),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 128),
    ],
)
def test_the_quota_of_a_container(tmp_path: Path, group: str, files: dict, cores: int) -> None:
    for name, text in {"groups": group, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert quota(tmp_path / "groups", tmp_path) == cores


def test_a_forked_child_solves_on_threads() -> None:
    script = """
import multiprocessing
solver = saamg.Solver([[2, -1], [-1, 2]], threads=2)
def work():
    return solver.solve([0, 3]).round(9).tolist()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work).get(60), work())
"""
    assert run(script) == "[1.0, 2.0] [1.0, 2.0]"


def test_the_last_reference_frees_the_handles_and_the_matrix_is_not_held() -> None:
    K = chain(10)
    solver, values = saamg.Solver(K), weakref.ref(K.data)
    solver.solve(np.ones(10))
    end = solver._context._end
    del K
    assert values() is None and end.alive
    del solver
    assert not end.alive


@pytest.mark.skipif(os.environ.get("MPI") == "0", reason="built without MPI")
def test_an_mpi_that_is_not_running_is_refused() -> None:
    script = """
import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
try:
    saamg.Solver([[1]], comm=MPI.COMM_WORLD)
except saamg.Unavailable as error:
    print(error)
"""
    assert "is not running" in run(script)


@pytest.mark.skipif(os.environ.get("MPI") == "0", reason="built without MPI")
def test_on_three_ranks() -> None:
    launcher = shlex.split(os.environ.get("MPIEXEC", "mpiexec"))
    program = [sys.executable, "-m", "mpi4py", HERE / "on_ranks.py"]
    report = subprocess.check_output([*launcher, "-n", "3", *program], text=True, timeout=120)
    assert report.strip() == "checked on 3 ranks"
