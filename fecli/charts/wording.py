"""How a report's values are shown, alike in the terminal, the page and the charts."""

import re
from typing import Any

# Control codes could drive a terminal or break XML, and direction marks reorder what follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MOST_ITEMS = 12


def printable(text: str) -> str:
    """The text, with what cannot be shown spelled as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def show(value: Any) -> str:
    """Any value of a report, on one line."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return _number(value)
    if isinstance(value, dict):
        return _some([f"{show(key)}: {_inner(item)}" for key, item in value.items()])
    if isinstance(value, list | tuple):
        return _some([_inner(item) for item in value])
    return printable(str(value))


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _number(value: float) -> str:
    """Four digits or more, and no separator in what may be a year."""
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.5g}"
    return f"{value:.4g}"


def _inner(value: Any) -> str:
    return f"({show(value)})" if isinstance(value, dict | list) else show(value) or "-"


def _some(items: list[str]) -> str:
    rest = len(items) - _MOST_ITEMS
    return ", ".join(items[:_MOST_ITEMS]) + (f" and {rest:,} more" if rest > 0 else "")
