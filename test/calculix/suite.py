"""Run CalculiX's test decks with the stock program and with ours, and compare the results."""

import argparse
import re
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from agreement import disagreement
from jobs import TIMED_OUT, Job, run

# couette2 prescribes no pressure and its flows do not balance, so its systems have no solution. The
# stock program prints magnified rounding: velocities of 1,400 beside a wall that moves at 1.
UNSOLVABLE_DECKS = ("couette2",)
RESTARTS = {"beamread": "beamwrite"}


class Outcome(Enum):
    MATCHED = "matched"
    FAILED = "failed"
    UNSOLVABLE = "with no solution"
    UNFINISHED = "that the stock program does not finish"
    NO_SOLVE = "that call no solver"


@dataclass(frozen=True)
class Suite:
    program: str
    stock: str
    work: Path
    options: str
    threads: int
    timeout: int

    def inputs(self, deck: Path) -> dict[str, Path]:
        """The files that a deck reads: beside it, or the results of another deck."""
        files = {}
        for name in re.findall(r"INPUT *= *([\w.]+)", deck.read_text(errors="replace"), re.I):
            path = deck.parent / name
            if path.exists():
                files[name] = path
            elif path.with_suffix(".inp").exists():
                files[name] = self.stock_job(path.with_suffix(".inp")).folder / name
        if writer := RESTARTS.get(deck.stem):
            files[f"{deck.stem}.rin"] = self.stock_job(deck.with_stem(writer)).file("rout")
        return files

    def stock_job(self, deck: Path) -> Job:
        """Runs only if the program or an input is newer than the last results."""
        job, inputs = Job(self.work / "stock" / deck.stem, deck.stem), self.inputs(deck)
        changed = max(path.stat().st_mtime for path in (Path(self.stock), deck, *inputs.values()))
        if job.has_run and job.status != TIMED_OUT and job.file("usage").stat().st_mtime > changed:
            return job
        return run(self.stock, deck, job.folder, self.timeout, {}, inputs)

    def judge(self, deck: Path) -> tuple[Outcome, str | None]:
        if deck.stem in UNSOLVABLE_DECKS:
            return Outcome.UNSOLVABLE, None
        stock = self.stock_job(deck)
        if stock.status == TIMED_OUT:
            return Outcome.FAILED, "the stock program ran out of time"
        if not stock.is_finished:
            return Outcome.UNFINISHED, None
        if "spooles" not in stock.text("log"):
            return Outcome.NO_SOLVE, None
        variables = {"SAAMG_OPTIONS": self.options, "CCX_NPROC_EQUATION_SOLVER": str(self.threads)}
        folder = self.work / "ours" / deck.stem
        ours = run(self.program, deck, folder, self.timeout, variables, self.inputs(deck))
        problem = disagreement(stock, ours)
        return Outcome.FAILED if problem else Outcome.MATCHED, problem


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("stock", help="the stock program")
    parser.add_argument("decks", type=Path, help="their folder")
    parser.add_argument("work", type=Path, help="a folder for the runs")
    parser.add_argument("names", nargs="*", help="decks that must all match; or else all that can")
    parser.add_argument("--options", default="", help="SAAMG_OPTIONS")
    parser.add_argument("--threads", type=int, default=1, help="of the library")
    parser.add_argument("--jobs", type=int, default=1, help="decks at a time")
    parser.add_argument("--timeout", type=int, default=900, help="seconds for a run")
    given = parser.parse_intermixed_args()
    stock = shutil.which(given.stock) or sys.exit(f"There is no stock program {given.stock}.")
    suite = Suite(given.program, stock, given.work, given.options, given.threads, given.timeout)
    decks = [given.decks / f"{name}.inp" for name in given.names]
    decks = decks or sorted(given.decks.glob("*.inp"))

    # Results that other decks read must not be made twice at once.
    for deck in decks:
        suite.inputs(deck)
    tally: Counter[Outcome] = Counter()
    with ThreadPoolExecutor(given.jobs) as pool:
        for deck, (outcome, problem) in zip(decks, pool.map(suite.judge, decks), strict=True):
            tally[outcome] += 1
            if problem:
                print(f"FAILED  {deck.stem}: {problem}", flush=True)
    counts = (f"{tally[outcome]} {outcome.value}" for outcome in Outcome if tally[outcome])
    print(f"{len(decks)} decks: {', '.join(counts)}")
    matched = tally[Outcome.MATCHED]
    is_complete = matched == len(decks) if given.names else not tally[Outcome.FAILED]
    return 0 if is_complete and matched else 1


if __name__ == "__main__":
    sys.exit(main())
