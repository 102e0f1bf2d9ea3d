"""Cuts found step by step, from the class counts of ordered cells: ChiMerge and MDLP.

A cut is the position of the first cell after it.
"""

import heapq
import math
from itertools import pairwise

import numpy as np

from fecli.arrays import Counts, Ints
from fecli.stages.bin.pre_bins import total_entropy


def chimerge_cuts(table: Counts, critical: float, bins: int, least_rows: int) -> Ints:
    """Kerber's merging, after which bins that are too small join their most similar neighbour."""
    cells: list[list[float]] = table.tolist()
    cuts = list(range(1, len(cells)))
    scores = [_chi_square(left, right) for left, right in pairwise(cells)]

    def borders(at: int) -> range:
        """The scores on either side of a bin."""
        return range(max(at - 1, 0), min(at + 1, len(scores)))

    def merge(at: int) -> None:
        cells[at : at + 2] = [[a + b for a, b in zip(cells[at], cells[at + 1], strict=True)]]
        del cuts[at], scores[at]
        for near in borders(at):
            scores[near] = _chi_square(cells[near], cells[near + 1])

    while scores and ((least := min(scores)) < critical or len(cells) > bins):
        merge(scores.index(least))
    while scores and sum(smallest := min(cells, key=sum)) < least_rows:
        merge(min(borders(cells.index(smallest)), key=scores.__getitem__))
    return np.array(cuts, np.intp)


def _chi_square(left: list[float], right: list[float]) -> float:
    """Pearson's statistic for two bins, rounded so that equal ones tie."""
    m, n = sum(left), sum(right)
    total = sum([(a * n - b * m) ** 2 / (a + b) for a, b in zip(left, right, strict=True) if a + b])
    return round(total / (m * n or 1), 9)


def mdlp_cuts(before: Counts, bins: int, least_rows: int) -> Ints:
    """Fayyad and Irani's recursive cuts, the greatest gain first, until there are `bins`.

    `before[i]` counts each class in the cells before i.
    """
    cuts: list[int] = []
    offers: list[tuple[float, int, int, int]] = []
    spans = [(0, len(before) - 1)]
    while len(cuts) + 1 < bins:
        for start, end in spans:
            if found := _best_cut(before[start : end + 1] - before[start], least_rows):
                gain, place = found
                heapq.heappush(offers, (-gain, start, start + place, end))
        if not offers:
            break
        _, start, cut, end = heapq.heappop(offers)
        cuts.append(cut)
        spans = [(start, cut), (cut, end)]
    return np.array(sorted(cuts), np.intp)


def _best_cut(before: Counts, least_rows: int) -> tuple[float, int] | None:
    """The gain in bits and the place of the best cut, if it pays for its own description."""
    whole, sizes = before[-1], before.sum(axis=1)
    bits = total_entropy(sizes, before.T) + total_entropy(sizes[-1] - sizes, (whole - before).T)
    bits[np.minimum(sizes, sizes[-1] - sizes) < least_rows] = np.inf
    cut = int(bits.round(9).argmin())
    if np.isinf(bits[cut]):
        return None
    parts = np.stack([whole, before[cut], whole - before[cut]], axis=1)
    rows, classes = parts.sum(axis=0), np.count_nonzero(parts, axis=0)
    totals = total_entropy(rows, parts)
    joined, left, right = classes * totals / rows
    price = math.log2(sizes[-1] - 1) + math.log2(3 ** int(classes[0]) - 2) - joined + left + right
    gain = float(totals[0] - bits[cut])
    return (gain, cut) if gain > price else None
