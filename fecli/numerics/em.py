"""The multivariate normal of rows with missing values, by expectation-maximisation."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.numerics.copies import Copies
from fecli.numerics.moments import mean_and_std
from fecli.numerics.products import steady_product
from fecli.progress import track

RIDGE = 1e-8  # of each variance; it lets constant and collinear columns be inverted
MOST_ITERATIONS = 500
_BLOCK_CELLS = 1 << 20


class Normal(msgspec.Struct, frozen=True, dict=True):
    mean: Floats
    covariance: Floats
    ridge: Floats  # added to the variances before they are inverted

    @cached_property
    def precision(self) -> Floats:
        covariance = self.covariance + np.diag(self.ridge)
        units = np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
        precision: Floats = np.linalg.inv(covariance / units) / units
        return precision

    def marginal(self, width: int) -> "Normal":
        """That of the first columns."""
        return Normal(self.mean[:width], self.covariance[:width, :width], self.ridge[:width])

    def complete(self, x: Floats) -> Floats:
        """The rows, with conditional means for their missing values."""
        if not (missing := np.isnan(x)).any():
            return x
        filled = np.where(missing, self.mean, x)
        _MissingPatterns(missing).expect(filled, self, steady_product)
        return filled

    def mahalanobis(self, x: Floats) -> Floats:
        """Each row's squared distance from the mean, in the columns that it has."""
        squares = np.empty(len(x))
        step = _BLOCK_CELLS // (x.shape[1] + 1) // 8 + 64
        for at in range(0, len(x), step):
            offsets = np.subtract(self.complete(x[at : at + step]), self.mean, order="C")
            pulls = steady_product(offsets, self.precision)
            squares[at : at + step] = np.einsum("ij,ij->i", pulls, offsets)
        return np.maximum(squares, 0)

    def log_density(self, x: Floats) -> Floats:
        """Each row's, in the columns that it has."""
        missing = np.isnan(x)
        volumes = np.full(len(x), -np.linalg.slogdet(self.precision)[1])
        for block in _MissingPatterns(missing).blocks:
            volumes[block.rows] += np.linalg.slogdet(self.precision[block.square])[1][block.sets]
        constant = (x.shape[1] - missing.sum(axis=1)) * math.log(2 * math.pi)
        densities: Floats = -(constant + volumes + self.mahalanobis(x)) / 2
        return densities


@dataclass(frozen=True)
class _Block:
    """Rows with the same number of missing values, whose small systems are solved in one call."""

    rows: Ints
    sets: Ints  # each row's pattern
    columns: Ints  # the columns that each pattern lacks

    @property
    def square(self) -> tuple[Ints, Ints]:
        return self.columns[:, :, None], self.columns[:, None, :]


class _MissingPatterns:
    def __init__(self, missing: Mask) -> None:
        self.columns = np.flatnonzero(missing.any(axis=0))
        self.blocks = []
        counts = missing.sum(axis=1)
        for count in np.unique(counts[counts > 0]).tolist():
            alike, step = np.flatnonzero(counts == count), _BLOCK_CELLS // count**2 + 1
            for rows in (alike[at : at + step] for at in range(0, len(alike), step)):
                columns = np.nonzero(missing[rows])[1].reshape(-1, count)
                patterns = Copies.find(columns)
                self.blocks.append(_Block(rows, patterns.sets, columns[patterns.first]))

    def expect(self, filled: Floats, normal: Normal, product: Callable[..., Floats]) -> Floats:
        """Move the fills to their conditional means, and give their summed covariance.

        With the precision matrix P, the missing values m of a row have covariance inv(P[m, m]), and
        one Newton step from any fill lands on their mean.
        """
        rows_of_precision = normal.precision[self.columns].T
        slopes = product(filled, rows_of_precision) - product(normal.mean[None], rows_of_precision)
        places = np.searchsorted(self.columns, np.arange(filled.shape[1]))
        doubt = np.zeros_like(normal.covariance)
        for block in self.blocks:
            covariances = np.linalg.inv(normal.precision[block.square])
            rows, columns = block.rows[:, None], block.columns[block.sets]
            pulls = slopes[rows, places[columns]]
            filled[rows, columns] -= np.einsum("rij,rj->ri", covariances[block.sets], pulls)
            np.add.at(doubt, block.square, covariances * np.bincount(block.sets)[:, None, None])
        return doubt


def standard_units(columns: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, with 0 and 1 for those that it does not have."""
    moments = [(0, 0) if np.isnan(column).all() else mean_and_std(column, 0) for column in columns]
    means, deviations = np.array(moments, np.float64).reshape(-1, 2).T
    return means.copy(), np.where(deviations > 0, deviations, 1)


def fit_normal(x: Floats, tolerance: float, ridge: Floats | float = RIDGE) -> tuple[Normal, int]:
    """The maximum-likelihood estimate, and the iterations that it took.

    It ends when no mean or covariance moves by more than the tolerance, in standard units.
    """
    missing = np.isnan(x)
    center, unit = standard_units(x.T)
    is_incomplete = missing.any(axis=1)
    filled = np.nan_to_num((x[is_incomplete] - center) / unit, copy=False)
    pattern = _MissingPatterns(missing[is_incomplete])
    sums, products = np.zeros(x.shape[1]), np.zeros((x.shape[1],) * 2)
    for part in np.array_split(np.flatnonzero(~is_incomplete), x.size // _BLOCK_CELLS + 1):
        complete = (x[part] - center) / unit
        sums += complete.sum(axis=0)
        products += complete.T @ complete
    own, incomplete = filled.T @ filled, pattern.columns
    normal = Normal(sums * 0, np.eye(len(sums)), np.full(len(sums), ridge))
    iterations = 0
    for _ in track(range(MOST_ITERATIONS), "Fitting a normal", None):
        doubt = pattern.expect(filled, normal, np.matmul)
        own[:, incomplete] = filled.T @ filled[:, incomplete]
        own[incomplete] = own[:, incomplete].T
        mean = (sums + filled.sum(axis=0)) / len(x)
        covariance = (products + own + (doubt + doubt.T) / 2) / len(x) - np.outer(mean, mean)
        moved = np.abs(np.vstack([mean - normal.mean, covariance - normal.covariance]))
        normal, iterations = Normal(mean, covariance, normal.ridge), iterations + 1
        if not len(incomplete) or moved.max() <= tolerance:
            break
    covariance = normal.covariance * np.outer(unit, unit)
    return Normal(center + normal.mean * unit, covariance, normal.ridge * unit**2), iterations
