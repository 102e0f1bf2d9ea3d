"""From numbers to the shortest text that reads back exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from fecli.data import arrow
from fecli.data.arrow import Texts

_SLAB_CELLS = 1 << 16  # few enough for the temporaries to stay in the cache


def format_numbers(values: NDArray[Any], precision: int | None = None) -> Texts:
    """Each number's text, with no `.0`. What is not finite is null."""
    if not len(values):
        return arrow.texts([])
    return arrow.blank(format_rows([values], precision), ~np.isfinite(values))


def format_rows(
    columns: Sequence[NDArray[Any]], precision: int | None = None, sep: str = ","
) -> Texts:
    """One text a row, its numbers between separators. The columns are all floats, or none is."""
    common = np.result_type(np.int8, *{column.dtype for column in columns})
    grid = np.array(columns, np.float64 if common.kind == "f" else common).T
    if grid.dtype.kind == "i" and grid.min() >= 0 and grid.max() <= 9:
        return _single_digits(grid, sep)
    step = max(_SLAB_CELLS // len(columns), 1)
    slabs = [
        _format_slab(rounded(grid[start : start + step], precision), sep)
        for start in range(0, len(grid), step)
    ]
    return slabs[0] if len(slabs) == 1 else pa.concat_arrays(slabs)


def _format_slab(grid: NDArray[Any], sep: str) -> Texts:
    text, surplus = _dump(grid.ravel())
    dumped = np.frombuffer(text, np.uint8) if sep == "," else arrow.swapped(text, ",", sep)
    ends = np.append(np.flatnonzero(dumped == ord(sep)), len(dumped) - 1)
    # The text is cut only where a row ends or a number has a surplus.
    ends_row = np.zeros(grid.size, bool)
    ends_row[grid.shape[1] - 1 :: grid.shape[1]] = True
    cuts = np.flatnonzero(ends_row | (surplus > 0))
    ends, ends_row = ends.take(cuts), ends_row.take(cuts)
    starts = np.append(1, (ends + ends_row)[:-1])
    data, offsets = arrow.to_bytes(arrow.stretches(dumped, starts, ends - surplus.take(cuts)))
    return arrow.from_bytes(data, offsets[np.append(True, ends_row)])


def rounded(values: NDArray[Any], precision: int | None) -> NDArray[Any]:
    if precision is None or values.dtype.kind != "f":
        return values
    # Beyond this size a float has no decimals to round, and scaling it could overflow.
    small = np.abs(values) < 2.0**52
    return np.where(small, np.where(small, values, 0).round(precision), values)


def number_names(values: NDArray[Any]) -> list[str]:
    """Numbers as the names of categories."""
    return list(format_numbers(values).to_pylist())


def number_name(value: float) -> str:
    """As `number_names` for one number, at a fiftieth of the cost."""
    text = orjson.dumps(float(value) + 0.0).decode()
    return text.removesuffix(".0").removesuffix("null")


def _dump(values: NDArray[Any]) -> tuple[bytes, NDArray[np.int8]]:
    """The numbers as a JSON list, and the length of each one's surplus: `.0`, or all of a NaN."""
    surplus = np.zeros(len(values), np.int8)
    if values.dtype.kind == "f":
        missing = ~np.isfinite(values)
        whole = (np.rint(values) == values) & (np.abs(values) < 1e16)
        if (whole | missing).all():
            values, surplus = np.where(missing, 0, values).astype(np.int64), missing.view(np.int8)
        else:
            values = values + 0.0  # -0.0 becomes 0.0
            surplus = len(".0") * whole.view(np.int8) + len("null") * missing.view(np.int8)
    return orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY), surplus


def _single_digits(grid: NDArray[Any], sep: str) -> Texts:
    rows, width = len(grid), 2 * grid.shape[1] - 1
    text = np.full((rows, width), ord(sep), np.uint8)
    np.add(grid, ord("0"), out=text[:, ::2], casting="unsafe")
    return arrow.from_bytes(text, np.arange(rows + 1) * width)
