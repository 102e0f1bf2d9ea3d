"""From numbers to the shortest text that reads back exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from fecli.arrays import Ints, Mask
from fecli.table import arrow
from fecli.table.arrow import Texts

_SLAB_CELLS = 1 << 16  # few enough for the temporaries to stay in the cache


def format_numbers(values: NDArray[Any], precision: int | None = None) -> Texts:
    """Each number's text, with no `.0`. What is not finite is null."""
    if not len(values):
        return arrow.texts([])
    if values.dtype.kind != "f":
        return format_rows([values])
    values = rounded(values, precision) + 0.0  # -0.0 becomes 0.0
    dumped = np.frombuffer(_dump(values), np.uint8)
    ends = np.append(np.flatnonzero(dumped == ord(",")), len(dumped) - 1)
    starts = np.append(1, ends[:-1] + 1)
    ends -= 2 * ((np.rint(values) == values) & (np.abs(values) < 1e16))
    return _stretches(dumped, starts, ends, np.isfinite(values))


def format_rows(
    columns: Sequence[NDArray[Any]], precision: int | None = None, sep: str = ","
) -> Texts:
    """One text a row, its numbers between separators. The columns are all floats, or none is."""
    grid = np.array(columns, np.result_type(np.int8, *{column.dtype for column in columns})).T
    if grid.dtype.kind == "i" and grid.min() >= 0 and grid.max() <= 9:
        return _single_digits(grid, sep)
    step = max(_SLAB_CELLS // len(columns), 1)
    slabs = [
        _format_slab(rounded(grid[start : start + step], precision), sep)
        for start in range(0, len(grid), step)
    ]
    return slabs[0] if len(slabs) == 1 else pa.concat_arrays(slabs)


def _format_slab(grid: NDArray[Any], sep: str) -> Texts:
    text = _dump_floats(grid) if grid.dtype.kind == "f" else _dump(grid)  # [[a,null],[c,d]]
    dumped = np.frombuffer(text if sep == "," else text.replace(b",", sep.encode()), np.uint8)
    marks = np.flatnonzero(dumped >= ord("]"))[:-1]
    codes = dumped.take(marks)
    is_cut = (codes == ord("]")) | (codes == ord("n"))
    ends, is_row_end = marks[is_cut], codes[is_cut] == ord("]")
    starts = np.append(2, (ends + np.where(is_row_end, len("],["), len("null")))[:-1])
    data, offsets = arrow.to_bytes(_stretches(dumped, starts, ends))
    return arrow.from_bytes(data, offsets[np.append(True, is_row_end)])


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


def _dump(values: NDArray[Any]) -> bytes:
    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)


def _dump_floats(grid: NDArray[Any]) -> bytes:
    grid = np.add(grid, 0.0, order="C")  # -0.0 becomes 0.0
    is_whole = np.rint(grid) == grid
    if is_whole.all() and np.abs(grid).max() < 2.0**53:
        return _dump(grid.astype(np.int64))
    text = _dump(grid)
    return text.replace(b".0,", b",").replace(b".0]", b"]") if is_whole.any() else text


def _stretches(
    data: NDArray[np.uint8], starts: Ints, ends: Ints, valid: Mask | None = None
) -> Texts:
    bounds = np.empty(2 * len(ends), np.int32)
    bounds[::2], bounds[1::2] = starts, ends
    picks = arrow.from_numpy(np.arange(0, len(bounds), 2, dtype=np.int32), valid)
    return arrow.from_bytes(data, bounds).take(picks)


def _single_digits(grid: NDArray[Any], sep: str) -> Texts:
    rows, width = len(grid), 2 * grid.shape[1] - 1
    text = np.full((rows, width), ord(sep), np.uint8)
    np.add(grid, ord("0"), out=text[:, ::2], casting="unsafe")
    return arrow.from_bytes(text, np.arange(rows + 1) * width)
