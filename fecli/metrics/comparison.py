"""Several models on the same rows, side by side."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from fecli.arrays import Ints
from fecli.metrics.assessment import Assessment
from fecli.metrics.intervals import delong_variance
from fecli.metrics.predictions import Predictions
from fecli.metrics.roc import Ranking
from fecli.metrics.sampling_error import Sample, critical_value

_TOUCHING = 1e-12


def describe_models(
    assessments: Sequence[Assessment],
    scored: Sequence[Predictions] = (),
    groups: Ints | None = None,
) -> dict[str, Any]:
    """The first model's part of the report, with all models' curves and their `comparison`.

    Given each model's predictions, every pair that has scores for two classes is tested.
    """
    described = {"model": assessments[0].model} | assessments[0].describe()
    if len(assessments) == 1:
        return described
    curves: dict[str, dict[str, Any]] = {}
    for assessment in assessments:
        for kind, models in assessment.figures.get("curves", {}).items():
            curves.setdefault(kind, {}).update(models)
    ranked = {
        assessment.model: predictions
        for assessment, predictions in zip(assessments, scored, strict=False)
        if predictions.target.is_binary and assessment.metrics.get("auc") is not None
    }
    comparison = {
        "models": {assessment.model: assessment.summary() for assessment in assessments},
        "pairs": [_compare(ranked, *pair, groups) for pair in combinations(ranked, 2)],
    }
    return described | ({"curves": curves} if curves else {}) | {"comparison": comparison}


def _compare(
    scored: dict[str, Predictions], first: str, second: str, groups: Ints | None
) -> dict[str, Any]:
    """DeLong's test of two AUCs, and the model whose ROC curve is nowhere below the other's."""
    one, other = scored[first].rankings[1], scored[second].rankings[1]
    is_positive, weights = scored[first].truth == 1, scored[first].weights
    differences = one.placements(is_positive) - other.placements(is_positive)
    sample = Sample.of(len(differences), weights, groups)
    variance, freedom = delong_variance(differences, is_positive, sample)
    error = math.sqrt(variance)
    difference = one.auc - other.auc
    z = difference / error if error else math.copysign(math.inf, difference) if difference else 0.0
    leaders = [name for name, a, b in ((first, one, other), (second, other, one)) if _leads(a, b)]
    return {
        "first": first,
        "second": second,
        "auc_difference": difference,
        "low": difference - critical_value(freedom) * error,
        "high": difference + critical_value(freedom) * error,
        "z": z,
        "p_value": _p_value(z, freedom),
        "dominates": leaders[0] if len(leaders) == 1 else None,
    }


def _p_value(z: float, freedom: float) -> float:
    if math.isinf(freedom):
        return math.erfc(abs(z) / math.sqrt(2))
    from scipy.special import stdtr

    return 2 * float(stdtr(freedom, -abs(z)))


def _leads(one: Ranking, other: Ranking) -> bool:
    """Whether one ROC curve is above the other somewhere."""
    # Along fpr + tpr a curve has no upright stretch, so it can be interpolated.
    own, others = one.fpr + one.tpr, other.fpr + other.tpr
    corners = np.append(own, others)
    lead = np.interp(corners, own, one.tpr) - np.interp(corners, others, other.tpr)
    return bool(lead.max() > _TOUCHING)
