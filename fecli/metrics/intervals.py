"""95% intervals. With weights, Kish's effective number of rows stands in for the count."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.metrics.predictions import Predictions
from fecli.parallel import ordered_map
from fecli.progress import track

Z = 1.959963984540054
Interval = tuple[float, float]


def wilson(share: float, rows: float) -> Interval:
    center = share + Z**2 / (2 * rows)
    reach = Z * math.sqrt(share * (1 - share) / rows + Z**2 / (4 * rows**2))
    low, high = ((center + sign * reach) / (1 + Z**2 / rows) for sign in (-1, 1))
    return min(low, share), max(high, share)


def delong_variance(placements: Floats, is_positive: Mask, weights: Floats | None) -> float:
    """Of an AUC; or, given the differences of two scores' placements, of their AUCs' difference."""
    return sum(
        _variance_of_mean(placements[side], None if weights is None else weights[side])
        for side in (is_positive, ~is_positive)
    )


def closed_forms(predictions: Predictions, values: dict[str, float]) -> dict[str, Interval]:
    """Wilson's for shares of rows, DeLong's for the AUC, and the normal one for mean errors."""
    weights = predictions.weights
    if predictions.target.task == "regression":
        terms = {
            "mae": np.abs(predictions.errors),
            "mse": predictions.errors**2,
            "mean_error": predictions.errors,
        }
        found = _normal(values, {n: _variance_of_mean(each, weights) for n, each in terms.items()})
        if "mse" in found:
            found["rmse"] = (math.sqrt(max(found["mse"][0], 0)), math.sqrt(found["mse"][1]))
        return found
    among = dict.fromkeys(["accuracy", "error_rate"], np.ones(len(predictions.truth), bool))
    is_positive, found = predictions.truth == 1, {}
    if predictions.target.is_binary:
        among |= dict.fromkeys(["recall", "sensitivity"], is_positive)
        among |= dict.fromkeys(["specificity", "fpr"], ~is_positive)
        among["precision"] = predictions.predicted == 1
        if "auc" in values:
            placements = predictions.rankings[1].placements(is_positive)
            found = _normal(values, {"auc": delong_variance(placements, is_positive, weights)})
    for name, rows in among.items():
        if name in values:
            size = np.count_nonzero(rows) if weights is None else _effective_rows(weights[rows])
            found[name] = wilson(values[name], float(size))
    return found


def resampled(
    measure: Callable[[Ints], Sequence[float]], units: Ints, rounds: int, seed: Sequence[int]
) -> list[Interval | None]:
    """The middle 95% of each figure over bootstrap samples of the units, which are rows or groups.

    `measure` is given a sample's rows. A figure that most samples lack has no interval.
    """
    count, rows = int(units.max()) + 1, np.arange(len(units))

    def sample(number: int) -> Sequence[float]:
        drawn = np.random.default_rng([*seed, number]).integers(count, size=count)
        with np.errstate(over="ignore", invalid="ignore"):  # each thread has its own setting
            return measure(np.repeat(rows, np.bincount(drawn, minlength=count)[units]))

    samples = np.array(list(track(ordered_map(sample, range(rounds)), "Resampling", rounds)))
    known = [column[np.isfinite(column)] for column in samples.T]
    return [_middle(each) if 2 * len(each) > rounds else None for each in known]


def _middle(values: Floats) -> Interval:
    low, high = np.quantile(values, [0.025, 0.975]).tolist()
    return low, high


def _normal(values: dict[str, float], variances: dict[str, float]) -> dict[str, Interval]:
    reaches = {
        n: Z * math.sqrt(v) for n, v in variances.items() if math.isfinite(v) and n in values
    }
    return {name: (values[name] - reach, values[name] + reach) for name, reach in reaches.items()}


def _variance_of_mean(values: Floats, weights: Floats | None) -> float:
    rows = len(values) if weights is None else _effective_rows(weights)
    if len(values) < 2 or rows <= 1:
        return math.nan
    deviations = values - np.average(values, weights=weights)
    return float(np.average(np.square(deviations, out=deviations), weights=weights)) / (rows - 1)


def _effective_rows(weights: Floats) -> float:
    shares = weights / weights.sum()
    return 1 / float(shares @ shares)
