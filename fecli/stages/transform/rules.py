"""What a transform learns."""

from collections.abc import Callable

import numpy as np

from fecli.arrays import Counts, Floats, Mask
from fecli.numerics.distribution import Distribution
from fecli.numerics.moments import BLOCK
from fecli.stages.columnwise import Columnwise
from fecli.stages.common.curves import Curve, Logarithm, Shifted


def raise_logs(logs: Floats, power: float) -> Floats:
    """(x^power - 1) / power, from log x. In this form it is precise near a power of 0."""
    return np.expm1(logs * power) / power if power else logs


def _recover_logs(raised: Floats, power: float) -> Floats:
    return np.log1p(np.maximum(raised * power, -1)) / power if power else raised


def _saturated(raised: Floats, power: float) -> Mask:
    """A negative power levels off at -1 / power. This near it, some six digits of x are left."""
    return (power < 0) & (1 + raised * power < 1e-9)


def _geometric_mean(values: Floats, counts: Counts) -> float:
    return float(np.exp(np.average(np.log(values), weights=counts)))


class PositivePower(Shifted, frozen=True, tag="boxcox"):
    power: float = 1.0
    scale: float = 1.0

    def logs(self, values: Floats) -> Floats:
        return np.log((values + self.shift) / self.scale)

    def typical_size(self, column: Distribution) -> float:
        return _geometric_mean(column.values + self.shift, column.counts)

    def forward(self, values: Floats) -> Floats:
        return raise_logs(self.logs(values), self.power)

    def backward(self, values: Floats) -> Floats:
        return np.exp(_recover_logs(values, self.power)) * self.scale - self.shift

    def blurs(self, results: Floats) -> Mask:
        return _saturated(results, self.power)


class SignedPower(Curve, frozen=True, tag="yeojohnson"):
    power: float = 1.0
    scale: float = 1.0

    def logs(self, values: Floats) -> Floats:
        return np.copysign(np.log1p(np.abs(values) / self.scale), values)

    def typical_size(self, column: Distribution) -> float:
        sized = column.values != 0
        return _geometric_mean(np.abs(column.values[sized]), column.counts[sized])

    def forward(self, values: Floats) -> Floats:
        return self._mirror(values, lambda x, power: raise_logs(np.log1p(x / self.scale), power))

    def backward(self, values: Floats) -> Floats:
        return self._mirror(values, lambda y, power: np.expm1(_recover_logs(y, power)) * self.scale)

    def blurs(self, results: Floats) -> Mask:
        return _saturated(results, self.power) | _saturated(-results, 2 - self.power)

    def _mirror(self, values: Floats, side: Callable[[Floats, float], Floats]) -> Floats:
        """Negative values take the mirror image of the curve for 2 - power."""
        if not (values < 0).any():
            return side(values, self.power)
        return side(values.clip(min=0), self.power) - side(-values.clip(max=0), 2 - self.power)


class Root(Shifted, frozen=True, tag="sqrt"):
    def admit(self, values: Floats) -> tuple[Floats, int]:
        return self.lift(values, values < -self.shift)

    def forward(self, values: Floats) -> Floats:
        return np.sqrt(values + self.shift)

    def backward(self, values: Floats) -> Floats:
        return np.square(np.maximum(values, 0)) - self.shift


class Polyline(Curve, frozen=True, tag="polyline"):
    """Straight lines between points, and flat beyond the outer two."""

    inputs: Floats
    outputs: Floats

    def forward(self, values: Floats) -> Floats:
        return _interpolate(values, self.inputs, self.outputs)

    def backward(self, values: Floats) -> Floats:
        return _interpolate(values, self.outputs, self.inputs)


def _interpolate(values: Floats, inputs: Floats, outputs: Floats) -> Floats:
    results = np.full(len(values), np.nan)
    for at in range(0, len(values), BLOCK):
        # In rising order the search hardly moves, which repays the sort three times over.
        rows = np.flatnonzero(~np.isnan(values[at : at + BLOCK])) + at
        rows = rows[values[rows].argsort()]
        results[rows] = np.interp(values[rows], inputs, outputs)
    return results


Power = PositivePower | SignedPower
Shape = Logarithm | Power | Root | Polyline


class Shapes(Columnwise[Shape], frozen=True, tag="shapes"):
    pass
