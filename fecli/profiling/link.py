"""How much one column tells of the target, on one scale for all kinds of column."""

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.numerics.counts import bin_codes, contingency, frequency_edges
from fecli.table.batch import Batch
from fecli.table.context import Context
from fecli.table.levels import Levels

MOST_ROWS = 100_000
_BINS = 32
_MOST_CLASSES = 30  # the rarer ones count as one


class Link:
    """The correlation ratio: the root of the share of the target's variance that a column's
    levels or bins explain, net of what so many groups would explain by chance.

    An amount is taken by its rank, and classes as one 0/1 column each. Gaps are a group.
    """

    def __init__(self, batch: Batch, context: Context) -> None:
        target = context.need_target("a link")
        labels = target.values(batch)
        self._rows: Ints = np.flatnonzero(~np.isnan(labels))
        if len(self._rows) > MOST_ROWS:
            drawn = context.random("profile").choice(self._rows, MOST_ROWS, replace=False)
            self._rows = np.sort(drawn)
        self._batch = batch
        _, codes, counts = np.unique(labels[self._rows], return_inverse=True, return_counts=True)
        self._ranks = (counts.cumsum() - counts / 2)[codes] if not target.classes else None
        self._classes = np.minimum(np.argsort(np.argsort(-counts)), _MOST_CLASSES)[codes]

    @property
    def rows(self) -> int:
        return len(self._rows)

    def of(self, name: str) -> float | None:
        """From 0 to 1; None if the target does not vary, or few rows share a level."""
        values = self._batch.values(name)
        if isinstance(values, Levels):
            codes = values.codes[self._rows]
        else:
            codes = self._bins(values[self._rows])
        groups = codes.astype(np.intp) + 1
        freedom = self.rows - np.count_nonzero(np.bincount(groups))
        total = self._scatter(np.zeros_like(groups)) if self.rows else 0
        if freedom < self.rows / 10 or total <= 1e-9 or not self._classes.any():
            return None
        unexplained = (self._scatter(groups) / freedom) / (total / (self.rows - 1))
        return float(np.sqrt(np.clip(1 - unexplained, 0, 1)))

    def _bins(self, values: Floats) -> Ints:
        return bin_codes(values, frequency_edges(values, min(_BINS, max(self.rows // 5, 2))))

    def _scatter(self, groups: Ints) -> float:
        """The sum of the target's squared distances from the mean of its group."""
        sizes = np.maximum(np.bincount(groups), 1)
        if self._ranks is not None:
            means = np.bincount(groups, self._ranks) / sizes
            return float(np.square(self._ranks - means[groups]).sum())
        counts = contingency(groups, len(sizes), self._classes, int(self._classes.max()) + 1)[:-1]
        return self.rows - float((np.square(counts).sum(axis=1) / sizes).sum())
