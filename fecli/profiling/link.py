"""How much one column tells of the target, on one scale for all kinds of column."""

import numpy as np

from fecli.arrays import Ints
from fecli.data import Batch, Categories, Target
from fecli.numerics.counts import bin_codes, contingency, frequency_edges

_BINS = 32
_MOST_CLASSES = 30  # the rarer ones count as one


class Link:
    """The correlation ratio: the root of the share of the target's variance that a column's
    categories or bins explain, net of what so many groups would explain by chance.

    A numeric target is taken by its rank, and classes as one 0/1 column each. Missing values are a
    group.
    """

    def __init__(self, batch: Batch, target: Target) -> None:
        """Every row must have a target."""
        self._batch, self._rows = batch, len(batch)
        _, codes, counts = np.unique(target.values(batch), return_inverse=True, return_counts=True)
        self._ranks = None if target.classes else (counts.cumsum() - counts / 2)[codes]
        self._classes = np.minimum(np.argsort(np.argsort(-counts)), _MOST_CLASSES)[codes]
        self._total = self._scatter(np.zeros_like(codes)) if len(counts) > 1 else 0

    def of(self, name: str) -> float | None:
        """From 0 to 1; None if the target does not vary, or few rows share a category."""
        groups = self._codes(name).astype(np.intp) + 1
        freedom = self._rows - np.count_nonzero(np.bincount(groups))
        if not self._total or freedom < self._rows / 10:
            return None
        unexplained = (self._scatter(groups) / freedom) / (self._total / (self._rows - 1))
        return float(np.sqrt(np.clip(1 - unexplained, 0, 1)))

    def _codes(self, name: str) -> Ints:
        if isinstance(values := self._batch.values(name), Categories):
            return values.codes
        return bin_codes(values, frequency_edges(values, min(_BINS, max(self._rows // 5, 2))))

    def _scatter(self, groups: Ints) -> float:
        """The sum of the target's squared distances from the mean of its group."""
        sizes = np.maximum(np.bincount(groups), 1)
        if self._ranks is not None:
            means = np.bincount(groups, self._ranks) / sizes
            return float(np.square(self._ranks - means[groups]).sum())
        counts = contingency(groups, len(sizes), self._classes, int(self._classes.max()) + 1)[:-1]
        return self._rows - float((np.square(counts).sum(axis=1) / sizes).sum())
