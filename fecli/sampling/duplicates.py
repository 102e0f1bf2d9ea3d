"""Finds a table's identical rows, reading as few of its columns as it can."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Ints
from fecli.data import Batch, Categories
from fecli.numerics.copies import Copies

_ODD = np.uint64(0x9E3779B97F4A7C15)
_SLOT_BITS = 18


def find_duplicates(
    batch: Batch, names: list[str], counts: Callable[[str], bool] = lambda _: True
) -> Ints | None:
    """For each row a number that identical rows share, or 0 if it has no like. None if none has.

    A few columns tell most tables' rows apart, so the others are read only while some rows agree.
    `counts` is asked of each column once it has been read.
    """
    rows: Ints | None = None
    start, stop, sets = 0, 3, list[Ints]()
    while start < len(names):
        batch.load(some := names[start:stop])
        start, stop = stop, 2 * stop - 1
        if not (cells := [_cells(batch, name) for name in filter(counts, some)]):
            continue
        if not len(rows := _suspects(cells) if rows is None else rows):
            return None
        copies = Copies.find(np.array(sets + [each[rows] for each in cells]).T)
        if len(copies.first) == len(rows):
            return None
        repeats = copies.counts[copies.sets] > 1
        rows, sets = rows[repeats], [copies.sets[repeats]]
    if rows is None:
        return None
    duplicates = np.zeros(len(batch), np.intp)
    duplicates[rows] = np.cumsum(copies.counts > 1)[sets[0]]
    return duplicates


def _suspects(cells: list[NDArray[Any]]) -> Ints:
    """All rows that agree with another, and a few more. It is several times quicker than exact."""
    keys = np.zeros(len(cells[0]), np.uint64)
    for column in cells:
        keys ^= np.add(column, 0.0, dtype=np.float64).view(np.uint64)  # -0.0 becomes 0.0
        keys ^= keys >> np.uint64(32)
        keys *= _ODD
    ordered, shift = np.sort(keys), np.uint64(64 - _SLOT_BITS)
    is_shared = np.zeros(1 << _SLOT_BITS, bool)
    is_shared[ordered[1:][ordered[1:] == ordered[:-1]] >> shift] = True
    keys >>= shift
    return np.flatnonzero(is_shared.take(keys.view(np.intp)))


def _cells(batch: Batch, name: str) -> NDArray[Any]:
    values = batch.values(name)
    return values.codes if isinstance(values, Categories) else values
