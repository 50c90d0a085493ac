"""How many threads this process may use."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from ._library import lib

MOST_THREADS = 128


def _quota_in(folder: Path) -> int:
    """Under either version of control groups. No limit reads "max" or -1."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
            if quota > 0:
                return max(1, quota // period)
    return MOST_THREADS


@cache
def quota(groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")) -> int:
    """The whole cores that a container or a batch job grants: the least of any enclosing group."""
    least = MOST_THREADS
    with suppress(OSError, ValueError):
        for line in groups.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(path.lstrip("/"))
                for enclosing in (group, *group.parents):
                    least = min(least, _quota_in(root / controllers / enclosing))
    return least


def usable_cores(sharers: int = 1) -> int:
    """This process's share of its affinity mask and quota, within OpenMP's own settings."""
    share = min(lib.omp_get_num_procs(), quota()) // sharers
    return max(1, int(min(share, lib.omp_get_max_threads(), lib.omp_get_thread_limit())))
