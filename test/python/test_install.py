"""pip installs from a git URL, a checkout and a wheel, with only a C compiler and make."""

import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UNWANTED = ["zlib.h", "mpi.h", "metis.h", "CL/cl.h", "Python.h"]
USE = """
import importlib.metadata, pathlib, sys, numpy as np, scipy.sparse as sp, saamg
package = pathlib.Path(saamg.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists()
assert str(package / "libsaamg.so") in pathlib.Path("/proc/self/maps").read_text()
assert saamg.__version__ == importlib.metadata.version("saamg")

line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(30, 30))
K = sp.kronsum(line, line)
assert np.allclose(saamg.solve(K, K @ np.ones(900), method="amg"), 1)
assert np.allclose(saamg.modes(K, np.ones(900), 1)[0], 8 * np.sin(np.pi / 62) ** 2)
for settings in ({"backend": "opencl"}, {"comm": type("Comm", (), {"py2f": None})()}):
    try:
        saamg.Solver(K, **settings)
    except saamg.Unavailable:
        continue
    raise AssertionError(settings)
"""

Run = Callable[..., str]


@pytest.fixture(scope="module")
def work(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("install")


@pytest.fixture(scope="module")
def run(work: Path) -> Run:
    """Runs outside the checkout, where no optional header is usable. The builds share objects."""
    for header in UNWANTED:
        (work / "absent" / header).parent.mkdir(parents=True, exist_ok=True)
        (work / "absent" / header).write_text("#error this header is not there\n")
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    environment["CPPFLAGS"] = f"-I{work}/absent -DBASELINE_ONLY"
    environment["SAAMG_SETTINGS"] = f"CFLAGS=-O0 BUILD={work}/objects"
    environment["PYTHONPYCACHEPREFIX"] = str(work / "cache")

    def run(*command: str | Path, cwd: Path = work) -> str:
        return subprocess.check_output(command, cwd=cwd, env=environment, text=True, timeout=600)

    run(sys.executable, "-m", "venv", "venv")
    return run


@pytest.fixture(scope="module")
def checkout(work: Path, run: Run) -> Path:
    """A repository of what the source archive holds."""
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", work, cwd=ROOT)
    with tarfile.open(next(work.glob("saamg-*.tar.gz"))) as archive:
        run("tar", "-xf", archive.name)
        folder = (work / archive.getnames()[0].split("/")[0]).rename(work / "a checkout")
    (folder / "PKG-INFO").unlink()
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Start"]):
        run("git", *words, cwd=folder)
    return folder


def check_install(run: Run, source: str | Path) -> None:
    run("venv/bin/pip", "install", "-q", "--no-compile", source)
    run("venv/bin/python", "-c", USE)
    run("venv/bin/pip", "uninstall", "-qy", "saamg")


def test_from_a_git_url(run: Run, checkout: Path) -> None:
    check_install(run, "git+" + checkout.as_uri())


def test_from_a_checkout(run: Run, checkout: Path) -> None:
    check_install(run, checkout)
    assert run("git", "status", "--porcelain", cwd=checkout) == ""


def test_from_a_wheel(run: Run, checkout: Path, work: Path) -> None:
    source = shutil.copytree(checkout, work / "gone")
    run("venv/bin/pip", "wheel", "-q", "--no-deps", source)
    shutil.rmtree(source)
    check_install(run, next(work.glob("saamg-*-py3-none-linux_*.whl")))


def test_the_build_finds_what_is_there() -> None:
    found = subprocess.check_output(["make", "-s", "python-features"], cwd=ROOT, text=True).split()
    assert found == [f"{name}={os.environ.get(name, 1)}" for name in ("MPI", "METIS", "OPENCL")]
