"""Numbers that probably stand for a missing value, such as -1, -200 or 999."""

import re

from fecli.arrays import Floats
from fecli.data.number_text import number_name
from fecli.numerics.moments import sorted_quantiles

_NINES = re.compile(r"-?99+(\.9+)?|-9")
_ROUND = re.compile(r"-\d00+")
_FEW_VALUES = 10  # a column of no more than these may be a scale, such as -1, 0, 1


def find_sentinels(ordered: Floats, distinct: int) -> dict[str, int]:
    """The suspects among the least and the greatest value, each with its count."""
    if distinct < 4:
        return {}
    least, greatest = ordered[0], ordered[-1]
    lows, highs = _count(ordered, least), _count(ordered, greatest)
    others = ordered[lows:-highs]
    low, high = number_name(least), number_name(greatest)
    found = {}
    if _NINES.fullmatch(high) and _stands_apart(greatest, others):
        found[high] = highs
    is_marker = _NINES.fullmatch(low) or (lows > 1 and _ROUND.fullmatch(low))
    is_far = is_marker and _stands_apart(least, others)
    is_usual = is_marker or (lows > 1 and low == "-1" and distinct > _FEW_VALUES)
    # The only negative value is suspect, unless it is just the tail of a run of whole numbers.
    is_tail = others[0] - 1 <= least and lows <= _count(ordered, others[0])
    if is_far or (is_usual and least < 0 <= others[0] and not is_tail):
        found[low] = lows
    return found


def count_odd_zeros(ordered: Floats, distinct: int) -> int:
    """The zeros of a measure that otherwise keeps well clear of 0, such as a blood pressure."""
    if ordered[0] != 0 or distinct <= _FEW_VALUES:
        return 0
    others = ordered[(zeros := _count(ordered, 0)) :]
    low, q1, q3 = sorted_quantiles(others, [0.01, 0.25, 0.75]).tolist()
    is_clear = 0 < q3 - q1 < min(low, 4 * float(others[0]))
    return zeros if is_clear and len(ordered) / 500 < zeros < len(others) else 0


def _count(ordered: Floats, value: float) -> int:
    return int(ordered.searchsorted(value, "right") - ordered.searchsorted(value))


def _stands_apart(value: float, others: Floats) -> bool:
    """Whether the gap to the other values is over half their range."""
    low, high, value = float(others[0]), float(others[-1]), float(value)
    return max(low - value, value - high) > (high - low) / 2
