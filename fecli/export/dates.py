"""Calendar parts by arithmetic, which no engine's date functions or session time zone can sway."""

import re
import string
from datetime import tzinfo

import numpy as np

from fecli.data import date_numbers
from fecli.data.date_text import DAYS, ISO, TIME_OF_DAY, YEAR_CUTOFF, plain_pattern
from fecli.data.dates import Clock
from fecli.data.zones import find_zone, offsets_at
from fecli.errors import quote
from fecli.export.frame import Frame
from fecli.export.lookups import by_interval, lookup
from fecli.export.refusals import Refusal
from fecli.export.terms import Like, Term, as_text, case, failure, integer, null_if, term
from fecli.export.terms import text_function as text

_DAY = 86_400
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_SEPARATORS = " /-.,:t年月日"


def parts(clock: Clock, is_local: bool, frame: Frame) -> dict[str, Term]:
    """Howard Hinnant's `civil_from_days`, with years that begin in March."""
    seconds = _seconds(clock, is_local, frame).named("seconds")
    days = _whole(seconds, _DAY).named("days")
    of_era = _rest(days + 719_468, 146_097).named("day_of_era")
    leaps = _whole(of_era, 1460) - _whole(of_era, 36_524) + _whole(of_era, 146_096)
    years = _whole(of_era - leaps, 365).named("year_of_era")
    of_year = (of_era - (years * 365 + _whole(years, 4) - _whole(years, 100))).named("day_of_year")
    from_march = _whole(of_year * 5 + 2, 153)
    month = _rest(from_march + 2, 12) + 1
    weekday = _rest(days + 3, 7)
    return {
        "year": years + _whole(days + 719_468, 146_097) * 400 + _whole(from_march, 10),
        "quarter": _whole(month + 2, 3),
        "month": month,
        "day": of_year - _whole(from_march * 153 + 2, 5) + 1,
        "days": days,
        "weekday": weekday,
        "weekend": _whole(weekday, 5),
        "hour": _rest(_whole(seconds, 3600), 24),
        "minute": _rest(_whole(seconds, 60), 60),
    }


def _whole(x: Term, unit: int) -> Term:
    return Term("floor", x / unit)


def _rest(x: Term, unit: int) -> Term:
    return x - _whole(x, unit) * unit


def _seconds(clock: Clock, is_local: bool, frame: Frame) -> Term:
    """What the clock showed, as `Clock.readings`; or for a recipe of format 1, the instant."""
    pattern = plain_pattern(clock.format)
    zone = find_zone(clock.timezone) if clock.timezone else None
    if pattern in date_numbers.UNITS:
        seconds = _from_number(frame.number(clock.columns[0]), pattern).named("seconds")
        is_shifted = zone and pattern != date_numbers.SPREADSHEET
        return seconds + _offset_at(seconds, zone) if zone and is_shifted else seconds
    cells = [frame[name] for name in clock.columns]
    texts = [each if each.is_text else as_text(Term("as integer", each)) for each in cells]
    x = text("concat", *[each for piece in texts for each in (" ", piece)][1:])
    written, offset = _from_text(text("lower", x).named("date"), pattern, clock.year_cutoff)
    if zone:
        instant = (written - offset).named("instant")
        return case([(offset.is_null, written)], instant + _offset_at(instant, zone))
    return written if is_local else written - offset.otherwise(0)


def _from_number(x: Term, unit: str) -> Term:
    if unit == date_numbers.SPREADSHEET:
        return Term("floor", (x - 25_569) * _DAY + 0.0005)  # rounded to milliseconds first
    least, most = date_numbers.UNIX_SECONDS
    stop = failure("this does not look like Unix time", x)
    if unit == date_numbers.UNIX:
        steps = [1e3**power for power in range(5)]
        units: list[Like] = [stop, *(x / step for step in steps[:-1]), stop]
        return case([(x.is_null, None)], by_interval(x, [least * step for step in steps], units))
    if unit == date_numbers.NUMBER:
        return case([((x < least) | (x > most), stop)], x)
    return x / float(round(1 / date_numbers.to_seconds(np.ones(1), unit)[0]))


def _offset_at(instant: Term, zone: tzinfo) -> Term:
    """The zone's changes are found day by day, and then to the second by halving."""
    days = np.arange("1900", "2100", dtype="M8[D]").astype(np.float64) * _DAY
    offsets = offsets_at(days, zone)
    changes = np.flatnonzero(np.diff(offsets))
    before, after = days[changes], days[changes + 1]
    while (after - before > 1).any():
        middle = (before + after) // 2
        is_old = offsets_at(middle, zone) == offsets[changes]
        before, after = np.where(is_old, middle, before), np.where(is_old, after, middle)
    return by_interval(instant, after.tolist(), offsets[np.append(0, changes + 1)].tolist())


