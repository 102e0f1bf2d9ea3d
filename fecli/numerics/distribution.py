"""A column as its distinct values and their counts: all that a fit needs, and often far less."""

from dataclasses import dataclass

import numpy as np

from fecli.arrays import Counts, Floats, Ints
from fecli.numerics.moments import sorted_with_weights


@dataclass(frozen=True)
class Distribution:
    values: Floats  # rising
    counts: Counts

    @classmethod
    def of(cls, column: Floats, weights: Floats | None = None) -> "Distribution":
        return cls.of_sorted(*sorted_with_weights(column, weights))

    @classmethod
    def of_sorted(cls, ordered: Floats, weights: Floats | None = None) -> "Distribution":
        starts = run_starts(ordered)
        if weights is not None:
            return cls(ordered[starts], np.add.reduceat(weights, starts))
        return cls(ordered[starts], np.diff(starts, append=len(ordered)))

    def __len__(self) -> int:
        return len(self.values)

    def mean(self, of: Floats) -> float:
        """The mean over all rows, given a figure for each distinct value."""
        return float((of * self.counts).sum() / self.counts.sum())

    def condensed(self, cells: int) -> "Distribution":
        """Neighbours merged into their means, within that many equal counts and equal widths."""
        steps, totals = np.arange(cells) / cells, self.counts.cumsum()
        by_count = totals.searchsorted(steps * totals[-1], "right")
        by_width = self.values.searchsorted(self.values[0] * (1 - steps) + self.values[-1] * steps)
        starts = np.union1d(by_count, by_width[by_width < len(self)])
        counts = np.add.reduceat(self.counts, starts)
        return Distribution(np.add.reduceat(self.values * self.counts, starts) / counts, counts)


def run_starts(ordered: Floats | Ints) -> Ints:
    """Where each run of equal values begins."""
    is_new = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)
