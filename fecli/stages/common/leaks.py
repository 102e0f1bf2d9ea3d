"""Finds features that almost determine the target.

With the rows in order of such a feature, neighbours have nearly the same target. That is the idea
of Chatterjee's coefficient; it needs no bins, and holds for numbers and text alike.
"""

from itertools import compress

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Categories, Target
from fecli.errors import quote
from fecli.numerics.copies import Copies
from fecli.parallel import map_columns

_MOST_ROWS = 20_000
_ALMOST = 0.94
_FEW_VALUES = 20
_LEAST_CLASS = 20  # rows; fewer may lie together by luck


def leak_warning(name: str, target: Target, or_a_class: bool = False) -> str:
    what = "a class of the target" if or_a_class and len(target.classes) > 2 else "the target"
    return (
        f"column {quote(name)} almost determines {what} {quote(target.name)}, which may be "
        "a leak. If it is not known at the time of prediction, drop it."
    )


def leaking(
    batch: Batch,
    columns: list[str],
    target: Target,
    random: "np.random.Generator",
    or_a_class: bool = False,
) -> list[str]:
    """Every row must have a target. With `or_a_class`, determining one of several is enough."""
    # The rows are shuffled, or a file sorted by its target would make every tie look like a leak.
    rows = random.choice(len(batch), min(len(batch), _MOST_ROWS), replace=False)
    labels = target.values(batch.take(rows))
    if not (suspects := _determining(batch, columns, target, rows, labels, or_a_class)):
        return []
    # Where each row is repeated many times, any column of many values tells the rows apart.
    points = np.column_stack([labels, *(_sortable(batch, name)[rows] for name in columns)])
    first = np.sort(Copies.find(points).first)
    proven = _determining(batch, suspects, target, rows[first], labels[first], or_a_class)
    sizes = (len(np.unique(_sortable(batch, name)[rows])) for name in suspects)
    few = max(_FEW_VALUES, len(target.classes))
    return [n for n, size in zip(suspects, sizes, strict=True) if n in proven or size <= few]


def _determining(
    batch: Batch, columns: list[str], target: Target, rows: Ints, labels: Floats, or_a_class: bool
) -> list[str]:
    if not target.classes:
        labels = np.sort(labels).searchsorted(labels).astype(float)

    def roughness(ordered: Floats) -> Floats:
        """Of the target as a whole, and then of each class against the rest."""
        steps = np.diff(ordered)
        if not target.classes:
            return np.array([steps @ steps])
        changes = np.flatnonzero(steps)
        sides = np.append(ordered[changes], ordered[changes + 1]).astype(np.intp)
        by_class = np.bincount(sides, minlength=len(target.classes))
        return np.append(float(len(changes)), by_class if by_each_class else [])

    by_each_class = or_a_class and len(target.classes) > 2
    chance, least = roughness(labels), roughness(np.sort(labels))
    tells = chance > 10 * least  # fewer rows fall into order by luck
    tells[1:] &= chance[1:] > 1.5 * _LEAST_CLASS
    if not tells.any():
        return []
    limits = np.where(tells, chance - _ALMOST * (chance - least), -1)

    def determines(name: str) -> bool:
        return bool((roughness(labels[_sortable(batch, name)[rows].argsort()]) <= limits).any())

    return list(compress(columns, map_columns(determines, columns, len(rows))))


def _sortable(batch: Batch, name: str) -> Floats | Ints:
    values = batch.values(name)
    return values.codes if isinstance(values, Categories) else values
