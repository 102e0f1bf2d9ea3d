"""One candidate's results on all folds, and what the report says of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context, distinct_codes
from fecli.evaluation.candidate import Candidate, Result
from fecli.evaluation.scoring import catalogue_of, predictions_of
from fecli.evaluation.summary import (
    Metrics,
    corrected_intervals,
    diagnose,
    estimate_632,
    over_folds,
)
from fecli.metrics.assessment import Assessment, within_range
from fecli.metrics.decision import Threshold
from fecli.metrics.intervals import widest
from fecli.metrics.predictions import Predictions
from fecli.metrics.scoring import assess
from fecli.pipeline.report import Json
from fecli.sampling.splitter import Fold


@dataclass(frozen=True, eq=False)
class FoldResults:
    candidate: Candidate
    rows: Batch
    context: Context
    folds: Sequence[Fold]
    results: Sequence[Result]

    @property
    def name(self) -> str:
        return self.candidate.learner.name

    @cached_property
    def pooled(self) -> Predictions | None:
        """The held-out rows of all folds as one, for the confusion matrix and the curves."""
        if (candidate := self.candidate).learner.makes_clusters:
            return None
        rows = self.rows.take(np.concatenate([fold.test for fold in self.folds]))
        outputs = np.concatenate([result.outputs for result in self.results])
        threshold: Threshold = candidate.threshold
        if candidate.options.rule is not None:
            sizes = [len(fold.test) for fold in self.folds]
            threshold = np.repeat(np.array([each.threshold for each in self.results]), sizes)
        return predictions_of(rows, outputs, threshold, self.context, candidate.options)

    @cached_property
    def assessment(self) -> Assessment:
        learner, catalogue = self.candidate.learner, catalogue_of(self.candidate.learner)
        scores = [result.scores["test"] for result in self.results]
        by_fold = [each.metrics for each in scores]
        means = over_folds(by_fold, catalogue)
        undefined = {name: why for name, why in scores[0].undefined.items() if means[name] is None}
        ratio = sum(len(f.test) for f in self.folds) / sum(len(f.train) for f in self.folds)
        over_rows, figures = {}, {}
        if self.pooled is not None:
            pooled = assess(self.pooled, learner.name, self.context.seed, self._units())
            over_rows, figures = _centred(pooled, means), pooled.figures
            if self.candidate.options.rule is not None:
                figures = {"threshold": self.candidate.threshold} | figures
        # Folds may agree for want of rows, as when each has one positive and ranks it first.
        corrected = corrected_intervals(by_fold, catalogue, ratio)
        found = {name: widest(corrected.get(name), over_rows.get(name)) for name in means}
        intervals = within_range([catalogue[name] for name in means], found)
        return Assessment(learner.name, means, undefined, intervals, figures)

    def describe(self, is_bootstrap: bool) -> Json:
        catalogue = catalogue_of(self.candidate.learner)
        sides = [[result.scores[side] for result in self.results] for side in ("train", "test")]
        train, test = (over_folds([each.metrics for each in side], catalogue) for side in sides)
        baselines = [over_folds([each.baseline for each in side], catalogue) for side in sides]
        described: Json = {"train_metrics": train, "baseline_metrics": baselines[1]}
        if is_bootstrap:
            described["bootstrap_632"] = estimate_632(train, test, catalogue)
        described["diagnosis"] = diagnose(
            train, test, baselines[0], baselines[1], self.candidate.learner.memorizes
        )
        described["folds"] = [
            {
                "fold": number,
                "train_rows": len(fold.train),
                "test_rows": len(fold.test),
                "metrics": result.scores["test"].metrics,
                "train_metrics": result.scores["train"].metrics,
            }
            for number, (fold, result) in enumerate(zip(self.folds, self.results, strict=True), 1)
        ]
        return described

    def out_of_fold(self) -> tuple[Floats, Floats, Floats]:
        """Each row's mean outputs and threshold over the folds that held it out, and its fold."""
        rows = len(self.rows)
        sums = np.zeros((rows, self.results[0].outputs.shape[1]))
        shifts = np.zeros(rows)  # from the candidate's threshold, which so stays exact
        counts, numbers = np.zeros(rows), np.zeros(rows)
        for number, (fold, result) in enumerate(zip(self.folds, self.results, strict=True)):
            sums[fold.test] += result.outputs
            shifts[fold.test] += (result.threshold or 0) - (self.candidate.threshold or 0)
            counts[fold.test] += 1
            numbers[fold.test] = number + 1
        means = sums / np.where(counts > 0, counts, np.nan)[:, None]
        thresholds = (self.candidate.threshold or 0) + shifts / np.maximum(counts, 1)
        return means, thresholds, np.where(counts == 1, numbers, np.nan)

    def _units(self) -> Ints:
        """For each held-out row of each fold, its unit of resampling: its group, or itself."""
        groups = self.context.groups(self.rows)
        units = self.rows.row_ids if groups is None else groups
        return distinct_codes(np.concatenate([units[fold.test] for fold in self.folds]) * 1.0)[1]


def _centred(pooled: Assessment, means: Metrics) -> dict[str, tuple[float, float]]:
    """The intervals of the pooled rows, moved to stand round the means over the folds."""
    return {
        name: (low + mean - value, high + mean - value) if mean != value else (low, high)
        for name, (low, high) in pooled.intervals.items()
        if (mean := means[name]) is not None and (value := pooled.metrics[name]) is not None
    }
