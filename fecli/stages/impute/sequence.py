"""Fills from the rows before and after, in order of rows or of time."""

from typing import Annotated, ClassVar

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Categories, Change, Clock, Context, Values
from fecli.numerics.runs import Flanks, Timeline
from fecli.options import option
from fecli.parallel import map_columns
from fecli.stages.common.past import Past, Resumable
from fecli.stages.impute.filling import By, Filling, Imputer, helper_columns
from fecli.stages.method import Fit


class InOrder(Filling, Resumable, frozen=True, tag="fills-in-order"):
    may_leave_missing = True

    columns: list[str]
    by: list[str]
    clock: Clock | None
    max_gap: int | None
    interpolate: bool

    def reads(self) -> list[str]:
        return [*self.columns, *self.by, *(self.clock.columns if self.clock else [])]

    def targets(self) -> list[str]:
        return self.columns

    def needs_all_rows(self) -> bool:
        return True

    def fill(self, batch: Batch, to_fill: list[str]) -> dict[str, Values]:
        return self._fill(batch, self._times(batch), to_fill)

    def can_resume(self) -> bool:
        return not self.interpolate

    def resume(self, batch: Batch, past: Past | None) -> tuple[Change, Past]:
        rows = Past.of(batch, [*self.columns, *self.by], self._times(batch)).after(past)

        def fill(incomplete: list[str]) -> dict[str, Values]:
            return rows.last(len(batch), self._fill(rows.as_batch(batch), rows.times, incomplete))

        return self.change(batch, fill), rows

    def still_needs(self, past: Past, like: Batch, now: float) -> Mask:
        """Each group's last value of each column, or all the rows that --max-gap can reach."""
        batch, needed = past.as_batch(like), np.zeros(past.size, bool)
        timeline = self._timeline(batch, past.times)
        if self.max_gap:
            needed[timeline.lasts(np.ones(past.size, bool), self.max_gap)] = True
            return needed
        for name in self.columns:
            needed[timeline.lasts(~batch.missing(name), 1)] = True
        return needed

    def _times(self, batch: Batch) -> Floats | None:
        return self.clock.seconds(batch.original()) if self.clock else None

    def _timeline(self, batch: Batch, times: Floats | None) -> Timeline:
        return Timeline.of(len(batch), times, batch.groups(self.by).codes if self.by else None)

    def _fill(self, batch: Batch, times: Floats | None, incomplete: list[str]) -> dict[str, Values]:
        timeline = self._timeline(batch, times)
        filled = map_columns(
            lambda name: self._column(batch, name, timeline), incomplete, len(batch)
        )
        return dict(zip(incomplete, filled, strict=True))

    def _column(self, batch: Batch, name: str, timeline: Timeline) -> Values:
        values, missing, rows = batch.values(name), batch.missing(name), timeline.rows
        flanks = timeline.flanks(missing, ~missing)
        longest = self.max_gap or len(batch)
        if self.interpolate and not isinstance(values, Categories):
            spans = flanks.after - flanks.before - 1
            flanks = flanks.take((flanks.before >= 0) & (flanks.after >= 0) & (spans <= longest))
            return _interpolated(batch.numbers(name), timeline, flanks)
        flanks = flanks.take((flanks.before >= 0) & (flanks.places - flanks.before <= longest))
        carried = (values.codes if isinstance(values, Categories) else values).copy()
        carried[rows[flanks.places]] = carried[rows[flanks.before]]
        return Categories(carried, values.names) if isinstance(values, Categories) else carried


def _interpolated(values: Floats, timeline: Timeline, flanks: Flanks) -> Floats:
    rows, times, filled = timeline.rows, timeline.times, values.copy()
    elapsed = times[flanks.places] - times[flanks.before]
    whole = times[flanks.after] - times[flanks.before]
    # Between two rows of the same time, a missing value is halfway.
    elapsed[whole == 0], whole[whole == 0] = 1, 2
    ends = values[rows[np.stack([flanks.before, flanks.after])]]
    # Units that are powers of two cost no digit, and keep the rise from overflowing.
    _, exponents = np.frexp(np.abs(ends).max(axis=0))
    first, last = np.ldexp(ends, -exponents)
    filled[rows[flanks.places]] = np.ldexp(first + (last - first) * elapsed / whole, exponents)
    return filled


class SequenceMethod(Imputer, frozen=True):
    interpolates: ClassVar[bool]
    weighting = "impossible"

    by: By = []
    max_gap: Annotated[
        int | None, option("The longest run of missing values to fill, in rows.", ge=1)
    ] = None

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        by = helper_columns(batch, context, self.by, "--by") if self.by else []
        columns = [name for name in columns if name not in by]
        learned = InOrder(columns, by, context.time, self.max_gap, self.interpolates)
        return Fit(learned, skipped=dict.fromkeys(by, "by"))


class Ffill(SequenceMethod, frozen=True, tag="ffill"):
    """The last known value, in row or --time order, within each --by group.

    A value is carried over at most --max-gap rows. Values before the first known one stay missing,
    and are counted as `unfilled`. In apply it starts with no history, unless --history is given.
    """

    example = "flows.csv -t attack --time time --by source"
    interpolates = False


class Interpolate(SequenceMethod, frozen=True, tag="interpolate"):
    """A straight line between the values before and after, by row or --time, in each --by group.

    Values at either end, and runs of over --max-gap rows, stay missing and are counted as
    `unfilled`. A categorical column takes the last known value. It reads later rows, so it does not
    suit a forecast.
    """

    example = "flows.csv -t attack --time time --max-gap 3"
    interpolates = looks_ahead = True
