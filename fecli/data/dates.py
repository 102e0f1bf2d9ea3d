"""Dates and times as seconds since 1970, read with one format for the whole column."""

from collections.abc import Sequence

import msgspec
import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import arrow
from fecli.data.batch import Batch
from fecli.data.date_text import COMPACT, DAYS, ISO, DateTexts
from fecli.data.levels import Levels
from fecli.errors import DataError, quote

NUMBER = "number"


class Clock(msgspec.Struct, frozen=True):
    """The columns that tell a row's time, and their format. A number column is taken as it is."""

    columns: list[str]
    format: str

    @classmethod
    def find(cls, batch: Batch, columns: Sequence[str]) -> "Clock":
        """Decide the format on all rows of the input, so that every fold reads alike."""
        if given := batch.source.options.date_format:
            return cls(list(columns), given)
        if all(batch.columns[name].origin == name for name in columns):
            batch = Batch.of(batch.source, columns)
        if len(columns) == 1 and batch.kind(columns[0]) != "text":
            return cls(list(columns), COMPACT if _is_compact(batch, columns[0]) else NUMBER)
        if len(columns) == 1 and batch.iso_seconds(columns[0]) is not None:
            return cls(list(columns), ISO)
        return cls(list(columns), _find_format(batch, columns))

    def seconds(self, batch: Batch) -> Floats:
        """Each row's time. A stated offset is converted to UTC; a gap is NaN."""
        given = batch.source.options.date_format
        pattern = given or self.format
        if pattern == NUMBER:
            return batch.numbers(self.columns[0])
        is_iso = pattern == ISO and len(self.columns) == 1
        if is_iso and (quickly := batch.iso_seconds(self.columns[0])) is not None:
            return quickly
        texts = _joined(batch, self.columns)
        seconds = _dates(texts.names).seconds(pattern)
        if not given and len(odd := np.flatnonzero(np.isnan(seconds))):
            seconds[odd] = _spelled_otherwise([texts.names[index] for index in odd], pattern)
        if (unread := np.isnan(seconds)).any():
            raise _not_a_date(batch, self.columns, texts, unread, f"a date like {pattern}")
        return np.append(seconds, np.nan).take(texts.codes)


def _dates(texts: Sequence[str]) -> DateTexts:
    return DateTexts(arrow.texts(texts))


def _is_compact(batch: Batch, name: str) -> bool:
    """Whether the numbers are days, such as 20240131."""
    values = batch.numbers(name)
    if not 1900_01_01 <= np.fmin.reduce(values) <= np.fmax.reduce(values) <= 2199_12_31:
        return False
    return bool(np.isfinite(_dates(batch.levels(name).names).seconds(COMPACT)).all())


def _joined(batch: Batch, columns: Sequence[str]) -> Levels:
    if len(columns) == 1:
        return batch.levels(columns[0])
    groups = batch.groups(columns, gaps_are_levels=False)
    return Levels(groups.codes, [name.replace("\x1f", " ") for name in groups.names])


def _spelled_otherwise(texts: Sequence[str], learned: str) -> Floats:
    """New dates in another format, where each can mean only one day."""
    dates = _dates(texts)
    readings = np.array([dates.seconds(pattern) for pattern in DAYS])
    seconds: Floats = np.fmin.reduce(readings)
    seconds[seconds != np.fmax.reduce(readings)] = np.nan
    # A date with day and month the other way round means that its neighbours were misread.
    if (swapped := learned[3:5] + learned[2:3] + learned[:2] + learned[5:8]) in DAYS:
        seconds[np.isfinite(readings[DAYS.index(swapped)])] = np.nan
    return seconds


def _find_format(batch: Batch, columns: Sequence[str]) -> str:
    texts = _joined(batch, columns)
    dates = _dates(texts.names)
    readings = {pattern: dates.seconds(pattern) for pattern in dates.likely_patterns()}
    fitting = [pattern for pattern, seconds in readings.items() if np.isfinite(seconds).all()]
    if not fitting:
        unread = min((np.isnan(reading) for reading in readings.values()), key=np.count_nonzero)
        raise _not_a_date(batch, columns, texts, unread, "a date in a known format")
    # 01/01 reads alike both ways, but the dates of a later file will not.
    if rivals := [pattern for pattern in fitting if pattern[:2] != fitting[0][:2]]:
        raise DataError(
            f"column {quote(columns[0])}: no date such as {quote(texts.names[0])} tells the day "
            f"from the month. Add --date-format {fitting[0]!r} or --date-format {rivals[0]!r}."
        )
    return fitting[0]


def _not_a_date(
    batch: Batch, columns: Sequence[str], texts: Levels, unread: Mask, wanted: str
) -> DataError:
    row = int(np.append(unread, False).take(texts.codes).argmax())
    return DataError(
        f"{batch.place(row, columns[0])}: {quote(texts.names[texts.codes[row]])} is not {wanted}. "
        "Give the format with --date-format, or add --na if it means missing."
    )
