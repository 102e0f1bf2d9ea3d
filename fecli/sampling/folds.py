"""Folds for a method that cross-validates while it learns."""

from fecli.data import Batch, Context
from fecli.sampling.chronological import Chronology
from fecli.sampling.shuffled import cut
from fecli.sampling.splitter import Fold
from fecli.sampling.stratify import Strata

__all__ = ["Fold", "inner_folds"]


def inner_folds(batch: Batch, context: Context, count: int, *keys: str) -> list[Fold]:
    """`keys` seed the draw.

    The folds are stratified on the target, and keep together a group and the repeats of a row.
    With a time column each fold trains on earlier rows only, so the earliest rows, and those
    with no time, are in no test part. Too few rows give fewer folds, perhaps none.
    """
    if (times := context.times(batch)) is not None:
        line = Chronology.of(times, context.groups(batch))
        folds = line.rolling(min(count, max(line.rows - 1, 0)))
        return [fold for fold in folds if len(fold.train) and len(fold.test)]
    strata = Strata.of(batch, context)
    count = min(count, strata.unit_count)
    return cut(strata, count, context.random(*keys)) if count > 1 else []
