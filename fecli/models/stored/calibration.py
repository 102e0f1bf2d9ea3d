"""From a model's raw scores to calibrated probabilities."""

import msgspec
import numpy as np

from fecli.arrays import Floats


class Curve(msgspec.Struct, frozen=True):
    """A rising broken line: the intercept, plus each slope times x clipped to its segment."""

    intercept: float
    slopes: list[float]
    knots: list[float]  # between the segments, of which the outer two have no end

    def at(self, x: Floats) -> Floats:
        total = np.full(len(x), self.intercept)
        for slope, segment in zip(self.slopes, segments(x, self.knots), strict=True):
            total += slope * segment
        return total


class Calibration(msgspec.Struct, frozen=True):
    """A class's probability is sigmoid(curve(x)), where x is its `log_odds`.

    Of two classes only the positive one has a curve. Of more, each has, and a row's probabilities
    are divided by their sum.
    """

    curves: list[Curve]
    floor: float | None  # see `log_odds`

    def apply(self, scores: Floats) -> Floats:
        columns = log_odds(scores[:, -len(self.curves) :], self.floor).T
        margins = np.column_stack([c.at(x) for c, x in zip(self.curves, columns, strict=True)])
        chances = 1 / (1 + np.exp(-margins.clip(-700, 700)))
        if len(self.curves) == 1:
            return np.hstack([1 - chances, chances])
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def log_odds(scores: Floats, floor: float | None) -> Floats:
    """The floor keeps those of 0 and 1 finite. Without one the scores are margins, and stay."""
    if floor is None:
        return scores
    return np.asarray(np.log((scores + floor) / (np.maximum(1 - scores, 0) + floor)))


def segments(x: Floats, knots: list[float]) -> list[Floats]:
    ends = zip([-np.inf, *knots], [*knots, np.inf], strict=True)
    return [x.clip(low, high) for low, high in ends]
