"""Regression metrics. An error is the prediction minus the true value."""

import math

import numpy as np

from fecli.arrays import Floats
from fecli.metrics.metric import NOT_NEGATIVE, UNBOUNDED, UP_TO_ONE, Metric, Undefined, ratio
from fecli.metrics.predictions import Predictions
from fecli.numerics.moments import bounds, unit_of

REGRESSION = frozenset({"numeric target"})


def mae(predictions: Predictions) -> float:
    return predictions.mean(np.abs(predictions.errors))


def mse(predictions: Predictions) -> float:
    return predictions.mean(predictions.errors**2)


def rmse(predictions: Predictions) -> float:
    unit = unit_of(*bounds(predictions.errors))
    return math.sqrt(predictions.mean((predictions.errors / unit) ** 2)) * unit


def r2(predictions: Predictions) -> float:
    return _explained(predictions, predictions.errors)


def explained_variance(predictions: Predictions) -> float:
    return _explained(predictions, predictions.errors - mean_error(predictions))


def mape(predictions: Predictions) -> float:
    if not predictions.truth.all():
        raise Undefined("the target is 0 in some rows")
    return predictions.mean(np.abs(predictions.errors / predictions.truth))


def smape(predictions: Predictions) -> float:
    sizes = np.abs(predictions.truth) / 2 + np.abs(predictions.predicted) / 2
    return predictions.mean(np.abs(predictions.errors) / np.where(sizes > 0, sizes, 1))


def median_ae(predictions: Predictions) -> float:
    sizes = np.abs(predictions.errors)
    if predictions.weights is None:
        return float(np.median(sizes))
    order = np.argsort(sizes)
    running = np.cumsum(predictions.weights[order])
    # Where exactly half the weight lies on each side, the median is midway.
    middle = np.searchsorted(running, running[-1] / 2 * np.array([1 - 1e-13, 1 + 1e-13]))
    return float(sizes[order[middle]].mean())


def max_error(predictions: Predictions) -> float:
    return float(np.abs(predictions.errors).max())


def rmsle(predictions: Predictions) -> float:
    if min(predictions.truth.min(), predictions.predicted.min()) <= -1:
        raise Undefined("a value is -1 or less, so 1 + x has no logarithm")
    return math.sqrt(
        predictions.mean((np.log1p(predictions.predicted) - np.log1p(predictions.truth)) ** 2)
    )


def mean_error(predictions: Predictions) -> float:
    return predictions.mean(predictions.errors)


def coverage(predictions: Predictions) -> float:
    return predictions.mean(predictions.is_covered)


def interval_width(predictions: Predictions) -> float:
    assert predictions.output.bounds is not None
    return predictions.mean(np.diff(predictions.output.bounds)[:, 0])


def _explained(predictions: Predictions, errors: Floats) -> float:
    unit = unit_of(*bounds(predictions.truth))  # in which no square overflows or vanishes
    truth = predictions.truth / unit
    truth -= truth[0]  # which makes a constant's variance exactly 0
    variance = predictions.mean((truth - predictions.mean(truth)) ** 2)
    return 1 - ratio(predictions.mean((errors / unit) ** 2), variance, "the target is constant")


METRICS: tuple[Metric[Predictions], ...] = (
    Metric("mae", mae, "lower", NOT_NEGATIVE, REGRESSION),
    Metric("mse", mse, "lower", NOT_NEGATIVE, REGRESSION),
    Metric("rmse", rmse, "lower", NOT_NEGATIVE, REGRESSION),
    Metric("r2", r2, "higher", UP_TO_ONE, REGRESSION),
    Metric("mape", mape, "lower", NOT_NEGATIVE, REGRESSION),
    Metric("smape", smape, "lower", (0, 2), REGRESSION),
    Metric("median_ae", median_ae, "lower", NOT_NEGATIVE, REGRESSION),
    Metric("max_error", max_error, "lower", NOT_NEGATIVE, REGRESSION),
    Metric("explained_variance", explained_variance, "higher", UP_TO_ONE, REGRESSION),
    Metric("rmsle", rmsle, "lower", NOT_NEGATIVE, REGRESSION),
    Metric("coverage", coverage, None, needs=frozenset({"bounds"})),
    Metric("interval_width", interval_width, None, NOT_NEGATIVE, frozenset({"bounds"})),
    Metric("mean_error", mean_error, None, UNBOUNDED, REGRESSION),
)
