"""Folds for a method that cross-validates while it learns."""

from fecli.sampling.chronological import Chronology
from fecli.sampling.dealing import Deck
from fecli.sampling.shuffled import cut
from fecli.sampling.splitter import Fold
from fecli.table.batch import Batch
from fecli.table.context import Context

__all__ = ["Fold", "inner_folds"]


def inner_folds(batch: Batch, context: Context, count: int, *keys: str) -> list[Fold]:
    """`keys` seed the draw.

    The folds are stratified on the target, and keep together a group and the bootstrap copies of a
    row. With a time column each fold trains on earlier rows only, so the earliest rows, and those
    with no time, are in no test part. Too few rows give fewer folds, perhaps none.
    """
    if (times := context.times(batch)) is not None:
        line = Chronology.of(times, context.groups(batch))
        folds = line.rolling(min(count, max(line.rows - 1, 0)))
        return [fold for fold in folds if len(fold.train) and len(fold.test)]
    deck = Deck.of(batch, context)
    count = min(count, deck.unit_count)
    return cut(deck, count, context.random(*keys)) if count > 1 else []
