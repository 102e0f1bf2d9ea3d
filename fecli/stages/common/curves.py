"""What `transform` and `scale` share: a function of one number, with a way back."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Change
from fecli.data.number_text import number_name
from fecli.errors import DataError
from fecli.options import option
from fecli.stages.columnwise import Rule

Shift = Annotated[
    float | Literal["auto"] | None,
    option("Add this to each value first; auto moves a negative minimum to 1.", metavar="N|auto"),
]


class Curve(Rule, frozen=True):
    def forward(self, values: Floats) -> Floats:
        raise NotImplementedError

    def backward(self, values: Floats) -> Floats:
        raise NotImplementedError

    def admit(self, values: Floats) -> tuple[Floats, int]:
        """The values brought into the function's range, and how many had to move."""
        return values, 0

    def blurs(self, results: Floats) -> Mask:
        """The results from which the value cannot be told, as the curve is all but flat there."""
        return np.zeros(len(results), bool)

    def apply(self, batch: Batch, name: str) -> Change:
        values, clipped = self.admit(batch.numbers(name))
        return rewrite([name], self.forward, values, clipped)

    def undo(self, batch: Batch, name: str) -> Change:
        results = batch.numbers(name)
        change = rewrite([name], self.backward, results)
        lost = np.isfinite(results) > np.isfinite(np.asarray(change.rewritten[name]))
        if (lost := lost | self.blurs(results)).any():
            row = int(lost.argmax())
            change.loss = (
                f"{batch.place(row, name)}: {number_name(results[row])} cannot be undone, as it "
                "lies at or past the end of what the step can give. If the step made it, learn "
                "the recipe again with transform -m log, or a --lambda of 0 or more."
            )
        return change


class Shifted(Curve, frozen=True):
    """A function of positive numbers, which a shift makes of the training values."""

    shift: float
    minimum: float  # of the training values; it stands in for those out of range

    def admit(self, values: Floats) -> tuple[Floats, int]:
        return self.lift(values, values <= -self.shift)

    def lift(self, values: Floats, outside: Mask) -> tuple[Floats, int]:
        count = int(np.count_nonzero(outside))
        return np.where(outside, self.minimum, values) if count else values, count


class Logarithm(Shifted, frozen=True, tag="log"):
    base: float = math.e

    def forward(self, values: Floats) -> Floats:
        if self.base == math.e:
            return np.log1p(values) if self.shift == 1 else np.log(values + self.shift)
        # These two are exact on the powers of their base.
        log = np.log10 if self.base == 10 else np.log2
        logs: Floats = log(values + self.shift) / log(self.base)
        return logs

    def backward(self, values: Floats) -> Floats:
        if self.base == math.e:
            return np.expm1(values) if self.shift == 1 else np.exp(values) - self.shift
        return np.power(self.base, values) - self.shift


def settle_shift(
    batch: Batch, name: str, low: float, asked: Shift, takes_zero: bool = False
) -> float:
    """What to add to a column whose minimum is `low`, so that it is positive."""
    if asked is None or asked == "auto":
        shift = float(low == 0 and not takes_zero)
        if asked and low < 0:
            shift = max(1 - low, math.nextafter(-low, math.inf))
    else:
        shift = asked
    if low + shift > 0 or (takes_zero and low + shift == 0):
        return shift
    place = batch.place(int(np.nanargmin(batch.numbers(name))), name)
    fault = "is negative" if asked is None else f"is not positive after a shift of {shift:g}"
    raise DataError(
        f"{place}: {number_name(low)} {fault}. Add --shift auto or a --shift over "
        f"{number_name(-low)}, or use transform -m yeojohnson, which takes any number."
    )


def rewrite(
    names: Sequence[str], function: Callable[[Floats], Floats], values: Floats, clipped: int = 0
) -> Change:
    """`values` are one column, or a block with a line for each of the names."""
    with np.errstate(all="ignore"):
        results = function(values)
    counts: dict[str, dict[str, int]] = {n: {"clipped": clipped} if clipped else {} for n in names}
    if not (finite := np.isfinite(results)).all() and (lost := np.isfinite(values) > finite).any():
        results = np.where(lost, np.nan, results)
        for name, own in zip(names, np.atleast_2d(lost), strict=True):
            if undefined := int(np.count_nonzero(own)):
                counts[name]["undefined"] = undefined
    return Change(rewritten=dict(zip(names, np.atleast_2d(results), strict=True)), counts=counts)
