"""Exact nearest neighbours from a k-d tree, for many points in few columns."""

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.numerics.counts import bin_codes, frequency_edges
from fecli.numerics.spans import stable_order

_MOST_UNSORTED = 50_000


class KdTree:
    def __init__(self, points: Floats, columns: Mask, power: float) -> None:
        """The points have only those of the queries' columns that `columns` marks."""
        from scipy.spatial import KDTree

        self._columns, self._power = columns, power
        self._tree = KDTree(points, 24, compact_nodes=False, balanced_tree=False)

    def blocks(self, queries: Floats, askers: Ints, k: int) -> list[Ints]:
        """Those of the queries to ask together."""
        if len(askers) > _MOST_UNSORTED:
            # Queries that lie together visit the same nodes, which then stay in the cache.
            askers = askers[_by_cell(queries[np.ix_(askers, self._columns)])]
        return np.array_split(askers, len(askers) // 4096 + 1)

    def query(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        distances, rows = self._tree.query(queries[:, self._columns], k, p=self._power)
        return distances.reshape(-1, k), rows.reshape(-1, k).astype(np.intp)


def _by_cell(points: Floats) -> Ints:
    """The points in order of their cell, in a grid that has about sixteen to a cell."""
    bins = max(round((len(points) / 16) ** (1 / points.shape[1])), 2)
    cells = np.zeros(len(points), np.int64)
    for column in points.T[:20]:
        edges = frequency_edges(column[:: len(column) // (100 * bins) + 1], bins)
        cells = cells * bins + bin_codes(column.copy(), edges)
    return stable_order(cells)
