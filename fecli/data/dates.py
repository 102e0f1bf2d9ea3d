"""Dates and times as seconds since 1970, read with one format for the whole column."""

from collections.abc import Sequence
from datetime import tzinfo

import msgspec
import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import arrow, date_numbers
from fecli.data.batch import Batch
from fecli.data.categories import Categories
from fecli.data.date_numbers import NUMBER, SPREADSHEET, UNIT_REMEDY, UNITS, UNIX
from fecli.data.date_text import DAYS, ISO, YEAR_CUTOFF, DateTexts, Stamps, plain_pattern, stamps
from fecli.data.zones import find_zone, offsets_at, offsets_of
from fecli.errors import DataError, quote

# Two digits that give these years more often stand for those a century earlier.
_DOUBTFUL_YEARS = 2040


class Clock(msgspec.Struct, frozen=True, omit_defaults=True):
    """The columns that tell a row's time, and how they are read."""

    columns: list[str]
    format: str
    timezone: str | None = None
    year_cutoff: int | None = None

    @classmethod
    def find(cls, batch: Batch, columns: Sequence[str]) -> "Clock":
        """Decide the format on all rows of the input, so that every fold reads alike."""
        options = batch.source.options
        clock = cls(list(columns), "", options.timezone, options.year_cutoff)._as_told(batch)
        if clock.format:
            return clock
        if all(batch.columns[name].origin == name for name in columns):
            batch = Batch.of(batch.source, columns)
        return msgspec.structs.replace(clock, format=clock._find_format(batch))

    def seconds(self, batch: Batch) -> Floats:
        """Each row's instant, by which rows are ordered. A missing value is NaN."""
        clock = self._as_told(batch)
        read = clock._stamps(batch)
        instants = np.array(read["instant"])
        if clock._zone is not None:
            is_local = np.isnan(read["offset"])
            instants[is_local] -= offsets_of(instants[is_local], clock._zone)
        return instants

    def readings(self, batch: Batch) -> Floats:
        """What the clock showed: that of the time zone, or else the one that is written."""
        clock = self._as_told(batch)
        read = clock._stamps(batch)
        instants, is_zoned = read["instant"], ~np.isnan(read["offset"])
        if not is_zoned.any():
            return np.ascontiguousarray(instants)
        offsets = read["offset"] if clock._zone is None else offsets_at(instants, clock._zone)
        return np.asarray(instants + np.where(is_zoned, offsets, 0))

    def require_unit(self, batch: Batch) -> None:
        """For lengths of time. Order and interpolation are the same in any unit."""
        if self.format == NUMBER and (doubt := date_numbers.doubt_of_seconds(self.seconds(batch))):
            raise DataError(f"column {quote(self.columns[0])}: {doubt}. {UNIT_REMEDY}")

    def _as_told(self, batch: Batch) -> "Clock":
        """The flags that new rows come with go before what was learned."""
        options = batch.source.options
        return Clock(
            self.columns,
            plain_pattern(options.date_format or self.format),
            options.timezone or self.timezone,
            options.year_cutoff or self.year_cutoff,
        )

    @property
    def _zone(self) -> tzinfo | None:
        return find_zone(self.timezone) if self.timezone else None

    def _dates(self, texts: Sequence[str]) -> DateTexts:
        return DateTexts(arrow.texts(texts), self._zone, self.year_cutoff)

    def _stamps(self, batch: Batch) -> Stamps:
        pattern, name = self.format, self.columns[0]
        if pattern in UNITS:
            return self._from_numbers(batch)
        is_iso = pattern == ISO and len(self.columns) == 1
        if is_iso and (quickly := batch.iso_seconds(name)) is not None:
            return quickly
        texts = _joined(batch, self.columns)
        dates = self._dates(texts.names)
        read = dates.read(pattern)
        is_learned = not batch.source.options.date_format
        if is_learned and len(odd := np.flatnonzero(np.isnan(read["instant"]))):
            read[odd] = self._spelled_otherwise([texts.names[index] for index in odd])
        if (unread := np.isnan(read["instant"])).any():
            raise self._not_a_date(batch, texts, dates, unread, f"a date like {pattern}")
        return np.append(read, stamps(np.full(1, np.nan))).take(texts.codes)

    def _from_numbers(self, batch: Batch) -> Stamps:
        name = self.columns[0]
        numbers = as_numbers(batch, name)
        numbers = batch.numbers(name) if numbers is None else numbers
        seconds = date_numbers.to_seconds(numbers, self.format)
        if (odd := np.isnan(seconds) & ~np.isnan(numbers)).any():
            raise not_unix(batch, name, numbers, odd)
        return stamps(seconds, np.nan if self.format == SPREADSHEET else 0)

    def _spelled_otherwise(self, texts: Sequence[str]) -> Stamps:
        """New dates in another format, where each can mean only one day."""
        dates, learned = self._dates(texts), self.format
        readings = np.array([dates.read(pattern) for pattern in DAYS])
        instants = readings["instant"]
        read: Stamps = readings[np.isfinite(instants).argmax(axis=0), np.arange(len(texts))]
        read["instant"][np.fmin.reduce(instants) != np.fmax.reduce(instants)] = np.nan
        # A date with day and month the other way round means that its neighbours were misread.
        if (swapped := learned[3:5] + learned[2:3] + learned[:2] + learned[5:8]) in DAYS:
            read["instant"][np.isfinite(instants[DAYS.index(swapped)])] = np.nan
        return read

    def _find_format(self, batch: Batch) -> str:
        name = self.columns[0]
        if len(self.columns) == 1:
            if batch.kind(name) == "text" and batch.iso_seconds(name) is not None:
                return ISO
            if (numbers := as_numbers(batch, name)) is not None:
                return self._number_format(batch, numbers)
        return self._text_format(batch)

    def _number_format(self, batch: Batch, numbers: Floats) -> str:
        if pattern := date_numbers.digit_pattern(numbers):
            names = batch.categories(self.columns[0]).names
            if np.isfinite(self._dates(names).read(pattern)["instant"]).all():
                return pattern
        return UNIX if date_numbers.is_unix(numbers) else NUMBER

    def _text_format(self, batch: Batch) -> str:
        texts, column = _joined(batch, self.columns), f"column {quote(self.columns[0])}"
        dates = self._dates(texts.names)
        readings = {pattern: dates.read(pattern)["instant"] for pattern in dates.likely_patterns()}
        fitting = [pattern for pattern, seconds in readings.items() if np.isfinite(seconds).all()]
        if not fitting:
            unread = min((np.isnan(each) for each in readings.values()), key=np.count_nonzero)
            raise self._not_a_date(batch, texts, dates, unread, "a date in a known format")
        pattern = fitting[0]
        # 01/01 reads alike both ways, but the dates of a later file will not.
        if rivals := [each for each in fitting if each[:2] != pattern[:2]]:
            other = "the year" if rivals[0].startswith("%y") else "the month"
            flags = " or ".join(f"--date-format {each!r}" for each in [pattern, *rivals])
            raise DataError(
                f"{column}: no date such as {quote(texts.names[0])} tells the day from {other}. "
                f"Add {flags}."
            )
        latest = int(readings[pattern].argmax())
        year = 1970 + int(readings[pattern][latest].astype("M8[s]").astype("M8[Y]").astype(int))
        if "%y" in pattern and self.year_cutoff is None and year >= _DOUBTFUL_YEARS:
            raise DataError(
                f"{column}: {quote(texts.names[latest])} may be in {year - 100} or {year}. Add "
                f"--year-cutoff 1930 for the years 1930 to 2029, or --date-format {pattern!r} for "
                f"{YEAR_CUTOFF} to {YEAR_CUTOFF + 99}."
            )
        return pattern

    def _not_a_date(
        self, batch: Batch, texts: Categories, dates: DateTexts, unread: Mask, wanted: str
    ) -> DataError:
        row = int(np.append(unread, False).take(texts.codes).argmax())
        place, text = batch.place(row, self.columns[0]), texts.names[texts.codes[row]]
        if (zone := dates.unsettled_zone) and zone in text:
            return DataError(
                f"{place}: the zone {quote(zone)} is unknown or has several meanings. "
                "Say which with --timezone, such as America/Chicago or Asia/Shanghai."
            )
        return DataError(
            f"{place}: {quote(text)} is not {wanted}. "
            "Give the format with --date-format, or add --na if it means missing."
        )


def as_numbers(batch: Batch, name: str) -> Floats | None:
    """The column's numbers, also where they are so long that it was kept as text."""
    if batch.kind(name) != "text":
        return batch.numbers(name)
    categories = batch.categories(name)
    if all(len(text) > 15 and text.isdecimal() for text in categories.names):
        return np.array([*map(float, categories.names), np.nan]).take(categories.codes)
    return None


def not_unix(batch: Batch, name: str, numbers: Floats, odd: Mask) -> DataError:
    row = int(odd.argmax())
    return DataError(
        f"{batch.place(row, name)}: {numbers[row]:.15g} does not look like Unix time. "
        f"{UNIT_REMEDY} Add --na if it means missing."
    )


def _joined(batch: Batch, columns: Sequence[str]) -> Categories:
    if len(columns) == 1:
        return batch.categories(columns[0])
    groups = batch.key(columns)
    return Categories(groups.codes, [name.replace("\x1f", " ") for name in groups.names])
