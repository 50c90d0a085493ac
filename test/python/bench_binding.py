"""bench_binding.py PROGRAM: times saamg.solve and bench_library.c in turns, on 303,000 unknowns."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from subprocess import PIPE, Popen

import numpy as np
import saamg
from saamg._library import PROTOTYPES, lib

from models import block

ROWS = [  # format, threads, loads, pairs of runs
    ("csr", 1, 1, 5),
    ("csr", 2, 1, 9),
    ("csr", 2, 8, 9),
    ("csc", 2, 1, 3),
    ("coo", 2, 1, 3),
]

in_library = 0.0


def timed(function: Callable[..., object]) -> Callable[..., object]:
    def call(*arguments: object) -> object:
        global in_library
        start = time.perf_counter()
        result = function(*arguments)
        in_library += time.perf_counter() - start
        return result

    return call


# The time between the library's calls is free of the noise in a ratio of two runs.
for name in PROTOTYPES:
    if hasattr(lib, "saamg_" + name):
        setattr(lib, "saamg_" + name, timed(getattr(lib, "saamg_" + name)))

program = Path(sys.argv[1]).resolve()
beam = block(105, 30, 30)
loads = np.random.default_rng(0).normal(size=(8, len(beam.f)))
loads[0] = beam.f
arrays = {"offsets": beam.K.indptr, "columns": beam.K.indices, "values": beam.K.data}

print(f"{len(beam.f)} unknowns; medians of pairs of runs. C always has rows.")
print("format threads loads   C, s  Python, s  ratio (least, most)  between calls")
with tempfile.TemporaryDirectory() as folder:
    for name, array in {**arrays, "xyz": beam.xyz, "f": loads}.items():
        array.tofile(Path(folder, name))
    for form, threads, cases, pairs in ROWS:
        K, in_c, in_python, shares = beam.K.asformat(form), [], [], []
        command = [program, str(threads), str(cases)]
        with Popen(command, cwd=folder, stdin=PIPE, stdout=PIPE, bufsize=0) as library:
            for _ in range(pairs):
                library.stdin.write(b"\n")
                in_c.append(float(library.stdout.readline()))
                in_library, start = 0.0, time.perf_counter()
                saamg.solve(K, loads[:cases].T, coords=beam.xyz, threads=threads)
                in_python.append(time.perf_counter() - start)
                shares.append(in_python[-1] / in_library - 1)
        ratios = np.divide(in_python, in_c)
        print(
            f"{form:6} {threads:7} {cases:5} {median(in_c):6.3f} {median(in_python):10.3f}"
            f"  {median(ratios):.3f} ({min(ratios):.2f}, {max(ratios):.2f}) {median(shares):20.1%}",
            flush=True,
        )
