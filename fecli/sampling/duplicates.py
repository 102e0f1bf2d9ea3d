"""Finds a table's identical rows, reading as few of its columns as it can."""

import numpy as np

from fecli.arrays import Ints
from fecli.data.batch import Batch
from fecli.data.levels import Levels
from fecli.numerics.copies import scramble


def find_twins(batch: Batch, names: list[str]) -> Ints | None:
    """For each row a number that identical rows share, or 0 if it has no like. None if none has.

    A few columns tell most tables' rows apart, so the others are read only while some rows agree.
    """
    if not names or _rises(batch, names[0]):
        return None
    rows, hashes = np.arange(len(batch)), np.zeros(len(batch), np.uint64)
    start, stop = 0, 2
    while start < len(names):
        batch.load(names[start:stop])
        for name in names[start:stop]:
            values = batch.values(name)
            # Adding zero makes -0 into 0.
            cells = (values.codes if isinstance(values, Levels) else values)[rows] + 0.0
            hashes = scramble(hashes ^ cells.view(np.uint64))
        ordered = np.sort(hashes)
        if not (repeats := ordered[1:] == ordered[:-1]).any():
            return None
        alike = np.argsort(hashes)[np.append(repeats, False) | np.append(False, repeats)]
        rows, hashes, start, stop = rows[alike], hashes[alike], stop, 3 * stop
    twins = np.zeros(len(batch), np.intp)
    twins[rows] = np.cumsum(np.append(True, hashes[1:] != hashes[:-1]))
    return twins


def _rises(batch: Batch, name: str) -> bool:
    """As the row numbers or times that many tables start with do."""
    values = batch.values(name)
    cells = values.codes if isinstance(values, Levels) else values
    return bool((cells[1:] > cells[:-1]).all())
