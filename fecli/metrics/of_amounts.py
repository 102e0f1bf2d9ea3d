"""Metrics of predicted amounts. An error is the prediction less the truth."""

import math

import numpy as np

from fecli.arrays import Floats
from fecli.metrics.metric import NOT_NEGATIVE, UNBOUNDED, UP_TO_ONE, Metric, Undefined, ratio
from fecli.metrics.trial import Trial
from fecli.numerics.moments import bounds, unit_of

AMOUNTS = frozenset({"amounts"})


def mae(trial: Trial) -> float:
    return trial.mean(np.abs(trial.errors))


def mse(trial: Trial) -> float:
    return trial.mean(trial.errors**2)


def rmse(trial: Trial) -> float:
    unit = unit_of(*bounds(trial.errors))
    return math.sqrt(trial.mean((trial.errors / unit) ** 2)) * unit


def r2(trial: Trial) -> float:
    return _explained(trial, trial.errors)


def explained_variance(trial: Trial) -> float:
    return _explained(trial, trial.errors - mean_error(trial))


def mape(trial: Trial) -> float:
    if not trial.truth.all():
        raise Undefined("the target is 0 in some rows")
    return trial.mean(np.abs(trial.errors / trial.truth))


def smape(trial: Trial) -> float:
    sizes = np.abs(trial.truth) / 2 + np.abs(trial.predicted) / 2
    return trial.mean(np.abs(trial.errors) / np.where(sizes > 0, sizes, 1))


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


def _explained(trial: Trial, errors: Floats) -> float:
    unit = unit_of(*bounds(trial.truth))  # in which no square overflows or vanishes
    truth = trial.truth / unit
    truth -= truth[0]  # which makes a constant's variance exactly 0
    variance = trial.mean((truth - trial.mean(truth)) ** 2)
    return 1 - ratio(trial.mean((errors / unit) ** 2), variance, "the target is constant")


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
