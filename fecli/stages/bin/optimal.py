"""The best of all cuttings of ordered cells, by dynamic programming.

A cut is the position of the first cell after it.
"""

from collections.abc import Callable

import numpy as np

from fecli.arrays import Counts, Floats, Ints
from fecli.numerics.counts import evidence

_ENDS = 64  # bins are priced for this many ends at a time, which stays in the cache


def cheapest_cuts(cost: Callable[[Ints], Floats], cells: int, bins: int) -> Ints:
    """The cuts of least total cost into at most `bins`; of equally good ones, the fewest.

    `cost(ends)[i, start]` prices the bin of the cells from `start` to just before `ends[i]`, for
    every start below the last end. It is infinite for a bin that is not allowed.
    """
    bins = min(bins, cells)
    least = np.full((bins + 1, cells + 1), np.inf)  # by number of bins, and where they end
    least[0, 0] = 0
    last_start = np.zeros(least.shape, np.intp)
    for first in range(1, cells + 1, _ENDS):
        ends = np.arange(first, min(first + _ENDS, cells + 1))
        costs = cost(ends)
        for count in range(1, bins + 1):
            totals = costs + least[count - 1, : ends[-1]]
            last_start[count, ends] = starts = totals.argmin(axis=1)
            least[count, ends] = totals[ends - first, starts]
    fewest = int(np.argmax(least[:, -1] <= least[:, -1].min() * (1 + 1e-12)))
    cuts = [cells]
    for count in range(fewest, 1, -1):
        cuts.append(last_start[count, cuts[-1]])
    return np.array(cuts[:0:-1], np.intp)


def monotonic_cuts(before: Counts, totals: Counts, bins: int | None, least_rows: int) -> Ints:
    """The cuts of greatest information value whose event rate only rises or only falls.

    `before[i]` counts the negatives and positives in the cells before i.
    """
    rows = before.sum(axis=1)
    has_room = (rows >= least_rows) & (rows[-1] - rows >= least_rows)
    excess = before[:, 1] * rows[-1] - before[-1, 1] * rows
    found = []
    for side in (1, -1):
        # If the rate rises, it is below the overall one up to every cut, and so the reverse.
        places = np.array([0, *np.flatnonzero(has_room & (excess * side < 0)), len(rows) - 1])
        counts, whole = before[places, ::side], totals[::side]
        value, cuts = _rising_cuts(counts, whole, None, least_rows)
        if bins and len(cuts) >= bins:
            value, cuts = _rising_cuts(counts, whole, bins, least_rows)
        found.append((value, places[cuts]))
    return max(found, key=lambda each: each[0])[1]


def _rising_cuts(
    before: Counts, totals: Counts, bins: int | None, least_rows: int
) -> tuple[float, list[int]]:
    """A chain of bins may go on with any of a higher rate, so its state is its last bin.

    With a limit there is a layer of states for each number of bins; without, one feeds itself.
    """
    rows, last = before.sum(axis=1), len(before) - 1
    if last == 1:
        return -np.inf, []
    step = 1 if bins else 0
    # The bins that end at `end` have the slots from offsets[end], one for each start.
    offsets = np.append(0, np.arange(last + 1).cumsum())
    best = np.full((bins or 1, offsets[-1]), -np.inf)

    def rates(start: int | slice, end: int | slice) -> Floats:
        shares: Floats = (before[end, 1] - before[start, 1]) / (rows[end] - rows[start])
        return shares

    for start in range(last):
        ends = slice(rows.searchsorted(rows[start] + least_rows), last + 1)
        gains = evidence(before[ends] - before[start], totals)[1]
        if start == 0:
            best[0, offsets[ends]] = gains
            continue
        earlier = rates(slice(start), start)
        order = earlier.argsort()
        leading = np.full((len(best) - step, start + 1), -np.inf)
        chains = best[: len(leading), offsets[start] + order]
        np.maximum.accumulate(chains, axis=1, out=leading[:, 1:])
        lower = earlier[order].searchsorted(rates(start, ends))
        best[step:, offsets[ends] + start] = leading[:, lower] + gains

    finals = best[:, offsets[last] :]
    layer, start = divmod(int(finals.argmax()), last)
    end, cuts = last, list[int]()
    while start:
        cuts.insert(0, start)
        layer -= step
        fits = rates(slice(start), start) < rates(start, end)
        chains = np.where(fits, best[layer, offsets[start] : offsets[start + 1]], -np.inf)
        start, end = int(chains.argmax()), start
    return float(finals.max()), cuts
