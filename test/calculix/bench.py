"""Time whole CalculiX runs with the stock program and with ours, and print a table."""

import argparse
import sys
from pathlib import Path

from agreement import disagreement
from jobs import Job, run
from models import MODELS

TOO_LARGE_FOR_STOCK = ("large_tie",)
MESH_SCRIPTS = ("mesh.py", "models.py")
TIMEOUT = 1800
HEADINGS = ["Model", "Unknowns", "Solves", "Method", "Stock s", "saamg s", "Ratio"]
HEADINGS += ["Stock MB", "saamg MB"]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def figures(ours: Job, stock: Job | None) -> list[str]:
    solves = ours.solves
    return [
        f"{max((solve.unknowns for solve in solves), default=0):,}",
        str(len(solves)),
        ", ".join(dict.fromkeys(solve.method for solve in solves)),
        f"{stock.seconds:.1f}" if stock else "",
        f"{ours.seconds:.1f}",
        f"{stock.seconds / ours.seconds:.1f}" if stock else "",
        f"{stock.peak_bytes / 1e6:,.0f}" if stock else "",
        f"{ours.peak_bytes / 1e6:,.0f}",
    ]


def current_deck(name: str, folder: Path) -> Path:
    """Meshing takes minutes, so a deck is kept until these scripts change."""
    deck = folder / f"{name}.inp"
    changed = max(Path(__file__).with_name(script).stat().st_mtime for script in MESH_SCRIPTS)
    if deck.exists() and deck.stat().st_mtime > changed:
        return deck
    return MODELS[name]().write(deck)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("stock", help="the stock program")
    parser.add_argument("work", type=Path, help="a folder for the runs")
    parser.add_argument("names", nargs="*", help=f"of {', '.join(MODELS)}; or else all")
    parser.add_argument("--options", default="", help="SAAMG_OPTIONS")
    parser.add_argument("--threads", default="2", help="OMP_NUM_THREADS")
    given = parser.parse_intermixed_args()
    if unknown := set(given.names) - set(MODELS):
        parser.error(f"there is no model {unknown.pop()}")
    variables = {"SAAMG_OPTIONS": given.options, "OMP_NUM_THREADS": given.threads}
    given.work.mkdir(parents=True, exist_ok=True)
    print_row(HEADINGS)
    print_row(["---"] * len(HEADINGS))
    has_failed = False
    for name in given.names or MODELS:
        deck = current_deck(name, given.work)
        ours = run(given.program, deck, given.work / "ours" / name, TIMEOUT, variables)
        stock, problem = None, ours.failure
        if name not in TOO_LARGE_FOR_STOCK:
            stock = run(given.stock, deck, given.work / "stock" / name, TIMEOUT, variables)
            problem = stock.failure or disagreement(stock, ours)
        print_row([f"`{name}`", *figures(ours, stock)])
        if problem:
            print(f"FAILED  {name}: {problem}", file=sys.stderr)
            has_failed = True
    return 1 if has_failed else 0


if __name__ == "__main__":
    sys.exit(main())
