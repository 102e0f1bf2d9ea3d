"""Times that are written as numbers: Unix time, a spreadsheet's days, or digits such as 202401."""

import numpy as np

from fecli.arrays import Floats

NUMBER = "number"  # nothing tells the unit, so it is taken as it is
UNIX = "unix"  # since 1970, in the unit that each value's size shows
SECONDS, SPREADSHEET = "%s", "spreadsheet"
_PER_SECOND = {NUMBER: 1.0, SECONDS: 1.0, "unix-ms": 1e3, "unix-us": 1e6, "unix-ns": 1e9}
UNITS = {*_PER_SECOND, UNIX, SPREADSHEET}
UNIT_REMEDY = "Give --date-format %s for seconds, or unix-ms, unix-us, unix-ns or spreadsheet."

UNIX_SECONDS = 1e8, 1e11  # 1973 to 5138: each finer unit starts where the last one ends
_LIKELY_SECONDS = 3e8, 5e9  # 1979 to 2128, which leaves out the ticks of Windows and of browsers
_SPREADSHEET_DAYS = 32_874, 54_789  # 1990 to 2050
_SPREADSHEET_1970 = 25_569
# By their number of digits.
DIGIT_PATTERNS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def to_seconds(numbers: Floats, unit: str) -> Floats:
    """A number that is no time in the unit gives NaN."""
    if unit == SPREADSHEET:
        # A day's fraction is inexact, and 08:00 must not fall in the hour before.
        return np.round((numbers - _SPREADSHEET_1970) * 86_400, 3)
    if unit != UNIX:
        return numbers if _PER_SECOND[unit] == 1 else numbers / _PER_SECOND[unit]
    steps = 1e3 ** np.arange(5)
    divisors = np.array([np.nan, *steps[:-1], np.nan])
    units = np.searchsorted(UNIX_SECONDS[0] * steps, numbers, "right")
    return np.asarray(numbers / divisors.take(units))


def is_unix(numbers: Floats) -> bool:
    seconds = to_seconds(numbers[~np.isnan(numbers)], UNIX)
    return len(seconds) > 0 and _within(seconds.min(), seconds.max(), _LIKELY_SECONDS)


def digit_pattern(numbers: Floats) -> str | None:
    """The pattern, if the numbers have one length and start with a year from 1900 to 2199."""
    low, high = _bounds(numbers)
    for digits, pattern in DIGIT_PATTERNS.items():
        scale = 10 ** (digits - 4)
        if _within(low, high, (1900 * scale, 2200 * scale)) and not (numbers % 1 > 0).any():
            return pattern
    return None


def doubt_of_seconds(numbers: Floats) -> str | None:
    """Why numbers of no known unit cannot simply be taken as seconds."""
    low, high = _bounds(numbers)
    if high > UNIX_SECONDS[1]:
        return f"{high:.15g} is too large for a time in seconds"
    if _within(low, high, _SPREADSHEET_DAYS):
        return f"{high:.15g} may be seconds or a spreadsheet's days"
    return None


def _bounds(numbers: Floats) -> tuple[float, float]:
    return np.fmin.reduce(numbers, initial=np.nan), np.fmax.reduce(numbers, initial=np.nan)


def _within(low: float, high: float, limits: tuple[float, float]) -> bool:
    return bool(limits[0] <= low <= high <= limits[1])
