"""Rows by falling score. One sort serves every curve, area and threshold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.metrics.metric import Undefined


@dataclass(frozen=True)
class Ranking:
    """The corners of the ROC curve. The first lies above every score, and calls no row positive."""

    thresholds: Floats
    tp: Floats  # the weight of positive rows with at least that score
    fp: Floats
    order: Ints  # the rows by falling score
    ends: Ints  # how many rows have at least that score

    @classmethod
    def of(cls, is_positive: Mask, scores: Floats, weights: Floats | None) -> "Ranking":
        order = np.argsort(scores)[::-1]
        ordered, hits = scores[order], is_positive[order]
        last = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        if weights is None:
            tp = np.cumsum(hits, dtype=np.float64)[last]
            fp = last + 1 - tp
        else:
            tp, fp = (np.cumsum(weights[order] * side)[last] for side in (hits, ~hits))
        thresholds = np.append(np.nextafter(ordered[0], np.inf), ordered[last])
        return cls(
            thresholds, np.append(0.0, tp), np.append(0.0, fp), order, np.append(0, last + 1)
        )

    @property
    def has_both_classes(self) -> bool:
        return bool(self.tp[-1] and self.fp[-1])

    @cached_property
    def tpr(self) -> Floats:
        return _shares(self.tp, "no row is positive")

    @cached_property
    def fpr(self) -> Floats:
        return _shares(self.fp, "no row is negative")

    @cached_property
    def precision(self) -> Floats:
        """At each corner; 1 where nothing is called positive."""
        called = self.tp + self.fp
        precision: Floats = np.divide(self.tp, called, out=np.ones_like(called), where=called > 0)
        return precision

    @cached_property
    def auc(self) -> float:
        """Straight lines between the corners count ties as half."""
        return float(np.diff(self.fpr) @ (self.tpr[1:] + self.tpr[:-1]) / 2)

    def placements(self, is_positive: Mask) -> Floats:
        """For each row, the share of the other class that it is rightly ranked against."""
        runs = np.empty(len(self.order), np.intp)
        runs[self.order] = np.repeat(np.arange(len(self.ends) - 1), np.diff(self.ends))
        positives_above = (self.tpr[1:] + self.tpr[:-1]) / 2
        negatives_below = 1 - (self.fpr[1:] + self.fpr[:-1]) / 2
        return np.where(is_positive, negatives_below[runs], positives_above[runs])


def _shares(running: Floats, reason: str) -> Floats:
    if not running[-1]:
        raise Undefined(f"the target has one class only: {reason}")
    shares: Floats = running / running[-1]
    return shares
