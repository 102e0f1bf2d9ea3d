"""Puts rows in order, so that each one's past is the span just before it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints, Mask
from fecli.data import MISSING, Batch, Categories, Values
from fecli.numerics.distribution import run_starts
from fecli.numerics.spans import Spans, stable_order
from fecli.stages.derive.summaries import groups_of

_SLACK = 2.0**-51  # the share of a time that reading and subtracting may round away


def window_start(times: Floats, seconds: float) -> Floats:
    return times - np.abs(times) * _SLACK - seconds * (1 + _SLACK)


class RowOrder:
    """The rows that have a group and a time, in order of those. Copies of a row count once."""

    def __init__(self, batch: Batch, keys: list[str], times: Floats | None) -> None:
        groups = groups_of(batch, keys).codes
        times = batch.row_ids.astype(np.float64) if times is None else times
        has_place = (groups >= 0) & ~np.isnan(times)
        self._batch = batch
        self._originals = None
        if isinstance(batch.rows, range):
            rows = np.flatnonzero(has_place)
        else:
            # A bootstrap copy must not be its own past, so it takes its original's results.
            _, rows, copies = np.unique(batch.rows, return_index=True, return_inverse=True)
            self._originals, rows = rows[copies], rows[has_place[rows]]
        rows = rows[times[rows].argsort(kind="stable")]
        self._times, groups = times[rows], groups[rows]
        self._turns = stable_order(groups)  # each position's place in time
        self.rows = rows[self._turns]
        sizes = np.bincount(groups)
        self._firsts = np.repeat(sizes.cumsum() - sizes, sizes)  # where each one's group begins

    def last_rows(self, count: int, is_strict: bool = False) -> Spans:
        """With `is_strict`, rows of one moment are not each other's past."""
        ends = self._moments() if is_strict else np.arange(len(self.rows))
        return Spans(np.maximum(ends - count, self._firsts), ends)

    def last_seconds(self, seconds: float, is_strict: bool = True) -> Spans:
        """A time exactly that long ago is inside."""
        times, turns = self._times, self._turns
        oldest_turns = times.searchsorted(window_start(times, seconds))
        # With the groups set this far apart, one search finds a turn within each row's own.
        apart = self._firsts * len(turns)
        starts = (apart + turns).searchsorted(oldest_turns[turns] + apart)
        return Spans(starts, self._moments() if is_strict else np.arange(len(turns)))

    def tails(self, count: int, is_strict: bool = False) -> Mask:
        """Each group's last rows. With `is_strict`, its last moment and that many before it."""
        lasts = self._firsts.searchsorted(self._firsts, "right") - 1
        ends = self._moments()[lasts] if is_strict else lasts + 1
        is_among = np.zeros(len(self._batch), bool)
        is_among[self.rows[np.arange(len(self.rows)) >= ends - count]] = True
        return is_among

    def lagged(self, name: str, lag: int, is_strict: bool = False) -> Values:
        """For each row of the batch, the column's value that many rows before it, or its moment."""
        places = (self._moments() if is_strict else np.arange(len(self.rows))) - lag
        is_known, earlier = places >= self._firsts, self.rows.take(places, mode="clip")

        def shifted(column: NDArray[Any], fill: float) -> NDArray[Any]:
            return self.in_row_order(np.where(is_known, column.take(earlier), fill), fill)

        if self._batch.kind(name) != "text":
            return shifted(self._batch.numbers(name), np.nan)
        categories = self._batch.categories(name)
        return Categories(shifted(categories.codes, MISSING), categories.names).compact()

    def in_row_order(self, figures: NDArray[Any], fill: float = np.nan) -> NDArray[Any]:
        size = len(self._batch)
        column = np.empty_like(figures) if len(figures) == size else np.full(size, fill)
        column[self.rows] = figures
        return column if self._originals is None else column[self._originals]

    def _moments(self) -> Ints:
        """For each position, the first of its group that has its time."""
        starts = run_starts(self._times[self._turns])
        firsts: Ints = np.repeat(starts, np.diff(starts, append=len(self.rows)))
        np.maximum(firsts, self._firsts, out=firsts)
        return firsts
