"""Puts rows in order, so that each one's past is the span just before it."""

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.numerics.distribution import run_starts
from fecli.numerics.spans import Spans, stable_order
from fecli.stages.derive.summaries import groups_of
from fecli.table.batch import Batch
from fecli.table.change import Values
from fecli.table.dates import Clock
from fecli.table.levels import MISSING, Levels


class Lineup:
    """The rows that have a group and a time, in order of those. Copies of a row count once."""

    def __init__(self, batch: Batch, keys: list[str], clock: Clock | None) -> None:
        groups = groups_of(batch, keys).codes
        ids = batch.row_ids
        times = clock.seconds(batch) if clock else ids.astype(np.float64)
        # A bootstrap copy must not be its own past.
        rows = copies = np.arange(len(batch))
        if (np.diff(ids) <= 0).any():
            _, rows, inverse = np.unique(ids, return_index=True, return_inverse=True)
            copies = rows[inverse]
        rows = rows[(groups[rows] >= 0) & ~np.isnan(times[rows])]
        rows = rows[times[rows].argsort(kind="stable")]
        self._times = times[rows]
        self._turns = stable_order(groups[rows])  # each position's place in time
        self.rows = rows[self._turns]
        self._groups = groups[self.rows].astype(np.int64)
        sizes = np.bincount(self._groups)
        self._firsts = np.repeat(sizes.cumsum() - sizes, sizes)
        positions = np.full(len(batch), -1)
        positions[self.rows] = np.arange(len(rows))
        self._positions = positions[copies]

    def last_rows(self, count: int) -> Spans:
        ends = np.arange(len(self.rows))
        return Spans(np.maximum(ends - count, self._firsts), ends)

    def last_seconds(self, seconds: float) -> Spans:
        # A time exactly that long ago is inside, even where subtracting rounds upwards.
        slack = 2 * np.spacing(np.abs(self._times) + seconds)
        bases = self._groups * (len(self.rows) + 1)
        oldest = self._times.searchsorted(np.maximum.accumulate(self._times - seconds - slack))
        starts = (bases + self._turns).searchsorted(bases + oldest[self._turns])
        # Rows of one moment are not each other's past, so their spans end at the first of them.
        ties = run_starts(self._times[self._turns])
        ends = np.maximum(np.repeat(ties, np.diff(ties, append=len(starts))), self._firsts)
        return Spans(starts, ends)

    def lagged(self, values: Values, lag: int) -> Values:
        """For each row of the batch, the value that many rows before it."""
        earlier = np.arange(len(self.rows)) - min(lag, len(self.rows))
        found = np.where(earlier >= self._firsts, self.rows[earlier], -1)
        sources = np.append(found, -1).take(self._positions)
        if isinstance(values, Levels):
            return Levels(
                np.append(values.codes, np.int8(MISSING)).take(sources), values.names
            ).compact()
        return np.append(values, np.nan).take(sources)

    def in_row_order(self, figures: Floats | Ints) -> Values:
        has_all = not (self._positions < 0).any()
        return (figures if has_all else np.append(figures, np.nan)).take(self._positions)
