"""Cuts rows into folds that honour classes, groups and time."""

from dataclasses import dataclass

import numpy as np

from fecli.arrays import Ints
from fecli.table.batch import Batch
from fecli.table.context import Context


@dataclass(frozen=True)
class Fold:
    """Positions in a batch, each array in rising order."""

    train: Ints
    test: Ints


def inner_folds(batch: Batch, context: Context, count: int, *keys: str) -> list[Fold]:
    """Folds for a method that cross-validates while it learns; `keys` seed the draw.

    They are stratified on the target, and keep together a group and the bootstrap copies of a
    row. With a time column each fold trains on earlier rows only, so the earliest rows are in no
    test part. Too few rows give fewer folds, perhaps none.
    """
    groups = context.groups(batch)
    _, first, units = np.unique(
        batch.row_ids if groups is None else groups, return_index=True, return_inverse=True
    )
    order = context.random(*keys).permutation(len(first))
    if context.target is not None:
        order = order[np.argsort(context.target.values(batch)[first][order], kind="stable")]
    sides = np.empty(len(first), np.intp)
    sides[order] = np.arange(len(first)) % count
    tests = [sides[units] == side for side in range(min(count, len(first)))]
    return [Fold(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests if not test.all()]
