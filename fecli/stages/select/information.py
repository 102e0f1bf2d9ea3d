"""Mutual information of a table of counts, and how much of it chance alone would give."""

import math

import numpy as np

from fecli.arrays import Counts, Floats, Ints

_SMALL_MEAN = 30  # the expected count up to which a cell's distribution is summed exactly
_STEPS = np.arange(100)  # far enough into that distribution's tail


def mutual_information(table: Counts) -> float:
    """In nats."""
    rows, columns = np.nonzero(table)
    counts, total = table[rows, columns], table.sum() or 1
    expected = table.sum(axis=1)[rows] / total * table.sum(axis=0)[columns]
    return max(float(counts @ np.log(counts / expected) / total), 0.0)


def chance_information(table: Counts) -> float:
    """The mean over all shuffles of the rows, as in Vinh, Epps and Bailey's adjusted index.

    The usual freedom / 2n is far off for sparse tables, which are the ones that need it.
    """
    if not freedom(table):
        return 0.0
    total = max(float(np.rint(table.sum())), 2)
    (a, a_repeats), (b, b_repeats) = (_distinct(table.sum(axis=axis)) for axis in (1, 0))
    a, b = np.meshgrid(a, b, indexing="ij")
    # For a cell's count k of mean m, E[k ln(k / m)] is about its variance over 2m.
    gains = (total - a) * (total - b) / (2 * total * (total - 1))
    small = a * b / total <= _SMALL_MEAN
    gains[small] = _exact_gains(a[small, None], b[small, None], total)
    return float(a_repeats @ gains @ b_repeats / total)


def net_information(table: Counts) -> tuple[float, bool]:
    """The information beyond chance, and whether that is over three of chance's deviations."""
    net = mutual_information(table) - chance_information(table)
    # 2n times the information is the G statistic, whose variance is twice its freedom.
    return net, bool(2 * table.sum() * net > 3 * math.sqrt(2 * freedom(table)) > 0)


def freedom(table: Counts) -> int:
    rows, columns = (max(int(table.any(axis=axis).sum()) - 1, 0) for axis in (1, 0))
    return rows * columns


def _distinct(margin: Counts) -> tuple[Floats, Ints]:
    """Only whole rows can be shuffled, so weights are rounded."""
    sizes, repeats = np.unique(np.rint(margin[margin > 0]).clip(1), return_counts=True)
    return sizes.astype(float), repeats


def _exact_gains(a: Floats, b: Floats, total: float) -> Floats:
    """E[k ln(k / m)] for a hypergeometric k, whose chances are built up from their ratios."""
    k = np.maximum(a + b - total, 0) + _STEPS
    ratios = (a - k) * (b - k) / ((k + 1) * (total - a - b + k + 1))
    chances = np.insert(ratios[:, :-1].cumprod(axis=1), 0, 1, axis=1)
    terms = k * np.log(np.maximum(k, 1) * total / (a * b))
    return np.average(terms, axis=1, weights=chances)
