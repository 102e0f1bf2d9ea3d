"""Statistics of a column in each group of rows. Missing values are left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fecli.arrays import Counts, Floats, Ints, Mask
from fecli.data import distinct_codes
from fecli.numerics.distribution import run_starts
from fecli.numerics.moments import quantiles, weighed
from fecli.numerics.spans import stable_order

ADDITIVE = ("count", "sum", "distinct")
_SAFE_EXPONENT = 300


@dataclass(frozen=True)
class Groups:
    """The rows are put in order once, for all columns. A group with no value has NaN, or 0."""

    rows: Ints  # those that have a group, by group
    starts: Ints  # of the groups that have rows
    sizes: Ints
    has_rows: Mask  # for all the groups
    weights: Floats | None  # of `rows`

    @classmethod
    def of(cls, codes: Ints, groups: int, weights: Floats | None = None) -> "Groups":
        """A row with a negative code is in no group."""
        sizes = np.bincount(codes + 1, minlength=groups + 1)[1:]
        rows, filled = stable_order(codes + 1)[len(codes) - sizes.sum() :], sizes[sizes > 0]
        weights = None if weights is None else weights[rows]
        return cls(rows, np.cumsum(filled) - filled, filled, sizes > 0, weights)

    def statistic(self, name: str, column: Floats) -> Floats:
        """A statistic by the name of its method below, such as `mean`, for each group."""
        figures: Floats = self.statistics([name], column)[0]
        return figures

    def statistics(self, names: Sequence[str], column: Floats) -> Floats:
        """A line for each. The column is put in order once for all of them."""
        values, table = column.take(self.rows), np.empty((len(names), len(self.has_rows)))
        for line, name in zip(table, names, strict=True):
            line.fill(0 if name in ADDITIVE else np.nan)
            with np.errstate(all="ignore"):
                line[self.has_rows] = getattr(self, f"_{name}")(values)
        return table

    def _count(self, values: Floats) -> Counts:
        if self.weights is not None:
            return np.add.reduceat(self.weights * ~np.isnan(values), self.starts)
        if not (missing := np.isnan(values)).any():
            return self.sizes
        return np.add.reduceat(~missing, self.starts, dtype=np.intp)

    def _sum(self, values: Floats) -> Floats:
        known = np.where(missing, 0, values) if (missing := np.isnan(values)).any() else values
        return np.add.reduceat(weighed(known, self.weights), self.starts)

    def _min(self, values: Floats) -> Floats:
        return np.fmin.reduceat(values, self.starts)

    def _max(self, values: Floats) -> Floats:
        return np.fmax.reduceat(values, self.starts)

    def _mean(self, values: Floats) -> Floats:
        # Offsets from a member keep the mean of a constant group exact. Units that are powers of
        # two cost no digit, and keep the sums from overflowing.
        members = self._max(values)
        _, exponents = np.frexp(np.fmax(members, -self._min(values)))
        exponents[abs(exponents) < _SAFE_EXPONENT] = 0
        if exponents.any():
            values = np.ldexp(values, -exponents.repeat(self.sizes))
            members = np.ldexp(members, -exponents)
        offsets = members.repeat(self.sizes)
        np.subtract(values, offsets, out=offsets)
        np.fmin(offsets, 0, out=offsets)  # a missing value adds nothing
        sums = np.add.reduceat(weighed(offsets, self.weights), self.starts)
        means: Floats = np.ldexp(members + sums / self._count(values), exponents)
        return means

    def _std(self, values: Floats) -> Floats:
        offsets = self._mean(values).repeat(self.sizes)
        offsets -= values
        squares = self._sum(np.square(offsets, out=offsets))
        counts = self._count(values)
        if self.weights is None:
            return np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan))
        # A light group of several rows has a spread too, and n - 1 must not vanish under it.
        rows = np.add.reduceat(~np.isnan(values), self.starts, dtype=np.intp)
        freedom = np.maximum(counts - 1, counts * (rows - 1) / rows)
        return np.sqrt(squares / np.where(freedom > 0, freedom, np.nan))

    def _median(self, values: Floats) -> Floats:
        starts = self.starts
        if self.weights is not None:
            parts = zip(*(np.split(v, starts)[1:] for v in (values, self.weights)), strict=True)
            return np.array([_weighted_median(*part) for part in parts])
        values, counts = self._sorted(values), self._count(values).clip(1)
        below, above = values[starts + (counts - 1) // 2], values[starts + counts // 2]
        medians: Floats = below / 2 + above / 2
        return medians

    def _distinct(self, values: Floats) -> Ints:
        values = self._sorted(values)
        is_new = ~np.isnan(values)
        is_new[1:] &= values[1:] != values[:-1]
        is_new[self.starts] = ~np.isnan(values[self.starts])
        return np.add.reduceat(is_new, self.starts, dtype=np.intp)

    def _sorted(self, values: Floats) -> Floats:
        """Within each group, NaN last. Groups of one size are sorted as the rows of a matrix."""
        ordered, by_size = values.copy(), stable_order(self.sizes)
        for alike in np.split(by_size, run_starts(self.sizes[by_size]))[1:]:
            cells = self.starts[alike, None] + np.arange(self.sizes[alike[0]])
            ordered[cells] = np.sort(values.take(cells), axis=1)
        return ordered

    def _mode(self, values: Floats) -> Floats:
        """Of several, the smallest."""
        owners, distinct, counts = self._tabulate(values)
        best = np.lexsort((-counts, owners))[run_starts(owners)]
        modes = np.full(len(self.sizes), np.nan)
        modes[owners[best]] = distinct[best]
        return modes

    def _tabulate(self, values: Floats) -> tuple[Ints, Floats, Counts]:
        """The pairs of a group and a value that occur, and how often."""
        distinct, codes = distinct_codes(values)
        owners = np.arange(len(self.sizes)).repeat(self.sizes)
        cells = (owners * len(distinct) + codes)[codes >= 0]
        pairs, counts = np.unique(cells, return_counts=True)
        if self.weights is not None:
            counts = np.bincount(pairs.searchsorted(cells), self.weights[codes >= 0], len(pairs))
        owners, codes = np.divmod(pairs, max(len(distinct), 1))
        return owners, distinct[codes], counts


def _weighted_median(values: Floats, weights: Floats) -> float:
    return np.nan if np.isnan(values).all() else float(quantiles(values, [0.5], weights)[0])
