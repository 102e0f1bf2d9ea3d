"""Seeded tables to time on. They are made once and kept in a scratch folder."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

FOLDER = Path(tempfile.gettempdir()) / "fecli-bench"


def standard_frame(rows, seed=0):
    """An id, ten floats (four with 5% gaps), four counts, four categories and a target."""
    rng = np.random.default_rng(seed)
    floats = [rng.normal(50, 15, rows) if i % 2 else rng.lognormal(3, 1, rows) for i in range(10)]
    signal = (floats[1] - 50) / 15 + np.log(floats[4]) - 3
    columns = {"id": np.arange(1, rows + 1)}
    for i, values in enumerate(floats):
        gaps = rng.random(rows) < (0.05 if i < 4 else 0)
        columns[f"x{i}"] = pl.Series(
            np.where(gaps, np.nan, values.round(2) + 0.0), nan_to_null=True
        )
    columns |= {f"n{i}": rng.poisson(mean, rows) for i, mean in enumerate([1, 5, 30, 400])}
    for i, levels in enumerate([3, 12, 200, 20_000]):
        columns[f"c{i}"] = "abcd"[i] + pl.Series(rng.integers(0, levels, rows)).cast(pl.String)
    columns["target"] = (signal + rng.logistic(0, 1, rows) > 1).astype(int)
    return pl.DataFrame(columns)


def standard(rows=1_000_000, seed=0):
    path = FOLDER / f"standard-{rows}-{seed}.csv"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        standard_frame(rows, seed).write_csv(path)
    return path
