"""Exact nearest neighbours from a k-d tree, for many points in few columns."""

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.numerics.counts import bin_codes, frequency_edges
from fecli.numerics.spans import stable_order
from fecli.parallel import single_openmp

_MOST_UNSORTED = 50_000


class KdTree:
    def __init__(self, points: Floats, columns: Mask, power: float) -> None:
        """The points have only those of the queries' columns that `columns` marks."""
        self._columns = columns
        if power == 2:
            # It knows no other distance, but is quicker than SciPy's and takes no time to import.
            from pykdtree.kdtree import KDTree

            self._search = single_openmp(KDTree(points).query)
        else:
            from scipy.spatial import KDTree as AnyPower

            tree = AnyPower(points, 24, compact_nodes=False, balanced_tree=False)
            self._search = lambda queries, k: tree.query(queries, k, p=power)

    def blocks(self, queries: Floats, askers: Ints, k: int) -> list[Ints]:
        """Those of the queries to ask together."""
        if len(askers) > _MOST_UNSORTED:
            # Queries that lie together visit the same nodes, which then stay in the cache.
            askers = askers[_by_cell(queries[np.ix_(askers, self._columns)])]
        return np.array_split(askers, len(askers) // 4096 + 1)

    def query(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        distances, rows = self._search(queries[:, self._columns], k)
        return distances.reshape(-1, k), rows.reshape(-1, k).astype(np.intp)


def _by_cell(points: Floats) -> Ints:
    """The points in order of their cell, in a grid that has about sixteen to a cell."""
    bins = max(round((len(points) / 16) ** (1 / points.shape[1])), 2)
    cells = np.zeros(len(points), np.int64)
    for column in points.T[:20]:
        edges = frequency_edges(column[:: len(column) // (100 * bins) + 1], bins)
        cells = cells * bins + bin_codes(column.copy(), edges)
    return stable_order(cells)
