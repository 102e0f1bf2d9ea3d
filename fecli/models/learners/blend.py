"""Boosted trees and a linear model, weighed by their scores on held-out rows."""

from fecli.arrays import Floats
from fecli.models.blending import Labels, blend_weight, fit_linear
from fecli.models.fitted import Fitted
from fecli.models.learners.boosting import Boosting
from fecli.models.stored.blend import Blend, RampLinear
from fecli.models.stored.ensembles import BoostedTrees

# Under any other loss, the trees aim at something else than the linear model does.
_OF_THE_MEAN = (None, "squared_error", "log_loss", "poisson", "gamma")


class Blended(Boosting):
    name = "blend"
    classifiers = Boosting.classifiers[:1]
    regressors = Boosting.regressors[:1]

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Fitted:
        trees, held_out = self.boost(x, y, weights)
        labels = Labels.of(y, self.classes, weights)
        folds = [fold for fold in self.folds if labels.weights[fold.train].any()]
        is_alike = self.params.get("loss") in _OF_THE_MEAN and not self.params.get("class_weight")
        if not (folds and held_out and is_alike):
            return Blend([trees], [1.0], trees.is_log)
        linear, scores = fit_linear(x, labels, folds, trees.gains, trees.is_log)
        share = blend_weight(held_out(), scores, labels, trees.is_log)
        shares: list[tuple[BoostedTrees | RampLinear, float]] = [
            (trees, 1 - share),
            (linear, share),
        ]
        return Blend([m for m, w in shares if w], [w for _, w in shares if w], trees.is_log)
