"""Chooses the booster's settings and the model, on the folds of the search."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.charts.wording import show
from fecli.commands.auto.options import AutoOptions
from fecli.commands.common.command import Request
from fecli.data import Context
from fecli.evaluation.decisions import DecisionOptions
from fecli.evaluation.scoring import predictions_of
from fecli.export.refusals import MOST_BRANCHES
from fecli.metrics.metric import Metric
from fecli.metrics.predictions import MetricOptions, Predictions
from fecli.metrics.roc import Ranking
from fecli.metrics.scoring import check_options, find_metric
from fecli.models.blending import SHALLOW, blend_weights, fit_linear
from fecli.models.boosting import MOST_ROUNDS
from fecli.models.learners.boosting import MOST_BAGGED_ROWS
from fecli.models.stored.ensembles import outputs_of
from fecli.stages.derive.discovery.bench import EFFORTS, Bench
from fecli.stages.derive.discovery.search import Search, improves

_LARGE_TABLE = 200_000  # rows, times classes if they are many
_FOR_LARGE = {"learning_rate": 0.2, "max_iter": 300, "early_stopping": True}
_EXPORTED_FORKS = MOST_BRANCHES * 3 // 5  # the rest is for categories and features
_FORKS_A_ROUND = 35  # in a deep and a shallow tree
_BAGGED = 5
_FOR_QUICK = {"learning_rate": 0.15}
_FEW_ROUNDS = 30  # of the quick booster. With so little to learn, smaller steps cost little
_FOR_NOISY = {"learning_rate": 0.03}


@dataclass(frozen=True)
class Judge:
    """Scores out-of-fold outputs."""

    context: Context
    metric: Metric[Predictions]
    options: MetricOptions
    is_asked: bool  # else the metric is only shown, and the steadier loss decides

    @classmethod
    def of(cls, request: Request, context: Context) -> "Judge":
        target, options = context.need_target("auto"), request.get(MetricOptions)
        check_options(options, target)
        request.get(DecisionOptions).check(target)
        asked = request.get(AutoOptions).metric
        usual = "auc" if target.is_binary else "log_loss" if target.classes else "rmse"
        return cls(context, find_metric(asked or usual, target, options), options, bool(asked))

    def _predictions(self, bench: Bench, outputs: Floats) -> Predictions:
        rows, outputs = bench.batch.take(bench.held), outputs[bench.held]
        threshold = None
        if bench.labels.classes == 2:
            threshold = self.options.threshold
            if rule := self.options.rule:
                ranking = Ranking.of(bench.labels.y[bench.held] == 1, outputs[:, 1], None)
                threshold = rule.threshold(ranking) if ranking.has_both_classes else None
        options = msgspec.structs.replace(self.options, by=None)
        fixed = 0.5 if threshold is None and bench.labels.classes == 2 else threshold
        assert not isinstance(fixed, str)
        return predictions_of(rows, outputs, fixed, self.context, options)

    def score(self, bench: Bench, outputs: Floats) -> float:
        return self.metric.measure(self._predictions(bench, outputs))

    def words(self, bench: Bench, outputs: Floats) -> str:
        return f"{self.metric.name} {show(self.score(bench, outputs))}"

    def error(self, bench: Bench, outputs: Floats) -> tuple[float, float]:
        """Less is better."""
        asked = self.metric.loss(self._predictions(bench, outputs)) if self.is_asked else 0.0
        return asked, float(bench.losses_of(outputs).sum())


@dataclass(frozen=True)
class Model:
    name: str
    params: dict[str, Any] = field(default_factory=dict)
    tried: dict[str, float] = field(default_factory=dict)  # each kind's cross-validated score


def choose_model(search: Search | None, judge: Judge, exportable: bool = False) -> Model:
    if search is None:
        return Model("logistic" if judge.context.need_target("auto").classes else "ridge")
    bench = search.bench
    for loss in _other_losses(bench, judge):
        trial = replace(bench, params={"loss": loss})
        errors = [judge.error(each, each.outputs) for each in (trial, bench)]
        if errors[0] < errors[1] and (judge.is_asked or improves(trial, bench, least_z=0.5)):
            bench = trial
    params, outputs = dict(bench.params), {"boosting": bench.outputs}
    if params.get("loss") != "absolute_error":
        is_log, shallow = bench.is_log, replace(bench, params=params | SHALLOW)
        _, linear = fit_linear(bench.x, bench.labels, bench.folds, bench.column_gains, is_log)
        scores = [bench.raw_scores, shallow.raw_scores, linear]
        shares = blend_weights(scores, bench.labels, is_log)
        outputs["linear"] = outputs_of(linear, is_log)
        outputs["blend"] = outputs_of(np.tensordot(shares, scores, 1), is_log)
    best = min(outputs, key=lambda name: judge.error(bench, outputs[name]))
    growth = bench.total_rows / len(bench.batch)
    if bench.total_rows * max(bench.labels.classes - 1, 1) > _LARGE_TABLE:
        params |= _FOR_LARGE
    elif bench.effort == EFFORTS["quick"]:
        params |= _FOR_QUICK
    elif bench.rounds * growth <= _FEW_ROUNDS and bench.labels.classes <= 2:
        params |= _FOR_NOISY
    if exportable:
        params |= _within_query(bench, params)
    tried = {name: judge.score(bench, each) for name, each in outputs.items()}
    # Where the linear model alone is best, it gets the blend's whole weight.
    return Model("boosting" if best == "boosting" else "blend", params, tried)


def _within_query(bench: Bench, params: dict[str, Any]) -> dict[str, Any]:
    """Few enough rounds for SQL, with larger steps to make up for them."""
    trees = bench.labels.classes if bench.labels.classes > 2 else 1
    members = _BAGGED if bench.total_rows * trees <= MOST_BAGGED_ROWS else 1
    most = max(_EXPORTED_FORKS // (_FORKS_A_ROUND * trees * members), 1)
    if most >= params.get("max_iter", MOST_ROUNDS):
        return {}
    faster = {"learning_rate": round(min(30 / most, 0.3), 2)} if most < 300 else {}
    return {"max_iter": most, "early_stopping": True} | faster


def _other_losses(bench: Bench, judge: Judge) -> Iterator[str]:
    y = bench.labels.y
    if not bench.labels.classes:
        if y.min() >= 0 and np.median(y) < y.mean():
            yield "poisson"  # effects multiply, as on counts and prices
        if judge.metric.name in ("mae", "mape", "median_ae"):
            yield "absolute_error"
