"""Deep and shallow boosted trees and a linear model, weighed by their scores on held-out rows."""

from dataclasses import replace

from fecli.arrays import Floats
from fecli.models.blending import SHALLOW, Labels, blend_weights, fit_linear
from fecli.models.fitted import Fitted
from fecli.models.learners.boosting import Boosting
from fecli.models.stored.blend import Blend, RampLinear
from fecli.models.stored.ensembles import BoostedTrees

# Under any other loss, the trees aim at something else than the linear model does.
_OF_THE_MEAN = (None, "squared_error", "log_loss", "poisson", "gamma")
_MOST_ROWS_FOR_SHALLOW = 100_000  # with more, shallow trees only underfit
_WIDE = 15  # columns, from which a split looks at fewer of them


class Blended(Boosting):
    name = "blend"
    classifiers = Boosting.classifiers[:1]
    regressors = Boosting.regressors[:1]

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Fitted:
        usual = {"max_features": 0.3} if x.shape[1] >= _WIDE else {}
        deep, held_out = replace(self, params=usual | dict(self.params)).boost(x, y, weights)
        labels = Labels.of(y, self.classes, weights)
        folds = [fold for fold in self.folds if labels.weights[fold.train].any()]
        is_alike = self.params.get("loss") in _OF_THE_MEAN and not self.params.get("class_weight")
        if not (folds and held_out and is_alike):
            return Blend([deep], [1.0], deep.is_log)
        members: list[tuple[BoostedTrees | RampLinear, Floats]] = [(deep, held_out())]
        if len(y) <= _MOST_ROWS_FOR_SHALLOW and "max_leaf_nodes" not in self.params:
            params = {"learning_rate": 0.1, **SHALLOW, **self.params}
            shallow, held_out = replace(self, params=params).boost(x, y, weights)
            members += [(shallow, held_out())] if held_out else []
        members.append(fit_linear(x, labels, folds, deep.gains, deep.is_log))
        shares = blend_weights([scores for _, scores in members], labels, deep.is_log)
        kept = [model for (model, _), share in zip(members, shares, strict=True) if share]
        return Blend(kept, [share for share in shares if share], deep.is_log)
