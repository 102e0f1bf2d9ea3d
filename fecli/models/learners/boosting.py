"""Gradient-boosted trees."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import ClassVar

import numpy as np

from fecli.arrays import Floats
from fecli.models.binned import Binned
from fecli.models.boosting import Booster, Member, place_outputs
from fecli.models.fitted import Fitted
from fecli.models.learners.base import Learner
from fecli.models.learners.tree_estimators import TreeEstimator, grown_tree
from fecli.models.packed import Packed
from fecli.models.stored.ensembles import BoostedTrees
from fecli.models.stored.nodes import Nodes
from fecli.models.stored.trees import to_single

MOST_BAGGED_ROWS = 50_000  # with more, the mean of several members gains little for its cost
_GENTLE = {"learning_rate": 0.07}  # for up to that many rows
_FIXED_ROUNDS = 100


class Boosting(Learner):
    name = "boosting"
    classifiers: ClassVar[tuple[str, ...]] = (
        "ensemble.HistGradientBoostingClassifier",
        "ensemble.GradientBoostingClassifier",
    )
    regressors: ClassVar[tuple[str, ...]] = (
        "ensemble.HistGradientBoostingRegressor",
        "ensemble.GradientBoostingRegressor",
    )
    memorizes = True
    needs_scale = False

    @property
    def takes_raw_columns(self) -> bool:
        return self.path in (self.classifiers[0], self.regressors[0])

    @property
    def summary_key(self) -> Hashable:
        return self.name, self.path, self.params.get("max_bins")

    def summarize(self, x: Packed, y: Floats, weights: Floats | None) -> Packed | Binned:
        return self._binned(x.dense()) if self.takes_raw_columns else x

    def estimate_from(self, x: Packed | Binned, y: Floats, weights: Floats | None) -> Fitted:
        if isinstance(x, Packed):
            return super().estimate_from(x, y, weights)
        booster, kept, _ = self._grow(x, y, weights)
        return booster.model(kept)

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Fitted:
        if not self.takes_raw_columns:
            return self._exact(x, y, weights)
        return self.boost(x, y, weights)[0]

    def boost(
        self, x: Floats, y: Floats, weights: Floats | None
    ) -> tuple[BoostedTrees, Callable[[], Floats] | None]:
        """The model, and a function for the raw scores of the rows that stopped it, if any did."""
        booster, kept, stopped = self._grow(self._binned(x), y, weights)
        return booster.model(kept), partial(booster.out_of_fold, stopped, x) if stopped else None

    def _binned(self, x: Floats) -> Binned:
        return Binned.of(x, self.params.get("max_bins", 255))

    def _grow(
        self, binned: Binned, y: Floats, weights: Floats | None
    ) -> tuple[Booster, list[Member], list[Member]]:
        """With the members to keep, and those that held-out rows stopped."""
        params = {key: each for key, each in self.params.items() if key != "max_bins"}
        if (stops := params.get("early_stopping", "auto")) == "auto":
            stops = "max_iter" not in params
        trees_a_round = self.classes if self.classes > 2 else 1
        if (is_small := len(y) * trees_a_round <= MOST_BAGGED_ROWS) and stops:
            params = _GENTLE | params
        booster = Booster(binned, y, self.classes, weights, params, self.seed)
        if not (stops and self.folds):
            return booster, [booster.fit_all(params.get("max_iter", _FIXED_ROUNDS))], []
        if is_small and sum(len(fold.test) for fold in self.folds) == len(y):
            members = kept = booster.fit_folds(self.folds)
        else:
            # Folds in time never train on the latest rows, so they only count the rounds.
            members = booster.fit_folds(self.folds[-3 if is_small else -1 :])
            kept = [booster.fit_all(int(np.median([each.rounds for each in members])))]
        return booster, kept, members

    def _exact(self, x: Floats, y: Floats, weights: Floats | None) -> BoostedTrees:
        """By GradientBoosting, which tries every threshold."""
        fitted = TreeEstimator(self.estimator(), self.classes).fit(x, y, weights)
        estimator, first = fitted.estimator, to_single(x[:1])
        rate, stages = estimator.learning_rate, estimator.estimators_
        raw = (estimator.decision_function if self.classes else estimator.predict)(first).ravel()
        starts = raw - rate * np.array([sum(t.predict(first)[0] for t in of) for of in stages.T])
        factor = 2 if estimator.loss == "exponential" else 1  # its raw score is half the log odds
        starts = fitted.scale.undo(starts * factor)
        nodes = Nodes.of([grown_tree(t.tree_, t.tree_.value[:, 0]) for t in stages.ravel()])
        outputs, intercepts = place_outputs(starts, y, self.classes, nodes.count)
        scale = float(rate * factor * fitted.scale.spread)
        return BoostedTrees(nodes, outputs, intercepts, scale, estimator.feature_importances_)
