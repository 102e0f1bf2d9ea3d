"""Columns that are the target under other names, such as a label beside its number."""

import numpy as np

from fecli.arrays import Ints
from fecli.data.batch import Batch
from fecli.data.bookkeeping import TARGET_COPY
from fecli.data.categories import Categories, distinct_codes
from fecli.data.roles import Context
from fecli.data.selectors import reserved
from fecli.data.target import Target

_LEAST_ROWS = 20  # fewer may match by luck
_PROBES = 32


def set_aside_target_copies(batch: Batch, context: Context) -> Batch:
    """The batch for a model, in which no step or learner takes such a column unless it is named."""
    if (target := context.target) is None:
        return batch
    roles, labels = reserved(batch, context), target.values(batch)
    names = [name for name in batch.names if name not in roles]
    rows = np.flatnonzero(~np.isnan(labels))
    if len(rows) < _LEAST_ROWS or len(names) < 2 or np.ptp(labels[rows]) == 0:
        return batch
    # A few rows clear nearly every column.
    some = batch.take(rows[:: max(len(rows) // _PROBES, 1)])
    alike = copies_of_target(some, [name for name in names if name not in context.feature], target)
    copies = copies_of_target(batch.take(rows), alike, target) if alike else []
    return batch.with_roles(dict.fromkeys(copies, TARGET_COPY)) if copies else batch


def copies_of_target(batch: Batch, names: list[str], target: Target) -> list[str]:
    """Classes may be spelled in any way, as they were read or as --positive joins them."""
    batch.load(names)
    labels = target.values(batch)
    if not target.classes:
        numeric = (name for name in names if batch.kind(name) == "number")
        return [name for name in numeric if np.array_equal(batch.numbers(name), labels)]
    spellings = labels.astype(np.intp), batch.original().categories(target.name).codes
    pairings = [_Pairing(codes) for codes in spellings]
    return [name for name in names if any(each.holds(batch, name) for each in pairings)]


class _Pairing:
    def __init__(self, classes: Ints) -> None:
        _, self._firsts, inverse = np.unique(classes, return_index=True, return_inverse=True)
        self._leaders = self._firsts[inverse]

    def holds(self, batch: Batch, name: str) -> bool:
        """Whether each class has one value, and no two the same. A missing value is one too."""
        values = batch.values(name)
        cells = values.codes if isinstance(values, Categories) else values
        if not np.array_equal(cells, cells[self._leaders], equal_nan=True):
            return False
        own = distinct_codes(cells[self._firsts].astype(np.float64))[1]
        return len(np.unique(own)) == len(own)
