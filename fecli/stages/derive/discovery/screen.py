"""Cheap tests of many candidates, so that the booster need try only a few."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from fecli.arrays import Floats, Ints

T = TypeVar("T")

LEAST_Z = 3.0
_BINS = 16
_PRIOR_ROWS = 3.0


class Screen:
    """How much the cells of a partition tell of some values, such as a model's residuals."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        """`values` has a column for each class. A row that has none counts for nothing."""
        weights = np.where(np.isnan(values[:, 0]), 0, weights)
        values = np.nan_to_num(values)
        centred = (values - weights @ values / (weights.sum() or 1)) * weights[:, None]
        self._values = np.ascontiguousarray(centred.T / (np.abs(centred).max() or 1))
        self._counted = 1.0 * (weights > 0)
        self._squares = np.square(self._values).sum(axis=0)
        self._fourths = np.square(self._squares)

    def measure(self, codes: Ints) -> tuple[float, float]:
        """The share of the variance that cells explain, and its z-score against chance.

        It sums the products of different rows in one cell, so small cells gain nothing by chance.
        """
        codes = codes.astype(np.intp, copy=False)
        shrink = 1 / (np.bincount(codes, self._counted) + _PRIOR_ROWS)
        squares = np.bincount(codes, self._squares)
        products = sum(np.square(np.bincount(codes, each)) for each in self._values) - squares
        pairs = np.square(squares) - np.bincount(codes, self._fourths)
        variance = 2 * float(pairs @ np.square(shrink)) / max(len(self._values) - 1, 1)
        explained = float(products @ shrink)
        return (
            (explained / squares.sum(), explained / variance**0.5) if variance > 1e-18 else (0, 0)
        )

    def z(self, codes: Ints) -> float:
        return self.measure(codes)[1]

    def share(self, codes: Ints) -> float:
        """It is 0 unless it is beyond chance."""
        share, z = self.measure(codes)
        return share if z > LEAST_Z else 0.0


def quantile_bins(values: Floats, bins: int = _BINS) -> Ints:
    """Missing values share the last code."""
    some = np.sort(values[:: len(values) // 1000 + 1])
    some = some[: np.count_nonzero(~np.isnan(some))]
    edges = some[np.arange(1, bins) * len(some) // bins] if len(some) else some
    codes: Ints = np.append(edges, np.inf).searchsorted(values)
    return codes


def best(scored: Iterable[tuple[float, T]], count: int, floor: float = LEAST_Z) -> list[T]:
    """The items with the highest scores above `floor`. Ties keep their order."""
    ranked = sorted((pair for pair in scored if pair[0] > floor), key=lambda pair: -pair[0])
    return [item for _, item in ranked[:count]]
