"""Deep and shallow boosted trees and a linear model, weighed by their scores on held-out rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fecli.arrays import Floats
from fecli.models.blending import SHALLOW, Labels, blend_weights, fit_linear
from fecli.models.fitted import Fitted
from fecli.models.learners.boosting import Boosting
from fecli.models.packed import Packed
from fecli.models.stored.blend import Blend, Member

# Under any other loss, the trees aim at something else than the linear model does.
_OF_THE_MEAN = (None, "squared_error", "log_loss", "poisson", "gamma")
_MOST_ROWS_FOR_MORE = 100_000  # with more rows, further boosters gain little for their cost
_MENDING = {"max_leaf_nodes": 12}
_WIDE = 15  # columns, from which a split looks at fewer of them

_Entrant = tuple[list[Member], Floats]  # models whose raw scores add up, and the sum out of fold


class Blended(Boosting):
    name = "blend"
    classifiers = Boosting.classifiers[:1]
    regressors = Boosting.regressors[:1]

    def summarize(self, x: Packed, y: Floats, weights: Floats | None) -> Packed:
        return x  # the linear model needs more than bins

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Fitted:
        usual = {"max_features": 0.3} if x.shape[1] >= _WIDE else {}
        deep, held_out = replace(self, params=usual | dict(self.params)).boost(x, y, weights)
        labels = Labels.of(y, self.classes, weights)
        folds = [fold for fold in self.folds if labels.weights[fold.train].any()]
        is_alike = self.params.get("loss") in _OF_THE_MEAN and not self.params.get("class_weight")
        if not (folds and held_out and is_alike):
            return Blend([deep], [1.0], deep.is_log)
        linear, straight = fit_linear(x, labels, folds, deep.gains, deep.is_log)
        entrants: list[_Entrant] = [([deep], held_out()), ([linear], straight)]
        if len(y) <= _MOST_ROWS_FOR_MORE and "max_leaf_nodes" not in self.params:
            entrants += self._further(SHALLOW, x, y, weights)
            if not (self.classes or deep.is_log):
                # A line takes smooth effects, and leaves the trees only what it misses.
                start = np.where(np.isnan(straight), linear.raw_scores(x), straight)
                mending = self._further(_MENDING, x, y - start[:, 0], weights)
                entrants += [([linear, *trees], straight + scores) for trees, scores in mending]
        shares = blend_weights([scores for _, scores in entrants], labels, deep.is_log)
        totals: dict[int, tuple[Member, float]] = {}
        for (models, _), share in zip(entrants, shares, strict=True):
            for model in models if share else []:
                totals[id(model)] = model, round(totals.get(id(model), (model, 0))[1] + share, 2)
        return Blend([m for m, _ in totals.values()], [w for _, w in totals.values()], deep.is_log)

    def _further(
        self, params: Mapping[str, Any], x: Floats, y: Floats, weights: Floats | None
    ) -> list[_Entrant]:
        learner = replace(self, params={"learning_rate": 0.1, **params, **self.params})
        trees, held_out = learner.boost(x, y, weights)
        return [([trees], held_out())] if held_out else []
