"""Takes rows down trees of any size."""

from collections.abc import Iterator

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.stored.nodes import LEAF, Cuts, Nodes

_ROWS = 1 << 13
_PATHS = 1 << 16  # walked at once: few enough for the cache, and enough to free the GIL for long
_TREES = 32
_STEPS = 4  # between two looks for paths that have ended


class Walk:
    """A node is one 64-bit word: its left child, its threshold's complement, and its lane.

    Adding a value's rank carries a 1 into the child exactly if the value is over the threshold,
    so a step is two look-ups and no comparison. A leaf is its own child. A lane is a column with
    one direction for missing values.
    """

    def __init__(self, nodes: Nodes) -> None:
        self._cuts = cuts = Cuts(nodes)
        self._count, self._is_fork = nodes.count, nodes.columns != LEAF
        self._leaf_numbers = np.cumsum(~self._is_fork, dtype=np.int32) - 1
        pairs, lanes = np.unique(2 * cuts.places + nodes.sends_missing_right(), return_inverse=True)
        self._places, self._missing_right = np.divmod(pairs, 2)
        self._lane_bits = len(pairs).bit_length()
        rank_bits = max(map(len, cuts.limits), default=0).bit_length()
        self._shift = rank_bits + self._lane_bits
        self._words = np.arange(len(nodes.columns)) << self._shift
        left = nodes.count + 2 * np.arange(len(nodes.forks))
        complements = (1 << rank_bits) - 1 - cuts.ranks
        self._words[nodes.forks] = left << self._shift | complements << self._lane_bits | lanes

    def leaves(self, x: Floats) -> Iterator[tuple[slice, int, Ints]]:
        """Some rows, a tree, and the leaves that they reach in it. Trees come in order."""
        for start in range(0, len(x), _ROWS):
            rows = slice(start, start + _ROWS)
            cells = self._cells(x[rows])
            size = _PATHS // len(cells)
            for first in range(0, self._count, size):
                roots = np.arange(first, min(first + size, self._count))
                for tree, leaves in enumerate(self._descend(cells, roots), first):
                    yield rows, tree, leaves

    def reached(self, x: Floats) -> Iterator[tuple[slice, Ints, Ints]]:
        """As `Bitmasks.reached`."""
        found = []
        for rows, tree, leaves in self.leaves(x):
            found.append(leaves)
            if len(found) == _TREES or tree + 1 == self._count:
                yield rows, np.arange(tree + 1 - len(found), tree + 1), np.column_stack(found)
                found = []

    def _cells(self, x: Floats) -> Ints:
        ranks = self._cuts.rank(x)
        cells = np.zeros((len(x), max(len(self._places), 1)), np.int64)
        for lane, place in enumerate(self._places):
            cells[:, lane] = ranks[place]
            if not self._missing_right[lane]:
                cells[ranks[place] == len(self._cuts.limits[place]), lane] = 0
        return cells << self._lane_bits

    def _descend(self, cells: Ints, roots: Ints) -> Ints:
        nodes = np.repeat(roots, len(cells))
        starts = np.tile(np.arange(0, cells.size, cells.shape[1]), len(roots))
        ends, paths = np.empty_like(nodes), np.arange(len(nodes))
        lane_mask = (1 << self._lane_bits) - 1
        while len(nodes):
            for _ in range(_STEPS):
                words = self._words.take(nodes, mode="wrap")  # the quickest mode; none wraps
                np.bitwise_and(words, lane_mask, out=nodes)
                nodes += starts
                words += cells.take(nodes, mode="wrap")
                np.right_shift(words, self._shift, out=nodes)
            going = self._is_fork.take(nodes, mode="wrap")
            if 4 * np.count_nonzero(going) < 3 * len(nodes):
                ends[paths] = nodes
                kept = np.flatnonzero(going)
                nodes, starts, paths = nodes.take(kept), starts.take(kept), paths.take(kept)
        return self._leaf_numbers.take(ends).reshape(len(roots), -1)
