"""Time zones: what `--timezone` names, and what a name such as CET after a time means."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np

from fecli.arrays import Floats
from fecli.errors import UsageError, quote

OFFSET = r"[-+]\d\d(?::?\d\d)?"
_DAY = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CALENDAR = -6e10, 2.5e11  # the seconds that `datetime` can hold, with room for an offset

# Hours ahead of UTC. A name with several meanings stands more than once.
_NAMES = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT CST",
    -4: "EDT AST",
    -3.5: "NST",
    -3: "ADT BRT ART",
    -2.5: "NDT",
    -2: "GST",
    0: "Z UT UTC GMT WET",
    1: "CET MEZ WEST WAT BST IST",
    2: "CEST MESZ EET SAST CAT IST",
    3: "EEST MSK EAT IDT TRT AST",
    4: "GST",
    5: "PKT",
    5.5: "IST",
    6: "BST",
    7: "ICT WIB",
    8: "CST HKT SGT AWST PHT",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}


def find_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        if re.fullmatch(OFFSET, name):
            return timezone(timedelta(seconds=_offset(name)))
        return UTC if name.upper() in ("UTC", "Z") else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UsageError(
            f"--timezone: {quote(name)} is unknown. Give one such as Europe/Paris, UTC or +08:00."
        ) from None


def place_zone(name: str) -> tzinfo | None:
    """The zone of a name like Europe/Paris."""
    with suppress(UsageError):
        return find_zone(name) if "/" in name else None
    return None


def stated_offset(text: str, zone: tzinfo | None) -> float:
    """The seconds ahead of UTC that the text after a time gives, or NaN if it settles nothing."""
    if match := re.fullmatch(rf"(?:Z|UTC|GMT)?({OFFSET})", text):
        return _offset(match[1])
    meanings = {3600.0 * hours for hours, names in _NAMES.items() if text in names.split()}
    if zone is not None:
        seasons = [datetime(2024, month, 1, tzinfo=zone) for month in (1, 7)]
        own = {each.tzname(): _ahead(each) for each in seasons}
        if text in own:
            return own[text]
        if len(meanings) > 1:
            meanings &= set(own.values())
    return meanings.pop() if len(meanings) == 1 else np.nan


def offsets_at(instants: Floats, zone: tzinfo) -> Floats:
    return _each(instants, lambda moment: _ahead(moment.astimezone(zone)))


def offsets_of(readings: Floats, zone: tzinfo) -> Floats:
    """For readings of the zone's clock. One that comes twice in autumn is the first."""
    return _each(readings, lambda moment: _ahead(moment.replace(tzinfo=zone)))


def _each(seconds: Floats, offset: Callable[[datetime], float]) -> Floats:
    """The zone is asked once a day, and once a minute on the days when its clocks change."""

    def ask(ticks: Floats) -> Floats:
        return np.array([offset(_EPOCH + timedelta(seconds=tick)) for tick in ticks.tolist()])

    seconds = np.clip(np.nan_to_num(seconds), *_CALENDAR)
    days, codes = np.unique(np.floor(seconds / _DAY) * _DAY, return_inverse=True)
    starts = ask(days)
    offsets, changing = starts.take(codes), (starts != ask(days + _DAY)).take(codes)
    minutes, codes = np.unique(np.floor(seconds[changing] / 60) * 60, return_inverse=True)
    offsets[changing] = ask(minutes).take(codes)
    return offsets


def _ahead(moment: datetime) -> float:
    return (moment.utcoffset() or timedelta()).total_seconds()


def _offset(text: str) -> float:
    seconds = 3600 * int(text[1:3]) + 60 * int(text[3:].lstrip(":") or 0)
    return -seconds if text[0] == "-" else seconds
