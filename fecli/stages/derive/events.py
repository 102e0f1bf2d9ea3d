"""Statistics of each row's related rows in a second table."""

from contextlib import suppress
from typing import Annotated, Literal

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Clock, Context
from fecli.data.date_numbers import NUMBER, UNITS
from fecli.data.durations import SECONDS, duration, plain_duration
from fecli.errors import DataError, UsageError, listing, quote
from fecli.io.second_table import SecondTable
from fecli.options import column_list, option
from fecli.stages.common.date_like import is_date
from fecli.stages.common.second_table import Index, Join, Joined, Joining, refuse_labels
from fecli.stages.common.statistics import Stat, Statistic, plan_statistics
from fecli.stages.derive.event_index import AllEvents, EarlierEvents, EventTimeline, Feature
from fecli.stages.derive.summaries import by_suffix
from fecli.stages.method import Fit, Output

EventStat = Literal[Stat, "since-last"]


class EventFeatures(Joined, frozen=True, tag="events"):
    features: dict[str, Feature]
    clocks: tuple[Clock, Clock] | None = None  # of the rows, and of the events
    gap: float = 0.0

    def reads(self) -> list[str]:
        return list(dict.fromkeys(self.key + (self.clocks[0].columns if self.clocks else [])))

    def writes(self) -> dict[str, Output]:
        return dict.fromkeys(self.features, Output(self.key))

    def times(self) -> list[str]:
        return self.clocks[1].columns if self.clocks else []

    def arrange(self, rows: Batch, table: SecondTable) -> Index:
        if (clocks := self.clocks) is None:
            return AllEvents(rows, rows.key(self.table_key), self.key, self.features)
        order = ("timeline", repr(clocks[1]), *self.table_key)
        timeline = table.once(
            order, lambda: EventTimeline(rows.key(self.table_key), clocks[1].seconds(rows))
        )

        def ordered(name: str) -> Floats:
            key = (order, name, self.formats[name])
            return table.once(key, lambda: Statistic("count", name).inputs(rows)[timeline.rows])

        asked = (each.statistic.column for each in self.features.values() if each.statistic)
        values = {name: ordered(name) for name in asked if name}
        return EarlierEvents(rows, timeline, values, self.key, self.features, clocks[0], self.gap)


