"""How far a mean over some rows may lie from the truth, when the rows come in related groups."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.numerics.moments import unit_of

Z = 1.959963984540054
Interval = tuple[float, float]


def student_t(freedom: float) -> float:
    """The two-sided 95% point. With t = sqrt(v) tan a, the density is a power of cos a."""
    angles = np.linspace(0, min(math.pi / 2, 9 / math.sqrt(freedom)), 8001)
    areas = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95, areas / areas[-1], angles[1:]))


@dataclass(frozen=True)
class Sample:
    """Rows that were drawn independently, or in whole groups. Either is a unit."""

    size: int
    weights: Floats | None = None
    groups: Ints | None = None  # from 0
    group_count: int = 0

    @classmethod
    def of(cls, size: int, weights: Floats | None, groups: Ints | None) -> "Sample":
        if groups is None or (sizes := np.bincount(groups)).max() == 1:
            return cls(size, weights)
        return cls(size, weights, groups, len(sizes))

    def among(self, rows: Mask) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return Sample(int(np.count_nonzero(rows)), weights, groups, self.group_count)

    @cached_property
    def shares(self) -> Floats | float:
        """Each row's share of the weight."""
        return 1 / self.size if self.weights is None else self.weights / self.weights.sum()

    @cached_property
    def unit_shares(self) -> Floats | float:
        if self.groups is None:
            return self.shares
        totals = np.bincount(self.groups, self.weights, self.group_count)
        return np.asarray(totals / totals.sum())

    @property
    def rows(self) -> float:
        """Kish's effective number."""
        return _effective(self.shares)

    @property
    def units(self) -> float:
        return _effective(self.unit_shares)

    def freedom(self, influences: Floats) -> float:
        """Satterthwaite's degrees: a variance that rests on a few units is itself unsure."""
        squares, most = influences**2, self.units - 1
        spread = float(squares @ squares)
        return max(min(2 * float(squares.sum()) ** 2 / spread, most) if spread > 0 else most, 1)

    def influences(self, values: Floats) -> Floats:
        """Each unit's part in the error of the mean. Their squares add up to its variance.

        A large unit pulls the mean towards itself, which Bell and McCaffrey's factor undoes.
        A single unit gives NaN.
        """
        parts: Floats = (values - np.average(values, weights=self.weights)) * self.shares
        if self.groups is not None:
            parts = np.asarray(np.bincount(self.groups, parts, self.group_count))
        rest = 1 - self.unit_shares
        parts /= np.sqrt(np.where(rest > 0, rest, np.nan))
        return parts

    def without_groups(self) -> "Sample":
        return Sample(self.size, self.weights)


def _effective(shares: Floats | float) -> float:
    return 1 / (shares if isinstance(shares, float) else float(shares @ shares))


def critical_value(freedom: float) -> float:
    return Z if math.isinf(freedom) else student_t(freedom)


def share_interval(share: float, hits: Mask, sample: Sample) -> Interval:
    """Wilson's. With groups, of as many rows as would vary as much, after Korn and Graubard."""
    rows, z = sample.rows, Z
    if sample.groups is not None:
        parts = sample.influences(hits.astype(np.float64))
        variance, z = float(parts @ parts), student_t(sample.freedom(parts))
        # Rows that all agree cannot show how alike a group's rows are, so each group counts once.
        alike = min(rows, share * (1 - share) / variance) if variance > 0 else rows
        rows = max(alike, sample.units) if 0 < share < 1 and variance >= 0 else sample.units
    center = share + z**2 / (2 * rows)
    reach = z * math.sqrt(share * (1 - share) / rows + z**2 / (4 * rows**2))
    low, high = ((center + sign * reach) / (1 + z**2 / rows) for sign in (-1, 1))
    return min(low, share), max(high, share)


def mean_interval(mean: float, values: Floats, sample: Sample) -> Interval | None:
    """Student's, bent by Hall's correction for skew: most samples lack a long tail's end."""
    parts = sample.influences(values)
    if not math.isfinite(largest := float(np.abs(parts).max())):
        return None
    if not largest:
        return mean, mean
    parts /= (unit := unit_of(0, largest))
    squares = parts**2
    variance = float(squares.sum())
    skew = float(squares @ parts) / math.pow(variance, 1.5)

    def bound(t: float) -> float:
        root = float(np.cbrt(1 + skew * (t - skew / 6)))
        return mean - math.sqrt(variance) * unit * 3 * (t - skew / 6) / (root**2 + root + 1)

    t = student_t(sample.freedom(parts))
    return bound(t), bound(-t)
