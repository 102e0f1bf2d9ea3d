"""Picks the best of several models, or of a parameter's values, by a cross-validated metric."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from fecli.data import Context
from fecli.errors import DataError, UsageError, quote, suggestion
from fecli.evaluation.candidate import Result
from fecli.evaluation.folds import FoldResults
from fecli.evaluation.scoring import catalogue_of
from fecli.evaluation.summary import over_folds
from fecli.metrics.metric import Metric
from fecli.metrics.predictions import MetricOptions
from fecli.metrics.scoring import find_metric
from fecli.models.learners.base import Learner, typed
from fecli.options import keyword
from fecli.pipeline.report import Json

# AUC leads, as it also works on margins, and ranks models that never predict a rare class.
_FOR_CLASSES = ("auc", "log_loss", "error_rate")


@dataclass(frozen=True)
class Criterion:
    """A metric as an error, so that less is better."""

    metric: Metric[Any]

    @classmethod
    def named(cls, name: str, learner: Learner, context: Context, options: MetricOptions) -> Self:
        if not learner.makes_clusters:
            return cls(find_metric(name, context.need_target("--metric"), options))
        ranking = {key: each for key, each in catalogue_of(learner).items() if each.better}
        if keyword(name) not in ranking:
            hint = suggestion(name, list(ranking))
            raise UsageError(f"--metric: {quote(name)} does not rank clusters. {hint}")
        return cls(ranking[keyword(name)])

    @classmethod
    def defaults(cls, learner: Learner) -> list[Self]:
        """Each later one breaks the ties of those before it."""
        names = _FOR_CLASSES if learner.classes else ["mse"]
        catalogue = catalogue_of(learner)
        return [cls(catalogue[n]) for n in (["silhouette"] if learner.makes_clusters else names)]

    def describe(self) -> Json:
        name = self.metric.name
        if self.metric.better == "lower":
            return {"metric": name, "error": name}
        return {"metric": name, "error": f"{self._best or ''} - {name}".strip()}

    def error(self, results: Sequence[Result], side: str = "test") -> float | None:
        """Over the folds."""
        name = self.metric.name
        folds = [{name: result.scores[side].metrics.get(name)} for result in results]
        mean = over_folds(folds, {name: self.metric})[name]
        return mean if mean is None or self.metric.better == "lower" else self._best - mean

    def errors(self, results: Sequence[Result]) -> Json:
        return {f"{side}_error": self.error(results, side) for side in ("train", "test")}

    @property
    def _best(self) -> int:
        return int(self.metric.range[1] == 1)


@dataclass(frozen=True)
class Search:
    criteria: Sequence[Criterion]  # the first decides, and the others break its ties

    @classmethod
    def among(cls, trials: Sequence[FoldResults], asked: Criterion | None) -> Self:
        """By default, the first of the usual metrics that every trial has."""
        usual = Criterion.defaults(trials[0].candidate.learner)
        if asked is not None:
            for trial in trials if len(trials) > 1 else []:
                _need_error(asked, trial)
        shared = [c for c in usual if all(c.error(each.results) is not None for each in trials)]
        return cls([*filter(None, [asked]), *shared] or usual)

    def best(self, trials: Sequence[FoldResults]) -> FoldResults:
        """Full ties go by name and then by the smaller parameters, so the order never counts."""

        def rank(trial: FoldResults) -> tuple[Any, ...]:
            errors = [each.error(trial.results) for each in self.criteria]
            learner = trial.candidate.learner
            params = [_by_size(typed(text)) for _, text in sorted(trial.candidate.swept.items())]
            return [math.inf if each is None else each for each in errors], learner.name, params

        return min(trials, key=rank)

    def describe_sweep(self, keys: list[str], trials: Sequence[FoldResults]) -> Json:
        """Of several parameters, a value is a mapping from their names."""
        criterion = self.criteria[0]
        keys = [key for key in keys if any(key in trial.candidate.swept for trial in trials)]
        points = []
        for trial in trials:
            values = {key: typed(text) for key, text in trial.candidate.swept.items()}
            value = values[keys[0]] if len(keys) == 1 else values
            points.append({"value": value} | criterion.errors(trial.results))
        best = points[trials.index(self.best(trials))]
        if best["test_error"] is None:
            raise DataError("--sweep: no value has a test error. Try others, or give more rows.")
        return criterion.describe() | {
            "model": trials[0].candidate.learner.name,
            "parameter": keys[0] if len(keys) == 1 else keys,
            "points": points,
            "best": best["value"],
            "best_error": best["test_error"],
            "optimistic": True,  # it was picked on the rows that measure it
        }


def _need_error(criterion: Criterion, trial: FoldResults) -> None:
    if criterion.error(trial.results) is None:
        name = criterion.metric.name
        why = trial.results[0].scores["test"].undefined.get(name, "it does not apply")
        raise DataError(
            f"--metric: {trial.candidate.learner.name} has no {name} in any fold, as {why}. "
            "Choose by another metric."
        )


def _by_size(value: Any) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (math.inf, repr(value))
