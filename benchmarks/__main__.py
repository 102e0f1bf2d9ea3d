"""Times fecli beside its peers, and prints a table or saves it in docs/benchmarks.md."""

import argparse
from fnmatch import fnmatch
from itertools import groupby

from benchmarks import results, shapes
from benchmarks.case import SIMPLE
from benchmarks.cases import all_cases
from benchmarks.timing import time_cases

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", default=["*"], help="globs of the cases to run")
parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
parser.add_argument("--turns", type=int, default=3)
parser.add_argument("--peer-turns", type=int, default=3, help="0 times fecli alone")
parser.add_argument("--seed", type=int, default=0, help="of the tables")
parser.add_argument("--save", action="store_true", help="put the rows in docs/benchmarks.md")
options = parser.parse_args()


def row(case, ours, peer, agrees, copying):
    rows = int(case.rows * options.scale)
    cells = [case.name, f"{shapes.wide_rows(rows) if case.table is shapes.wide else rows:,}"]
    cells += [f"{ours.seconds:#.3g}", f"{ours.cpu:.2f}", f"{ours.megabytes:.0f}"]
    if peer:
        ratio = peer.seconds / ours.seconds
        floor = peer.seconds / (2 * copying) if case.floor is SIMPLE else case.floor
        shown = f"{ratio:.1f}x" if ratio >= floor else f"**{ratio:.1f}x**"
        target = f"{floor:.2g}x" if floor else "none"
        cells += [f"{peer.seconds:#.3g}", f"{peer.megabytes:.0f}", shown, target]
        cells += ["agree" if agrees else "**differ**"]
    return f"| {' | '.join(cells)} |"


print(results.HEAD)
chosen = [case for case in all_cases() if any(fnmatch(case.name, name) for name in options.names)]
copying = None  # the seconds of the least that a stage can do
if any(case.floor is SIMPLE for case in chosen) and options.peer_turns:
    drop = [case for case in all_cases() if case.name == "select-drop"]
    copying = time_cases(drop, options.scale, options.seed, options.turns, 0)[0][0].seconds
for _, alike in groupby(chosen, lambda case: case.job):
    cases = list(alike)
    timed = time_cases(cases, options.scale, options.seed, options.turns, options.peer_turns)
    for case, result in zip(cases, timed, strict=True):
        print(line := row(case, *result, copying), flush=True)
        if options.save:
            results.save(line)
