"""Order statistics of many columns at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.numerics.moments import at_ranks

_FEW_COLUMNS = 24  # up to here, a search of each column beats one search of all


@dataclass(frozen=True)
class SortedColumns:
    """Arguments and results have a line for each column. Missing values pad the shorter lines."""

    values: Floats  # each line rises, and has its missing values last
    sizes: Ints  # how many values are not missing, in lines of one

    @classmethod
    def of(cls, columns: Sequence[Floats] | Floats) -> "SortedColumns":
        values = np.array(columns, order="C")
        values.sort(axis=1)
        sizes = np.full((len(values), 1), values.shape[1])
        for at in np.isnan(values[:, -1:]).nonzero()[0].tolist():
            sizes[at] = values[at].searchsorted(np.nan)
        return cls(values, sizes)

    def at(self, ranks: Ints) -> Floats:
        return np.take_along_axis(self.values, np.minimum(ranks, self.values.shape[1] - 1), axis=1)

    def ranks(self, marks: Floats) -> Ints:
        """How many values lie below each mark. All lie below a missing one."""
        if len(self.values) <= _FEW_COLUMNS or not (span := self.values.shape[1]):
            return np.array(list(map(np.ndarray.searchsorted, self.values, marks)))
        found = (starts := self._starts()).repeat(marks.shape[1], axis=1)
        while half := span // 2:
            found += half * (self.values.take(found + half) < marks)
            span -= half
        found += self.values.take(found) < marks
        return np.where(np.isnan(marks), self.sizes, found - starts)

    def frequency_edges(self, bins: Ints | int, weights: Floats | None = None) -> Floats:
        """The inner cuts of at most `bins` left-closed bins of equal counts, none of them empty.

        Only a lone column can have `weights`.
        """
        starts, least = self._starts(), self.values[:, :1]
        rows = self.sizes if weights is None else weights.sum()
        bins = np.minimum(bins, np.maximum(rows, np.maximum(self.sizes, 1))).astype(np.intp)
        shares = np.minimum(np.arange(1, bins.max()), bins - 1)
        ranks = starts * bins + shares * np.maximum(rows - 1, 0)
        parts = bins.repeat(shares.shape[1])
        edges = at_ranks(self.values.ravel(), ranks.ravel(), parts, weights).reshape(ranks.shape)
        if (is_least := edges == least).any():
            edges = np.where(is_least, self.at(self.ranks(np.nextafter(least, np.inf))), edges)
        firsts = np.unique(self.ranks(edges) + 2 * starts, return_index=True)[1]
        distinct = np.full(edges.shape, np.nan)
        distinct.put(firsts, edges.take(firsts))
        return np.sort(np.where((distinct > least) & (bins > 1), distinct, np.nan), axis=1)

    def _starts(self) -> Ints:
        """Where each line begins among all the values."""
        starts: Ints = np.arange(len(self.values))[:, None] * self.values.shape[1]
        return starts
