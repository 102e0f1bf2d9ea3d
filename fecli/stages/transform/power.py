"""Box and Cox's powers, and Yeo and Johnson's."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec.structs import replace

from fecli.arrays import Floats
from fecli.data import Batch
from fecli.numerics.distribution import Distribution
from fecli.options import option
from fecli.stages.columnwise import ColumnFit
from fecli.stages.common.curves import Shift, settle_shift
from fecli.stages.transform.likelihood import CELLS, LIMIT, likeliest_power
from fecli.stages.transform.methods import Transform
from fecli.stages.transform.rules import PositivePower, Power, Shape, SignedPower

_HEADROOM = 1000.0  # a power that has to be tamed can be undone for values so many times larger
_LEAST_POWER = 0.01  # halving stops here, where the curve is all but a logarithm


class PowerTransform(Transform, frozen=True):
    power: Annotated[
        float | None,
        option("The power. By default, the maximum-likelihood estimate.", ge=-LIMIT, le=LIMIT),
    ] = msgspec.field(default=None, name="lambda")

    def family(self, column: Distribution, batch: Batch, name: str) -> Power:
        """The family's curve with a power and a scale of 1."""
        raise NotImplementedError

    def shape(self, column: Distribution, batch: Batch, name: str) -> ColumnFit[Shape]:
        curve, warning = self._fitted(self.family(column, batch, name), column), None
        if _merges(curve, column.values):
            curve, warning = self._tamed(curve, column)
        is_condensed = self.power is None and len(column) > CELLS
        findings = {"lambda": curve.power, "scale": curve.scale, "approximate": is_condensed}
        if isinstance(curve, PositivePower):
            findings["shift"] = curve.shift
        return ColumnFit(curve, findings, warning)

    def _tamed(self, curve: Power, column: Distribution) -> tuple[Power, str | None]:
        """A curve that keeps the values apart, and a warning if scaling them was not enough."""
        curve = self._fitted(replace(curve, scale=curve.typical_size(column)), column)
        if not _merges(curve, column.values):
            return curve, None
        wanted = f"lambda {curve.power:.3g}"
        if self.power is not None or abs(curve.power) <= _LEAST_POWER:
            return curve, f"{wanted} merges distinct values. Give a --lambda nearer 0."
        # Mostly equal values with a long tail ask for an extreme power, and no scale helps.
        while abs(curve.power) > _LEAST_POWER and _merges(curve, column.values, _HEADROOM):
            curve = replace(curve, power=curve.power / 2)
        return curve, f"{wanted} would merge distinct values, so it is {curve.power:.3g}."

    def _fitted(self, curve: Power, column: Distribution) -> Power:
        if self.power is not None:
            return replace(curve, power=self.power)
        logs = Distribution(curve.logs(column.values), column.counts)
        return replace(curve, power=likeliest_power(logs, isinstance(curve, SignedPower)))


def _merges(curve: Power, values: Floats, headroom: float = 1.0) -> bool:
    """Whether the curve overflows, or all but joins values that differ by more than rounding."""
    results = curve.forward(values)
    were_apart = np.diff(values) > 1e-12 * np.abs(values[1:])
    are_apart = np.diff(results) > 1e-15 * np.abs(results[1:])
    ends = curve.forward(np.append(values[[0, -1]], curve.admit(values[[0, -1]] * headroom)[0]))
    is_lost = curve.blurs(ends).any() or not np.isfinite(results).all()
    return bool((were_apart > are_apart).any() or is_lost)


class YeoJohnson(PowerTransform, frozen=True, tag="yeojohnson"):
    """A power for numbers of any sign: ((x + 1)^λ - 1) / λ, mirrored with 2 - λ below zero.

    λ is the one of greatest normal likelihood within ±5. Where it would merge distinct values, the
    column is first divided by the geometric mean of its magnitudes, reported as scale; if that is
    not enough, λ is halved, with a warning. The result is not standardised. A negative λ compresses
    large values, so apply --inverse stops at one far beyond the training range.
    """

    example = "flows.csv -t attack"

    def family(self, column: Distribution, batch: Batch, name: str) -> Power:
        return SignedPower()


class BoxCox(PowerTransform, frozen=True, tag="boxcox"):
    """A power for positive numbers: (x^λ - 1) / λ, or log x where λ is 0.

    λ is the one of greatest normal likelihood within ±5. Where it would merge distinct values, the
    column is first divided by its geometric mean, reported as scale; if that is not enough, λ is
    halved, with a warning. A column with zeros is shifted by 1, and negative values need --shift. A
    new value out of range is clipped to the training minimum.
    """

    term = "Box-Cox变换"
    example = "houses.csv -t price -c area,lot"

    shift: Shift = None

    def family(self, column: Distribution, batch: Batch, name: str) -> Power:
        low = float(column.values[0])
        return PositivePower(settle_shift(batch, name, low, self.shift), low)
