"""From numbers to the shortest text that reads back exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from fecli.table import arrow
from fecli.table.arrow import Texts


def format_rows(columns: Sequence[NDArray[Any]], precision: int | None = None) -> Texts:
    """One text a row, its numbers between commas. A gap is empty, and no number ends in `.0`."""
    grid = np.empty((len(columns[0]), len(columns)), np.result_type(np.int8, *columns))
    for index, column in enumerate(columns):
        grid[:, index] = column
    if not grid.size:
        return arrow.texts([])
    if grid.dtype.kind == "i" and grid.min() >= 0 and grid.max() <= 9:
        return _single_digits(grid)
    data = _dump_floats(grid, precision) if grid.dtype.kind == "f" else _dump(grid)
    # The text is [[a,b],[c,d]]; the rows are every other stretch between the brackets.
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("]"))[:-1]
    bounds = np.empty(2 * len(ends), np.int32)
    bounds[0], bounds[1::2], bounds[2::2] = 2, ends, ends[:-1] + 3
    return arrow.from_bytes(data, bounds).take(arrow.from_numpy(np.arange(0, len(bounds), 2)))


def number_names(values: NDArray[Any]) -> list[str]:
    """Numbers as the names of levels."""
    return list(format_rows([values]).to_pylist())


def number_name(value: float) -> str:
    return number_names(np.array([value], np.float64))[0]


def _dump(grid: NDArray[Any]) -> bytes:
    return orjson.dumps(grid, option=orjson.OPT_SERIALIZE_NUMPY)


def _dump_floats(grid: NDArray[Any], precision: int | None) -> bytes:
    if precision is not None:
        # Beyond this size a float has no decimals to round, and scaling it could overflow.
        small = np.abs(grid) < 2.0**52
        grid[small] = grid[small].round(precision)
    grid += 0.0  # -0.0 becomes 0.0
    finite = np.isfinite(grid)
    whole = np.rint(grid) == grid
    if whole.all() and np.abs(grid).max() < 2.0**53:
        return _dump(grid.astype(np.int64))
    data = _dump(grid)
    if whole.any():
        data = data.replace(b".0,", b",").replace(b".0]", b"]")
    return data if finite.all() else data.translate(None, b"nul")


def _single_digits(grid: NDArray[Any]) -> Texts:
    rows, width = len(grid), 2 * grid.shape[1] - 1
    text = np.full((rows, width), ord(","), np.uint8)
    np.add(grid, ord("0"), out=text[:, ::2], casting="unsafe")
    return arrow.from_bytes(text, np.arange(rows + 1) * width)
