"""From numbers to the shortest text that reads back exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from fecli.arrays import Ints, Mask
from fecli.table import arrow
from fecli.table.arrow import Texts


def format_numbers(values: NDArray[Any], precision: int | None = None) -> Texts:
    """Each number's text, with no `.0`. What is not finite is null."""
    if not len(values):
        return arrow.texts([])
    if values.dtype.kind != "f":
        return format_rows([values])
    values = rounded(values, precision) + 0.0  # -0.0 becomes 0.0
    dumped = _dump(values)
    ends = np.append(np.flatnonzero(dumped == ord(",")), len(dumped) - 1)
    starts = np.append(1, ends[:-1] + 1)
    ends -= 2 * ((np.rint(values) == values) & (np.abs(values) < 1e16))
    return _stretches(dumped, starts, ends, np.isfinite(values))


def is_plain(values: NDArray[Any]) -> bool:
    """Whether `format_rows` can take the column: integers, or floats with no gap and no `.0`."""
    return values.dtype.kind != "f" or bool(
        (np.rint(values) != values).all() and np.isfinite(values).all()
    )


def format_rows(columns: Sequence[NDArray[Any]]) -> Texts:
    """One text a row, its numbers between commas. The columns are plain and of one type."""
    grid = np.stack(columns, dtype=np.result_type(np.int8, *columns)).T
    if grid.dtype.kind == "i" and grid.min() >= 0 and grid.max() <= 9:
        return _single_digits(grid)
    dumped = _dump(grid)  # [[a,b],[c,d]]
    ends = np.flatnonzero(dumped == ord("]"))[:-1]
    return _stretches(dumped, np.append(2, ends[:-1] + 3), ends)


def rounded(values: NDArray[Any], precision: int | None) -> NDArray[Any]:
    if precision is None or values.dtype.kind != "f":
        return values
    # Beyond this size a float has no decimals to round, and scaling it could overflow.
    small = np.abs(values) < 2.0**52
    return np.where(small, np.where(small, values, 0).round(precision), values)


def number_names(values: NDArray[Any]) -> list[str]:
    """Numbers as the names of levels."""
    return list(format_numbers(values).to_pylist())


def number_name(value: float) -> str:
    return number_names(np.array([value], np.float64))[0]


def _dump(values: NDArray[Any]) -> NDArray[np.uint8]:
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    return np.frombuffer(text, np.uint8)


def _stretches(
    data: NDArray[np.uint8], starts: Ints, ends: Ints, valid: Mask | None = None
) -> Texts:
    bounds = np.empty(2 * len(ends), np.int32)
    bounds[::2], bounds[1::2] = starts, ends
    picks = arrow.from_numpy(np.arange(0, len(bounds), 2, dtype=np.int32), valid)
    return arrow.from_bytes(data, bounds).take(picks)


def _single_digits(grid: NDArray[Any]) -> Texts:
    rows, width = len(grid), 2 * grid.shape[1] - 1
    text = np.full((rows, width), ord(","), np.uint8)
    np.add(grid, ord("0"), out=text[:, ::2], casting="unsafe")
    return arrow.from_bytes(text, np.arange(rows + 1) * width)
