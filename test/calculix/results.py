"""Read the results of a job, from its .dat, .frd and .mtx files, as blocks of numbers."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from jobs import Job

# Fortran drops the E from an exponent of three digits.
REAL = re.compile(r"(-?\d*\.\d+)(?:E([-+]\d+)|([-+]\d{3}))?|NaN|-?Infinity")
SPECTRUM = "eigenvalues"
# Polar forms and error estimates only restate other fields, and magnify their noise.
DERIVED = ("PDISP", "PSTRESS", "PFORC", "ERROR", "ERRORI")

Rows = list[list[float]]


@dataclass(frozen=True)
class Spectrum:
    frequencies: tuple[float, ...]  # in cycles; or buckling factors
    is_symmetric: bool = True


@dataclass(frozen=True)
class Mode:
    spectrum: Spectrum
    frequency: float


@dataclass(frozen=True)
class Block:
    quantity: str
    values: list[float]
    mode: Mode | None = None  # if the values belong to one


def reals(line: str) -> list[float]:
    return [
        float(f"{found[1]}e{found[2] or found[3] or 0}" if found[1] else found[0])
        for found in REAL.finditer(line)
    ]


def flat(rows: Rows) -> list[float]:
    return [value for row in rows for value in row]


def tables(text: str) -> Iterator[tuple[str, Rows]]:
    """Each run of headings in a .dat file, with the rows that follow it."""
    heading = ""
    rows: Rows = []
    for line in filter(str.strip, text.splitlines()):
        if re.match(r"\s*(-?\.?\d|NaN|TOTAL\s+\d)", line):
            rows.append(reals(line))
            continue
        if rows:
            yield heading, rows
            heading, rows = "", []
        heading += line
    yield heading, rows


def complex_tables(text: str) -> Iterator[tuple[str, Rows]]:
    """The parts of a harmonic response follow each other under one heading, and share a scale."""
    for heading, parts in itertools.groupby(tables(text), key=lambda table: table[0]):
        yield heading, [row for _, rows in parts for row in rows]


def modes_of(heading: str, rows: Rows) -> list[Mode]:
    """A row of frequencies ends with the real part in cycles and the imaginary part in radians."""
    if "BUCKLING" in heading:
        spectrum = Spectrum(tuple(flat(rows)))
    else:
        frequencies = tuple(math.hypot(row[-2], row[-1] / math.tau) for row in rows)
        spectrum = Spectrum(frequencies, is_symmetric=len(rows[0]) == 4)
    return [Mode(spectrum, frequency) for frequency in spectrum.frequencies]


def dat_blocks(text: str, all_modes: list[Mode]) -> Iterator[Block]:
    """Adds the modes that it meets to `all_modes`."""
    modes: list[Mode] = []
    mode, mode_time = None, None
    for heading, rows in complex_tables(text):
        words = "".join(heading.split())
        if "EIGENVALUEOUTPUT" in words or "BUCKLINGFACTOROUTPUT" in words:
            modes = modes_of(words, rows)
            all_modes += modes
            power = 1 if "BUCKLING" in words else 2
            yield Block(SPECTRUM, [each.frequency**power for each in modes])
        elif "EFFECTIVEMODALMASS" in words:
            continue  # the squares of the participation factors
        elif "PARTICIPATIONFACTORS" in words:
            for each, row in zip(modes, rows, strict=False):
                yield Block(words, row[1:] if "FORFREQUENCY" in words else row, each)
        else:
            if number := re.search(r"EIGENVALUENUMBER(\d+)", words):
                mode, mode_time = modes[int(number[1]) - 1], reals(heading)
            if reals(heading) != mode_time:
                mode = None
            title = re.sub(r".*N U M B E R +\d+| (and|for) time.*", "", heading)
            yield Block("time", reals(heading))
            yield Block(" ".join(title.split()), flat(rows), mode)


def frd_blocks(text: str, modes: list[Mode]) -> Iterator[Block]:
    """The imaginary part of a mode counts as one more mode."""
    for section in text.split("  100CL")[1:]:
        header, label, *lines = section.splitlines()
        name, time = label.split()[1], float(header[5:17])
        if name in DERIVED:
            continue
        records = (line[13:] for line in lines if line.startswith((" -1", " -2")))
        values = flat(
            [reals(line[k : k + 12]) for line in records for k in range(0, len(line), 12)]
        )
        if "MODAL" in header:
            mode = min(modes, key=lambda each: abs(each.frequency - time))
            yield Block(name.removesuffix("I"), values, mode)
        else:
            yield Block("time", [time])
            yield Block(name, values)


def read_blocks(job: Job) -> list[Block]:
    modes: list[Mode] = []
    blocks = list(dat_blocks(job.text("dat"), modes))
    blocks += frd_blocks(job.text("frd"), modes)
    return [*blocks, Block("substructure", reals(job.text("mtx")))]
