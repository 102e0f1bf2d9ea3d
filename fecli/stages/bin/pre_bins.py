"""What the supervised searches work on: the rows of each class, counted along a column."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fecli.arrays import Counts, Floats, Ints
from fecli.numerics.distribution import run_starts
from fecli.numerics.moments import count_rows, sorted_with_weights
from fecli.stages.bin.binner import EXACT


@dataclass(frozen=True)
class _Class:
    """The values of one class."""

    ordered: Floats
    running: Floats | None  # the weight before each value, and then that of all

    @classmethod
    def of(cls, values: Floats, weights: Floats | None) -> "_Class":
        ordered, weights = sorted_with_weights(values, weights)
        return cls(ordered, None if weights is None else np.append(0, weights.cumsum()))

    @property
    def rows(self) -> float:
        return len(self.ordered) if self.running is None else float(self.running[-1])

    def before(self, borders: Floats) -> Counts:
        places = self.ordered.searchsorted(borders)
        return places if self.running is None else self.running[places]

    def every(self, stride: int) -> Floats:
        if self.running is None:
            return self.ordered[::stride]
        return self.ordered[
            self.running[1:-1].searchsorted(np.arange(0, self.rows, stride), "right")
        ]


@dataclass(frozen=True)
class PreBins:
    """A column's labelled rows, counted in the finest bins that a search may keep apart."""

    edges: Floats  # between the cells, midway between neighbouring values
    before: Counts  # for each cell and for the end, the rows of each class that come before it
    totals: Counts  # the rows of each class, missing values included
    is_approximate: bool

    @classmethod
    def of(
        cls, values: Floats, members: list[Ints], pre_bins: int, weights: Floats | None = None
    ) -> "PreBins":
        """Sorting each class apart is several times quicker than sorting rows with their labels."""
        shares = [None if weights is None else weights[rows] for rows in members]
        parts = [_Class.of(values.take(r), each) for r, each in zip(members, shares, strict=True)]
        distinct = _distinct(np.sort(np.concatenate([_distinct(part.ordered) for part in parts])))
        starts = np.arange(1, len(distinct))
        if len(distinct) > EXACT:
            starts = _pre_bin_starts(parts, distinct, pre_bins)
        below, above = distinct[starts - 1], distinct[starts]
        borders = np.concatenate([[-np.inf], above, [np.inf]])
        before = np.stack([part.before(borders) for part in parts], axis=1)
        totals = np.array(list(map(count_rows, members, shares)))
        return cls(_midway(below, above), before, totals, len(distinct) > EXACT)

    def __len__(self) -> int:
        return len(self.edges) + 1


def _distinct(ordered: Floats) -> Floats:
    return ordered[run_starts(ordered)]


def _pre_bin_starts(parts: list[_Class], distinct: Floats, count: int) -> Ints:
    """Pre-bins of about equal counts, in which a common value stands alone."""
    stride = max(int(sum(part.rows for part in parts)) // (count * 16), 1)
    sample = np.sort(np.concatenate([part.every(stride) for part in parts]))
    starts = distinct.searchsorted(sample[np.arange(count) * len(sample) // count])
    common = starts[1:][starts[1:] == starts[:-1]]
    starts = np.union1d(starts, common + 1)
    return starts[(starts > 0) & (starts < len(distinct))]


def _midway(below: Floats, above: Floats) -> Floats:
    """The middles, in 15 digits where that still parts the two: 0.15, not 0.15000000000000002."""
    middles = np.array([float(f"{middle:.15g}") for middle in (below / 2 + above / 2).tolist()])
    return np.where((below < middles) & (middles <= above), middles, above)


def total_entropy(rows: Counts, by_class: Iterable[Counts]) -> Floats:
    """Rows times their class entropy, in bits. The classes come one by one, as they may be many."""
    bits = _times_log(rows)
    for members in by_class:
        bits -= _times_log(members)
    return bits


def _times_log(counts: Counts) -> Floats:
    logs: Floats = np.log2(np.where(counts > 0, counts, 1))
    return logs * counts
