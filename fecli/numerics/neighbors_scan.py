"""Exact nearest neighbours from a scan of all points, for when a tree would not pay.

The points are divided into groups. A quick, rough pass finds the least distance to each group, and
so the few groups that can hold a neighbour. Only those are measured exactly, so rounding in the
rough pass never shows in the result. Until the end, distances are sums of powers, with no root.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints, Mask

Tiles = Callable[[slice], Floats]  # from a slab of points to the queries' rough distances

MISMATCH = 2  # what two different categories add, as their one-hot columns would
_TILE_CELLS = 1 << 17  # a tile of distances stays in the cache
_SINGLE_RANGE = 1e15  # single precision can square and add numbers up to this


class Scan:
    def __init__(self, points: Floats, nominal: Mask, power: float) -> None:
        self._nominal, self._power = nominal, power
        self._points = np.ascontiguousarray(points)
        self._codes = np.nan_to_num(points[:, nominal].T, nan=-1).astype(np.int32, order="C")
        numbers = points[:, ~nominal]
        self._center = np.median(numbers[:: len(points) // 1000 + 1], axis=0)
        self._reach = float(np.abs(numbers).max(initial=0))
        self._terms: dict[tuple[type, bool], NDArray[Any]] = {}

    def blocks(self, queries: Floats, askers: Ints, k: int) -> list[Ints]:
        """Those of the queries to ask together."""
        return np.array_split(askers, len(askers) // max(_TILE_CELLS // self._groups(k), 64) + 1)

    def query(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        """Each query's k nearest points; of equally near ones, the first."""
        reach = np.fmax.reduce(np.abs(queries), axis=None, initial=self._reach)
        is_small = self._power in (1, 2) and reach < _SINGLE_RANGE
        for precision in (np.float32, np.float64) if is_small else (np.float64,):
            hits, limits = self._shortlist(queries, k, precision)
            if len(hits) <= 4 * (k + 8) * len(queries):
                break  # else the points lie too close for single precision to part them
        members = np.arange(0, len(self._points), self._groups(k))
        step = max(_TILE_CELLS // (len(members) * queries.shape[1] + 1), 1)
        found = [
            self._measure(queries, hits[at : at + step], members, limits, k)
            for at in range(0, len(hits), step)
        ]
        askers, rows, sums = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((rows, sums, askers))
        starts = np.searchsorted(askers, np.arange(len(queries)))
        best = order[starts[:, None] + np.arange(k)]
        return sums[best] ** (1 / self._power), rows[best]

    def _groups(self, k: int) -> int:
        """Larger groups leave less to rank, and more to measure exactly."""
        count, width = self._points.shape
        return math.ceil(len(self._points) / max(math.isqrt(count // (k * (width + 4))), 1))

    def _shortlist(self, queries: Floats, k: int, precision: type) -> tuple[Ints, Floats]:
        """Flat (query, group) pairs to measure, and a bound on each query's k-th distance."""
        codes = np.nan_to_num(queries[:, self._nominal], nan=-2).astype(np.int32)
        tiles = self._product_tiles if self._power == 2 else self._power_tiles
        tile, sizes = tiles(queries[:, ~self._nominal], precision)
        groups = self._groups(k)
        least: NDArray[Any] = np.full((len(queries), groups), np.inf, precision)
        for start in range(0, len(self._points), groups):
            sums = tile(slab := slice(start, start + groups))
            if len(self._codes):
                sums += _mismatches(codes, self._codes[:, slab])
            np.minimum(least[:, : sums.shape[1]], sums, out=least[:, : sums.shape[1]])
        kth = np.partition(least, k - 1, axis=1)[:, k - 1]
        rounding = 4 * (queries.shape[1] + 4) * float(np.finfo(precision).eps)
        limits = kth + rounding * (np.abs(kth) + 3 * sizes) + float(np.finfo(precision).tiny)
        hits = np.flatnonzero(least <= limits.astype(precision)[:, None])
        # A missing value in a query matched no category.
        return hits, limits - MISMATCH * (codes == -2).sum(axis=1)

    def _product_tiles(self, numbers: Floats, precision: type) -> tuple[Tiles, Floats]:
        """|q - x|² as one matrix product, and for each query the size that rounding scales with."""
        known = ~np.isnan(numbers)
        has_missing, numbers = not known.all(), np.where(known, numbers - self._center, 0)
        if (terms := self._terms.get((precision, has_missing))) is None:
            points = (self._points[:, ~self._nominal] - self._center).T
            squares = points**2 if has_missing else (points**2).sum(axis=0)
            terms = np.vstack([points, squares, np.ones(points.shape[1])])
            terms = self._terms[precision, has_missing] = terms.astype(precision, order="C")
        ones, sizes = known if has_missing else np.ones(len(numbers)), (numbers**2).sum(axis=1)
        factors: NDArray[Any] = np.column_stack([-2 * numbers, ones, sizes]).astype(precision)
        return lambda slab: factors @ terms[:, slab], sizes

    def _power_tiles(self, numbers: Floats, precision: type) -> tuple[Tiles, Floats]:
        """The same for other powers, a column at a time."""
        if (terms := self._terms.get((precision, False))) is None:
            terms = self._points[:, ~self._nominal].T.astype(precision, order="C")
            self._terms[precision, False] = terms
        asked: NDArray[Any] = numbers.T.astype(precision)[:, :, None]
        missing = [np.flatnonzero(np.isnan(column)) for column in numbers.T]

        def tile(slab: slice) -> Floats:
            shape = len(numbers), terms[:, slab].shape[1]
            sums: Floats = np.zeros(shape, precision)
            differences = np.empty_like(sums)
            for own, stored, unknown in zip(asked, terms[:, slab], missing, strict=True):
                self._powers(np.subtract(own, stored, out=differences))[unknown] = 0
                sums += differences
            return sums

        return tile, np.nansum(np.abs(numbers), axis=1) * (precision is np.float32)

    def _powers(self, differences: Floats) -> Floats:
        """In place."""
        np.abs(differences, out=differences)
        if self._power != 1:
            differences **= self._power
        return differences

    def _measure(
        self, queries: Floats, hits: Ints, members: Ints, limits: Floats, k: int
    ) -> tuple[Ints, Ints, Floats]:
        """The query, row and exact distance of each member of these groups that is near enough."""
        askers, groups = np.divmod(hits, self._groups(k))
        rows = groups[:, None] + members
        asked, stored = queries[askers, None], self._points.take(rows, axis=0, mode="clip")
        powers = self._powers(np.subtract(stored, asked, out=stored))
        powers[..., self._nominal] = MISMATCH * (powers[..., self._nominal] != 0)
        if (unknown := np.isnan(asked)).any():
            np.copyto(powers, 0, where=unknown)
        sums = np.einsum("ijk->ij", powers)
        near = (sums <= limits[askers, None]) & (rows < len(self._points))
        return np.repeat(askers, near.sum(axis=1)), rows[near], sums[near]


def _mismatches(asked: Ints, stored: Ints) -> NDArray[Any]:
    count = np.zeros((len(asked), stored.shape[1]), np.min_scalar_type(MISMATCH * len(stored)))
    for own, others in zip(asked.T, stored, strict=True):
        count += (own[:, None] != others).view(np.uint8)
    count *= MISMATCH
    return count
