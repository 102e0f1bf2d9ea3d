"""Scores predictions: by one metric, cheaply, or in full.

find_metric("auc", target).loss(Trial(target, truth, Prediction(scores=chances)))
assess(Trial.of(batch, context, prediction, options), "forest").describe()
"""

from typing import Any

import numpy as np

from fecli.arrays import Ints
from fecli.data import Target
from fecli.errors import UsageError, quote, suggestion
from fecli.metrics import classification, figures, ranking, regression
from fecli.metrics.assessment import Assessment, within_range
from fecli.metrics.intervals import closed_forms, resampled, widest
from fecli.metrics.metric import Metric, measure_all
from fecli.metrics.predictions import MetricOptions, Predictions, traits_of
from fecli.metrics.sampling_error import Interval
from fecli.metrics.segments import segment_rows
from fecli.options import flag, keyword

METRICS = {
    metric.name: metric
    for metric in (*classification.METRICS, *ranking.METRICS, *regression.METRICS)
}


def find_metric(
    name: str, target: Target, options: MetricOptions | None = None, flag: str = "--metric"
) -> Metric[Predictions]:
    """A metric that can rank models of this target. If `"scores" in metric.needs`, give scores."""
    traits = traits_of(target, True, options or MetricOptions())
    fitting = [key for key, each in METRICS.items() if each.better and each.needs <= traits]
    if keyword(name) not in fitting:
        problem = (
            "does not rank models of this target" if keyword(name) in METRICS else "is unknown"
        )
        raise UsageError(f"{flag}: {quote(name)} {problem}. {suggestion(name, fitting)}")
    return METRICS[keyword(name)]


def check_options(options: MetricOptions, target: Target, has_scores: bool = True) -> None:
    """Refuse an option that would have no effect on this target."""
    traits = traits_of(target, has_scores, options)
    needs = dict.fromkeys(["threshold", "at_fpr"], ("two classes", "scores"))
    for key, wanted in (needs | {"beta": ("classes",)}).items():
        if getattr(options, key) is not None and not traits.issuperset(wanted):
            raise UsageError(f"{flag(key)} needs {' and '.join(wanted)}. Leave it out.")


def describe_target(target: Target) -> dict[str, Any]:
    """The report's `task` and `positive`, and how the latter was chosen."""
    positive = target.classes[1] if target.is_binary else None
    how = {"positive_by": target.positive_by} if target.is_binary else {}
    return {"target": target.name, "task": target.task, "positive": positive} | how


def measure(predictions: Predictions) -> tuple[dict[str, float | None], dict[str, str]]:
    """All metrics that apply, and the reasons for those that are None."""
    with np.errstate(over="ignore", invalid="ignore"):
        return measure_all(_applicable(predictions), predictions)


def assess(
    predictions: Predictions, model: str, seed: int = 0, groups: Ints | None = None
) -> Assessment:
    """Metrics, intervals and figures. The intervals allow for each row's group."""
    values, undefined = measure(predictions)
    known = {name: value for name, value in values.items() if value is not None}
    metrics = [METRICS[name] for name in known]
    with np.errstate(over="ignore", invalid="ignore"):
        intervals = closed_forms(predictions, known, groups)
        if rounds := predictions.options.intervals:
            # No resample holds a mistake or a large error that the rows happen to lack.
            found = _resampled(predictions, metrics, rounds, seed, groups)
            intervals = {name: widest(each, intervals.get(name)) for name, each in found.items()}
        drawn = _figures(predictions, model) | _segments(predictions, groups)
    return Assessment(model, values, undefined, within_range(metrics, intervals), drawn)


def _applicable(predictions: Predictions) -> list[Metric[Predictions]]:
    traits = predictions.traits
    return [metric for metric in METRICS.values() if metric.needs <= traits]


def _segments(predictions: Predictions, groups: Ints | None) -> dict[str, Any]:
    if (by := predictions.options.by) is None or predictions.rows is None:
        return {}
    batch, settled, segments = predictions.rows.as_read(), predictions.settled(), {}
    name = batch.name_set().find(by, "--by")
    for value, rows in segment_rows(batch, name).items():
        values, undefined = measure(part := settled.take(rows))
        known = {key: each for key, each in values.items() if each is not None}
        own = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
        intervals = within_range([METRICS[key] for key in known], closed_forms(part, known, own))
        count = len(np.unique(batch.row_ids[rows]))  # folds may hold a row out more than once
        segments[value] = {
            "rows": count,
            **Assessment(value, values, undefined, intervals).summary(),
        }
    return {"segments_by": name, "segments": segments}


def _resampled(
    predictions: Predictions,
    metrics: list[Metric[Predictions]],
    rounds: int,
    seed: int,
    groups: Ints | None,
) -> dict[str, Interval | None]:
    settled = predictions.settled()

    def measure_sample(rows: Ints) -> list[float]:
        sample = settled.take(rows)
        return [metric.measure(sample) for metric in metrics]

    units = np.arange(len(predictions.truth)) if groups is None else groups
    found = resampled(measure_sample, units, rounds, [seed])
    return {metric.name: interval for metric, interval in zip(metrics, found, strict=True)}


def _figures(predictions: Predictions, model: str) -> dict[str, Any]:
    if predictions.target.task == "regression":
        residuals = figures.residuals(predictions)
        return {"residuals": residuals} if residuals else {}
    if predictions.is_undecided:
        return {"curves": figures.curves(predictions, model)}
    found = {
        "threshold": predictions.threshold,
        "confusion": figures.confusion(predictions),
        "per_class": figures.per_class(predictions),
        "recall_by_class": figures.recall_by_class(predictions) or None,
        "curves": figures.curves(predictions, model) if "scores" in predictions.traits else None,
    }
    return {key: each for key, each in found.items() if each is not None}
