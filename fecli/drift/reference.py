"""The training rows' bins and counts, against which drift is measured."""

import operator
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Mask
from fecli.data import Batch
from fecli.numerics.counts import frequency_edges
from fecli.numerics.moments import bounds, present, sorted_present
from fecli.parallel import map_columns

BINS = 10
_LEAST_ROWS = 5  # a bin of fewer training rows is noise
_BLOCK = 1 << 18  # the most rows that are sorted at once, so that no long column is copied
FEW_LEVELS = 200

Hashes: TypeAlias = NDArray[np.uint32]


class NumberBins(msgspec.Struct, frozen=True, dict=True, tag="number"):
    low: float
    high: float
    edges: list[float]

    @classmethod
    def fit(cls, batch: Batch, name: str) -> "NumberBins":
        """A value that fills a bin gets one to itself, so a mostly-zero column keeps some bins."""
        values = batch.numbers(name)
        ordered = sorted_present(values[:: len(values) // _BLOCK + 1])
        ordered = ordered if len(ordered) else sorted_present(present(values))
        rows = len(ordered)
        marks = np.unique(ordered[np.arange(BINS) * rows // BINS])
        repeats = ordered.searchsorted(marks, "right") - ordered.searchsorted(marks)
        common = marks[repeats >= max(rows / BINS, _LEAST_ROWS)]
        rest = ordered[~np.isin(ordered, common)] if len(common) else ordered
        bins = min(BINS - len(common), len(rest) // max(rows // (5 * BINS), _LEAST_ROWS))
        edges = [*common, *np.nextafter(common, np.inf), *frequency_edges(rest, max(bins, 2))]
        return cls(*bounds(values), np.unique(edges).tolist())

    @cached_property
    def _marks(self) -> Floats:
        return np.array([self.low, np.nextafter(self.high, np.inf), -np.inf, *self.edges, np.nan])

    def count(self, batch: Batch, name: str) -> list[int]:
        # One vectorised sort is quicker than finding each value's bin. Gaps sort last.
        ordered = np.sort(batch.numbers(name))
        below, up_to_high, *ranks = ordered.searchsorted(self._marks).tolist()
        inside = [min(max(rank, below), up_to_high) for rank in ranks]
        filled, known = map(operator.sub, inside[1:], inside), ranks[-1]
        return [*filled, len(ordered) - known, 0, below + known - up_to_high]


class LevelBins(msgspec.Struct, frozen=True, tag="text"):
    """Levels are kept as hashes, which are small and quick to load."""

    seen: Hashes  # sorted
    common: list[int]  # those with a bin of their own
    pools: int  # the rest share these by hash; sharing by frequency would favour the training rows
    names: list[str]  # the levels themselves if they are few, to tell a slip in spelling
    singletons: int | None = None  # how many categories have one row; unknown in format 1

    @classmethod
    def fit(cls, batch: Batch, name: str) -> "LevelBins":
        levels = batch.levels(name)
        hashes, counts = _hashes(levels.names), levels.counts
        is_common = counts >= max(counts.sum() / (2 * BINS), _LEAST_ROWS)
        pools = counts[~is_common].sum() // max(counts.sum() / BINS, 2 * _LEAST_ROWS)
        names = levels.names if len(levels.names) <= FEW_LEVELS else []
        singletons = int(np.count_nonzero(counts == 1))
        common = hashes[is_common].tolist()
        return cls(np.sort(hashes), common, max(int(pools), 1), names, singletons)

    def has(self, names: Sequence[str]) -> Mask:
        return self._has(_hashes(names))

    def _has(self, hashes: Hashes) -> Mask:
        return np.equal(self.seen.take(self.seen.searchsorted(hashes), mode="clip"), hashes)

    def count(self, batch: Batch, name: str) -> list[int]:
        levels = batch.levels(name)
        hashes = _hashes(levels.names)
        order = hashes.argsort()  # in order, a search among many stays in the cache
        hashes, counts = hashes[order], levels.counts[order]
        bins = hashes % self.pools
        for position, level in enumerate(self.common, self.pools):
            bins[hashes == level] = position
        filled = np.bincount(bins, counts, self.pools + len(self.common)).astype(np.int64)
        unseen = counts[~self._has(hashes)]
        return [*filled.tolist(), len(levels) - int(counts.sum()), int(unseen.sum()), 0]


def _hashes(names: Sequence[str]) -> Hashes:
    return np.fromiter(map(zlib.crc32, map(str.encode, names)), np.uint32, len(names))


class Reference(msgspec.Struct, frozen=True):
    """A training column. Counts are the rows per bin, then missing, unseen and out of range.

    A row with an unseen category is in a pooled bin too. A number out of range is in no bin.
    """

    bins: NumberBins | LevelBins
    counts: list[int]

    @property
    def pools(self) -> int:
        """How many of the first bins hold rare and unseen categories."""
        return self.bins.pools if isinstance(self.bins, LevelBins) else 0

    @property
    def unseen_rate(self) -> float:
        """The share of rows that would have a new category without drift, by Good and Turing."""
        if not isinstance(bins := self.bins, LevelBins):
            return 0.0
        rare = len(bins.seen) - len(bins.common)  # at most these have one row
        return (rare if bins.singletons is None else bins.singletons) / sum(self.counts[:-2])

    @property
    def is_boolean(self) -> bool:
        """Whether the column held only 0 and 1, as far as its bins tell."""
        if isinstance(bins := self.bins, LevelBins):
            return False
        return {bins.low, bins.high, *(round(edge, 12) for edge in bins.edges)} <= {0, 1}

    @property
    def levels(self) -> list[str]:
        """Those of a text column that has few."""
        return self.bins.names if isinstance(self.bins, LevelBins) else []


def learn_references(batch: Batch, names: Iterable[str]) -> dict[str, Reference]:
    """A baseline for each of the columns that has a value."""

    def learn(name: str) -> Reference:
        if batch.kind(name) == "text":
            levels = LevelBins.fit(batch, name)
            return Reference(levels, levels.count(batch, name))
        numbers = NumberBins.fit(batch, name)
        counts = [numbers.count(block, name) for block in _blocks(batch)]
        return Reference(numbers, np.sum(counts, axis=0).tolist())

    batch.load(usable := [name for name in names if batch.kind(name) in ("number", "text")])
    usable = [name for name in usable if not all(b.missing(name).all() for b in _blocks(batch))]
    return dict(zip(usable, map_columns(learn, usable, len(batch)), strict=True))


def _blocks(batch: Batch) -> Iterator[Batch]:
    if len(batch) <= _BLOCK:
        return iter([batch])
    return (batch.take(slice(at, at + _BLOCK)) for at in range(0, len(batch), _BLOCK))