def _from_text(x: Term, pattern: str, cutoff: int | None) -> tuple[Term, Term]:
    """The time as it is written, and its offset from UTC if it has one.

    ISO 8601 is always taken, as that is the text of a DATE or a TIMESTAMP.
    """
    seconds, rest = _read(x, pattern, cutoff)
    if pattern != ISO:
        is_iso = _piece(x, 5, 1).equals("-") & _piece(x, 8, 1).equals("-")
        iso_seconds, iso_rest = _read(x, ISO, cutoff)
        seconds = case([(is_iso, iso_seconds)], seconds).named("seconds")
        rest = case([(is_iso, iso_rest)], rest).named("rest")
    stop = failure("this is not a date in the format that was learned", x)
    seconds = case([(x.is_null, None), (seconds.is_null, stop)], seconds).named("seconds")
    signed = text("replace", text("trim start", rest, " apmzutcg"), ":", "").named("zone")
    size = _digits(_piece(signed, 2, 2)) * 3600 + _digits(_piece(signed, 4, 2)).otherwise(0) * 60
    zone = text("trim start", rest, " apm")
    branches: list[tuple[Term, Like]] = [
        (rest.is_null | zone.equals(""), None),
        (zone.among(["z", "utc", "gmt"]), 0),
        (_piece(signed, 1, 1).equals("+"), size),
        (_piece(signed, 1, 1).equals("-"), -size),
    ]
    return seconds, case(branches, failure("give this time zone as an offset", x)).named("offset")


def _read(x: Term, pattern: str, cutoff: int | None) -> tuple[Term, Term]:
    """The seconds, or NULL for what is no date; and the text that follows them."""
    pattern = "" if pattern == TIME_OF_DAY else pattern
    letters = re.findall("%(.)", pattern)
    literal = re.sub("%.", "", pattern).lower()
    if set(letters) - set("YymdbBHIMSfpz") or set(literal) - set(_SEPARATORS):
        raise Refusal(f"SQL cannot read dates like {quote(pattern)}. Write them in ISO 8601.")
    if pattern in DAYS or not pattern:
        pattern += " %H:%M:%S"
    fields: dict[str, Term] = {}
    rest = x
    for letter, is_joined in re.findall("%([YymdbBHIMS])(?=(%[YymdHIMS])?)", pattern):
        is_name = letter in "bB"
        # A zone's minus sign is no separator.
        marks = ":." if letter in "MS" and "%H:%M:%S" in pattern else _SEPARATORS
        start = text("trim start", rest, marks)
        if is_joined and not is_name:
            width = 4 if letter == "Y" else 2
            field, rest = _piece(start, 1, width), text("substr", start, integer(width + 1))
        else:
            rest = text("trim start", start, string.ascii_lowercase if is_name else string.digits)
            field = text("substr", start, integer(1), Term("length", start) - Term("length", rest))
        rest = rest.named("rest")
        months = {name: at for at, name in enumerate(_MONTHS, 1)}
        value = lookup(_piece(start, 1, 3).named("month"), months) if is_name else _digits(field)
        fields[{"b": "m", "B": "m", "I": "H"}.get(letter, letter)] = value.named("field")
    rest = text("trim start", rest, string.digits + ".,").named("rest")
    return _count_seconds(fields, rest, cutoff or YEAR_CUTOFF).named("seconds"), rest


def _count_seconds(fields: dict[str, Term], rest: Term, cutoff: int) -> Term:
    year = _rest(fields["y"] - cutoff, 100) + cutoff if "y" in fields else fields.get("Y")
    year, month, day = year or term(1970), fields.get("m", term(1)), fields.get("d", term(1))
    hour, minute, second = (fields.get(each, term(0)).otherwise(0) for each in "HMS")
    half = _piece(text("trim start", rest, " "), 1, 2)
    halves = [(half.equals("am"), _rest(hour, 12)), (half.equals("pm"), _rest(hour, 12) + 12)]
    years = case([(month < 3, year - 1)], year).named("years")
    days = years * 365 + _whole(years, 4) - _whole(years, 100) + _whole(years, 400)
    days = days + _whole(_rest(month + 9, 12) * 153 + 2, 5) + day - 719_469
    is_date = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (hour <= 24)
    return (days * _DAY + case(halves, hour) * 3600 + minute * 60 + second).only_if(is_date)


def _piece(x: Term, start: int, length: int) -> Term:
    return text("substr", x, integer(start), integer(length))


def _digits(x: Term) -> Term:
    is_digits = text("trim start", x, string.digits).equals("")
    return Term("as number", null_if(x, "").only_if(is_digits))
