"""Public data sets, repeated to size. They are timed only if FECLI_TEST_DATA names their folder."""

import os
from itertools import cycle, islice
from pathlib import Path

from benchmarks.case import CASES, Case
from benchmarks.cases.shapes import scale_all

FOLDER = os.environ.get("FECLI_TEST_DATA")


def repeat(name, path, rows):
    header, *lines = Path(FOLDER, "real", name).read_bytes().splitlines(keepends=True)
    path.write_bytes(header + b"".join(islice(cycle(lines), rows)))


def california(path, rows, rng):
    repeat("california_housing.csv", path, rows)


def ames(path, rows, rng):
    repeat("ames_train.csv", path, rows)


def titanic(path, rows, rng):
    repeat("titanic.csv", path, rows)


def same_numbers(ours, report, theirs):
    """pandas rewrites text cells, such as None, so only the scaled columns are compared."""
    scaled = list(report["steps"][0]["columns"])
    return (ours[scaled] - theirs[scaled]).abs().max(axis=None) < 1e-6


CASES += [
    Case("scale --ddof 0", scale_all, 10, table, rows, same_numbers, f"real-{table.__name__}")
    for table, rows in [(california, 1_400_000), (ames, 300_000), (titanic, 1_400_000)]
    if FOLDER
]
