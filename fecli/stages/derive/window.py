"""Lags, and statistics of the rows that came just before."""

import re
from functools import cache
from typing import Annotated

import msgspec
import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Change, Clock, Context, Target, Values
from fecli.data.durations import SECONDS, plain_duration, seconds_in
from fecli.errors import DataError, UsageError, quote
from fecli.numerics.moments import without_infinities
from fecli.numerics.spans import Spans
from fecli.options import option
from fecli.parallel import map_columns
from fecli.sampling.repeats import Repeats
from fecli.stages.common.past import CLASS_CODES, Past, Resumable
from fecli.stages.derive.row_order import RowOrder, window_start
from fecli.stages.derive.summaries import Stat, Summarizer, Summary, by_suffix, numbers_of
from fecli.stages.method import Fit, Learned, Output

_MOST_ADJACENT = 0.05  # of the rows
_ROWS = re.compile("[0-9]{1,12}")


class Lag(msgspec.Struct, frozen=True, tag="lag"):
    column: str
    rows: int


class History(Learned, Resumable, frozen=True, tag="history"):
    by: list[str]
    clock: Clock | None
    target: Target | None
    rows: int  # the window's length, unless it is in seconds
    seconds: float
    outputs: dict[str, Lag | Summary]
    strict: list[str] = []  # the columns that are read at strictly earlier times alone
    same_time: bool = False  # for the others, a window of time has earlier rows of that time too

    def reads(self) -> list[str]:
        times = self.clock.columns if self.clock else []
        return list(dict.fromkeys([*self.by, *times, *self._columns()]))

    def _columns(self) -> list[str]:
        return [each.column for each in self.outputs.values() if each.column]

    def needs_all_rows(self) -> bool:
        return True

    def writes(self) -> dict[str, Output]:
        times = self.clock.columns if self.clock else []
        return {
            name: Output([each.column] if each.column else self.by or times)
            for name, each in self.outputs.items()
        }

    def apply(self, batch: Batch) -> Change:
        return Change(added=self._compute(self._with_labels(batch), self._times(batch)))

    def resume(self, batch: Batch, past: Past | None) -> tuple[Change, Past]:
        names = [*self.by, *self._columns(), *[CLASS_CODES] * self._summarizes_classes()]
        rows = Past.of(self._with_labels(batch), names, self._times(batch)).after(past)
        added = self._compute(rows.as_batch(batch), rows.times)
        return Change(added=rows.last(len(batch), added)), rows

    def still_needs(self, past: Past, like: Batch, now: float) -> Mask:
        lags = [each.rows for each in self.outputs.values() if isinstance(each, Lag)]
        needed = np.zeros(past.size, bool)
        if count := max([self.rows, *lags]):
            line = RowOrder(past.as_batch(like), self.by, past.times)
            needed = line.tails(count, bool(self.strict))
        if self.seconds and past.times is not None:
            needed |= past.times >= window_start(np.array(now), self.seconds)
        return needed

    def _times(self, batch: Batch) -> Floats | None:
        return self.clock.seconds(batch) if self.clock else None

    def _is_two_classes(self, name: str | None) -> bool:
        return self.target is not None and self.target.is_binary and self.target.name == name

    def _summarizes_classes(self) -> bool:
        summaries = (each for each in self.outputs.values() if isinstance(each, Summary))
        return any(self._is_two_classes(each.column) for each in summaries)

    def _with_labels(self, batch: Batch) -> Batch:
        if not self.target or self.target.name not in self._columns() or CLASS_CODES in batch:
            return batch
        if self.target.name not in batch:  # what was asked of earlier labels is then unknown
            unknown = np.full(len(batch), np.nan)
            return batch.patch(Change(added={self.target.name: unknown, CLASS_CODES: unknown}))
        if not self._summarizes_classes():
            return batch
        return batch.patch(Change(added={CLASS_CODES: self.target.values(batch)}))

    def _compute(self, batch: Batch, times: Floats | None) -> dict[str, Values]:
        line = RowOrder(batch, self.by, times)

        @cache
        def window(is_strict: bool) -> Spans:
            if self.seconds:
                return line.last_seconds(self.seconds, is_strict or not self.same_time)
            return line.last_rows(self.rows, is_strict)

        window(False)  # once, and not on every thread

        def compute(wanted: Lag | Summary) -> Values:
            is_strict = wanted.column in self.strict
            if isinstance(wanted, Lag):
                return line.lagged(wanted.column, wanted.rows, is_strict)
            spans = window(is_strict)
            name = CLASS_CODES if self._is_two_classes(wanted.column) else wanted.column
            values = numbers_of(batch, name, None).take(line.rows)
            return line.in_row_order(without_infinities(spans.statistic(wanted.stat, values)))

        columns = map_columns(compute, self.outputs.values(), len(batch))
        return dict(zip(self.outputs, columns, strict=True))


