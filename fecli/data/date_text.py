"""From dates and times as text to seconds since 1970. What cannot be read is NaN."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints
from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.data.zones import OFFSET, offsets_of, place_zone, stated_offset
from fecli.errors import UsageError, quote

ISO, TIME_OF_DAY = "%Y-%m-%d", "time"
YEAR_CUTOFF = 1969  # as in POSIX
# The ways to write a day. A time of day may follow each, in any usual spelling.
DAYS = [ISO, "%Y%m%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%Y-%m", "%d.%m.%Y", "%d.%m.%y"]
DAYS += [
    day.replace("%b", month)
    for day in ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d/%b/%Y", "%b %d, %Y", "%b %d %Y")
    for month in ("%b", "%B")
]
DAYS += [
    f"{first}{mark}{second}{mark}{year}"
    for first, second in (("%d", "%m"), ("%m", "%d"))
    for mark in "/-"
    for year in ("%Y", "%y")
]
DAYS += ["%y/%m/%d", "%y-%m-%d", "%y.%m.%d", "%d%b%Y", "%d%b%y"]

_FIRST_DAY = arrow.text("1970-01-01")
_ZONE = rf"(?:Z|UTC|GMT)?{OFFSET}|Z|[A-Z]{{2,5}}|[A-Z][A-Za-z. ]+ Time"
_PARTS = (
    r"^(?P<day>.*?)(?:(?:[T:]|,? +)(?P<minute>\d\d?[:.]\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    rf" ?(?P<half>[AaPp][Mm])? ?(?P<zone>{_ZONE})?)?$"
)
# The directives of strftime and date(1) that strptime lacks.
_ALIASES = {"%F": ISO, "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%r": "%I:%M:%S %p"}
_ALIASES |= {"%e": "%d", "%k": "%H", "%l": "%I", "%h": "%b", "%P": "%p", "%N": "%f", "%:z": "%z"}
_ALIASES |= {f"%-{letter}": f"%{letter}" for letter in "dmHIMSj"} | {"%s.%f": "%s"}

# Each time's `instant`, and the `offset` from UTC of the clock that it was written by, if known.
Stamps = NDArray[Any]
_STAMP = np.dtype([("instant", np.float64), ("offset", np.float64)])


def stamps(instants: Floats, offsets: Floats | float = np.nan) -> Stamps:
    made = np.empty(len(instants), _STAMP)
    made["instant"], made["offset"] = instants, offsets
    return made


def plain_pattern(pattern: str) -> str:
    return re.sub(r"%s\.%f|%[-:]?.", lambda found: _ALIASES.get(found[0], found[0]), pattern)


class DateTexts:
    """Days are few, so each distinct one is parsed once, whatever the times beside it."""

    def __init__(self, texts: Texts, zone: tzinfo | None = None, cutoff: int | None = None) -> None:
        self._texts = texts
        self._zone = zone
        self._cutoff = cutoff or YEAR_CUTOFF
        self.unsettled_zone: str | None = None  # a name after a time, which kept it from being read

    def read(self, pattern: str) -> Stamps:
        if pattern == TIME_OF_DAY:
            texts = pc.binary_join_element_wise(_FIRST_DAY, self._texts, arrow.text(" "))
            return DateTexts(texts, self._zone).read(ISO)
        if pattern not in DAYS:
            return self._with_any_format(pattern)
        if pattern == ISO and (quickly := iso_seconds(self._texts)) is not None:
            return quickly
        days, codes = self._days
        starts = np.array([self._day_start(day, pattern) for day in days], np.float64)
        return self._in_zones(starts.take(codes), self._times, self._parts.field("zone"))

    def likely_patterns(self) -> list[str]:
        """The patterns that fit the most of a few of the days."""
        if iso_seconds(self._texts.slice(0, 16)) is not None:
            return [ISO]
        if re.match(r"\d\d?:\d\d", self._texts[0].as_py()):
            return [TIME_OF_DAY]
        days, _ = self._days
        sample = days[:: max(len(days) // 12, 1)]
        hits = {
            each: np.isfinite([self._day_start(day, each) for day in sample]).sum() for each in DAYS
        }
        best = max(hits.values())
        return [pattern for pattern in DAYS if hits[pattern] == best] if best else [ISO]

    @cached_property
    def _parts(self) -> pa.StructArray:
        return pc.extract_regex(pc.replace_substring(self._texts, "\n", " "), _PARTS)

    @cached_property
    def _days(self) -> tuple[list[str], Ints]:
        return _distinct(self._parts.field("day"))

    @cached_property
    def _times(self) -> Floats:
        def each(part: str, read: Callable[[str], float]) -> Floats:
            texts, codes = _distinct(self._parts.field(part))
            return np.array([read(text) if text else 0 for text in texts], np.float64).take(codes)

        minutes, half = each("minute", _minutes), each("half", lambda text: 1 + (text[0] in "Pp"))
        on_dial = np.where(minutes < 13 * 60, minutes % 720 + 720 * (half - 1), np.nan)
        seconds = each("second", lambda text: float(text.replace(",", ".")))
        minutes = np.where(half > 0, on_dial, minutes)
        return 60 * minutes + np.where(seconds < 61, seconds, np.nan)

    def _day_start(self, text: str, pattern: str) -> float:
        try:
            day = datetime.strptime(text, pattern).replace(tzinfo=UTC)
            if "%y" in pattern:
                day = day.replace(year=self._cutoff + (day.year - self._cutoff) % 100)
        except ValueError:
            return np.nan
        return day.timestamp() if pattern != "%Y%m%d" or len(text) == 8 else np.nan

    def _in_zones(self, days: Floats, times: Floats | float, zones: Texts) -> Stamps:
        """Clock readings as instants, by the zone that is written after each."""
        names, codes = _distinct(zones)
        stated = [stated_offset(name, self._zone) if name else np.nan for name in names]
        offsets = np.array(stated, np.float64).take(codes)
        instants = days + (times - np.nan_to_num(offsets))
        for code, name in enumerate(names):
            # A long name, such as Windows writes, is taken to be that of --timezone.
            if not name or np.isfinite(stated[code]) or (self._zone and name.endswith(" Time")):
                continue
            rows = codes == code
            if (place := place_zone(name)) is not None:
                offsets[rows] = offsets_of(instants[rows], place)
            else:
                self.unsettled_zone = self.unsettled_zone or name
            instants[rows] -= offsets[rows]
        return stamps(instants, offsets)

    def _with_any_format(self, pattern: str) -> Stamps:
        texts = pc.replace_substring(self._texts, "\n", " ")
        if not (zone := re.search("%[zZ]", pattern)):
            instants = self._by_pandas(texts, pattern)
            if "%" in pattern:
                return stamps(instants, 0 if pattern.endswith(("Z", "UTC", "GMT")) else np.nan)
            names, codes = _distinct(self._parts.field("zone"))  # pandas' own ISO8601 and mixed
            return stamps(instants, np.array([stated_offset(n, None) for n in names]).take(codes))
        # pandas would lose the offset, and knows few names. So it gets the text without them.
        before, after = pattern[: zone.start()], pattern[zone.end() :]
        if re.search("%[zZ]", after):
            raise UsageError(f"--date-format: {quote(pattern)} has two zones. Keep %z or %Z.")
        rest = ".+".join(map(re.escape, re.split("%.", after)))
        start, written = ".*?", f"Z|{OFFSET}"
        if zone[0] == "%Z":
            start, written = "(?:.*?[^A-Za-z])?", rf"{_ZONE}|[A-Z]\w+/[\w/]+"
        shape = rf"^(?:(?P<a>{start})(?P<zone>{written})(?P<b>{rest})|.*)$"
        cut = pc.extract_regex(texts, shape)
        bare = pc.binary_join_element_wise(cut.field("a"), cut.field("b"), arrow.text(""))
        readings = self._by_pandas(bare, before + after)
        return self._in_zones(readings, 0.0, cut.field("zone"))

    def _by_pandas(self, texts: Texts, pattern: str) -> Floats:
        import pandas as pd

        # pandas reads these two as the present time, whatever the format.
        cells = [None if text in ("now", "today") else text for text in texts.to_pylist()]
        try:
            moments = pd.Series(pd.to_datetime(cells, format=pattern, errors="coerce", utc=True))
        except (ValueError, re.error) as error:
            raise UsageError(f"--date-format: {quote(pattern)} cannot be used: {error}.") from None
        if "%y" in pattern:
            centuries = (moments.dt.year - self._cutoff) // 100
            for count in set(centuries.dropna()) - {0}:
                moments[centuries == count] -= pd.DateOffset(years=100 * int(count))
        since = moments - pd.Timestamp(0, tz="UTC").as_unit("s")
        return np.array(since.dt.total_seconds(), np.float64)


def _distinct(texts: Texts) -> tuple[list[str], Ints]:
    encoded = texts.dictionary_encode()
    return encoded.dictionary.to_pylist(), arrow.to_numpy(encoded.indices, np.int32)


def _minutes(text: str) -> float:
    hour, minute = int(text[:-3]), int(text[-2:])
    return 60 * hour + minute if minute < 60 and 60 * hour + minute <= 1440 else np.nan


def iso_seconds(texts: Texts) -> Stamps | None:
    """One cast reads a column that is all ISO 8601, with offsets or without."""
    for zone in (None, "UTC"):
        try:
            texts.slice(0, 16).cast(pa.timestamp("us", zone))  # a cast that fails is slow
            moments = texts.cast(pa.timestamp("us", zone))
        except pa.ArrowInvalid:
            continue
        instants = np.asarray(arrow.to_numpy(moments, np.int64, np.nan) / 1e6)
        return stamps(instants, _iso_offsets(texts) if zone else np.nan)
    return None


def _iso_offsets(texts: Texts) -> Floats | float:
    if pc.all(pc.ends_with(texts, "Z")).as_py() is not False:
        return 0.0
    ends = pc.binary_slice(pc.fill_null(texts, arrow.text("Z")).cast(pa.large_binary()), -6)
    distinct, codes = _distinct(ends.cast(pa.large_string()))
    found = [re.search(f"{OFFSET}$", end) for end in distinct]
    return np.array([stated_offset(each[0], None) if each else 0.0 for each in found]).take(codes)
