"""Events arranged by key, and by time within each key, for rows to ask about."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import (
    MISSING,
    UNSEEN,
    Batch,
    Categories,
    Change,
    Clock,
    Values,
    Vocabulary,
    distinct_codes,
)
from fecli.numerics.span_modes import span_modes
from fecli.numerics.spans import Spans, stable_order
from fecli.parallel import map_columns
from fecli.stages.common.groups import ADDITIVE, Groups
from fecli.stages.common.statistics import Statistic, by_group
from fecli.stages.derive.row_order import window_start


class Feature(msgspec.Struct, frozen=True, omit_defaults=True):
    statistic: Statistic | None  # None is the time since the last event
    seconds: float | None = None  # the window; None reaches back to the first event


class AllEvents:
    """Without times, each key has one value of each feature."""

    def __init__(
        self, events: Batch, keys: Categories, key: Sequence[str], features: Mapping[str, Feature]
    ) -> None:
        self._keys, self._key = Vocabulary(keys.names), key
        plan = [each.statistic for each in features.values() if each.statistic]
        table = by_group(plan, events, Groups.of(keys.codes, len(keys.names)))
        self._columns = {}
        for name, wanted, figures in zip(features, plan, table, strict=True):
            # The codes UNSEEN and MISSING count from the end.
            ends = [0 if wanted.stat in ADDITIVE else np.nan, np.nan]
            self._columns[name] = wanted.result(np.append(figures, ends), events)

    def apply(self, batch: Batch) -> Change:
        codes = self._keys.codes(batch.key(self._key))
        return _change({name: each[codes] for name, each in self._columns.items()}, codes)


class EventTimeline:
    """The events in order of key, and then of time. All steps on one table share it."""

    def __init__(self, keys: Categories, times: Floats) -> None:
        self.keys = Vocabulary(keys.names)
        rows = np.flatnonzero(~(keys.missing | np.isnan(times)))
        rows = rows[_in_order(times[rows])]
        self._times, codes = times[rows], keys.codes[rows]
        self._ranks = stable_order(codes)  # each position's place in time
        self._places = self._place(codes[self._ranks], self._ranks)
        self.rows = rows[self._ranks]

    def first_from(self, codes: Ints, times: Floats, by_key: Ints) -> Ints:
        """The position of each key's first event at or after the time, in the order `by_key`."""
        ranks = self._times.searchsorted(times)
        return self._places.searchsorted(self._place(codes, ranks)[by_key])

    def times_at(self, positions: Ints) -> Floats:
        return self._times[self._ranks[positions]]

    def _place(self, codes: Ints, ranks: Ints) -> Ints:
        """One number that orders by key and then by time."""
        places: Ints = codes.astype(np.int64) * (len(self._times) + 1) + ranks
        return places


class EarlierEvents:
    """With times, a row's events in a window are one span of its key's events."""

    def __init__(
        self,
        events: Batch,
        timeline: EventTimeline,
        values: Mapping[str, Floats],  # in the order of the timeline
        key: Sequence[str],
        features: Mapping[str, Feature],
        clock: Clock,
        gap: float,
    ) -> None:
        self._events, self._timeline, self._key = events, timeline, key
        self._features, self._clock, self._gap = features, clock, gap
        self._values = values

    def apply(self, batch: Batch) -> Change:
        timeline, times = self._timeline, self._clock.seconds(batch)
        codes = timeline.keys.codes(batch.key(self._key))
        codes = np.where(np.isnan(times), MISSING, codes)
        rows = np.flatnonzero(codes != MISSING)
        rows = rows[_in_order(times[rows])]
        times, owners = times[rows], codes[rows]
        by_key = stable_order(owners - UNSEEN)
        rows = rows[by_key]

        def first_since(seconds: float) -> Ints:
            """The position of each row's first event that is at most so long before it."""
            oldest = window_start(times, seconds) if seconds else times
            return timeline.first_from(owners, oldest, by_key)

        ends, firsts = first_since(self._gap), first_since(np.inf)
        windows = {
            seconds: _Window(first_since(self._gap + seconds) if seconds else firsts, ends)
            for seconds in {each.seconds for each in self._features.values()}
        }

        def compute(feature: Feature) -> Values:
            column, wanted = np.full(len(batch), np.nan), feature.statistic
            if wanted is None:
                some = np.flatnonzero(ends > firsts)
                last = timeline.times_at(ends[some] - 1)
                column[rows[some]] = times[by_key[some]] - last
                return column
            values = None if wanted.column is None else self._values[wanted.column]
            column[rows] = windows[feature.seconds].statistic(wanted.stat, values)
            return wanted.result(column, self._events)

        columns = map_columns(compute, self._features.values(), len(batch))
        return _change(dict(zip(self._features, columns, strict=True)), codes)


class _Window:
    """Spans over just the events that they hold, so that a few rows cost little."""

    def __init__(self, starts: Ints, ends: Ints) -> None:
        added = ends - np.maximum(starts, np.append(0, ends)[:-1])
        packed = added.cumsum()
        self._spans = Spans(packed - (ends - starts), packed)
        self._skipped, self._added = ends - packed, added

    @cached_property
    def _events(self) -> Ints:
        events: Ints = np.arange(self._added.sum()) + self._skipped.repeat(self._added)
        return events

    def statistic(self, stat: str, column: Floats | None) -> Floats | Ints:
        spans = self._spans
        if column is None:
            return spans.ends - spans.starts
        values = column.take(self._events)
        if stat == "mode":
            distinct, codes = distinct_codes(values)
            return np.append(distinct, np.nan)[span_modes(spans, codes)]
        return spans.statistic(stat, values)


def _in_order(times: Floats) -> Ints | slice:
    """Events of one time keep their order, so that later events change no digit of a sum."""
    return slice(None) if (times[1:] >= times[:-1]).all() else times.argsort(kind="stable")


def _change(columns: dict[str, Values], codes: Ints) -> Change:
    for name, values in columns.items():
        if isinstance(values, Categories):
            columns[name] = values.compact()
    change = Change(added=columns)
    change.totals["unmatched"] = int(np.count_nonzero(codes == UNSEEN))
    return change
