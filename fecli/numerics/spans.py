"""Statistics over many spans of one array at once: each from its start to just before its end."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import distinct_codes
from fecli.numerics.moments import BLOCK

Merge = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Spans:
    """Neither the starts nor the ends ever fall. Missing values are left out of every statistic."""

    starts: Ints
    ends: Ints

    def statistic(self, name: str, values: Floats) -> Floats | Ints:
        """A statistic by the name of its method below, such as `mean`, for each span."""
        if name == "distinct":
            return self.distinct(distinct_codes(values)[1])
        with np.errstate(all="ignore"):
            figures: Floats = getattr(self, name)(values)
        return figures

    def count(self, values: Floats) -> Ints:
        if (known := ~np.isnan(values)).all():
            return self.ends - self.starts
        before = np.append(0, known.cumsum())
        counts: Ints = before[self.ends] - before[self.starts]
        return counts

    def sum(self, values: Floats) -> Floats:
        return self._fold(np.add, np.where(np.isnan(values), 0, values), 0.0)

    def mean(self, values: Floats) -> Floats:
        counts = self.count(values)
        return self.sum(values) / np.where(counts > 0, counts, np.nan)

    def min(self, values: Floats) -> Floats:
        return self._fold(np.fmin, values, np.nan)

    def max(self, values: Floats) -> Floats:
        return self._fold(np.fmax, values, np.nan)

    def std(self, values: Floats) -> Floats:
        known = ~np.isnan(values)
        moments = np.stack([known, np.where(known, values, 0), np.zeros(len(values))])
        counts, _, squares = self._fold(_merge_moments, moments, 0.0)
        deviations: Floats = np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan))
        return deviations

    def median(self, values: Floats) -> Floats:
        counts, order = self.count(values), values.argsort()  # NaN goes last
        ranks = np.empty(len(values), np.int32)
        ranks[order] = np.arange(len(values))
        filled = np.flatnonzero(counts)
        middles = np.stack([counts[filled] - 1, counts[filled]]) // 2
        found = _select(ranks, self.starts[filled], self.ends[filled], middles)
        medians = np.full(len(counts), np.nan)
        medians[filled] = (values[order[found]] / 2).sum(axis=0)
        return medians

    def distinct(self, codes: Ints) -> Ints:
        """A row counts in the run of spans that hold it but not the last row of its code."""
        order = stable_order(codes + 1)
        previous = np.full(len(codes), -1)
        previous[order[1:]] = np.where(np.diff(codes[order]) == 0, order[:-1], -1)
        # At i + 1, these hold the first span that starts, or ends, after position i.
        starts_after, ends_after = (
            np.bincount(bounds + 1, minlength=len(codes) + 1).cumsum()
            for bounds in (self.starts, self.ends)
        )
        rows = np.flatnonzero(codes >= 0)
        stop = starts_after[rows + 1]
        first = np.maximum(ends_after[rows + 1], starts_after[previous[rows] + 1]).clip(max=stop)
        size = len(self.starts) + 1
        steps = np.bincount(first, minlength=size) - np.bincount(stop, minlength=size)
        return steps[:-1].cumsum()

    def _fold(self, merge: Merge, cells: Floats, empty: float) -> Floats:
        """Merge each span from pieces of 1, 2, 4... cells, along the last axis.

        Differences of running totals would be quicker, but one huge value would then cost every
        later span its digits.
        """
        totals = np.full((*cells.shape[:-1], len(self.starts)), empty)
        lengths = self.ends - self.starts
        step = max(BLOCK // 4, int(lengths.max(initial=0)))
        for first in range(0, len(lengths), step):
            part = slice(first, first + step)
            starts, total = self.starts[part], totals[..., part]
            pieces, at = cells[..., starts[0] : self.ends[part][-1]], starts - starts[0]
            for bit in range(int(lengths[part].max()).bit_length()):
                taken = lengths[part] & (size := 1 << bit)
                if taken.any():
                    piece = pieces.take(at, axis=-1, mode="clip")
                    total[...] = np.where(taken, merge(total, piece), total)
                    at += taken
                pieces = merge(pieces[..., :-size], pieces[..., size:])
        return totals


def _select(ranks: Ints, starts: Ints, ends: Ints, places: Ints) -> Ints:
    """The rank at each place in its span's sorted order, in n log n however long the spans are.

    It is a wavelet matrix: for each bit from the highest, the ranks without it move to the front,
    and each span follows the side on which its place falls.
    """
    starts, ends, places = (each.astype(np.int32) for each in (starts, ends, places))
    found, before = np.zeros_like(places), np.zeros(len(ranks) + 1, np.int32)
    for bit in reversed(range(len(ranks).bit_length())):
        is_low = ranks & (1 << bit) == 0
        is_low.cumsum(out=before[1:])
        ranks = np.concatenate([ranks.compress(is_low), ranks.compress(~is_low)])
        low_starts, low_ends = before.take(starts), before.take(ends)
        lows = low_ends - low_starts
        is_high = places >= lows
        places -= lows * is_high
        found += found + is_high
        starts = low_starts + is_high * (before[-1] + starts - 2 * low_starts)
        ends = low_ends + is_high * (before[-1] + ends - 2 * low_ends)
    return found


def _merge_moments(left: Floats, right: Floats) -> Floats:
    """Chan's rule for a count, a mean and a sum of squared deviations."""
    count, gap = left[0] + right[0], right[1] - left[1]
    move = gap * (right[0] / np.maximum(count, 1))
    return np.stack([count, left[1] + move, left[2] + right[2] + move * left[0] * gap])


def stable_order(codes: Ints) -> Ints:
    """A stable argsort of codes from 0, as one plain sort, which is several times quicker."""
    bits = len(codes).bit_length()
    keys = codes.astype(np.int64) << bits | np.arange(len(codes))
    keys.sort()
    keys &= (1 << bits) - 1
    return keys
