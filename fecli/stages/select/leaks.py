"""Finds features that almost determine the target.

With the rows in order of such a feature, neighbours have nearly the same target. That is the idea
of Chatterjee's coefficient; it needs no bins, and holds for numbers and text alike.
"""

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.errors import quote
from fecli.table.batch import Batch
from fecli.table.levels import Levels
from fecli.table.target import Target

_MOST_ROWS = 20_000
_ALMOST = 0.94


def leak_warnings(
    batch: Batch, columns: list[str], target: Target, random: "np.random.Generator"
) -> list[str]:
    # The rows are shuffled, or a file sorted by its target would make every tie look like a leak.
    rows = random.choice(len(batch), min(len(batch), _MOST_ROWS), replace=False)
    labels = target.values(batch)[rows]
    if target.task == "regression":
        labels = np.sort(labels).searchsorted(labels).astype(float)

    def roughness(ordered: Floats) -> float:
        steps = np.diff(ordered)
        return float(steps @ steps if target.task == "regression" else np.count_nonzero(steps))

    chance, least = roughness(labels), roughness(np.sort(labels))
    if chance <= 10 * least:  # so few rows fall into order by luck
        return []
    limit = chance - _ALMOST * (chance - least)
    return [
        f"column {quote(name)} almost determines the target {quote(target.name)}, which may be "
        "a leak. If it is not known at the time of prediction, drop it."
        for name in columns
        if roughness(labels[_sortable(batch, name)[rows].argsort(kind="stable")]) <= limit
    ]


def _sortable(batch: Batch, name: str) -> Floats | Ints:
    values = batch.values(name)
    return values.codes if isinstance(values, Levels) else values
