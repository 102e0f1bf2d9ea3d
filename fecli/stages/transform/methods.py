"""What all transforms share, and those that need no search."""

import math
from typing import Annotated, Literal

import numpy as np

from fecli.data import Batch, Context
from fecli.numerics.distribution import Distribution
from fecli.numerics.moments import shape_of
from fecli.options import option
from fecli.stages.columnwise import ColumnFit, Skip, fit_each
from fecli.stages.common.curves import Logarithm, Shift, settle_shift
from fecli.stages.method import ColumnMethod, Fit
from fecli.stages.transform.rules import Polyline, Root, Shape, Shapes

_KNOTS = 2000


class Transform(ColumnMethod, frozen=True):
    stage = "transform"
    weighting = "native"

    def shape(self, column: Distribution, batch: Batch, name: str) -> ColumnFit[Shape]:
        raise NotImplementedError

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        def fit_column(name: str) -> ColumnFit[Shape] | Skip:
            column = Distribution.of(batch.numbers(name), batch.weights)
            with np.errstate(all="ignore"):
                fit = self.shape(column, batch, name)
                after = fit.rule.forward(column.values)
            if not np.isfinite(after).all():
                return Skip("overflow", "the results would overflow a float, so it is skipped.")
            fit.findings["skew_before"] = shape_of(column.values, column.counts).skew
            fit.findings["skew_after"] = shape_of(after, column.counts).skew
            return fit

        return fit_each(Shapes, batch, columns, fit_column)


class Log(Transform, frozen=True, tag="log"):
    """The natural logarithm, or the one to --base.

    A column with zeros is shifted by 1, and negative values need --shift. A new value out of range
    is clipped to the training minimum.
    """

    term = "对数变换"
    example = "flows.csv -t attack -c 'bytes_*'"

    base: Annotated[
        float | Literal["e"], option("The base of the logarithm.", metavar="N", gt=1)
    ] = "e"
    shift: Shift = None

    def shape(self, column: Distribution, batch: Batch, name: str) -> ColumnFit[Shape]:
        low = float(column.values[0])
        shift = settle_shift(batch, name, low, self.shift)
        base = math.e if self.base == "e" else self.base
        return ColumnFit(Logarithm(shift, low, base), {"shift": shift})


class Sqrt(Transform, frozen=True, tag="sqrt"):
    """The square root, which suits counts.

    Negative values need --shift. A new value out of range is clipped to the training minimum.
    """

    example = "flows.csv -t attack -c packets"

    shift: Shift = None

    def shape(self, column: Distribution, batch: Batch, name: str) -> ColumnFit[Shape]:
        low = float(column.values[0])
        shift = settle_shift(batch, name, low, self.shift, takes_zero=True)
        return ColumnFit(Root(shift, low), {"shift": shift})


class Quantile(Transform, frozen=True, tag="quantile"):
    """Each value's rank, from 0 to 1, or with --normal the normal score of (rank - ½) / n.

    Ties share their mean rank. The recipe holds up to 2,000 of the column's values; others are
    interpolated, and those beyond the training range get the outermost result.
    """

    example = "flows.csv -t attack -c duration,bytes_in --normal"

    normal: Annotated[bool, option("Map to a standard normal, not a uniform, shape.")] = False

    def shape(self, column: Distribution, batch: Batch, name: str) -> ColumnFit[Shape]:
        rows = column.counts.sum().item()
        ranks = column.counts.cumsum() - (column.counts + 1) / 2  # from 0
        kept = np.arange(len(column))
        if len(column) > _KNOTS:
            # Crowded towards the tails, and in pairs, so that a jump at a common value stays sharp.
            marks = (1 - np.cos(np.linspace(0, np.pi, _KNOTS // 2))) / 2 * (rows - 1)
            above = ranks.searchsorted(marks).clip(1, len(column) - 1)
            kept = np.union1d(above - 1, above)
        if self.normal:
            from statistics import NormalDist

            shares = ((ranks[kept] + 0.5) / rows).clip(1e-16, 1 - 1e-16)
            scores = np.array([*map(NormalDist().inv_cdf, shares.tolist())])
        else:
            # An end that weighs under 1 has a rank outside 0 to n - 1.
            first, last = min(ranks[0], 0), max(ranks[-1], rows - 1)
            scores = (ranks[kept] - first) / (last - first or 1)
        return ColumnFit(
            Polyline(column.values[kept], scores), {"approximate": len(column) > _KNOTS}
        )