class Window(Summarizer, frozen=True, tag="window"):
    """Earlier values (--lags), and --stats of the last --window rows or time, for each --by group.

    Rows are ordered by --time (dates, or a number of seconds), or else as they stand. Only earlier
    rows count: a window of 60s runs from 60 seconds ago to just before the row's own time. Without
    -c, count counts rows, so --by source --time time --window 60s gives the connections from that
    source in the last minute.

    New rows, in apply or a test part, start with no history, unless apply has --history. The target
    is read only if -c names it, and then only at strictly earlier times, so use it where a label is
    known before the next time comes. With this step in a pipeline, the default split and folds
    follow the order of the rows.
    """

    looks_back = True
    weighting = "impossible"
    example = "flows.csv -t attack --by source --time time --window 60s"

    lags: Annotated[list[int], option("Add the value from this many rows earlier.", ge=1)] = []
    window: Annotated[
        str | None, option("A number of rows, or a time such as 60s, 5m, 2h or 7d.", metavar="SIZE")
    ] = None
    stats: Annotated[
        list[Stat], option("Statistics of the window. By default mean, or without -c count.")
    ] = []
    same_time: Annotated[
        bool,
        option(
            "In a time window, also count earlier rows with the same time, but never their labels."
        ),
    ] = False

    def __post_init__(self) -> None:
        if self.window is None and (self.stats or not self.lags):
            raise UsageError("derive window needs --lags, or a --window such as 5 or 60s.")
        if self.window is not None and not any(self._reach()):
            raise UsageError(
                f"--window: {quote(self.window)} is not a number of rows or a time. "
                f"Give one over 0, such as 5 or 60s; the units are {', '.join(SECONDS)}."
            )

    def _reach(self) -> tuple[int, float]:
        """The window in rows and in seconds, one of which is 0."""
        size = self._size()
        return (int(size), 0.0) if _ROWS.fullmatch(size) else (0, seconds_in(size) or 0.0)

    def _size(self) -> str:
        return plain_duration(self.window or "")

    def statistics(self) -> list[Stat]:
        if self.window is None:
            return []
        return list(dict.fromkeys(self.stats)) or ["mean" if self.columns else "count"]

    def counts_rows_only(self) -> bool:
        return not self.lags and super().counts_rows_only()

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        rows, seconds = self._reach()
        if seconds and context.time is None:
            raise UsageError(f"--window {self.window} needs each row's time. Name it with --time.")
        keys = self.keys(batch, context)
        claim, suffix = batch.name_set().claim, by_suffix(keys)
        outputs: dict[str, Lag | Summary] = {
            claim(f"{name}_lag_{lag}{suffix}"): Lag(name, lag)
            for name in columns
            for lag in dict.fromkeys(self.lags)
        }
        plan = self.plan(batch, columns, context)
        outputs |= {claim(f"{each.stem}_{self._size()}{suffix}"): each for each in plan}
        strict = [name for name in columns if context.target and name == context.target.name]
        if strict and context.time is None:
            _refuse_adjacent_repeats(batch, context, keys)
        history = History(
            keys, context.time, context.target, rows, seconds, outputs, strict, self.same_time
        )
        if seconds and context.time:
            context.time.require_unit(batch)
        return Fit(history)


def _refuse_adjacent_repeats(batch: Batch, context: Context, keys: list[str]) -> None:
    """Without times, nothing says that a row's repeat is no earlier than the row."""
    if (repeats := Repeats.find(batch, context)) is None:
        return
    rows = RowOrder(batch, keys, None).rows
    follows = np.diff(repeats.units()[rows]) == 0
    if follows.sum() > _MOST_ADJACENT * len(rows):
        place = batch.source.text.place(int(batch.rows[rows[follows.argmax() + 1]]))
        raise DataError(
            f"{place} repeats the row before it, as {follows.sum():,} rows do, so its own label "
            "would leak in as an earlier one. Name the column of times with --time, or remove "
            "the repeats."
        )
