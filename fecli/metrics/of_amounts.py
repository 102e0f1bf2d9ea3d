"""Metrics of predicted amounts. An error is the prediction less the truth."""

import math

import numpy as np

from fecli.arrays import Floats
from fecli.metrics.metric import NOT_NEGATIVE, UNBOUNDED, UP_TO_ONE, Metric, Undefined, ratio
from fecli.metrics.trial import Trial

AMOUNTS = frozenset({"amounts"})


def mae(trial: Trial) -> float:
    return trial.mean(np.abs(trial.errors))


def mse(trial: Trial) -> float:
    return trial.mean(trial.errors**2)


def rmse(trial: Trial) -> float:
    return math.sqrt(mse(trial))


def r2(trial: Trial) -> float:
    return _explained(trial, mse(trial))


def explained_variance(trial: Trial) -> float:
    return _explained(trial, _variance(trial, trial.errors))


def mape(trial: Trial) -> float:
    if not trial.truth.all():
        raise Undefined("the target is 0 in some rows")
    return trial.mean(np.abs(trial.errors / trial.truth))


def smape(trial: Trial) -> float:
    sizes = np.abs(trial.truth) + np.abs(trial.predicted)
    return trial.mean(2 * np.abs(trial.errors) / np.where(sizes > 0, sizes, 1))


def median_ae(trial: Trial) -> float:
    sizes = np.abs(trial.errors)
    if trial.weights is None:
        return float(np.median(sizes))
    order = np.argsort(sizes)
    running = np.cumsum(trial.weights[order])
    # Where exactly half the weight lies on each side, the median is midway.
    middle = np.searchsorted(running, running[-1] / 2 * np.array([1 - 1e-13, 1 + 1e-13]))
    return float(sizes[order[middle]].mean())


def max_error(trial: Trial) -> float:
    return float(np.abs(trial.errors).max())


def rmsle(trial: Trial) -> float:
    if min(trial.truth.min(), trial.predicted.min()) <= -1:
        raise Undefined("a value is -1 or less, so 1 + x has no logarithm")
    return math.sqrt(trial.mean((np.log1p(trial.predicted) - np.log1p(trial.truth)) ** 2))


def mean_error(trial: Trial) -> float:
    return trial.mean(trial.errors)


def _explained(trial: Trial, unexplained: float) -> float:
    # The shift makes a constant's variance exactly 0.
    variance = _variance(trial, trial.truth - trial.truth[0])
    return 1 - ratio(unexplained, variance, "the target is constant")


def _variance(trial: Trial, values: Floats) -> float:
    return trial.mean((values - trial.mean(values)) ** 2)


METRICS: tuple[Metric[Trial], ...] = (
    Metric("mae", mae, "lower", NOT_NEGATIVE, AMOUNTS),
    Metric("mse", mse, "lower", NOT_NEGATIVE, AMOUNTS),
    Metric("rmse", rmse, "lower", NOT_NEGATIVE, AMOUNTS),
    Metric("r2", r2, "higher", UP_TO_ONE, AMOUNTS),
    Metric("mape", mape, "lower", NOT_NEGATIVE, AMOUNTS),
    Metric("smape", smape, "lower", (0, 2), AMOUNTS),
    Metric("median_ae", median_ae, "lower", NOT_NEGATIVE, AMOUNTS),
    Metric("max_error", max_error, "lower", NOT_NEGATIVE, AMOUNTS),
    Metric("explained_variance", explained_variance, "higher", UP_TO_ONE, AMOUNTS),
    Metric("rmsle", rmsle, "lower", NOT_NEGATIVE, AMOUNTS),
    Metric("mean_error", mean_error, None, UNBOUNDED, AMOUNTS),
)
