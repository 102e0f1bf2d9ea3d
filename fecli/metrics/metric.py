"""A metric is a bare formula, with its direction and its range."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

Subject = TypeVar("Subject")
Direction = Literal["higher", "lower"]  # which is better

UNIT = (0.0, 1.0)
SIGNED_UNIT = (-1.0, 1.0)
NOT_NEGATIVE = (0.0, math.inf)
UP_TO_ONE = (-math.inf, 1.0)
UNBOUNDED = (-math.inf, math.inf)


class Undefined(Exception):
    """Raised by a formula that has no value on these rows. Its text is the reason."""


@dataclass(frozen=True)
class Metric(Generic[Subject]):
    name: str
    formula: Callable[[Subject], float]
    better: Direction | None  # None for a figure that ranks nothing, such as a threshold
    range: tuple[float, float] = UNIT
    needs: frozenset[str] = frozenset()  # the traits that the predictions must have
    is_count: bool = False  # counts add up over folds, where other metrics are averaged

    def measure(self, subject: Subject) -> float:
        """The value, or NaN where there is none."""
        try:
            return float(self.formula(subject))
        except Undefined:
            return math.nan

    def loss(self, subject: Subject) -> float:
        """The value, signed so that lower is better; infinite where there is none."""
        value = self.measure(subject)
        return math.inf if math.isnan(value) else -value if self.better == "higher" else value


def ratio(part: float, whole: float, reason: str) -> float:
    if not whole > 0:
        raise Undefined(reason)
    return part / whole


def measure_all(
    metrics: Iterable[Metric[Subject]], subject: Subject
) -> tuple[dict[str, float | None], dict[str, str]]:
    """The values by name, and the reasons for those that are None."""
    values: dict[str, float | None] = {}
    reasons = {}
    for metric in metrics:
        try:
            if not math.isfinite(value := float(metric.formula(subject))):
                raise Undefined("the numbers are too large")
            # Rounding must not carry a value out of its range.
            value = min(max(value, metric.range[0]), metric.range[1])
            values[metric.name] = int(value) if metric.is_count and value.is_integer() else value
        except Undefined as reason:
            values[metric.name], reasons[metric.name] = None, str(reason)
    return values, reasons
