"""A stored model's raw score as a base plus an effect for each column of its matrix."""

from functools import partial

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.design import Design
from fecli.models.effects.explainer import Explainer, log_odds_contrasts
from fecli.models.effects.formulas import (
    bayes_effects,
    polynomial_effects,
    ramp_effects,
    term_effects,
)
from fecli.models.effects.paths import LeafTables, Paths
from fecli.models.predictor import StoredModel
from fecli.models.stored.blend import Blend
from fecli.models.stored.ensembles import AveragedTrees, BoostedTrees
from fecli.models.stored.linear import StoredLinear
from fecli.models.stored.simple import GaussianClasses, StoredPolynomial


def explainer(model: StoredModel, design: Design) -> Explainer | None:
    """None for a model whose score is no sum, such as a vote of neighbours."""
    match model:
        case StoredLinear(linear):
            means, contrasts = design.means(), _contrasts(model)
            slopes = contrasts @ linear.coefficients.T
            bases = contrasts @ linear.intercepts + slopes @ means
            return Explainer(bases, partial(term_effects, slopes, means))
        case StoredPolynomial(degree, formula):
            return polynomial_effects(formula.linear, degree, _contrasts(formula))
        case GaussianClasses():
            return bayes_effects(model, log_odds_contrasts(model.log_priors))
        case AveragedTrees(nodes):
            paths = Paths(nodes, model.walk)
            return Explainer(paths.roots.mean(axis=0), paths.averaged)
        case BoostedTrees():
            return _boosted(model, log_odds_contrasts(model.intercepts))
        case Blend():
            return _blended(model)
    return None


def _contrasts(model: StoredLinear) -> Floats:
    intercepts = model.linear.intercepts
    return log_odds_contrasts(intercepts) if model.is_logit else np.eye(len(intercepts))


def _boosted(model: BoostedTrees, contrasts: Floats) -> Explainer:
    tables = LeafTables(model.nodes, model.scorer, len(model.gains))
    factors = model.scale * contrasts[:, model.tree_outputs]
    bases = contrasts @ model.intercepts + factors @ tables.roots
    return Explainer(bases, partial(tables.summed, factors))


def _blended(model: Blend) -> Explainer:
    intercepts = [
        each.intercepts if isinstance(each, BoostedTrees) else each.linear.intercepts
        for each in model.members
    ]
    contrasts = log_odds_contrasts(np.min(intercepts, axis=0))
    parts = [
        _boosted(each, weight * contrasts)
        if isinstance(each, BoostedTrees)
        else ramp_effects(each, weight * contrasts)
        for each, weight in zip(model.members, model.weights, strict=True)
    ]

    def effects(x: Floats, classes: Ints) -> Floats:
        return sum((each.effects(x, classes) for each in parts), np.zeros(1))

    return Explainer(np.sum([each.bases for each in parts], axis=0), effects)
