"""Judge whether two runs of a deck have the same results, as far as those are unique."""

import math
from collections import defaultdict
from collections.abc import Iterator

from jobs import Job
from results import SPECTRUM, Block, Mode, Spectrum, read_blocks

TOLERANCE = 1e-3  # of a block's largest value, as in CalculiX's own tests
NEGLIGIBLE = 1e-8  # likewise: stresses and forces that are all below this are rounding
GRADIENTS = ("stress", "forc", "emf")  # the last are the fields of electromagnetic potentials

Pair = tuple[Block, Block]


def largest(values: list[float]) -> float:
    return max(map(abs, values), default=0)


def cluster_of(mode: Mode) -> tuple[float, ...]:
    """The run of nearly equal frequencies around a mode's; those of rigid motions are near zero."""
    frequencies = sorted(mode.spectrum.frequencies)
    cluster: list[float] = []
    for frequency in frequencies:
        if cluster and frequency - cluster[-1] > 1e-2 * abs(frequency) + 1e-5 * frequencies[-1]:
            if mode.frequency in cluster:
                break
            cluster = []
        cluster.append(frequency)
    return tuple(cluster)


def has_amplitude(spectrum: Spectrum, cluster: tuple[float, ...]) -> bool:
    """That takes an orthonormal basis of a whole eigenspace, and the last may have more modes."""
    return (spectrum.is_symmetric or len(cluster) == 1) and max(spectrum.frequencies) not in cluster


def amplitude(modes: list[Block]) -> Block:
    """What a cluster's modes have in common, whatever their signs and whichever basis they are."""
    entries = zip(*(mode.values for mode in modes), strict=True)
    return Block(modes[0].quantity, [math.hypot(*entry) for entry in entries])


def unique_pairs(stock: list[Block], ours: list[Block]) -> Iterator[Pair]:
    clusters: dict[object, list[Pair]] = defaultdict(list)
    for a, b in zip(stock, ours, strict=True):
        if a.mode is None:
            yield a, b
        elif has_amplitude(a.mode.spectrum, cluster := cluster_of(a.mode)):
            clusters[a.quantity, a.mode.spectrum, cluster].append((a, b))
    for pairs in clusters.values():
        yield amplitude([a for a, _ in pairs]), amplitude([b for _, b in pairs])


def is_displacement(block: Block) -> bool:
    return block.quantity.lower().startswith("disp")


def is_rounding(a: Block, b: Block) -> bool:
    return not is_displacement(a) and all(abs(value) < NEGLIGIBLE for value in a.values + b.values)


def differences(pairs: list[Pair]) -> Iterator[tuple[float, str]]:
    """A block that is small beside the same quantity at other times goes by those."""
    peak: dict[str, float] = defaultdict(float)
    for a, _ in pairs:
        peak[a.quantity] = max(peak[a.quantity], largest(a.values))
    for a, b in pairs:
        if is_rounding(a, b):
            continue
        top = largest(a.values)
        for x, y in zip(a.values, b.values, strict=True):
            if x == y or (math.isnan(x) and math.isnan(y)):
                continue
            if a.quantity == SPECTRUM:
                scale = max(abs(x), 1e-8 * top)
            else:
                scale = max(top, TOLERANCE * peak[a.quantity])
            size = abs(x - y) / scale if scale > 0 and math.isfinite(x - y) else math.inf
            if size > TOLERANCE:
                yield size, f"{a.quantity}: {y:g} for {x:g}, among values up to {top:g}"


def compare_blocks(stock: list[Block], ours: list[Block]) -> str | None:
    """The worst difference that counts, if there is one."""
    if [len(block.values) for block in stock] != [len(block.values) for block in ours]:
        return "other increments, or other numbers of results"
    worst = max(differences(list(unique_pairs(stock, ours))), default=None)
    return worst[1] if worst else None


def disagreement(stock: Job, ours: Job) -> str | None:
    """If the displacements of a singular model differ, what follows from them must decide."""
    if ours.failure or not ours.solves:
        return ours.failure or "the library was not called"
    runs = [read_blocks(stock), read_blocks(ours)]
    problem = compare_blocks(*runs)
    is_singular = any("singular" in solve.rest for solve in ours.solves)
    has_gradients = any(block.quantity.lower().startswith(GRADIENTS) for block in runs[0])
    if problem and is_singular and has_gradients:
        return compare_blocks(*([b for b in blocks if not is_displacement(b)] for blocks in runs))
    return problem
