"""Dates and times as seconds since 1970, read with one format for the whole column."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.errors import DataError, quote
from fecli.table.batch import Batch
from fecli.table.levels import Levels

NUMBER, ISO = "number", "ISO8601"
_DAYS = ["%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y"]
_DAYS += [f"%d{mark}%m{mark}%{year}" for mark in "/-" for year in "Yy"]
_DAYS += [f"%m{mark}%d{mark}%{year}" for mark in "/-" for year in "Yy"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %H.%M.%S", " %I:%M %p", " %I:%M:%S %p"]
_FORMATS = [ISO, *(day + time for day in ["%Y-%m-%d", *_DAYS] for time in _TIMES)]


class Clock(msgspec.Struct, frozen=True):
    """The columns that tell a row's time, and their format. A number column is taken as it is."""

    columns: list[str]
    format: str

    @classmethod
    def find(cls, batch: Batch, columns: Sequence[str]) -> "Clock":
        """Decide the format on all rows of the input, so that every fold reads alike."""
        if given := batch.source.options.date_format:
            return cls(list(columns), given)
        if len(columns) == 1 and batch.kind(columns[0]) != "text":
            return cls(list(columns), NUMBER)
        if all(batch.columns[name].origin == name for name in columns):
            batch = Batch.of(batch.source, columns)
        return cls(list(columns), _find_format(batch, columns))

    def seconds(self, batch: Batch) -> Floats:
        """Each row's time. A stated offset is converted to UTC; a gap is NaN."""
        pattern = batch.source.options.date_format or self.format
        if pattern == NUMBER:
            return batch.numbers(self.columns[0])
        texts = _joined(batch, self.columns)
        seconds = _parse(texts.names, pattern)
        if (unread := np.isnan(seconds)).any():
            raise _not_a_date(batch, self.columns, texts, unread, f"a date like {pattern}")
        return np.append(seconds, np.nan).take(texts.codes)


def _joined(batch: Batch, columns: Sequence[str]) -> Levels:
    if len(columns) == 1:
        return batch.levels(columns[0])
    groups = batch.groups(columns)
    gaps = np.any([batch.missing(name) for name in columns], axis=0)
    names = [name.replace("\x1f", " ") for name in groups.names]
    return Levels(np.where(gaps, -1, groups.codes), names).compact()


def _parse(texts: Sequence[str], pattern: str) -> Floats:
    import pandas as pd

    try:
        moments = pd.to_datetime(pd.Index(texts), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise DataError(f"--date-format: {quote(pattern)} cannot be used: {error}.") from None
    since = moments - pd.Timestamp(0, tz="UTC").as_unit("s")
    return np.asarray(since.total_seconds(), np.float64)


def _find_format(batch: Batch, columns: Sequence[str]) -> str:
    texts = _joined(batch, columns)
    sample = texts.names[:: max(len(texts.names) // 20, 1)]
    hits = {pattern: np.isfinite(_parse(sample, pattern)).sum() for pattern in _FORMATS[:1]}
    if hits[ISO] == len(sample):
        return ISO
    hits = {pattern: np.isfinite(_parse(sample, pattern)).sum() for pattern in _FORMATS}
    best = max(hits.values())
    likely = [pattern for pattern in _FORMATS if hits[pattern] == best][: None if best else 1]
    readings = {pattern: _parse(texts.names, pattern) for pattern in likely}
    fitting = [pattern for pattern in likely if np.isfinite(readings[pattern]).all()]
    if not fitting:
        unread = min((np.isnan(reading) for reading in readings.values()), key=np.count_nonzero)
        raise _not_a_date(batch, columns, texts, unread, "a date in a known format")
    if len(rivals := [p for p in fitting if (readings[p] != readings[fitting[0]]).any()]):
        raise DataError(
            f"column {quote(columns[0])}: no date such as {quote(texts.names[0])} tells the day "
            f"from the month. Add --date-format {fitting[0]!r} or --date-format {rivals[0]!r}."
        )
    return fitting[0]


def _not_a_date(
    batch: Batch, columns: Sequence[str], texts: Levels, unread: Any, wanted: str
) -> DataError:
    row = int(np.append(unread, False).take(texts.codes).argmax())
    return DataError(
        f"{batch.place(row, columns[0])}: {quote(texts.names[texts.codes[row]])} is not {wanted}. "
        "Give the format with --date-format, or add --na if it means missing."
    )
