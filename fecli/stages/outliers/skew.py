"""Fences that follow a column's skew."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from fecli.arrays import Floats
from fecli.numerics.moments import count_rows, sorted_quantiles
from fecli.options import option
from fecli.stages.outliers.fences import FenceMethod

_ONE_IQR = 0.82  # the share of a normal column's side that lies within one IQR of the median
_TWO_IQRS = 0.993
_MOST_GROWTH = 1000


@dataclass(frozen=True)
class _Side:
    """The rising distances from the median, on one side of it."""

    distances: Floats
    weights: Floats | None

    @property
    def rows(self) -> float:
        return count_rows(self.distances, self.weights)

    def within(self, reach: float) -> "_Side":
        end = self.distances.searchsorted(reach, "right")
        return _Side(self.distances[:end], None if self.weights is None else self.weights[:end])

    def distance(self, share: float) -> float:
        """A quantile that is never interpolated, as the next value may be the error."""
        if not len(self.distances):
            return 0.0
        place = int(share * (self.rows - 1))
        if self.weights is not None:
            place = int(self.weights.cumsum()[:-1].searchsorted(place, "right"))
        return float(self.distances[place])


class Auto(FenceMethod, frozen=True, tag="auto"):
    """Values beyond fences that follow the column's skew, so that a long tail is not flagged.

    Each side of the median has its own spread, and its fence is where a lognormal tail with the
    same skew would end. A fence then moves outward while 0.7% of that side's rows lie in the outer
    half of its distance from the median.
    """

    example = "houses.csv -t price"
    spread = "the range"

    threshold: Annotated[
        float,
        option(
            "How far out a value must be to be an outlier. On a normal column it matches iqr's.",
            gt=0,
        ),
    ] = 2.5

    def fence(self, ordered: Floats, weights: Floats | None = None) -> tuple[float, float]:
        median = float(sorted_quantiles(ordered, [0.5], weights)[0])
        # Rows at the median are on neither side, so a mostly-zero column is judged by the rest.
        # Distances are halved so that they cannot overflow.
        lower = slice(ordered.searchsorted(median))
        upper = slice(ordered.searchsorted(median, "right"), None)
        below = _Side(
            median / 2 - ordered[lower][::-1] / 2, None if weights is None else weights[lower][::-1]
        )
        above = _Side(ordered[upper] / 2 - median / 2, None if weights is None else weights[upper])
        return median - 2 * self._reach(below, above), median + 2 * self._reach(above, below)

    def _reach(self, side: _Side, other: _Side) -> float:
        """The fence's distance from the median, given the rising distances on both sides."""
        steps = self.threshold + 0.5  # in IQRs from the median
        if side.rows <= other.rows / 10:  # so few rows may all be errors
            return steps * other.distance(_ONE_IQR)
        spread = side.distance(_ONE_IQR)
        if other.rows > side.rows / 10:
            growth = spread / (other.distance(_ONE_IQR) or spread or 1)
        else:
            growth = min(spread / (side.distance(0.5) or spread or 1) - 1, _MOST_GROWTH) ** 2
        # In a lognormal tail each step is `growth` times as long as the one before.
        rate = np.log(np.clip(growth, 1 + 1e-15, _MOST_GROWTH))
        with np.errstate(over="ignore"):
            reach = spread * float(np.expm1(rate * steps) / np.expm1(rate))
        reach *= 1 + 3 / max(side.rows, 1)  # few rows say little of a tail
        while (wider := steps / 1.5 * side.within(reach).distance(_TWO_IQRS)) > reach:
            reach = wider
        return reach
