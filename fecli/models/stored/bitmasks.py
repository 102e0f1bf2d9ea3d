"""Sums small trees without walking them (QuickScorer: Lucchese and others, 2015).

Each tree has a bit for each leaf, from left to right. A fork that sends a row right clears the
bits of its left branch, and the lowest bit that stays is the row's leaf. What a column clears
depends only on the value's rank, so it is looked up in a table, for many trees at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints
from fecli.models.stored.nodes import LEAF, Cuts, Nodes

MOST_LEAVES = 32
_TREES = 128  # to a block, whose tables stay in the cache
_ROWS = 512
_JOINT_ROWS = 128  # columns with few thresholds share a table of up to this many rows
_ALL = np.uint32(0xFFFFFFFF)


@dataclass(frozen=True)
class _Table:
    masks: NDArray[np.uint32]  # a column for each tree
    offsets: dict[int, Ints]  # for each column, what each rank adds to the number of the row

    def joined(self, other: "_Table") -> "_Table":
        masks = (self.masks[:, None] & other.masks).reshape(-1, self.masks.shape[1])
        scaled = {place: each * len(other.masks) for place, each in self.offsets.items()}
        return _Table(masks, scaled | other.offsets)

    def rows(self, ranks: Ints) -> Ints:
        parts = (each.take(ranks[place]) for place, each in self.offsets.items())
        return sum(parts, np.zeros(ranks.shape[1], np.intp))


@dataclass(frozen=True)
class _Block:
    output: int
    tables: list[_Table]
    trees: Ints
    values: Floats  # a row of MOST_LEAVES for each tree
    numbers: Ints  # likewise: each leaf's number among those of all trees

    def slots(self, ranks: Ints) -> Iterator[tuple[slice, Ints]]:
        """Some rows, and where the leaves that they reach stand in `values`."""
        lookups = [(table.masks, table.rows(ranks)) for table in self.tables]
        starts = np.arange(len(self.values)) * MOST_LEAVES - 1
        for at in range(0, ranks.shape[1], _ROWS):
            found = (masks.take(rows[at : at + _ROWS], 0, mode="wrap") for masks, rows in lookups)
            bits = next(found)
            for each in found:
                bits &= each
            bits ^= bits - np.uint32(1)  # the lowest bit and all below it
            yield slice(at, at + len(bits)), np.bitwise_count(bits) + starts


class Bitmasks:
    """For trees of one output each, and of at most MOST_LEAVES leaves."""

    def __init__(self, nodes: Nodes, outputs: Ints) -> None:
        self._cuts, self._missing_right = Cuts(nodes), nodes.sends_missing_right()
        is_leaf, owners = nodes.columns == LEAF, nodes.owners()
        sizes = nodes.totals(np.ones(is_leaf.sum(), np.int64))
        firsts = np.zeros(len(sizes), np.int64)  # the bit of each node's leftmost leaf
        for forks, left in nodes.levels():
            firsts[left], firsts[left + 1] = firsts[forks], firsts[forks] + sizes[left]
        left = nodes.count + 2 * np.arange(len(nodes.forks))
        self._masks = ~(((1 << sizes[left]) - 1) << firsts[left]).astype(np.uint32)
        self._owners = owners[nodes.forks]
        values = np.zeros((nodes.count, MOST_LEAVES))
        values[owners[is_leaf], firsts[is_leaf]] = nodes.leaves.expand()[:, 0]
        numbers = np.zeros(values.shape, np.int32)
        numbers[owners[is_leaf], firsts[is_leaf]] = np.arange(is_leaf.sum())
        self._blocks = [
            _Block(output, self._tables(trees), trees, values[trees], numbers[trees])
            for output in np.unique(outputs).tolist()
            for own in [np.flatnonzero(outputs == output)]
            for trees in np.array_split(own, -(-len(own) // _TREES))
        ]

    def add(self, x: Floats, totals: Floats) -> None:
        """Add each tree's leaf to its column of `totals`."""
        for rows, block, slots in self._slots(x):
            totals[rows, block.output] += block.values.take(slots, mode="wrap").sum(axis=1)

    def reached(self, x: Floats) -> Iterator[tuple[slice, Ints, Ints]]:
        """Some rows, some trees, and the leaf that each row reaches in each tree."""
        for rows, block, slots in self._slots(x):
            yield rows, block.trees, block.numbers.take(slots, mode="wrap")

    def _slots(self, x: Floats) -> Iterator[tuple[slice, _Block, Ints]]:
        for at in range(0, len(x), 32 * _ROWS):
            ranks = self._cuts.rank(x[at : at + 32 * _ROWS])
            for block in self._blocks:
                for rows, slots in block.slots(ranks):
                    yield slice(at + rows.start, at + rows.stop), block, slots

    def _tables(self, trees: Ints) -> list[_Table]:
        forks = np.flatnonzero(np.isin(self._owners, trees))
        places = self._cuts.places[forks]
        single = [self._table(trees, at, forks[places == at]) for at in np.unique(places).tolist()]
        tables = [_Table(np.full((1, len(trees)), _ALL), {})]
        for table in sorted(single, key=lambda each: len(each.masks)):
            fits = len(tables[-1].masks) * len(table.masks) <= _JOINT_ROWS
            tables.append(tables.pop().joined(table) if fits or not tables[-1].offsets else table)
        return tables

    def _table(self, trees: Ints, place: int, forks: Ints) -> _Table:
        """A row for each interval between the forks' thresholds, and one for missing values."""
        ranks, rows = np.unique(self._cuts.ranks[forks], return_inverse=True)
        columns, right = trees.searchsorted(self._owners[forks]), self._missing_right[forks]
        masks = np.full((len(ranks) + 2, len(trees)), _ALL)
        np.bitwise_and.at(masks, (rows + 1, columns), self._masks[forks])
        np.bitwise_and.accumulate(masks[:-1], out=masks[:-1])
        np.bitwise_and.at(masks[-1], columns[right], self._masks[forks[right]])
        offsets = ranks.searchsorted(np.arange(len(self._cuts.limits[place])))
        return _Table(masks, {place: np.append(offsets, len(ranks) + 1)})
