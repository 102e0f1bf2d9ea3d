"""Lengths of time as users type them, such as 60s, 5m or 7d."""

import re

from fecli.errors import UsageError, quote

SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(rf"([0-9]{{1,12}}(?:\.[0-9]+)?)({'|'.join(SECONDS)})")


def plain_duration(typed: str) -> str:
    """Without spaces, in small letters. A capital M could mean months, so it is left."""
    return "".join(c if c == "M" else c.lower() for c in typed if c != " ")


def seconds_in(typed: str) -> float | None:
    match = _DURATION.fullmatch(plain_duration(typed))
    return float(match[1]) * SECONDS[match[2]] if match else None


def duration(typed: str, flag: str, may_be_zero: bool = False) -> float:
    """The seconds of a flag's value, which must be a length of time."""
    seconds = 0.0 if typed == "0" else seconds_in(typed)
    if seconds is None or not (seconds or may_be_zero):
        raise UsageError(
            f"{flag}: {quote(typed)} is not a length of time. Give one over 0, such as 60s or 7d; "
            f"the units are {', '.join(SECONDS)}."
        )
    return seconds
