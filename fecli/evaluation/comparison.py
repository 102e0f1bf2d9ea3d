"""Models tried on every fold, and what the report says of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fecli.arrays import Floats
from fecli.errors import DataError
from fecli.evaluation.candidate import Result, Task
from fecli.evaluation.learning_curve import Study, error_name, errors
from fecli.evaluation.options import ModelOptions
from fecli.evaluation.scoring import catalogue_of, predictions_of
from fecli.evaluation.summary import (
    Metrics,
    corrected_intervals,
    diagnose,
    estimate_632,
    over_folds,
)
from fecli.metrics.assessment import Assessment, within_range
from fecli.metrics.comparison import describe_models
from fecli.metrics.scoring import MetricOptions, Predictions, assess
from fecli.models.learners import Learner, typed
from fecli.pipeline.report import Json

_SIDES = ("train", "test")


class CrossValidation:
    def __init__(self, study: Study, asked: ModelOptions, options: MetricOptions) -> None:
        self._study, self._asked, self._options = study, asked, options
        models, swept = asked.learners(study.context)
        # The steps are fitted once a fold, for all the learners.
        tasks = [Task(fold, models + swept) for fold in study.folds]
        tasks[0] = replace(tasks[0], is_described=True)
        by_learner = list(zip(*study.runner(tasks, "Cross-validating"), strict=True))
        self.learner, self.results = models[0], by_learner[0]
        self.chosen = self.learner  # the one to keep, which a sweep may replace
        self._trials: list[Predictions] = []  # clusters have none
        self.assessments = []
        for model, results in zip(models, by_learner, strict=False):
            trial = None if model.makes_clusters else self._pooled(model, results)
            self._trials += [trial] if trial else []
            self.assessments.append(self._assess(model, results, trial))
        self._findings = self._investigate(swept, by_learner[len(models) :])

    def describe(self) -> Json:
        folds, results = self._study.folds, self.results
        train, test = (self._mean([r.scores[side].metrics for r in results]) for side in _SIDES)
        baselines = [self._mean([r.scores[side].baseline for r in results]) for side in _SIDES]
        # DeLong's test takes each row once, and as scored by one model.
        described = describe_models(self.assessments, self._trials if len(folds) == 1 else ())
        del described["model"]
        described |= {"train_metrics": train, "baseline_metrics": baselines[1]}
        if self._study.is_bootstrap:
            described["bootstrap_632"] = estimate_632(train, test, catalogue_of(self.learner))
        described["diagnosis"] = diagnose(train, test, *baselines)
        described["folds"] = [
            {
                "fold": number,
                "train_rows": len(fold.train),
                "test_rows": len(fold.test),
                "metrics": result.scores["test"].metrics,
                "train_metrics": result.scores["train"].metrics,
            }
            for number, (fold, result) in enumerate(zip(folds, results, strict=True), 1)
        ]
        return described | self._findings

    def lines(self) -> list[list[str | float | None]]:
        """The CSV: each model's metrics, and then whatever else was asked for."""
        name, found = self.learner.name, self._findings
        points = [(name, found["bias_variance"])] if "bias_variance" in found else []
        for key, axis in (("sweep", "value"), ("learning_curve", "rows")):
            for point in found[key]["points"] if key in found else []:
                points.append((f"{name} {found[key].get('parameter', axis)}={point[axis]}", point))
        figures = ("train_error", "test_error", "loss", "bias", "variance")
        return [row for each in self.assessments for row in each.rows()] + [
            [label, key, point[key], None, None]
            for label, point in points
            for key in figures
            if key in point
        ]

    def out_of_fold(self) -> tuple[Floats, Floats]:
        """Each row's mean outputs over the folds that held it out, and its fold if there is one."""
        rows = len(self._study.batch)
        sums = np.zeros((rows, self.learner.classes or 1))
        counts, numbers = np.zeros(rows), np.zeros(rows)
        for number, (fold, result) in enumerate(zip(self._study.folds, self.results, strict=True)):
            sums[fold.test] += result.outputs
            counts[fold.test] += 1
            numbers[fold.test] = number + 1
        means = sums / np.where(counts > 0, counts, np.nan)[:, None]
        return means, np.where(counts == 1, numbers, np.nan)

    def _mean(self, folds: Sequence[Metrics]) -> Metrics:
        return over_folds(folds, catalogue_of(self.learner))

    def _pooled(self, learner: Learner, results: Sequence[Result]) -> Predictions:
        """The held-out rows of all folds as one, for the confusion matrix and the curves."""
        rows = self._study.batch.take(np.concatenate([fold.test for fold in self._study.folds]))
        outputs = np.concatenate([result.outputs for result in results])
        return predictions_of(rows, outputs, learner, self._study.context, self._options)

    def _assess(
        self, learner: Learner, results: Sequence[Result], trial: Predictions | None
    ) -> Assessment:
        study, catalogue = self._study, catalogue_of(learner)
        scores = [result.scores["test"] for result in results]
        by_fold = [each.metrics for each in scores]
        means = over_folds(by_fold, catalogue)
        undefined = {name: why for name, why in scores[0].undefined.items() if means[name] is None}
        ratio = sum(len(f.test) for f in study.folds) / sum(len(f.train) for f in study.folds)
        intervals, figures = corrected_intervals(by_fold, catalogue, ratio), {}
        if trial is not None:
            pooled = assess(trial, learner.name, study.context.seed, study.units())
            figures = pooled.figures
            if self._options.intervals or len(by_fold) == 1:
                intervals = _centred(pooled, means)
        intervals = within_range([catalogue[name] for name in means], intervals)
        return Assessment(learner.name, means, undefined, intervals, figures)

    def _investigate(self, swept: list[Learner], results: Sequence[Sequence[Result]]) -> Json:
        found: Json = {}
        points = [errors(*pair) for pair in zip(swept, results, strict=True)]
        if self._asked.bias_variance:
            own, *others = self._study.bias_variance([self.learner, *swept])
            found["bias_variance"] = own
            points = [point | other for point, other in zip(points, others, strict=True)]
        if swept:
            found["sweep"] = self._sweep(swept, points)
        if self._asked.learning_curve:
            curve = self._study.learning_curve(self.learner, self.results)
            found["learning_curve"] = {"metric": error_name(self.learner), "points": curve}
        return found

    def _sweep(self, swept: list[Learner], points: list[dict[str, Any]]) -> Json:
        [(parameter, texts)] = self._asked.sweep.items()
        if not (known := [i for i, point in enumerate(points) if point["test_error"] is not None]):
            raise DataError("--sweep: no value has a test error. Try others, or give more rows.")
        best = min(known, key=lambda index: points[index]["test_error"])
        self.chosen = swept[best]
        return {
            "parameter": parameter,
            "metric": error_name(self.learner),
            "points": [{"value": typed(t)} | p for t, p in zip(texts, points, strict=True)],
            "best": typed(texts[best]),
            "best_error": points[best]["test_error"],
            "optimistic": True,  # it was picked on the rows that measure it
        }


def _centred(pooled: Assessment, means: Metrics) -> dict[str, tuple[float, float]]:
    """The intervals of the pooled rows, moved to stand round the means over the folds."""
    return {
        name: (low + mean - value, high + mean - value) if mean != value else (low, high)
        for name, (low, high) in pooled.intervals.items()
        if (mean := means[name]) is not None and (value := pooled.metrics[name]) is not None
    }
