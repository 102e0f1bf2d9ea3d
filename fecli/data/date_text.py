"""From dates and times as text to seconds since 1970. What cannot be read is NaN."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fecli.arrays import Floats, Ints
from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.errors import UsageError, quote

ISO, COMPACT = "%Y-%m-%d", "%Y%m%d"
# The ways to write a day. A time of day may follow each, in any usual spelling.
DAYS = [ISO, COMPACT, "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%Y-%m", "%d.%m.%Y", "%d.%m.%y"]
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
_PARTS = (
    r"^(?P<day>.*?)(?:(?:[T:]|,? +)(?P<minute>\d\d?[:.]\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[AaPp][Mm])? ?(?:Z|UTC|GMT)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?$"
)


class DateTexts:
    """Days are few, so each distinct one is parsed once, whatever the times beside it."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts

    def seconds(self, pattern: str) -> Floats:
        if pattern not in DAYS:
            return _with_any_format(self._texts, pattern)
        if pattern == ISO and (seconds := iso_seconds(self._texts)) is not None:
            return seconds
        days, codes = self._days
        starts = np.array([day_start(day, pattern) for day in days], np.float64)
        return starts.take(codes) + self._times

    def likely_patterns(self) -> list[str]:
        """The patterns that fit the most of a few of the days."""
        if iso_seconds(self._texts.slice(0, 16)) is not None:
            return [ISO]
        days, _ = self._days
        sample = days[:: max(len(days) // 12, 1)]
        hits = {each: np.isfinite([day_start(day, each) for day in sample]).sum() for each in DAYS}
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
        minutes = np.where(half > 0, on_dial, minutes) - each("zone", _offset)
        return 60 * minutes + np.where(seconds < 61, seconds, np.nan)


def day_start(text: str, pattern: str) -> float:
    try:
        start = datetime.strptime(text, pattern).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return np.nan
    return start if pattern != COMPACT or len(text) == 8 else np.nan


def _distinct(texts: Texts) -> tuple[list[str], Ints]:
    encoded = texts.dictionary_encode()
    return encoded.dictionary.to_pylist(), arrow.to_numpy(encoded.indices, np.int32)


def _minutes(text: str) -> float:
    hour, minute = int(text[:-3]), int(text[-2:])
    return 60 * hour + minute if minute < 60 and 60 * hour + minute <= 1440 else np.nan


def _offset(text: str) -> float:
    minutes = 60 * int(text[1:3]) + int(text[3:].lstrip(":") or 0)
    return -minutes if text[0] == "-" else minutes


def iso_seconds(texts: Texts) -> Floats | None:
    """One cast reads a column that is all ISO 8601, with offsets or without."""
    for zone in (None, "UTC"):
        try:
            texts.slice(0, 16).cast(pa.timestamp("us", zone))  # a cast that fails is slow
            moments = texts.cast(pa.timestamp("us", zone))
        except pa.ArrowInvalid:
            continue
        return np.asarray(arrow.to_numpy(moments, np.int64, np.nan) / 1e6)
    return None


def _with_any_format(texts: Texts, pattern: str) -> Floats:
    import pandas as pd

    try:
        moments = pd.to_datetime(texts.to_pylist(), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise UsageError(f"--date-format: {quote(pattern)} cannot be used: {error}.") from None
    since = moments - pd.Timestamp(0, tz="UTC").as_unit("s")
    return np.array(since.total_seconds(), np.float64)
