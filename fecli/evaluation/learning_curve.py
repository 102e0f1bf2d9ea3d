"""Further refits that explain a score: bias and variance, and the learning curve."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from fecli.arrays import Ints
from fecli.data.batch import Batch
from fecli.data.levels import distinct_codes
from fecli.data.roles import Context
from fecli.evaluation.bias_variance import BiasVariance
from fecli.evaluation.candidate import Result, Runner, Task
from fecli.evaluation.scoring import catalogue_of
from fecli.evaluation.summary import over_folds
from fecli.models.learners import Learner
from fecli.sampling.shuffled import Bootstrap
from fecli.sampling.splitter import Fold

REFITS = 50  # for bias and variance, over all folds
LEAST_REFITS = 10  # of one fold
CURVE_SHARES = (0.1, 0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Study:
    """Rows that all have a target, their folds, and a way to refit on parts of them."""

    batch: Batch
    context: Context
    folds: Sequence[Fold]
    is_bootstrap: bool
    runner: Runner

    def units(self) -> Ints:
        """For each held-out row of each fold, its unit of resampling: its group, or itself."""
        groups = self.context.groups(self.batch)
        units = self.batch.row_ids if groups is None else groups
        return distinct_codes(np.concatenate([units[fold.test] for fold in self.folds]) * 1.0)[1]

    def bias_variance(self, learners: Sequence[Learner]) -> list[dict[str, Any]]:
        """For each learner."""
        folds = self._bootstraps()
        refits = self.runner([Task(fold, learners, is_scored=False) for fold in folds], "Refitting")
        truth = self.context.need_target("--bias-variance").values(self.batch)
        sums = [BiasVariance(truth, learner.classes) for learner in learners]
        for fold, refit in zip(folds, refits, strict=True):
            for each, result in zip(sums, refit, strict=True):
                each.add(fold.test, result.outputs)
        weights = self.context.weights(self.batch)
        return [each.describe(weights) | {"refits": len(folds)} for each in sums]

    def learning_curve(self, learner: Learner, whole: Sequence[Result]) -> list[dict[str, Any]]:
        """A share too small to learn from in some fold is left out."""
        orders = [fold.train[self._dealt(fold.train)] for fold in self.folds]
        folds = [
            Fold(np.sort(order[: math.ceil(share * len(order))]), fold.test)
            for share in CURVE_SHARES
            for fold, order in zip(self.folds, orders, strict=True)
        ]
        tasks = [Task(fold, [learner], may_fail=True) for fold in folds]
        results = list(self.runner(tasks, "Learning curve"))
        points = []
        for index, share in enumerate(CURVE_SHARES):
            own = results[index * len(orders) : (index + 1) * len(orders)]
            if all(own):
                points.append(self._point(share, learner, [each[0] for each in own]))
        return [*points, self._point(1.0, learner, whole)]

    def _bootstraps(self) -> list[Fold]:
        """Samples of each fold's training rows, which keep groups and times on their side."""
        # Draws within strata of the target would hide much of the variance.
        context = msgspec.structs.replace(self.context, target=None)
        if self.is_bootstrap:
            sampler = Bootstrap(rounds=max(len(self.folds), LEAST_REFITS))
            return sampler.divide(self.batch, context).folds
        sampler = Bootstrap(rounds=max(math.ceil(REFITS / len(self.folds)), LEAST_REFITS))
        return [
            Fold(fold.train[sample.train], fold.test)
            for fold in self.folds
            for sample in sampler.divide(self.batch.take(fold.train), context).folds
        ]

    def _point(self, share: float, learner: Learner, results: Sequence[Result]) -> dict[str, Any]:
        rows = round(float(np.mean([math.ceil(share * len(fold.train)) for fold in self.folds])))
        return {"share": share, "rows": rows} | errors(learner, results)

    def _dealt(self, rows: Ints) -> Ints:
        """A random order, any start of which has the classes in proportion."""
        order = self.context.random("learning curve").permutation(len(rows))
        if (target := self.context.target) is None or not target.classes:
            return order
        classes = target.values(self.batch)[rows[order]].astype(np.intp)
        counts = np.bincount(classes)
        starts = np.cumsum(counts) - counts
        ranks = np.argsort(np.argsort(classes, kind="stable")) - starts[classes]  # within its class
        return order[np.argsort(ranks / counts[classes], kind="stable")]


def error_name(learner: Learner) -> str:
    """What sweeps and learning curves mean by error."""
    if learner.makes_clusters:
        return "1 - silhouette"
    return "error_rate" if learner.classes else "mse"


def errors(learner: Learner, results: Sequence[Result]) -> dict[str, float | None]:
    """The means over the folds."""
    name = error_name(learner).removeprefix("1 - ")
    found = {}
    for side in ("train", "test"):
        folds = [result.scores[side].metrics for result in results]
        mean = over_folds(folds, catalogue_of(learner))[name]
        found[f"{side}_error"] = 1 - mean if learner.makes_clusters and mean is not None else mean
    return found
