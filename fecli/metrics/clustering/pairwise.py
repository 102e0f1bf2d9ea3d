"""One pass over all pairs of points, which gives all that the silhouette and Dunn's index need.

The points are in order of cluster. A strip of one cluster's points meets itself and all later
points, a cache-sized tile at a time, so each distance is computed once and none is kept.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.parallel import ordered_map
from fecli.progress import track

_STRIP_ROWS = 256
_TILE_CELLS = 1 << 17
_TOO_CLOSE = 1e-7  # a squared distance this small beside the strip's spread has lost its digits


@dataclass(frozen=True)
class Distances:
    own: Floats  # each point's summed distance to its own cluster's rows
    nearest: Floats  # each point's least mean distance to another cluster
    diameters: Floats  # by cluster
    least_gap: float  # between two points of different clusters
    between: Floats  # the mean distance between two of the paired clusters, above the diagonal


@dataclass(frozen=True)
class _Strip:
    own: Floats  # for the strip's points: summed over their cluster, from the strip on
    nearest: Floats  # for the strip's points: among the later clusters
    sums: Floats  # for each point after the strip: summed over the strip
    totals: Floats  # by cluster: summed over the strip and that cluster's rows, from the strip on
    diameter: float
    gap: float


class AllPairs:
    def __init__(self, points: Floats, clusters: Ints, copies: Floats, power: float) -> None:
        """`clusters` rise from 0, and a point stands for `copies` rows."""
        self._points, self._clusters, self._copies, self._power = points, clusters, copies, power
        self._sizes = np.bincount(clusters, copies)
        self._starts = np.searchsorted(clusters, np.arange(len(self._sizes) + 1))

    def measure(self, paired: Ints) -> Distances:
        """`paired` are a few clusters, in order."""
        count, between = len(self._points), np.zeros((len(paired), len(paired)))
        own, nearest, pending = np.zeros(count), np.full(count, np.inf), np.zeros(count)
        diameters, least_gap = np.zeros(len(self._sizes)), np.inf
        cuts = (range(a, b, _STRIP_ROWS) for a, b in pairwise(self._starts.tolist()))
        strips = [slice(a, b) for a, b in pairwise([*(at for cut in cuts for at in cut), count])]
        pairs = sum(map(self._pairs, strips))
        found = ordered_map(self._measure_strip, strips)
        tracked = track(strips, "Measuring distances", pairs, self._pairs)
        for rows, strip in zip(tracked, found, strict=True):
            cluster = self._clusters[rows.start]
            own[rows] = pending[rows] + strip.own
            nearest[rows] = np.minimum(nearest[rows], strip.nearest)
            diameters[cluster] = max(diameters[cluster], strip.diameter)
            least_gap = min(least_gap, strip.gap)
            between[paired == cluster] += strip.totals[paired]
            pending[later := slice(rows.stop, None)] += strip.sums
            if rows.stop == self._starts[cluster + 1]:
                nearest[later] = np.minimum(nearest[later], pending[later] / self._sizes[cluster])
                pending[later] = 0
        between /= np.outer(self._sizes[paired], self._sizes[paired])
        return Distances(own, nearest, diameters, least_gap, between)

    def _pairs(self, rows: slice) -> float:
        return float((rows.stop - rows.start) * (len(self._points) - rows.start))

    def _measure_strip(self, rows: slice) -> _Strip:
        count, cluster = len(self._points), self._clusters[rows.start]
        height = rows.stop - rows.start
        end, width = int(self._starts[cluster + 1]), _TILE_CELLS // height
        fill = _euclidean(self._points[rows]) if self._power == 2 else self._minkowski(rows)
        by_cluster, sums = np.zeros((height, len(self._sizes))), np.empty(count)
        diameter, gap, room = 0.0, np.inf, np.empty(_TILE_CELLS)
        edges = [*range(rows.start, end, width), *range(end, count, width), count]
        for start, stop in pairwise(edges):
            tile = room[: height * (stop - start)].reshape(height, -1)
            least = fill(self._points[start:stop], tile)
            if start < end:
                diameter = max(diameter, float(tile.max()))
            else:
                gap = min(gap, least)
            sums[start:stop] = self._copies[rows] @ tile
            first, last = self._clusters[start], self._clusters[stop - 1]
            if first == last:
                by_cluster[:, first] += tile @ self._copies[start:stop]
            else:
                tile *= self._copies[start:stop]
                cuts = np.maximum(self._starts[first : last + 1] - start, 0)
                by_cluster[:, first : last + 1] += np.add.reduceat(tile, cuts, axis=1)
        means = by_cluster[:, cluster + 1 :] / self._sizes[cluster + 1 :]
        nearest = means.min(axis=1, initial=np.inf)
        totals = self._copies[rows] @ by_cluster
        return _Strip(by_cluster[:, cluster], nearest, sums[rows.stop :], totals, diameter, gap)

    def _minkowski(self, rows: slice) -> Callable[[Floats, Floats], float]:
        from scipy.spatial.distance import cdist

        def fill(others: Floats, tile: Floats) -> float:
            cdist(self._points[rows], others, "minkowski", p=self._power, out=tile)
            return float(tile.min())

        return fill


def _euclidean(strip: Floats) -> Callable[[Floats, Floats], float]:
    """A function that fills a tile with the distances to other points, and gives the least.

    |a - b|² = |a|² - 2ab + |b|² is one matrix product. It is taken about the strip's centre, and
    the few pairs in which it cancels are measured again.
    """
    center = strip.mean(axis=0)
    left = _extended(strip, center)
    doubtful = _TOO_CLOSE * left[:, -2].max()
    left = np.column_stack([-2 * left[:, :-2], left[:, -1], left[:, -2]])

    def fill(others: Floats, tile: Floats) -> float:
        np.matmul(left, _extended(others, center).T, out=tile)
        if (least := tile.min()) < doubtful:
            rows, columns = np.divmod(np.flatnonzero(tile < doubtful), tile.shape[1])
            for at in range(0, len(rows), tile.shape[1]):
                some = rows[at : at + tile.shape[1]], columns[at : at + tile.shape[1]]
                tile[some] = np.square(strip[some[0]] - others[some[1]]).sum(axis=1)
            least = tile.min()
        np.sqrt(tile, out=tile)
        return float(np.sqrt(least))

    return fill


def _extended(points: Floats, center: Floats) -> Floats:
    """The points about the centre, then their squared lengths, then ones."""
    extended = np.ones((len(points), points.shape[1] + 2))
    about = np.subtract(points, center, out=extended[:, :-2])
    extended[:, -2] = np.einsum("ij,ij->i", about, about)
    return extended
