"""Finds features that almost determine the target.

With the rows in order of such a feature, neighbours have nearly the same target. That is the idea
of Chatterjee's coefficient; it needs no bins, and holds for numbers and text alike.
"""

from itertools import compress

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Levels, Target
from fecli.errors import quote
from fecli.numerics.copies import Copies
from fecli.parallel import map_columns

_MOST_ROWS = 20_000
_ALMOST = 0.94
_FEW_VALUES = 20


def leak_warning(name: str, target: Target) -> str:
    return (
        f"column {quote(name)} almost determines the target {quote(target.name)}, which may be "
        "a leak. If it is not known at the time of prediction, drop it."
    )


def leaking(
    batch: Batch, columns: list[str], target: Target, random: "np.random.Generator"
) -> list[str]:
    """Every row must have a target."""
    # The rows are shuffled, or a file sorted by its target would make every tie look like a leak.
    rows = random.choice(len(batch), min(len(batch), _MOST_ROWS), replace=False)
    labels = target.values(batch.take(rows))
    if not (suspects := _determining(batch, columns, target, rows, labels)):
        return []
    # Where each row is repeated many times, any column of many values tells the rows apart.
    points = np.column_stack([labels, *(_sortable(batch, name)[rows] for name in columns)])
    first = np.sort(Copies.find(points).first)
    proven = _determining(batch, suspects, target, rows[first], labels[first])
    sizes = (len(np.unique(_sortable(batch, name)[rows])) for name in suspects)
    few = max(_FEW_VALUES, len(target.classes))
    return [n for n, size in zip(suspects, sizes, strict=True) if n in proven or size <= few]


def _determining(
    batch: Batch, columns: list[str], target: Target, rows: Ints, labels: Floats
) -> list[str]:
    if not target.classes:
        labels = np.sort(labels).searchsorted(labels).astype(float)

    def roughness(ordered: Floats) -> float:
        steps = np.diff(ordered)
        return float(np.count_nonzero(steps) if target.classes else steps @ steps)

    chance, least = roughness(labels), roughness(np.sort(labels))
    if chance <= 10 * least:  # so few rows fall into order by luck
        return []
    limit = chance - _ALMOST * (chance - least)

    def determines(name: str) -> bool:
        return roughness(labels[_sortable(batch, name)[rows].argsort()]) <= limit

    return list(compress(columns, map_columns(determines, columns, len(rows))))


def _sortable(batch: Batch, name: str) -> Floats | Ints:
    values = batch.values(name)
    return values.codes if isinstance(values, Levels) else values
