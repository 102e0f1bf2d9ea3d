"""Metrics of predicted classes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats
from fecli.metrics.confusion import Confusion
from fecli.metrics.metric import NOT_NEGATIVE, SIGNED_UNIT, Direction, Metric, Undefined, ratio
from fecli.metrics.predictions import Predictions

CLASSES = frozenset({"classes"})
TWO, MANY = frozenset({"two classes"}), frozenset({"many classes"})


@dataclass(frozen=True)
class Rate:
    """A share that each class has against the rest."""

    name: str
    terms: Callable[[Confusion, float], tuple[Floats, Floats]]  # part and whole, given beta
    reason: str  # why the whole may be zero
    better: Direction = "higher"
    needs: frozenset[str] = CLASSES

    def per_class(self, predictions: Predictions) -> Floats:
        """NaN for a class that has none."""
        part, whole = self.terms(predictions.confusion, predictions.options.beta or 1.0)
        return part / np.where(whole > 0, whole, np.nan)

    def plain(self, predictions: Predictions) -> float:
        """That of the positive class, or the mean over the classes that occur or are predicted."""
        counts, rates = predictions.confusion, self.per_class(predictions)
        if not predictions.target.is_binary:
            return self._mean(rates, np.sign(counts.actual + counts.called))
        if math.isnan(rates[1]):
            raise Undefined(self.reason)
        return float(rates[1])

    def weighted(self, predictions: Predictions) -> float:
        return self._mean(self.per_class(predictions), predictions.confusion.actual)

    def _mean(self, rates: Floats, weights: Floats) -> float:
        """A class without the rate counts as 0, so a model gains nothing by never predicting it."""
        if np.isnan(rates[weights > 0]).all():
            raise Undefined(f"no class of the target has a {self.name}")
        return float(np.average(np.nan_to_num(rates), weights=weights))


def _f_score(counts: Confusion, beta: float) -> tuple[Floats, Floats]:
    return (1 + beta**2) * counts.tp, beta**2 * counts.actual + counts.called


_NO_POSITIVE, _NO_NEGATIVE = "no row is positive", "no row is negative"
_NEITHER = "no row is positive or predicted positive"
RATES = (
    Rate("precision", lambda c, _: (c.tp, c.called), "no row is predicted positive"),
    Rate("recall", lambda c, _: (c.tp, c.actual), _NO_POSITIVE),
    Rate("f1", lambda c, _: _f_score(c, 1), _NEITHER),
    Rate("fbeta", _f_score, _NEITHER, needs=frozenset({"--beta"})),
    Rate("sensitivity", lambda c, _: (c.tp, c.actual), _NO_POSITIVE),
    Rate("specificity", lambda c, _: (c.tn, c.tn + c.fp), _NO_NEGATIVE),
    Rate("fpr", lambda c, _: (c.fp, c.tn + c.fp), _NO_NEGATIVE, "lower"),
)
COUNTS: dict[str, Direction] = {"tp": "higher", "fp": "lower", "fn": "lower", "tn": "higher"}


def accuracy(predictions: Predictions) -> float:
    return float(predictions.confusion.tp.sum()) / predictions.confusion.total


def error_rate(predictions: Predictions) -> float:
    return float(predictions.confusion.fn.sum()) / predictions.confusion.total


def balanced_accuracy(predictions: Predictions) -> float:
    occurs = predictions.confusion.actual > 0
    return float(np.mean(predictions.confusion.tp[occurs] / predictions.confusion.actual[occurs]))


def mcc(predictions: Predictions) -> float:
    actual, called = _class_shares(predictions)
    spread = math.sqrt(max(float((1 - actual @ actual) * (1 - called @ called)), 0))
    reason = "the target or the prediction has one class only"
    return ratio(accuracy(predictions) - float(actual @ called), spread, reason)


def kappa(predictions: Predictions) -> float:
    actual, called = _class_shares(predictions)
    chance = float(actual @ called)
    return ratio(
        accuracy(predictions) - chance, 1 - chance, "all rows and predictions are of one class"
    )


def _class_shares(predictions: Predictions) -> tuple[Floats, Floats]:
    actual, called = predictions.confusion.actual, predictions.confusion.called
    return actual / actual.sum(), called / called.sum()


def _count(name: str) -> Callable[[Predictions], float]:
    return lambda predictions: float(getattr(predictions.confusion, name)[1])


METRICS: tuple[Metric[Predictions], ...] = (
    Metric("accuracy", accuracy, "higher", needs=CLASSES),
    Metric("error_rate", error_rate, "lower", needs=CLASSES),
    *(Metric(rate.name, rate.plain, rate.better, needs=rate.needs) for rate in RATES),
    Metric("balanced_accuracy", balanced_accuracy, "higher", needs=CLASSES),
    Metric("mcc", mcc, "higher", SIGNED_UNIT, CLASSES),
    Metric("kappa", kappa, "higher", SIGNED_UNIT, CLASSES),
    *(Metric(name, _count(name), way, NOT_NEGATIVE, TWO, True) for name, way in COUNTS.items()),
    *(Metric(f"{r.name}_weighted", r.weighted, r.better, needs=r.needs | MANY) for r in RATES),
)
