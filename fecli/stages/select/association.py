"""How much of one column's variance another explains, for numbers and categories alike."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Categories, Target, Values, distinct_codes
from fecli.data.change import is_missing
from fecli.numerics.counts import class_codes
from fecli.numerics.moments import BLOCK, bounds, count_rows, mean_and_std, unit_of, weighed
from fecli.numerics.tails import f_tail

Blocks = Iterator[tuple[Floats, Floats]]  # values, and the same times their rows' weights


@dataclass(frozen=True)
class Association:
    """A linear model's R², on the rows where both columns have a value."""

    share: float = 0.0
    dof: int = 0
    residual_dof: float = 0
    sign: float = 0.0  # of the correlation, if both are numbers

    @property
    def is_testable(self) -> bool:
        return self.dof > 0 and self.residual_dof > 0

    @property
    def adjusted(self) -> float:
        """The share minus what chance would give, which is much for a column of many categories."""
        if not self.is_testable:
            return 0.0
        return max(self.share - (1 - self.share) * self.dof / self.residual_dof, 0.0)

    @property
    def correlation(self) -> float:
        """Absolute; for more than two categories, corrected for chance."""
        return math.sqrt(self.share if self.dof == 1 else self.adjusted)

    @property
    def f_statistic(self) -> float:
        if not self.is_testable:
            return 0.0
        unexplained = max(1 - self.share, sys.float_info.epsilon)
        return self.share / self.dof / (unexplained / self.residual_dof)

    def p_value(self) -> float:
        return f_tail(self.f_statistic, self.dof, self.residual_dof) if self.is_testable else 1.0


def target_column(batch: Batch, target: Target) -> Values:
    """Two classes explain as much when they are taken for the numbers 0 and 1."""
    values = target.values(batch)
    return Categories(class_codes(values), target.classes) if len(target.classes) > 2 else values


def associate(
    first: Values, second: Values, by_rank: bool = False, weights: Floats | None = None
) -> Association:
    missing = is_missing(first) | is_missing(second)
    if missing.all():
        return Association()
    if missing.any():
        first, second = first[~missing], second[~missing]
        weights = None if weights is None else weights[~missing]
    deviations = partial(_deviations, by_rank=by_rank, weights=weights)
    if isinstance(first, Categories) and isinstance(second, Categories):
        return _of_categories(first.compact(), second.compact(), weights)
    if isinstance(first, Categories):
        return _of_groups(first.compact(), deviations(second), weights)
    if isinstance(second, Categories):
        return _of_groups(second.compact(), deviations(first), weights)
    return _of_numbers(deviations(first), deviations(second), count_rows(first, weights))


def _of_numbers(first: Blocks, second: Blocks, rows: float) -> Association:
    """The square of Pearson's correlation."""
    pairs = zip(first, second, strict=True)
    sums = [(wa.sum(), wb.sum(), wa @ a, wb @ b, wa @ b) for (a, wa), (b, wb) in pairs]
    x, y, xx, yy, xy = np.sum(sums, axis=0).tolist()
    covariance, scatter = xy - x * y / rows, (xx - x * x / rows) * (yy - y * y / rows)
    return Association(_share(covariance**2, scatter), 1, rows - 2, float(np.sign(covariance)))


def _of_groups(groups: Categories, blocks: Blocks, weights: Floats | None) -> Association:
    """The squared correlation ratio."""
    rows, size, counts = count_rows(groups, weights), len(groups.names), groups.weighed(weights)
    sums, squares = np.zeros(size), 0.0
    for at, (block, weighted) in zip(range(0, len(groups), BLOCK), blocks, strict=True):
        sums += np.bincount(groups.codes[at : at + BLOCK], weighted, size)
        squares += float(weighted @ block)
    mean = sums.sum() / rows
    between = np.square(sums / counts - mean) @ counts
    return Association(_share(between, squares - rows * mean**2), size - 1, rows - size)


def _of_categories(first: Categories, second: Categories, weights: Floats | None) -> Association:
    """Cramér's V², with the degrees of freedom of Pillai's trace. Empty cells are never built."""
    fewer, more = sorted([len(first.names), len(second.names)])
    if fewer < 2:
        return Association()
    cells, codes = distinct_codes(first.codes * float(len(second.names)) + second.codes)
    rows, columns = np.divmod(cells.astype(np.int64), len(second.names))
    counts = np.bincount(codes, weights)
    down, across = first.weighed(weights)[rows], second.weighed(weights)[columns]
    trace = float((counts / down) @ (counts / across)) - 1
    freedoms = (fewer - 1) * (more - 1), (fewer - 1) * (count_rows(first, weights) - more)
    return Association(_share(trace, fewer - 1), *freedoms)


def _share(part: float, whole: float) -> float:
    """From 0 to 1, whatever rounding did."""
    return min(max(float(part / whole), 0.0), 1.0) if whole > 0 else 0.0


def standardized(numbers: Floats) -> Floats:
    mean, std = mean_and_std(numbers, ddof=0)
    return (numbers / 2 - mean / 2) / (std / 2 or 1)  # the difference of halves cannot overflow


def _deviations(values: Values, by_rank: bool, weights: Floats | None) -> Blocks:
    """The values in blocks that stay in the cache, in a unit in which squares cannot overflow.

    They are measured from the first block's mean, which is near enough for sums of squares to keep
    their digits, and saves a pass.
    """
    numbers = np.asarray(values, float)
    if by_rank:
        numbers = _ranks(distinct_codes(numbers)[1], weights)
    unit = unit_of(*bounds(numbers))
    center = mean_and_std(numbers[:BLOCK])[0] / unit
    for at in range(0, len(numbers), BLOCK):
        block = numbers[at : at + BLOCK] / unit
        block -= center
        yield block, weighed(block, None if weights is None else weights[at : at + BLOCK])


def _ranks(codes: Ints, weights: Floats | None) -> Floats:
    """Equal values share their mean rank."""
    counts = np.bincount(codes, weights)
    ranks: Floats = counts.cumsum() - counts / 2
    return ranks.take(codes)
