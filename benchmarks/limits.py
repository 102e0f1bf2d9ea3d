"""Start-up, growth, memory and long files, which have no peer.

python -m benchmarks.limits [SCALE], where a scale such as 0.01 multiplies the rows.
"""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.cases import all_cases
from benchmarks.timing import FECLI, measure, table_file, time_cases

SCALE = float(sys.argv[1]) if sys.argv[1:] else 1
GROWING = ["impute-auto", "outliers-iqr", "scale-zscore", "bin-entropy", "encode-mean"]
GROWING += ["encode-million-levels", "derive-window", "split-holdout", "evaluate-scores"]
COPIES = 48  # of the standard table, which make 5 GB
CAP = "ulimit -v 2097152; "
ROWS, COLUMNS = int(500_000 * SCALE), 80
PIPELINE = """target: y
steps: [impute, {outliers: {method: iqr, action: clip}}, scale]
evaluate: {folds: 5, model: %s}
"""
# The memory of eight threads can be measured on fewer cores, though their speed cannot.
EIGHT_THREADS = (
    "import fecli.parallel as p; p.THREADS = 8; p._start_afresh(); import fecli.__main__"
)
CASES = {case.name: case for case in all_cases()}


def start_up():
    lines = [f"{FECLI} --help > /dev/null", f"{sys.executable} -c 'import click'"]
    turns = [[measure(line, ".")[0] for line in lines] for _ in range(21)]
    ours, click = map(statistics.median, zip(*turns, strict=True))
    print(f"fecli --help: {ours:.3f} s; import click: {click:.3f} s; {click / ours:.2f}x\n")


def growth():
    print("| case | rows | s | s at ten times the rows | times as long |\n|" + " --- |" * 5)
    for name in GROWING:
        timed = (time_cases([CASES[name]], size * SCALE, 1, 3, 0) for size in (0.3, 3))
        small, large = (ours.seconds for [(ours, _, _)] in timed)
        rows = int(CASES[name].rows * 0.3 * SCALE)
        print(
            f"| {name} | {rows:,} | {small:.2f} | {large:.2f} | {large / small:.1f} |", flush=True
        )


def memory(folder):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(ROWS, COLUMNS)).round(3)
    y = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(0, 0.3, ROWS) > 0
    x[:, ::4][rng.random((ROWS, COLUMNS // 4)) < 0.03] = np.nan
    pl.DataFrame(x).fill_nan(None).with_columns(y=y.astype(int)).write_csv(folder / "numbers.csv")
    print(f"\n| on {ROWS:,} rows of {COLUMNS} | threads | s | MB | limit |\n|" + " --- |" * 5)
    for model in ["logistic", "boosting, param: [max_iter=20]"]:
        (folder / "p.yaml").write_text(PIPELINE % model)
        limits = {"run p.yaml --save r.json": 300 + 4 * x.nbytes / 1e6}
        limits["apply --recipe r.json --predict"] = 500
        for threads, fecli in [("all", FECLI), (8, f"{sys.executable} -c '{EIGHT_THREADS}'")]:
            for command, limit in limits.items():
                line = f"{fecli} {command} numbers.csv -q -o /dev/null"
                seconds, _, mebibytes = measure(line, folder)
                cells = [f"`{command.split()[0]}`, {model.split(',')[0]}", threads]
                cells += [f"{figure:.0f}" for figure in (seconds, mebibytes * 2**20 / 1e6, limit)]
                print("|", " | ".join(map(str, cells)), "|", flush=True)


def long_file(folder):
    table = Path(table_file(CASES["scale-zscore"], int(1_000_000 * SCALE), 1))
    header, rows = table.read_bytes().split(b"\n", 1)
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
        memory(Path(scratch))
        long_file(Path(scratch))
