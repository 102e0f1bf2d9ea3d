"""The commonest code in each of many spans, in n log n steps however long the spans are."""

import numpy as np

from fecli.arrays import Ints
from fecli.numerics.spans import Spans


def span_modes(spans: Spans, codes: Ints) -> Ints:
    """Of several, the smallest; -1 for a span with no code of 0 or more.

    From span to span, a code's count changes only where one of its rows enters or leaves. So it
    has one count over each run of spans, and a span's mode is the best of the runs that hold it.
    """
    count, kinds = len(spans.starts), int(codes.max(initial=0)) + 1
    rows = np.flatnonzero(codes >= 0)
    owners = codes[rows].astype(np.int64) * (count + 1)
    enters, leaves = (each.searchsorted(rows, "right") for each in (spans.ends, spans.starts))
    changes = np.sort(np.append((owners + enters) * 2 + 1, (owners + leaves) * 2))
    held = np.cumsum((changes & 1) * 2 - 1)
    owners, places = np.divmod(changes >> 1, count + 1)
    runs = np.flatnonzero((held[:-1] > 0) & (places[1:] > places[:-1]))
    scores = held[runs] * kinds + (kinds - 1 - owners[runs])
    best = _best_covering(places[runs], places[runs + 1], scores, count)
    return np.where(best > 0, kinds - 1 - best % kinds, -1)


def _best_covering(starts: Ints, ends: Ints, scores: Ints, count: int) -> Ints:
    """Two blocks of 2**k places cover each run, and a block hands its best score to its halves."""
    best, powers = np.zeros(count, np.int64), np.frexp(ends - starts)[1] - 1
    for power in range(int(powers.max(initial=0)), -1, -1):
        size, own = 1 << power, np.flatnonzero(powers == power)
        best[size:] = np.maximum(best[size:], best[:-size])
        np.maximum.at(best, starts[own], scores[own])
        np.maximum.at(best, ends[own] - size, scores[own])
    return best
