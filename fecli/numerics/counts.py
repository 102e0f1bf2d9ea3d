"""Bins, tables of counts, and what such tables tell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Counts, Floats, Ints
from fecli.numerics.moments import BLOCK, present, sorted_with_weights
from fecli.numerics.sorted_columns import SortedColumns

_FEW_EDGES = 100  # up to here, comparing with every edge beats a binary search


def frequency_edges(values: Floats, bins: int, weights: Floats | None = None) -> Floats:
    """The inner cuts of at most `bins` left-closed bins of equal counts, none of them empty."""
    ordered, weights = sorted_with_weights(values, weights)
    return sorted_frequency_edges(ordered, bins, weights)


def sorted_frequency_edges(ordered: Floats, bins: int, weights: Floats | None = None) -> Floats:
    if not len(ordered) or ordered[0] == ordered[-1]:
        return np.empty(0)
    column = SortedColumns(ordered[None], np.array([[len(ordered)]]))
    return present(column.frequency_edges(bins, weights)[0])


def bin_codes(values: Floats, edges: Floats) -> Ints:
    """Each value's left-closed bin, from 0, or -1 for a missing value. Few bins come as `int8`."""
    if len(edges) > _FEW_EDGES:
        return np.where(np.isnan(values), -1, edges.searchsorted(values, "right"))
    codes = np.empty(len(values), np.int8)
    for at in range(0, len(values), BLOCK):
        block, out = values[at : at + BLOCK], codes[at : at + BLOCK]
        np.negative(np.isnan(block).view(np.int8), out=out)
        for edge in edges:
            out += (block >= edge).view(np.int8)
    return codes


def class_codes(labels: Floats) -> Ints:
    """A target's class positions as integers, with -1 for a missing value."""
    codes: Ints = np.fmax(labels, -1, out=np.empty(len(labels), np.int32), casting="unsafe")
    return codes


def contingency(
    codes: Ints, size: int, classes: Ints, class_count: int, weights: Floats | None = None
) -> Counts:
    """Counts by code (rows) and class (columns).

    One more row comes last, for the code -1, a missing value. Rows of the class -1 are left out.
    """
    width = class_count + 1
    table = np.zeros((size + 1) * width, np.int64 if weights is None else np.float64)
    step = max(BLOCK, len(table))
    for at in range(0, len(codes), step):
        cells = np.multiply(codes[at : at + step], width, dtype=np.intp)
        cells += classes[at : at + step]
        cells += width + 1
        own = None if weights is None else weights[at : at + step]
        table += np.bincount(cells, own, len(table))
    return np.roll(table.reshape(-1, width)[:, 1:], -1, axis=0)


def evidence(counts: NDArray[Any], totals: NDArray[Any]) -> tuple[Floats, Floats]:
    """The weight of evidence of bins, and each one's part of the information value.

    The last axis holds negatives and positives. Half a row is added to each count, so that a
    pure bin stays finite. An empty bin, or a table of one class, gives no evidence.
    """
    negative, positive = ((counts[..., side] + 0.5) / max(totals[side], 1) for side in (0, 1))
    is_seen = (counts[..., 0] + counts[..., 1] > 0) & totals.all()
    weight = np.where(is_seen, np.log(positive / negative), 0.0)
    return weight, (positive - negative) * weight


def weight_of_evidence(table: Counts) -> Floats:
    """ln(share of positives / share of negatives) for each row of a two-class table."""
    return evidence(table, table.sum(axis=0))[0]


def information_value(table: Counts) -> float:
    return float(evidence(table, table.sum(axis=0))[1].sum())


def chi_square(table: Counts) -> tuple[float, int]:
    """Pearson's statistic and its degrees of freedom. Empty rows and columns do not count."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if not table.size:
        return 0.0, 0
    expected = np.outer(table.sum(axis=1) / table.sum(), table.sum(axis=0))
    statistic = (np.square(table - expected) / expected).sum()
    return float(statistic), (table.shape[0] - 1) * (table.shape[1] - 1)
