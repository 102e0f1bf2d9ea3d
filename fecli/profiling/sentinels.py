"""Numbers that probably stand for a missing value, such as -1, -200 or 999."""

import re

from fecli.arrays import Floats
from fecli.numerics.distribution import Distribution
from fecli.table.formatting import number_name

_NINES = re.compile(r"-?99+(\.9+)?|-9")
_ROUND = re.compile(r"-\d00+")
_FEW_VALUES = 10  # a column of no more than these may be a scale, such as -1, 0, 1


def find_sentinels(column: Distribution) -> dict[str, int]:
    """The suspects among the least and the greatest value, each with its count."""
    if len(column) < 4:
        return {}
    values, counts = column.values, column.counts
    low, high = number_name(values[0]), number_name(values[-1])
    found = {}
    if _NINES.fullmatch(high) and _stands_apart(values[-1], values[1:-1]):
        found[high] = int(counts[-1])
    is_marker = _NINES.fullmatch(low) or (counts[0] > 1 and _ROUND.fullmatch(low))
    is_far = is_marker and _stands_apart(values[0], values[1:-1])
    is_usual = is_marker or (counts[0] > 1 and low == "-1" and len(column) > _FEW_VALUES)
    # The only negative value is suspect, unless it is just the tail of a run of whole numbers.
    is_tail = values[1] - 1 <= values[0] and counts[0] <= counts[1]
    if is_far or (is_usual and values[0] < 0 <= values[1] and not is_tail):
        found[low] = int(counts[0])
    return found


def _stands_apart(value: float, others: Floats) -> bool:
    """Whether the gap to the other values is over half their range."""
    low, high, value = float(others[0]), float(others[-1]), float(value)
    return max(low - value, value - high) > (high - low) / 2
