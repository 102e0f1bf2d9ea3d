"""Fences that follow a column's skew."""

from typing import Annotated

import numpy as np

from fecli.arrays import Floats
from fecli.numerics.moments import sorted_quantiles
from fecli.options import option
from fecli.stages.outliers.fences import FenceMethod

_ONE_IQR = 0.82  # the share of a normal column's side that lies within one IQR of the median
_TWO_IQRS = 0.993
_MOST_GROWTH = 1000


class Auto(FenceMethod, frozen=True, tag="auto"):
    """Values beyond fences that follow the column's skew, so that a long tail is no error.

    Each side of the median has its own spread, and its fence is where a lognormal tail of that
    lopsidedness would end. A fence then moves out for as long as the outer half of its reach
    holds 0.7% of the side's rows.
    """

    example = "houses.csv -t price"
    spread = "the range"

    threshold: Annotated[
        float, option("How far out an outlier is, as for iqr if the column were normal.", gt=0)
    ] = 2.5

    def fence(self, ordered: Floats) -> tuple[float, float]:
        median = float(sorted_quantiles(ordered, [0.5])[0])
        # Rows at the median are on neither side, so a mostly-zero column is judged by the rest.
        # Distances are halved so that they cannot overflow.
        below = median / 2 - ordered[: ordered.searchsorted(median)][::-1] / 2
        above = ordered[ordered.searchsorted(median, "right") :] / 2 - median / 2
        return median - 2 * self._reach(below, above), median + 2 * self._reach(above, below)

    def _reach(self, side: Floats, other: Floats) -> float:
        """The fence's distance from the median, given the rising distances on both sides."""
        steps = self.threshold + 0.5  # in IQRs from the median
        if len(side) <= len(other) / 10:  # so few rows may all be errors
            return steps * _distance(other, _ONE_IQR)
        spread = _distance(side, _ONE_IQR)
        if len(other) > len(side) / 10:
            growth = spread / (_distance(other, _ONE_IQR) or spread or 1)
        else:
            growth = min(spread / (_distance(side, 0.5) or spread or 1) - 1, _MOST_GROWTH) ** 2
        # In a lognormal tail each step is `growth` times as long as the one before.
        rate = np.log(np.clip(growth, 1 + 1e-15, _MOST_GROWTH))
        with np.errstate(over="ignore"):
            reach = spread * float(np.expm1(rate * steps) / np.expm1(rate))
        reach *= 1 + 3 / len(side)  # few rows say little of a tail
        while (wider := steps / 1.5 * _distance(_within(side, reach), _TWO_IQRS)) > reach:
            reach = wider
        return reach


def _within(distances: Floats, reach: float) -> Floats:
    return distances[: distances.searchsorted(reach, "right")]


def _distance(distances: Floats, share: float) -> float:
    """A quantile that is never interpolated, as the next value may be the error."""
    return float(distances[int(share * (len(distances) - 1))]) if len(distances) else 0.0
