"""Finds the nearest good rows before and after each bad one, in order of rows or of time."""

from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.numerics.spans import stable_order


@dataclass(frozen=True)
class Flanks:
    """Places in a timeline: those asked about, and the good one on each side, or -1."""

    places: Ints
    before: Ints
    after: Ints

    def take(self, kept: Mask) -> "Flanks":
        return Flanks(self.places[kept], self.before[kept], self.after[kept])


@dataclass(frozen=True)
class Timeline:
    """Rows by group and then by time, ties in their own order. A row with no time has no place."""

    rows: Ints  # the row at each place
    groups: Ints  # each place's group
    times: Floats  # each place's time, or else its number

    @classmethod
    def of(cls, count: int, times: Floats | None = None, groups: Ints | None = None) -> "Timeline":
        rows = np.arange(count)
        if times is not None:
            rows = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
        if groups is not None:
            rows = rows[stable_order(groups[rows])]
        return cls(
            rows,
            np.zeros(len(rows), np.int8) if groups is None else groups[rows],
            np.arange(len(rows), dtype=np.float64) if times is None else times[rows],
        )

    def lasts(self, good: Mask, count: int) -> Ints:
        """The rows that are among the last so many good ones of their group."""
        places = np.flatnonzero(good[self.rows])
        groups = self.groups[places]
        from_end = groups.searchsorted(groups, "right") - np.arange(len(places))
        return self.rows[places[from_end <= count]]

    def flanks(self, asked: Mask, good: Mask) -> Flanks:
        """Both masks are by row. A flank is never in another group."""
        places, goods = np.flatnonzero(asked[self.rows]), np.flatnonzero(good[self.rows])
        following = np.searchsorted(goods, places)
        goods = np.append(goods, -1)
        before, after = (
            np.where(self.groups[side] == self.groups[places], side, -1)
            for side in (goods[following - 1], goods[following])
        )
        return Flanks(places, before, after)
