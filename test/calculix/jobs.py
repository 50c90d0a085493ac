"""Run one CalculiX job in a folder of its own."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

TIMED_OUT = 124
SOLVE_LINE = re.compile(r"^ saamg: (\d+) unknowns, (\w+), (\d+) iterations, (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Solve:
    unknowns: int
    method: str
    iterations: int
    rest: str


@dataclass(frozen=True)
class Job:
    """What a run has left in its folder."""

    folder: Path
    name: str

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.name}.{suffix}"

    def text(self, suffix: str) -> str:
        path = self.file(suffix)
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def has_run(self) -> bool:
        return self.file("usage").exists()

    @property
    def status(self) -> int:
        return int(self.text("usage").split()[0])

    @property
    def seconds(self) -> float:
        return float(self.text("usage").split()[1])

    @property
    def peak_bytes(self) -> int:
        return int(self.text("usage").split()[2])

    @property
    def is_finished(self) -> bool:
        return self.status == 0 and "Job finished" in self.text("log")

    @property
    def solves(self) -> list[Solve]:
        lines = SOLVE_LINE.findall(self.text("log"))
        return [Solve(int(count), method, int(steps), rest) for count, method, steps, rest in lines]

    @property
    def failure(self) -> str | None:
        """The library's first complaint, even one that only cut an increment; or why it ended."""
        log = self.text("log")
        if complaint := re.search(r"\*\w+ in saamg: (.*)", log):
            return complaint[1]
        if self.is_finished:
            return None
        if self.status == TIMED_OUT:
            return "out of time"
        error = re.search(r"\*ERROR.*", log)
        return error[0] if error else f"exit status {self.status}"


def run(
    program: str,
    deck: Path,
    folder: Path,
    timeout: int,
    variables: Mapping[str, str],
    inputs: Mapping[str, Path] | None = None,
) -> Job:
    """The job finds each of `inputs` under its key. Of the variables that steer CalculiX and the
    adapter, it gets only those given."""
    job = Job(folder, deck.stem)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, path in {deck.name: deck, **(inputs or {})}.items():
        shutil.copy(path, folder / name)
    steering = ("SAAMG_", "CCX_", "OMP_NUM_THREADS", "NUMBER_OF_CPUS")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(steering)}
    environment.update(variables)
    command = ["time", "-qo", "measured", "-f", "%e %M", "timeout", str(timeout)]
    command += [os.path.abspath(shutil.which(program) or program), job.name]
    with job.file("log").open("w") as log:
        done = subprocess.run(command, cwd=folder, env=environment, stdout=log, stderr=log)
    seconds, kilobytes = (folder / "measured").read_text().split()
    job.file("usage").write_text(f"{done.returncode} {seconds} {int(kilobytes) * 1024}\n")
    return job
