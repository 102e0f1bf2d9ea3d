"""Bins for numeric columns, which are found and counted a block of columns at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch
from fecli.numerics.moments import bounds, present
from fecli.numerics.sorted_columns import SortedColumns
from fecli.parallel import map_blocks

BINS = 10
LEAST_ROWS = 5  # a bin of fewer training rows is noise
_ROWS_AT_ONCE = 1 << 18  # the most that are sorted at once, so that no long column is copied


class NumberBins(msgspec.Struct, frozen=True, tag="number"):
    low: float
    high: float
    edges: list[float]


def learn_bins(batch: Batch, names: Sequence[str]) -> Iterable[tuple[NumberBins, list[int]]]:
    """For a block of columns that each have a value: their bins, and the counts in them."""
    block, step = list(map(batch.numbers, names)), len(batch) // _ROWS_AT_ONCE + 1
    sample = SortedColumns.of([values[::step] for values in block])
    if is_whole := step == 1:
        lows, highs = sample.values[:, 0], sample.at(sample.sizes - 1)[:, 0]
    else:
        lows, highs = np.transpose(list(map(bounds, block)))
        if not sample.sizes.all():  # a column this long is alone in its block
            sample = SortedColumns.of(list(map(present, block)))
    edges = _edges(sample)
    counter = BinCounter.between(lows, highs, edges)
    ranks = sample.ranks(counter.marks) if is_whole else _ranks(block, counter.marks)
    counts = counter.tally(ranks, len(batch))
    sizes = np.count_nonzero(~np.isnan(edges), axis=1).tolist()
    lines = zip(lows.tolist(), highs.tolist(), edges.tolist(), sizes, counts.tolist(), strict=True)
    return [
        (NumberBins(low, high, own[:size]), found[: size + 1] + found[-3:])
        for low, high, own, size, found in lines
    ]


def _edges(ordered: SortedColumns) -> Floats:
    """A value that fills a bin gets one to itself, so a mostly-zero column keeps some bins."""
    rows, rest = ordered.sizes, ordered
    marks = ordered.at(np.arange(BINS) * rows // BINS)
    spans = np.hstack([marks, np.nextafter(marks, np.inf)])
    starts, ends = np.hsplit(ordered.ranks(spans), 2)
    is_common = ends - starts >= np.maximum(rows / BINS, LEAST_ROWS)
    is_common[:, 1:] &= marks[:, 1:] > marks[:, :-1]
    if is_common.any():
        values = ordered.values.copy()
        for at in zip(*is_common.nonzero(), strict=True):
            values[at[0], starts[at] : ends[at]] = np.nan
        rest = SortedColumns.of(values)
    filled = rest.sizes // np.maximum(rows // (5 * BINS), LEAST_ROWS)
    bins = np.minimum(BINS - is_common.sum(axis=1, keepdims=True), filled)
    common = np.where(np.hstack([is_common, is_common]), spans, np.nan)
    edges = np.sort(np.hstack([common, rest.frequency_edges(np.maximum(bins, 2))]), axis=1)
    edges[:, 1:][edges[:, 1:] == edges[:, :-1]] = np.nan
    edges.sort(axis=1)
    return edges[:, ~np.isnan(edges).all(axis=0)]


@dataclass(frozen=True)
class BinCounter:
    """Counts the rows in each bin, then the missing, unseen and out of range ones."""

    marks: Floats  # a line for each column: its range, the start of each bin, and then NaN

    @classmethod
    def between(cls, lows: Floats, highs: Floats, edges: Floats) -> "BinCounter":
        first, last = np.full(len(lows), -np.inf), np.full(len(lows), np.nan)
        return cls(np.column_stack([lows, np.nextafter(highs, np.inf), first, edges, last]))

    @classmethod
    def of(cls, bins: Sequence[NumberBins]) -> "BinCounter":
        width = max((len(each.edges) for each in bins), default=0)
        lines = [[b.low, b.high, *b.edges, *[np.nan] * (width - len(b.edges))] for b in bins]
        table = np.array(lines).reshape(len(bins), width + 2)
        return cls.between(table[:, 0], table[:, 1], table[:, 2:])

    def count(self, batch: Batch, names: Sequence[str]) -> Ints:
        """The columns' counts, end to end."""

        def rank(at: Sequence[int]) -> list[Ints]:
            return [_ranks([batch.numbers(names[each]) for each in at], self.marks[at])]

        if not (ranks := map_blocks(rank, list(range(len(names))), len(batch))):
            return np.empty(0, np.int64)
        is_used: Mask = np.pad(~np.isnan(self.marks[:, 2:-1]), [(0, 0), (0, 3)], constant_values=1)
        return self.tally(np.concatenate(ranks), len(batch))[is_used]

    @staticmethod
    def tally(ranks: Ints, rows: int) -> Ints:
        """From the ranks of the marks. A line that has fewer bins is padded with empty ones."""
        below, up_to_high, known = ranks[:, :1], ranks[:, 1:2], ranks[:, -1:]
        filled = np.diff(np.minimum(np.maximum(ranks[:, 2:], below), up_to_high))
        return np.hstack([filled, rows - known, 0 * known, below + known - up_to_high])


def _ranks(block: Sequence[Floats], marks: Floats) -> Ints:
    # One vectorised sort is quicker than finding each value's bin.
    ranks = np.zeros(marks.shape, np.int64)
    for at in range(0, len(block[0]), _ROWS_AT_ONCE):
        ranks += SortedColumns.of([values[at : at + _ROWS_AT_ONCE] for values in block]).ranks(
            marks
        )
    return ranks
