"""Exact neighbour search for any Minkowski power, with categories, NaN and repeated rows."""

import threading
from collections.abc import Iterator

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.numerics.copies import Copies
from fecli.numerics.neighbors_scan import Scan
from fecli.numerics.neighbors_tree import KdTree
from fecli.parallel import ordered_map
from fecli.progress import forecast

_FEWEST_FOR_TREE = 8000  # fewer points are scanned in the time that it takes to import SciPy
_ADVICE = "To search among fewer rows, learn with --fit-sample N."


class Neighbors:
    """Finds the nearest of some points, which the caller has put on a common scale.

    `nominal` marks the columns that hold codes of categories, from 0: two categories that differ
    are as far apart as their one-hot rows. A column in which a query has a missing value is left
    out of its distances. A missing value in a point counts as an average value, one standard
    deviation further away.
    """

    def __init__(self, points: Floats, power: float = 2.0, nominal: Mask | None = None) -> None:
        nominal = np.zeros(points.shape[1], bool) if nominal is None else nominal
        self._width = points.shape[1]
        self._incomplete = np.flatnonzero(np.isnan(points).any(axis=0) & ~nominal)
        self._farthest = 1e300 ** (1 / power) / 2  # powers of more would overflow
        self._points = _without_missing(points, self._incomplete)
        self._nominal = np.pad(nominal, (0, len(self._incomplete)))
        self._power = power
        self._indexes: dict[bytes | None, tuple[Copies, Scan | KdTree]] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._points)

    def query(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        """The distances and rows of each query's k nearest points (or all), the nearest first.

        A query's answer, ties included, does not depend on the other queries.
        """
        k = min(k, len(self))
        if len(
            self._incomplete
        ):  # a query is 0 in the missing-value indicators, unless it has one too
            queries = np.hstack([queries, queries[:, self._incomplete] * 0])
        copies = Copies.find(queries)
        distances = np.empty((len(queries), k))
        rows = np.empty((len(queries), k), np.int32)

        def answer(block: tuple[Ints, Mask | None]) -> int:
            askers, known = block
            distances[askers], rows[askers] = self._search(queries[askers], known, k)
            return len(askers)

        answered = ordered_map(answer, self._blocks(queries, copies.first, k))
        forecast(answered, "Finding neighbours", len(copies.first), _ADVICE)
        leaders = copies.first[copies.sets]
        repeats = np.flatnonzero(leaders != np.arange(len(rows)))
        distances[repeats], rows[repeats] = distances[leaders[repeats]], rows[leaders[repeats]]
        return distances, rows

    def others(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        """As `query`, less one point at no distance, which is taken to be the query itself."""
        distances, rows = self.query(queries, k + 1)
        is_new = distances[:, 0] > 0
        distances[is_new, 1:], rows[is_new, 1:] = distances[is_new, :-1], rows[is_new, :-1]
        return distances[:, 1:], rows[:, 1:]

    def _blocks(self, queries: Floats, askers: Ints, k: int) -> Iterator[tuple[Ints, Mask | None]]:
        """Queries to ask together, with the columns of their tree, or None if they are scanned."""
        known = ~np.isnan(queries)[askers]
        missing = self._width - known[:, : self._width].sum(axis=1)
        by_tree = (missing <= self._most_missing_for_tree()) & known.any(axis=1)
        parts: list[tuple[Ints, Mask | None]] = [(askers[~by_tree], None)]
        askers, known = askers[by_tree], known[by_tree]
        patterns = Copies.find(np.packbits(known, axis=1))
        parts += [
            (askers[patterns.sets == at], known[row]) for at, row in enumerate(patterns.first)
        ]
        for part, columns in parts:
            if len(part):
                blocks = self._index(columns)[1].blocks(queries, part, k)
                yield from ((block, columns) for block in blocks)

    def _most_missing_for_tree(self) -> int:
        """Each pattern of missing values needs its own tree, so only a few likely ones get one.

        It is -1 if no tree pays at all.
        """
        fewest = _FEWEST_FOR_TREE
        if self._power in (1, 2):
            # These are scanned in single precision. To beat that, each column doubles the need.
            fewest = max(fewest, 100 << self._points.shape[1])
        if self._nominal.any() or len(self) < fewest:
            return -1
        return self._width if self._width <= 4 else int(self._width <= 16)

    def _index(self, columns: Mask | None) -> tuple[Copies, Scan | KdTree]:
        key = None if columns is None else columns.tobytes()
        with self._lock:
            if key not in self._indexes:
                points = self._points if columns is None else self._points[:, columns]
                points = points.clip(-self._farthest, self._farthest)
                copies = Copies.find(points)
                index = (
                    Scan(points[copies.first], self._nominal, self._power)
                    if columns is None
                    else KdTree(points[copies.first], columns, self._power)
                )
                self._indexes[key] = copies, index
            return self._indexes[key]

    def _search(self, queries: Floats, columns: Mask | None, k: int) -> tuple[Floats, Ints]:
        copies, index = self._index(columns)
        queries = queries.clip(-self._farthest, self._farthest)
        distances, sets = index.query(queries, min(k, len(copies.first)))
        if len(copies.first) == len(self):
            return distances, sets
        # Each point found stands for its copies, which take the next places.
        counts = copies.counts[sets]
        before = np.cumsum(counts, axis=1) - counts
        taken = np.clip(k - before, 0, counts)
        places = np.repeat(np.arange(sets.size), taken.ravel()).reshape(-1, k)
        rows = copies.rows(sets.take(places), np.arange(k) - before.take(places))
        return distances.take(places), rows


def _without_missing(points: Floats, incomplete: Ints) -> Floats:
    """Fill missing values with the mean, and add an indicator for each column that had some."""
    if not len(incomplete):
        return points
    missing = np.isnan(columns := points[:, incomplete])
    counts = np.maximum(len(points) - missing.sum(axis=0), 1)
    means = np.nansum(columns, axis=0) / counts
    np.copyto(columns, means, where=missing)
    deviations = np.sqrt(np.square(columns - means).sum(axis=0) / counts)
    points = np.hstack([points, missing * deviations])
    points[:, incomplete] = columns
    return points
