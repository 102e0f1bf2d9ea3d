"""Finds a table's identical rows, reading as few of its columns as it can."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Ints
from fecli.data import Batch, Levels
from fecli.numerics.copies import Copies


def find_duplicates(batch: Batch, names: list[str]) -> Ints | None:
    """For each row a number that identical rows share, or 0 if it has no like. None if none has.

    A few columns tell most tables' rows apart, so the others are read only while some rows agree.
    """
    # Many tables start with row numbers or times.
    if not names or ((first := _cells(batch, names[0]))[1:] > first[:-1]).all():
        return None
    rows, sets = np.arange(len(batch)), list[Ints]()
    start, stop = 0, 2
    while start < len(names):
        batch.load(names[start:stop])
        cells = [_cells(batch, name)[rows if start else slice(None)] for name in names[start:stop]]
        copies = Copies.find(np.array(sets + cells).T)
        if len(copies.first) == len(rows):
            return None
        repeats = copies.counts[copies.sets] > 1
        rows, sets, start, stop = rows[repeats], [copies.sets[repeats]], stop, 3 * stop
    duplicates = np.zeros(len(batch), np.intp)
    duplicates[rows] = np.cumsum(copies.counts > 1)[sets[0]]
    return duplicates


def _cells(batch: Batch, name: str) -> NDArray[Any]:
    values = batch.values(name)
    return values.codes if isinstance(values, Levels) else values
