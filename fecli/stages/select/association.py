"""How much of one column's variance another explains, for numbers and levels alike."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.numerics.f_test import f_tail
from fecli.numerics.moments import BLOCK, mean_and_std
from fecli.table.batch import Batch
from fecli.table.change import Values
from fecli.table.levels import Levels, distinct_codes
from fecli.table.target import Target


@dataclass(frozen=True)
class Association:
    """A linear model's R², on the rows where both columns have a value."""

    share: float = 0.0
    dof: int = 0
    residual_dof: int = 0
    sign: float = 0.0  # of the correlation, if both are numbers

    @property
    def is_testable(self) -> bool:
        return self.dof > 0 and self.residual_dof > 0

    @property
    def adjusted(self) -> float:
        """The share net of chance, which would give much to a column of many levels."""
        if not self.is_testable:
            return 0.0
        return max(self.share - (1 - self.share) * self.dof / self.residual_dof, 0.0)

    @property
    def correlation(self) -> float:
        """Absolute; for more than two levels, net of chance."""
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
    values = target.values(batch)
    return Levels(values.astype(np.int32), target.classes) if target.classes else values


def associate(first: Values, second: Values, by_rank: bool = False) -> Association:
    gaps = _gaps(first) | _gaps(second)
    if gaps.all():
        return Association()
    if gaps.any():
        first, second = first[~gaps], second[~gaps]
    if isinstance(first, Levels) and isinstance(second, Levels):
        return _of_levels(first.compact(), second.compact())
    if isinstance(first, Levels):
        return _of_groups(first.compact(), _scores(second, by_rank))
    if isinstance(second, Levels):
        return _of_groups(second.compact(), _scores(first, by_rank))
    r = float(sum(map(np.vdot, _scores(first, by_rank), _scores(second, by_rank)))) / len(first)
    return Association(min(r * r, 1.0), 1, len(first) - 2, float(np.sign(r)))


def _of_groups(groups: Levels, scores: Iterator[Floats]) -> Association:
    """The squared correlation ratio."""
    rows, size = len(groups), len(groups.names)
    blocks = zip(range(0, rows, BLOCK), scores, strict=True)
    sums = sum(np.bincount(groups.codes[at : at + BLOCK], block, size) for at, block in blocks)
    between = float(np.square(sums) @ (1 / groups.counts))
    return Association(min(between / rows, 1.0), size - 1, rows - size)


def _of_levels(first: Levels, second: Levels) -> Association:
    """Cramér's V², with the degrees of freedom of Pillai's trace. Empty cells are never built."""
    fewer, more = sorted([len(first.names), len(second.names)])
    if fewer < 2:
        return Association()
    cells, codes = distinct_codes(first.codes * float(len(second.names)) + second.codes)
    rows, columns = np.divmod(cells.astype(np.int64), len(second.names))
    counts = np.bincount(codes)
    trace = float((counts / first.counts[rows]) @ (counts / second.counts[columns])) - 1
    share = min(max(trace / (fewer - 1), 0.0), 1.0)
    return Association(share, (fewer - 1) * (more - 1), (fewer - 1) * (len(first) - more))


def _gaps(values: Values) -> Mask:
    return values.missing if isinstance(values, Levels) else np.isnan(values)


def standardized(values: Values) -> Floats:
    return np.concatenate(list(_scores(values, by_rank=False)))


def _scores(values: Values, by_rank: bool) -> Iterator[Floats]:
    """The standardised values, in blocks that stay in the cache."""
    numbers = np.asarray(values, float)
    if by_rank:
        numbers = _ranks(distinct_codes(numbers)[1])
    mean, std = mean_and_std(numbers, ddof=0)
    for at in range(0, len(numbers), BLOCK):
        scores = numbers[at : at + BLOCK] / 2  # the difference of halves cannot overflow
        scores -= mean / 2
        scores /= std / 2 or 1
        yield scores


def _ranks(codes: Ints) -> Floats:
    """Equal values share their mean rank."""
    counts = np.bincount(codes)
    ranks: Floats = counts.cumsum() - counts / 2
    return ranks.take(codes)
