"""Times the cases beside an earlier release, turn about, to find what has become slower."""

import argparse
import shlex
import subprocess
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.cases import all_cases
from benchmarks.timing import Timing, measure, prepare, remove_outputs, table_file

parser = argparse.ArgumentParser(prog="python -m benchmarks.released", description=__doc__)
parser.add_argument("checkout", type=Path, help="of the release, with its bytecode compiled")
parser.add_argument("names", nargs="*", default=["*"], help="globs of the cases to run")
parser.add_argument("--turns", type=int, default=4)
parser.add_argument("--seed", type=int, default=0, help="of the tables")
options = parser.parse_args()


def compare(case):
    table = table_file(case, case.rows, options.seed)
    shells = [f"export PYTHONPATH={shlex.quote(str(options.checkout.resolve()))}; ", ""]
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
        folders, turns = [Path(old), Path(new)], [[], []]
        lines = [prepare(case, table, *side) for side in zip(folders, shells, strict=True)]
        for turn in range(options.turns):
            for side in (0, 1) if turn % 2 else (1, 0):  # going second costs up to a tenth
                turns[side].append(measure(lines[side], folders[side]))
                remove_outputs(folders[side])
    return map(Timing.median, turns)


print("| case | release s | now s | times as long | by processor time |\n| --- |" + " ---: |" * 4)
for case in all_cases():
    if any(fnmatch(case.name, name) for name in options.names):
        try:
            old, new = compare(case)
        except subprocess.CalledProcessError:  # the release lacks the method, and has said so
            continue
        ratios = f"{new.seconds / old.seconds:.2f} | {new.cpu / old.cpu:.2f}"
        print(f"| {case.name} | {old.seconds:#.3g} | {new.seconds:#.3g} | {ratios} |", flush=True)
