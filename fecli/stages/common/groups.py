"""The median, mean or mode of a column in each group of rows. NaN for a group with no value."""

from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data.levels import Levels, distinct_codes
from fecli.numerics.distribution import run_starts
from fecli.numerics.spans import stable_order


@dataclass(frozen=True)
class Groups:
    """The rows are put in order once, for all columns."""

    rows: Ints  # those that have a group, by group
    starts: Ints
    sizes: Ints

    @classmethod
    def of(cls, levels: Levels) -> "Groups":
        sizes = levels.counts
        rows = stable_order(levels.codes + 1)[len(levels) - sizes.sum() :]
        return cls(rows, np.cumsum(sizes) - sizes, sizes)

    def medians(self, column: Floats) -> Floats:
        values, starts, sizes = column.take(self.rows), self.starts, self.sizes
        # Many short sorts in place are several times quicker than one by two keys. Gaps go last.
        for start, size in zip(starts[sizes > 1].tolist(), sizes[sizes > 1].tolist(), strict=True):
            values[start : start + size].sort()
        counts = self._counts(values)
        below, above = values[starts + (counts - 1) // 2], values[starts + counts // 2]
        medians: Floats = below / 2 + above / 2
        return medians

    def means(self, column: Floats) -> Floats:
        values = column.take(self.rows)
        # Offsets from a member keep the mean of a constant group exact. Units that are powers of
        # two cost no digit, and keep the sums from overflowing.
        _, exponents = np.frexp(np.fmax.reduceat(np.abs(values), self.starts))
        values = np.ldexp(values, -exponents.repeat(self.sizes), out=values)
        members = np.fmax.reduceat(values, self.starts)
        offsets = np.fmin(values - members.repeat(self.sizes), 0)  # a gap adds nothing
        sums = np.add.reduceat(offsets, self.starts)
        means: Floats = np.ldexp(members + sums / self._counts(values), exponents)
        return means

    def modes(self, column: Floats) -> Floats:
        """Of several, the smallest."""
        distinct, codes = distinct_codes(column.take(self.rows))
        owners = np.arange(len(self.sizes)).repeat(self.sizes)
        pairs, counts = np.unique((owners * len(distinct) + codes)[codes >= 0], return_counts=True)
        owners, codes = np.divmod(pairs, max(len(distinct), 1))
        best = np.lexsort((-counts, owners))[run_starts(owners)]
        modes = np.full(len(self.sizes), np.nan)
        modes[owners[best]] = distinct[codes[best]]
        return modes

    def _counts(self, values: Floats) -> Ints:
        """The values in each group, or 1 in a group with none, which then stands for its gap."""
        counts: Ints = np.add.reduceat(~np.isnan(values), self.starts, dtype=np.intp).clip(1)
        return counts
