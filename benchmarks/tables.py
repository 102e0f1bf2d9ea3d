"""Seeded tables to time on. Each maker takes a number of rows and a generator."""

import numpy as np
import polars as pl


def standard(rows, rng):
    """An id, ten floats (four with 5% missing), four counts, four categories and a target."""
    floats = [rng.normal(100, 15, rows) if i % 2 else rng.lognormal(3, 1, rows) for i in range(10)]
    signal = (floats[1] - 100) / 15 + np.log(floats[4]) - 3
    columns = {"id": np.arange(1, rows + 1)}
    for i, values in enumerate(floats):
        gaps = rng.random(rows) < (0.05 if i < 4 else 0)
        columns[f"x{i}"] = pl.Series(np.where(gaps, np.nan, values.round(3)), nan_to_null=True)
    columns |= {f"n{i}": rng.poisson(mean, rows) for i, mean in enumerate([1, 5, 30, 400])}
    for i, levels in enumerate([3, 12, 200, 20_000]):
        columns[f"c{i}"] = "abcd"[i] + pl.Series(rng.integers(0, levels, rows)).cast(pl.String)
    columns["target"] = (signal + rng.logistic(0, 1, rows) > 1).astype(int)
    return pl.DataFrame(columns)
