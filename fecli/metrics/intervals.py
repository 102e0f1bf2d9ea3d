"""95% intervals of the metrics, in closed form or by resampling."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.metrics.predictions import Predictions
from fecli.metrics.sampling_error import (
    Interval,
    Sample,
    critical_value,
    mean_interval,
    share_interval,
    student_t,
)
from fecli.parallel import ordered_map
from fecli.progress import track

_PRIOR_ROWS = 20  # as many rows of the rarer class weigh as much as the formula for the variance


def closed_forms(
    predictions: Predictions, values: dict[str, float], groups: Ints | None
) -> dict[str, Interval | None]:
    """Of mean errors, shares of rows and the AUC of two classes."""
    sample = Sample.of(len(predictions.truth), predictions.weights, groups)
    if predictions.target.task == "regression":
        found = _of_errors(predictions.errors, values, sample)
        if "coverage" in values:
            found["coverage"] = share_interval(values["coverage"], predictions.is_covered, sample)
        return found
    found = _of_shares(predictions, values, sample) if "accuracy" in values else {}
    if predictions.target.is_binary and "auc" in values:
        is_positive = predictions.truth == 1
        placements = predictions.rankings[1].placements(is_positive)
        found["auc"] = _of_auc(values["auc"], placements, is_positive, sample)
    return found


def _of_errors(
    errors: Floats, values: dict[str, float], sample: Sample
) -> dict[str, Interval | None]:
    terms = {"mae": np.abs(errors), "mse": errors**2, "mean_error": errors}
    found = {n: mean_interval(values[n], each, sample) for n, each in terms.items() if n in values}
    if squared := found.get("mse"):
        found["rmse"] = (math.sqrt(max(squared[0], 0)), math.sqrt(squared[1]))
    return found


def _of_shares(
    predictions: Predictions, values: dict[str, float], sample: Sample
) -> dict[str, Interval | None]:
    is_positive, is_right = predictions.truth == 1, predictions.truth == predictions.predicted
    among = dict.fromkeys(["accuracy", "error_rate"], np.ones(sample.size, bool))
    if predictions.target.is_binary:
        among |= dict.fromkeys(["recall", "sensitivity"], is_positive)
        among |= dict.fromkeys(["specificity", "fpr"], ~is_positive)
        among["precision"] = predictions.predicted == 1
    return {
        name: share_interval(values[name], is_right[rows], sample.among(rows))
        for name, rows in among.items()
        if name in values
    }


def delong_variance(placements: Floats, is_positive: Mask, sample: Sample) -> tuple[float, float]:
    """With its degrees of freedom. Given two scores' differences, it is that of the AUCs'.

    With groups it is Obuchowski's, in which a group's rows of both classes vary together.
    """
    positives, negatives = sample.among(is_positive), sample.among(~is_positive)
    ones = positives.influences(placements[is_positive])
    others = negatives.influences(placements[~is_positive])
    if sample.groups is None:
        return float(ones @ ones + others @ others), math.inf
    parts = ones + others
    return float(parts @ parts), min(positives.freedom(parts), negatives.freedom(parts))


def _of_auc(auc: float, placements: Floats, is_positive: Mask, sample: Sample) -> Interval:
    """The AUCs from which this one is a plausible draw, as Wilson's is for a share.

    Newcombe's formula says how the variance changes with the AUC, and DeLong's sets its size as
    far as the rows can tell: a few positives that all rank well show no variance at all.
    """
    sides = sample.among(is_positive), sample.among(~is_positive)
    variance, freedom = delong_variance(placements, is_positive, sample)
    sizes = [side.units for side in sides]
    is_measured = 0 < auc < 1 and variance >= 0
    if is_measured and variance and sample.groups is not None:
        independent = delong_variance(placements, is_positive, sample.without_groups())[0]
        sizes = [max(side.units, side.rows * min(independent / variance, 1)) for side in sides]

    def formula(area: float) -> float:
        pairs = (sum(sizes) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return area * (1 - area) * (1 + pairs) / math.prod(sizes)

    ratio = variance / formula(auc) if is_measured else 1.0
    trust = min(sizes) / (min(sizes) + _PRIOR_ROWS)
    scale = critical_value(freedom) ** 2 * max(ratio, trust * ratio + 1 - trust)

    def bound(outside: float) -> float:
        inside = auc
        for _ in range(50):
            middle = (inside + outside) / 2
            is_plausible = (middle - auc) ** 2 <= scale * formula(middle)
            inside, outside = (middle, outside) if is_plausible else (inside, middle)
        return inside

    return bound(0), bound(1)


def resampled(
    measure: Callable[[Ints], Sequence[float]], units: Ints, rounds: int, seed: Sequence[int]
) -> list[Interval | None]:
    """The middle of each figure over bootstrap samples of the units, which are rows or groups.

    `measure` is given a sample's rows. A figure that most samples lack has no interval.
    """
    units = np.unique(units, return_inverse=True)[1]
    count, rows = int(units.max()) + 1, np.arange(len(units))

    def sample(number: int) -> Sequence[float]:
        drawn = np.random.default_rng([*seed, number]).integers(count, size=count)
        with np.errstate(over="ignore", invalid="ignore"):  # each thread has its own setting
            return measure(np.repeat(rows, np.bincount(drawn, minlength=count)[units]))

    if count == 1:
        return [None] * len(sample(0))
    samples = np.array(list(track(ordered_map(sample, range(rounds)), "Resampling", rounds)))
    known = [column[np.isfinite(column)] for column in samples.T]
    # Hesterberg's expanded percentiles, as the middle 95% is too narrow for few units.
    tail = math.erfc(student_t(count - 1) * math.sqrt(count / (count - 1) / 2)) / 2
    return [_middle(each, tail) if 2 * len(each) > rounds else None for each in known]


def _middle(values: Floats, tail: float) -> Interval:
    low, high = np.quantile(values, [tail, 1 - tail], method="weibull").tolist()
    return low, high


def widest(*intervals: Interval | None) -> Interval | None:
    known = [each for each in intervals if each is not None]
    return (min(low for low, _ in known), max(high for _, high in known)) if known else None
