"""Rules that pick a threshold from scores whose true classes are known."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fecli.errors import UsageError, quote
from fecli.metrics.roc import Ranking
from fecli.options import keyword

_RATES = ("fpr", "recall", "precision")
_TIE = 1e-12


@dataclass(frozen=True)
class ThresholdRule:
    text: str
    kind: str  # f1, cost or one of the rates
    value: float = math.nan  # the rate, or what a miss costs in false alarms

    @classmethod
    def parse(cls, text: str) -> Self:
        name, equals, rest = text.partition("=")
        kind, numbers = keyword(name), [_number(each) for each in rest.split(":")]
        if kind == "f1" and not equals:
            return cls(text, kind)
        if kind in _RATES and len(numbers) == 1 and 0 <= numbers[0] <= 1:
            return cls(text, kind, numbers[0])
        if kind == "cost" and len(numbers) == 2 and all(1e-100 < n < 1e100 for n in numbers):
            return cls(text, kind, numbers[1] / numbers[0])
        raise UsageError(
            f"--threshold: {quote(text)} is not a number or a rule. Give one like 0.2, f1, "
            "fpr=0.01, recall=0.9, precision=0.9 or cost=1:20, with a rate from 0 to 1."
        )

    def corner(self, ranking: Ranking) -> int:
        """The point of the ROC curve that meets the rule, or else comes nearest."""
        tp, fp = ranking.tp, ranking.fp
        if self.kind == "f1":
            return int(np.argmax(tp / (tp + fp + tp[-1])))
        if self.kind == "cost":
            return int(np.argmin(fp - self.value * tp))
        if self.kind == "fpr":
            return int(np.searchsorted(ranking.fpr, self.value + _TIE, "right")) - 1
        if self.kind == "recall":
            return int(np.searchsorted(ranking.tpr, self.value - _TIE))
        precision = ranking.precision[1:]
        is_met = precision >= min(self.value - _TIE, precision.max())
        return 1 + int(np.argmax(np.where(is_met, tp[1:], -1)))

    def threshold(self, ranking: Ranking) -> float:
        """Midway to the next lower score, since new scores fall between those seen."""
        corner = self.corner(ranking)
        upper, lower = ranking.thresholds[[corner, min(corner + 1, len(ranking.thresholds) - 1)]]
        middle = upper / 2 + lower / 2
        return float(middle if middle > lower else upper)

    def rates(self, ranking: Ranking) -> dict[str, float]:
        """What the threshold gives on the rows that settled it."""
        curves, corner = (ranking.fpr, ranking.tpr, ranking.precision), self.corner(ranking)
        return {name: float(curve[corner]) for name, curve in zip(_RATES, curves, strict=True)}


def _number(text: str) -> float:
    text = text.strip()
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan
