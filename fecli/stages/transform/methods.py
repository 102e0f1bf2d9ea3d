"""The five transforms."""

import math
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.numerics.distribution import Distribution
from fecli.numerics.moments import skewness
from fecli.options import option
from fecli.stages.columnwise import ColumnFit, Skip, fit_each
from fecli.stages.curves import Logarithm, Shift, settle_shift
from fecli.stages.method import ColumnMethod, Fit
from fecli.stages.transform.likelihood import CELLS, LIMIT, likeliest_power
from fecli.stages.transform.rules import Polyline, PositivePower, Root, Shape, Shapes, SignedPower
from fecli.table.batch import Batch
from fecli.table.context import Context

Shaped = tuple[Shape, dict[str, Any]]  # the curve, and its findings


class Transform(ColumnMethod, frozen=True):
    def shape(self, column: Distribution, batch: Batch, name: str) -> Shaped:
        raise NotImplementedError

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        def fit_column(name: str) -> ColumnFit[Shape] | Skip:
            column = Distribution.of(batch.numbers(name))
            with np.errstate(all="ignore"):
                curve, findings = self.shape(column, batch, name)
                after = curve.forward(column.values)
            if not np.isfinite(after).all():
                return Skip("overflow", "the results would overflow a float, so it is skipped.")
            findings["skew_before"] = skewness(column.values, column.counts)
            findings["skew_after"] = skewness(after, column.counts)
            return ColumnFit(curve, findings)

        return fit_each(Shapes, batch, columns, fit_column)


class PowerTransform(Transform, frozen=True):
    power: Annotated[
        float | None, option("The power. By default, the likeliest.", ge=-LIMIT, le=LIMIT)
    ] = msgspec.field(default=None, name="lambda")

    def choose_power(self, column: Distribution, logs: Floats, is_mirrored: bool) -> float:
        if self.power is not None:
            return self.power
        return likeliest_power(Distribution(logs, column.counts), is_mirrored)

    def describe(self, column: Distribution, curve: PositivePower | SignedPower) -> dict[str, Any]:
        is_condensed = self.power is None and len(column) > CELLS
        return {"lambda": curve.power, "scale": curve.scale, "approximate": is_condensed}


class YeoJohnson(PowerTransform, frozen=True, tag="yeojohnson"):
    """A power for numbers of any sign: ((x + 1)^λ - 1) / λ, mirrored with 2 - λ below zero.

    λ is the one of greatest normal likelihood within ±5. Where it would merge distinct values, the
    column is first divided by the geometric mean of its magnitudes, reported as scale. The result
    is not standardised.
    """

    example = "flows.csv -t attack"

    def shape(self, column: Distribution, batch: Batch, name: str) -> Shaped:
        curve = self._curve(column, 1.0)
        if _merges(curve, column.values):
            sized = column.values != 0
            logs = np.log(np.abs(column.values[sized]))
            curve = self._curve(column, math.exp(np.average(logs, weights=column.counts[sized])))
        return curve, self.describe(column, curve)

    def _curve(self, column: Distribution, scale: float) -> SignedPower:
        logs = np.copysign(np.log1p(np.abs(column.values) / scale), column.values)
        return SignedPower(self.choose_power(column, logs, is_mirrored=True), scale)


class BoxCox(PowerTransform, frozen=True, tag="boxcox"):
    """A power for positive numbers: (x^λ - 1) / λ, or log x where λ is 0.

    λ is the one of greatest normal likelihood within ±5. Zeros bring a shift of 1, and negative
    values need --shift. Where λ would merge distinct values, the column is first divided by its
    geometric mean, reported as scale. A new value out of range is clipped to the training minimum.
    """

    term = "Box-Cox变换"
    example = "houses.csv -t price -c area,lot"

    shift: Shift = None

    def shape(self, column: Distribution, batch: Batch, name: str) -> Shaped:
        low = float(column.values[0])
        shift = settle_shift(batch, name, low, self.shift)
        logs = np.log(column.values + shift)
        curve = PositivePower(shift, low, self.choose_power(column, logs, is_mirrored=False), 1.0)
        if _merges(curve, column.values):
            curve = msgspec.structs.replace(curve, scale=math.exp(column.mean(logs)))
        return curve, self.describe(column, curve) | {"shift": shift}


def _merges(curve: Shape, values: Floats) -> bool:
    """Whether the curve overflows, or all but joins values that differ by more than rounding."""
    results = curve.forward(values)
    were_apart = np.diff(values) > 1e-13 * np.abs(values[1:])
    are_apart = np.diff(results) > 1e-15 * np.abs(results[1:])
    return bool((were_apart > are_apart).any() or not np.isfinite(results).all())


class Log(Transform, frozen=True, tag="log"):
    """The natural logarithm, or the one to --base.

    Zeros bring a shift of 1, and negative values need --shift. A new value out of range is clipped
    to the training minimum.
    """

    term = "对数变换"
    example = "flows.csv -t attack -c 'bytes_*'"

    base: Annotated[float | Literal["e"], option("The base.", metavar="N", gt=1)] = "e"
    shift: Shift = None

    def shape(self, column: Distribution, batch: Batch, name: str) -> Shaped:
        low = float(column.values[0])
        shift = settle_shift(batch, name, low, self.shift)
        return Logarithm(shift, low, math.e if self.base == "e" else self.base), {"shift": shift}


class Sqrt(Transform, frozen=True, tag="sqrt"):
    """The square root, which suits counts.

    Negative values need --shift. A new value out of range is clipped to the training minimum.
    """

    example = "flows.csv -t attack -c packets"

    shift: Shift = None

    def shape(self, column: Distribution, batch: Batch, name: str) -> Shaped:
        low = float(column.values[0])
        shift = settle_shift(batch, name, low, self.shift, takes_zero=True)
        return Root(shift, low), {"shift": shift}


class Quantile(Transform, frozen=True, tag="quantile"):
    """Each value's rank, from 0 to 1, or with --normal the normal score of (rank - ½) / n.

    Ties share their mean rank. The recipe holds up to 2,000 of the column's values; others are
    interpolated, and those beyond the training range get the outermost result.
    """

    example = "flows.csv -t attack -c duration,bytes_in --normal"

    normal: Annotated[bool, option("Map to a standard normal, not a uniform, shape.")] = False

    def shape(self, column: Distribution, batch: Batch, name: str) -> Shaped:
        rows = int(column.counts.sum())
        ranks = column.counts.cumsum() - (column.counts + 1) / 2  # from 0
        kept = np.arange(len(column))
        if len(column) > CELLS:
            # Crowded towards the tails, and in pairs, so that a jump at a common value stays sharp.
            marks = (1 - np.cos(np.linspace(0, np.pi, CELLS // 2))) / 2 * (rows - 1)
            above = ranks.searchsorted(marks).clip(1, len(column) - 1)
            kept = np.union1d(above - 1, above)
        if self.normal:
            from statistics import NormalDist

            scores = np.array([*map(NormalDist().inv_cdf, ((ranks[kept] + 0.5) / rows).tolist())])
        else:
            scores = ranks[kept] / max(rows - 1, 1)
        return Polyline(column.values[kept], scores), {"approximate": len(column) > CELLS}
