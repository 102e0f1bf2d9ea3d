"""Start-up, growth and long files, which have no peer script: python -m benchmarks.limits"""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.cases import all_cases
from benchmarks.timing import FECLI, measure, table_file, time_cases

GROWING = ["impute-auto", "outliers-iqr", "scale-zscore", "bin-entropy", "encode-mean"]
GROWING += ["encode-million-levels", "derive-window", "split-holdout", "evaluate-scores"]
COPIES = 48  # of the standard table, which make 5 GB
CAP = "ulimit -v 2097152; "
CASES = {case.name: case for case in all_cases()}


def start_up():
    lines = [f"{FECLI} --help > /dev/null", f"{sys.executable} -c 'import click'"]
    turns = [[measure(line, ".")[0] for line in lines] for _ in range(21)]
    ours, click = map(statistics.median, zip(*turns, strict=True))
    print(f"fecli --help: {ours:.3f} s; import click: {click:.3f} s; {click / ours:.2f}x\n")


def growth():
    print("| case | s at 300,000 rows | s at 3,000,000 rows | times as long |\n|" + " --- |" * 4)
    for name in GROWING:
        timed = (time_cases([CASES[name]], scale, 1, 3, 0) for scale in (0.3, 3))
        small, large = (ours.seconds for [(ours, _, _)] in timed)
        print(f"| {name} | {small:.2f} | {large:.2f} | {large / small:.1f} |", flush=True)


def long_file(folder):
    header, rows = (
        Path(table_file(CASES["scale-zscore"], 1_000_000, 1)).read_bytes().split(b"\n", 1)
    )
    with (folder / "long.csv").open("wb") as file:
        file.writelines([header + b"\n", *[rows] * COPIES])
    size = (folder / "long.csv").stat().st_size / 1e6
    print(f"\n| on {size:,.0f} MB | s | MB | MB/s for a core |\n|" + " --- |" * 4)
    for command in [
        "scale long.csv -c x0,x4,n1 --save three.json",
        "scale long.csv -t target --fit-sample 100000 --save all.json",
        "apply long.csv --recipe three.json",
        "apply long.csv --recipe all.json",
        "apply --recipe three.json < <(cat long.csv)",
    ]:
        seconds, cpu, megabytes = measure(f"bash -c '{CAP}{FECLI} {command} -o /dev/null'", folder)
        print(f"| `{command}` | {seconds:.0f} | {megabytes:.0f} | {size / cpu:.0f} |", flush=True)


if __name__ == "__main__":
    start_up()
    growth()
    with tempfile.TemporaryDirectory() as scratch:
        long_file(Path(scratch))
