"""How much of a row's distance lies in each column of the matrix."""

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.numerics.em import Normal
from fecli.numerics.products import steady_product


def distance_parts(x: Floats, points: Floats, nearest: Ints, power: float = 2.0) -> Floats:
    """To the points that `nearest` lists for each row. A missing value has no part."""
    parts = np.zeros(x.shape)
    for rows in nearest.T:
        parts += np.fmax(np.abs(x - points[rows]), 0) ** min(power, 2)
    return parts


def normal_parts(normal: Normal, x: Floats, owners: Ints) -> Floats:
    parts = precision_parts(normal.complete(x) - normal.mean, normal.precision, owners)
    return np.where(np.isnan(x), 0, parts)


def precision_parts(offsets: Floats, precision: Floats, owners: Ints) -> Floats:
    """By how much the squared Mahalanobis distance falls when a column is left out.

    The 0/1 columns of one owner are left out together, and their parts add up to that fall.
    """
    whitener = np.zeros_like(precision)
    for owner in np.unique(owners):
        block = np.ix_(owners == owner, owners == owner)
        sizes, axes = np.linalg.eigh(precision[block])
        whitener[block] = axes / np.sqrt(np.where(sizes > 0, sizes, np.inf))
    return np.square(steady_product(offsets, precision @ whitener))


def rarity(shares: Floats) -> Floats:
    """Each category as a squared z-score: a normal value that far out is as much less likely."""
    squares: Floats = -2 * np.log(shares / shares.max(initial=0))
    return squares
