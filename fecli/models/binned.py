"""A matrix as a byte for each cell, which is all that boosted trees can tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fecli.allocator import make_room
from fecli.arrays import Floats, Ints
from fecli.parallel import map_columns

_MISSING = 255
_BINNED_ROWS = 200_000
_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Binned:
    """Bin a matrix once, however many fits follow."""

    codes: Sequence[Any]  # a byte for each row of each column
    edges: Sequence[Floats]  # the highest value of each bin

    @classmethod
    def of(cls, x: Floats, bins: int = 255) -> "Binned":
        def cut(at: int) -> tuple[Any, Floats]:
            edges = _edges(column := x[:, at], bins)
            codes = np.where(np.isnan(column), _MISSING, edges.searchsorted(column))
            return codes.astype(np.uint8), edges

        columns = map_columns(cut, range(x.shape[1]), len(x))
        return cls([codes for codes, _ in columns], [edges for _, edges in columns])

    def __add__(self, other: "Binned") -> "Binned":
        """The columns of both."""
        return Binned([*self.codes, *other.codes], [*self.edges, *other.edges])

    def __len__(self) -> int:
        return len(self.codes[0])

    @property
    def width(self) -> int:
        return len(self.codes)

    def columns(self, kept: Ints) -> "Binned":
        return Binned([self.codes[at] for at in kept], [self.edges[at] for at in kept])

    def splittable(self, leaf_rows: int) -> Ints:
        """The columns with a leaf's worth of rows outside their commonest bin."""
        others = np.array([len(each) - np.bincount(each).max() for each in self.codes])
        return np.flatnonzero(others >= leaf_rows)

    def variances(self) -> Floats:
        """Of the bin numbers."""
        return np.array([each.var() for each in self.codes])

    def dense(self, rows: Ints | slice) -> Floats:
        """Each value as its bin's edge, which goes the same way as the value in every tree."""
        columns = [
            np.append(edges, np.nan).take(codes[rows], mode="clip")
            for codes, edges in zip(self.codes, self.edges, strict=True)
        ]
        return np.array(columns).T

    def matrix(self, rows: Ints) -> Floats:
        """The bin numbers, row by row: scikit-learn would copy any other order to sample it."""
        codes = np.array([each.take(rows) for each in self.codes])
        codes[(codes == _MISSING).all(axis=1)] = 0  # it cannot bin an empty column
        make_room(8 * codes.size)
        matrix, numbers = np.empty(codes.T.shape), np.append(np.arange(255.0), np.nan)
        for at in range(0, len(rows), size := _BLOCK_CELLS // self.width + 1):
            matrix[at : at + size] = numbers.take(codes.T[at : at + size])
        return matrix


def _edges(column: Floats, bins: int) -> Floats:
    """Midway between distinct values; if those are too many, near quantiles."""
    values = column[~np.isnan(column)]
    if len(values) > _BINNED_ROWS:
        values = np.random.default_rng(0).choice(values, _BINNED_ROWS, replace=False)
    distinct, counts = np.unique(values, return_counts=True)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > bins:
        # A very common value must not use up the bins of the others.
        running = np.minimum(counts, len(values) / bins).cumsum()
        marks = running.searchsorted(np.arange(1, bins) * running[-1] / bins)
        below = np.unique(np.minimum(marks, len(distinct) - 2))
    low, high = distinct[below], distinct[below + 1]
    middles = low / 2 + high / 2
    return np.append(np.where(middles < high, middles, low), np.inf)
