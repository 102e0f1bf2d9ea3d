"""A numeric target in units that trees can work in."""

from typing import NamedTuple

from fecli.arrays import Floats
from fecli.numerics.moments import mean_and_std


class TargetScale(NamedTuple):
    center: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, y: Floats, keeps_sign: bool = False) -> "TargetScale":
        mean, std = mean_and_std(y, ddof=0)
        return cls(0.0, abs(mean) or 1.0) if keeps_sign else cls(mean, std or 1.0)

    @property
    def is_needed(self) -> bool:
        """Whether a tree's sums of squares would lose the target's variance to rounding."""
        return not 1e-4 * max(abs(self.center), 1) < self.spread < 1e15

    def apply(self, y: Floats) -> Floats:
        return (y - self.center) / self.spread

    def undo(self, y: Floats) -> Floats:
        return y * self.spread + self.center