class Events(Joining, frozen=True, kw_only=True, tag="events"):
    """NAME_STAT_by_KEY: statistics of the rows of --table that have each row's --key.

    With --time a row sees strictly earlier events only: all of them, or those within each
    --window. --gap moves the window back, so that it runs from gap + window ago to just before gap
    ago. mode is the commonest value, and since-last is in seconds. Without -c, count counts events.
    A key with no event has a count, sum and distinct of 0, and no other statistic.

    The recipe holds no event: give the current table to apply with --table.
    """

    example = "flows.csv -t attack --table logins.csv --key source --time time --window 1h"

    stats: Annotated[
        list[EventStat],
        option("By default count; sum, mean, min, max of numbers; distinct, mode of text."),
    ] = []
    window: Annotated[list[str], option("How far back to see: 5m, 2h, 7d.", metavar="SIZES")] = []
    gap: Annotated[
        str | None, option("Ignore events more recent than this, such as 1d.", metavar="SIZE")
    ] = None
    table_time: Annotated[
        list[str], column_list("The table's name for the --time column, if it differs.")
    ] = []
    timed: Annotated[bool, option("See only earlier events. --no-timed sees all.")] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._windows(), self._gap()

    def _windows(self) -> dict[str, float | None]:
        """The seconds of each, by what it adds to a name."""
        sizes = {f"_{plain_duration(each)}": duration(each, "--window") for each in self.window}
        return {**sizes} or {"": None}

    def _gap(self) -> float:
        return duration(self.gap or "0", "--gap", may_be_zero=True)

    def takes_columns(self) -> bool:
        return bool(self.columns) or not self.stats or bool({*self.stats} - {"count", "since-last"})

    def join(self, batch: Batch, context: Context, join: Join) -> tuple[Joined, Fit]:
        clock = context.time if self.timed else None
        measures_time = bool(self.window or self.gap or "since-last" in self.stats)
        if clock is None and (measures_time or self.table_time):
            raise UsageError(
                "--window, --gap, --table-time and since-last need each row's time. "
                "Name it with --time."
            )
        if clock is None and self.timed:
            self._refuse_shared_dates(batch, join)
        times = self._times(clock, join) if clock else []
        asked = join.read(context, times)
        if clock is None:
            refuse_labels(context, list(asked), "Add --time, so that only earlier ones count.")
        stats = [each for each in self.stats if each != "since-last"]
        plan, skipped = plan_statistics(
            join.rows, asked, stats if self.stats else None, not self.columns
        )
        claim, suffix = batch.name_set().claim, by_suffix(join.key)
        features = {
            claim(f"{self.prefix}{each.name}{size}{suffix}"): Feature(each, seconds)
            for size, seconds in self._windows().items()
            for each in plan
        }
        if "since-last" in self.stats:
            features[claim(f"{self.prefix}since_last{suffix}")] = Feature(None)
        clocks = (clock, _clock_of(join, times, clock, batch)) if clock else None
        if clock and measures_time:
            clock.require_unit(batch)
        if clocks:
            self._refuse_bare_days(batch, join, clocks)
        stored = join.stored([*times, *(each.column for each in plan if each.column)])
        learned = EventFeatures(*stored, features, clocks, self._gap())
        return learned, Fit(learned, skipped=skipped)

    def _refuse_shared_dates(self, batch: Batch, join: Join) -> None:
        for name in batch.names:
            if name not in join.key and join.names.match(name) and is_date(batch, name):
                raise UsageError(
                    f"both tables have the dates {quote(name)}, so each row would see later events "
                    "too. Name them with --time, or add --no-timed if that is meant."
                )

    def _refuse_bare_days(self, batch: Batch, join: Join, clocks: tuple[Clock, Clock]) -> None:
        may_be_late = self.gap is None and not _has_only_days(clocks[0], batch)
        if may_be_late and join.once(repr(clocks[1]), lambda: _has_only_days(clocks[1], join.rows)):
            raise DataError(
                f"{self.table} has days but no time of day, so an event late in a row's day would "
                "count as earlier than the row. Add --gap 1d, or --gap 0 if they are at midnight."
            )

    def _times(self, clock: Clock, join: Join) -> list[str]:
        if self.table_time:
            return list(join.names.expand(self.table_time, "--table-time"))
        found = [own for name in clock.columns if (own := join.names.match(name))]
        if len(found) < len(clock.columns):
            raise UsageError(
                f"there is no column {listing(clock.columns)}. Name its times with --table-time, "
                "or add --no-timed if all its rows are known from the start."
            )
        return found


def _clock_of(join: Join, columns: list[str], of_rows: Clock, batch: Batch) -> Clock:
    told = batch.source.options.date_format
    clock = join.once((told, *columns), lambda: _find_clock(join.rows, columns, told))
    has_times = "empty" not in (batch.kind(of_rows.columns[0]), join.rows.kind(columns[0]))
    if has_times and (clock.format == NUMBER) != (of_rows.format == NUMBER):
        raise DataError(
            f"its times in {listing(columns)} and the input's in {listing(of_rows.columns)} "
            "are not both dates. Give their unit with --date-format."
        )
    return clock


def _find_clock(events: Batch, columns: list[str], told: str | None) -> Clock:
    """The events' own --date-format, or else the input's if that fits, or else what they show."""
    own = events.source.options
    if told and not own.date_format:
        with suppress(DataError):
            clock = Clock(columns, told, own.timezone, own.year_cutoff)
            if told not in UNITS or Clock.find(events, columns).format == NUMBER:
                clock.seconds(events)
                return clock
    return Clock.find(events, columns)


def _has_only_days(clock: Clock, batch: Batch) -> bool:
    def at_midnight(rows: Batch) -> bool:
        return not np.nan_to_num(clock.readings(rows) % SECONDS["d"]).any()

    return clock.format != NUMBER and at_midnight(batch.take(slice(100))) and at_midnight(batch)
