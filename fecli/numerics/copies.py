"""Finds the rows of a matrix that repeat, so that work on them is done once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Ints
from fecli.numerics.spans import stable_order

_BLOCK_CELLS = 1 << 16


@dataclass(frozen=True)
class Copies:
    """Sets of equal rows, in order of first appearance. Missing values equal each other."""

    first: Ints  # each set's first row
    sets: Ints  # each row's set

    @classmethod
    def find(cls, matrix: NDArray[Any]) -> "Copies":
        keys = np.zeros(len(matrix), np.uint64)
        salts = scramble(np.arange(matrix.shape[1], dtype=np.uint64))
        step = _BLOCK_CELLS // (matrix.shape[1] + 1) + 1
        for at in range(0, len(keys), step):
            keys[at : at + step] = scramble(_bits(matrix[at : at + step]) ^ salts).sum(axis=1)
        if ((ordered := np.sort(keys))[1:] != ordered[:-1]).all():  # far quicker than argsort
            return cls(np.arange(len(keys)), np.arange(len(keys)))
        order = np.argsort(keys)
        starts = np.diff(keys[order], prepend=~keys[order[:1]]) != 0
        leaders = np.empty(len(keys), np.intp)
        leaders[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[np.cumsum(starts) - 1]
        # Rows that share a hash by chance go their own way.
        followers = np.flatnonzero(leaders != np.arange(len(keys)))
        for rows in (followers[at : at + step] for at in range(0, len(followers), step)):
            strangers = rows[(_bits(matrix[rows]) != _bits(matrix[leaders[rows]])).any(axis=1)]
            leaders[strangers] = strangers
        leads = leaders == np.arange(len(keys))
        return cls(np.flatnonzero(leads), (np.cumsum(leads) - 1)[leaders])

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.sets)

    @cached_property
    def _members(self) -> tuple[Ints, Ints]:
        return stable_order(self.sets), np.cumsum(self.counts) - self.counts

    def rows(self, sets: Ints, ranks: Ints) -> Ints:
        """The row of each set that has this rank in it, from 0."""
        members, starts = self._members
        return members.take(starts[sets] + ranks)

    def ranks(self) -> Ints:
        """For each row, the number of its copies before it."""
        members, starts = self._members
        ranks = np.empty_like(members)
        ranks[members] = np.arange(len(members)) - np.repeat(starts, self.counts)
        return ranks


def scramble(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's mixer, in place: every bit of a key sways every bit of its result."""
    keys += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    return keys


def _bits(cells: NDArray[Any]) -> NDArray[np.uint64]:
    return (cells.astype(np.float64) + 0.0).view(np.uint64)  # -0.0 becomes 0.0
