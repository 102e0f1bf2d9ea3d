"""Files of other shapes than the standard table. Each maker takes a path, rows and a generator."""

import numpy as np
import polars as pl

from benchmarks.tables import standard


def semicolons(path, rows, rng):
    """The standard table as European spreadsheets save it."""
    standard(rows, rng).write_csv(path, separator=";", decimal_comma=True)


def r_gaps(path, rows, rng):
    """The standard table with NA for its missing values, as R writes it."""
    standard(rows, rng).write_csv(path, null_value="NA")


def quoted_text(path, rows, rng):
    """The standard table and a note of free text, with commas, quotes and line breaks."""
    words = pl.Series(["the", "flow,", "was", '"odd"', "and", "late", "again", "port", "so\nwe"])
    shares = np.array([20, 5, 15, 1, 15, 15, 14, 14.5, 0.5]) / 100
    picks = [words.gather(rng.choice(len(words), rows, p=shares)) for _ in range(10)]
    note = pl.select(pl.concat_str(*map(pl.lit, picks), separator=" ")).to_series()
    standard(rows, rng).with_columns(note=note).write_csv(path)


def wide_rows(rows):
    return max(rows * 20 // 5000, 2)


def wide(path, rows, rng):
    """As many cells as the standard table has in `rows` rows, in 5,000 columns of floats."""
    values = rng.normal(100, 15, (wide_rows(rows), 5000)).round(3)
    pl.DataFrame(values, schema=[f"x{i}" for i in range(5000)], orient="row").write_csv(path)
