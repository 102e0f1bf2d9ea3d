"""The effects of trees: each fork credits its column with the step in the mean output (Saabas)."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.stored.bitmasks import Bitmasks
from fecli.models.stored.nodes import LEAF, Nodes
from fecli.models.stored.walk import Walk

_TREES = 8  # climbed at once. It is fixed, so that a row's sums have one order in any batch
_ROWS = 1 << 12
_STEPS = 3  # between two looks for paths that have reached their roots
_MOST_DENSE_COLUMNS, _MOST_DENSE_CELLS = 64, 1 << 23


class _Climb:
    """The way from the leaves back to the roots. A root is its own parent, at a step of 0."""

    def __init__(self, nodes: Nodes) -> None:
        self.count, self.leaves = nodes.count, np.flatnonzero(nodes.columns == LEAF)
        parents = np.concatenate([np.arange(nodes.count), nodes.forks.repeat(2)])
        means = nodes.means()
        self.roots, self.steps = means[: nodes.count].copy(), means - means[parents]
        # One word holds both, which spares a look-up that would miss the cache.
        self._words = parents << 24 | nodes.columns[parents].clip(0).astype(np.int64)

    def forks(self, leaves: Ints, *labels: Ints) -> Iterator[tuple[Ints, ...]]:
        """Step by step: the paths' nodes, their parents' columns, and the paths' labels."""
        nodes = self.leaves.take(leaves)
        while len(nodes):
            for _ in range(_STEPS):
                words = self._words.take(nodes, mode="wrap")
                yield nodes, words & 0xFFFFFF, *labels
                nodes = words >> 24
            if 4 * len(kept := np.flatnonzero(nodes >= self.count)) < 3 * len(nodes):
                nodes, labels = nodes.take(kept), tuple(each.take(kept) for each in labels)


class Paths:
    """For large trees, whose leaves are too many to keep effects for each."""

    def __init__(self, nodes: Nodes, walk: Walk) -> None:
        self._climb, self._walk = _Climb(nodes), walk
        self.roots = self._climb.roots
        self._steps = np.ascontiguousarray(self._climb.steps.T).ravel()

    def averaged(self, x: Floats, classes: Ints) -> Floats:
        totals, count = np.zeros(x.shape), self._climb.count
        for start in range(0, len(x), _ROWS):
            rows = slice(start, start + _ROWS)
            cells, offsets = totals[rows].ravel(), classes[rows] * len(self._climb.steps)
            starts = np.arange(0, len(cells), x.shape[1])
            reached = (leaves for _, _, leaves in self._walk.leaves(x[rows]))
            while trees := list(islice(reached, _TREES)):
                labels = np.tile(starts, len(trees)), np.tile(offsets, len(trees))
                for nodes, columns, at, own in self._climb.forks(np.concatenate(trees), *labels):
                    np.add.at(cells, at + columns, self._steps.take(nodes + own, mode="wrap"))
        return totals / count


class LeafTables:
    """For boosted trees: a row of effects for each leaf, which a sparse product adds up."""

    def __init__(self, nodes: Nodes, scorer: Bitmasks | Walk, width: int) -> None:
        from scipy.sparse import csr_array

        climb, self._scorer = _Climb(nodes), scorer
        self.roots, numbers = climb.roots[:, 0], np.arange(len(climb.leaves))
        passed, columns, leaves = map(
            np.concatenate, zip(*climb.forks(numbers, numbers), strict=True)
        )
        table = csr_array((climb.steps[passed, 0], (leaves, columns)), (len(numbers), width))
        table.eliminate_zeros()
        self._is_dense = width <= _MOST_DENSE_COLUMNS and len(numbers) * width <= _MOST_DENSE_CELLS
        self._table: Any = table.toarray() if self._is_dense else table

    def summed(self, factors: Floats, x: Floats, classes: Ints) -> Floats:
        """`factors` has for each class the weight of each tree."""
        from scipy.sparse import csr_array

        totals = np.zeros(x.shape)
        for rows, trees, leaves in self._scorer.reached(x):
            weights = factors[:, trees].take(classes[rows], axis=0)
            starts = np.arange(0, leaves.size + 1, len(trees), dtype=leaves.dtype)
            shape = len(leaves), self._table.shape[0]
            sums = csr_array((weights.ravel(), leaves.ravel(), starts), shape) @ self._table
            totals[rows] += sums if self._is_dense else sums.toarray()
        return totals
