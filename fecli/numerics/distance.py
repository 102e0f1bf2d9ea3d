"""The options of every method that measures distance, and the power that they mean."""

from typing import Annotated, Literal

from fecli.errors import UsageError
from fecli.options import Options, option

# A Struct cannot inherit fields from two bases, so a method declares these two fields itself.
DistanceName = Annotated[
    Literal["euclidean", "manhattan", "minkowski"], option("How distance is measured.")
]
DistancePower = Annotated[
    float | None, option("The power of the Minkowski distance; 2 by default.", ge=1, le=20)
]


def minkowski_power(distance: str, p: float | None) -> float:
    """The power that `--distance` and `--p` mean together."""
    power = {"euclidean": 2.0, "manhattan": 1.0}.get(distance, p or 2.0)
    if p not in (None, power):
        raise UsageError(f"--p: the {distance} distance has no power. Add --distance minkowski.")
    return power


class Distance(Options, frozen=True):
    """Distance"""

    distance: DistanceName = "euclidean"
    p: DistancePower = None

    def __post_init__(self) -> None:
        minkowski_power(self.distance, self.p)

    @property
    def power(self) -> float:
        return minkowski_power(self.distance, self.p)
