"""Learners whose models are linear in their features, or in the products of those."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fecli.arrays import Floats
from fecli.errors import DataError, UsageError, quote
from fecli.models.fitted import Fitted
from fecli.models.learners.base import Learner
from fecli.models.learners.estimators import Estimator, LinearEstimator
from fecli.models.linear import Gram, Linear, ridge_targets
from fecli.models.logistic import fit_logistic
from fecli.models.packed import Packed
from fecli.models.stored.linear import LinearModel, StoredLinear
from fecli.models.stored.simple import StoredPolynomial

_MOST_CELLS = 1 << 28  # of a matrix of polynomial terms: 2 GB


class Logistic(Learner):
    name = "logistic"
    classifiers = ("linear_model.LogisticRegression",)
    defaults = {"max_iter": 1000}
    own_params = ("C",)
    adapter = LinearEstimator
    is_quick = True

    def solve(self, x: Packed, y: Floats, weights: Floats | None) -> LinearModel:
        codes, c = y.astype(np.intp), self.params.get("C", 1.0)
        return LinearModel(fit_logistic(x, codes, self.classes, weights, c), True)


class Ridge(Learner):
    name = "ridge"
    classifiers = ("linear_model.RidgeClassifier",)
    regressors = ("linear_model.Ridge",)
    own_params = ("alpha",)
    adapter = LinearEstimator
    gives_margins = is_quick = True

    def summarize(self, x: Packed, y: Floats, weights: Floats | None) -> Gram | Packed:
        return x if self.path else Gram.of(x, ridge_targets(y, self.classes), weights)

    def solve(self, x: Packed, y: Floats, weights: Floats | None) -> LinearModel:
        return LinearModel(Gram.of(x, ridge_targets(y, self.classes), weights).ridge(**self.params))


class Polynomial(Learner):
    name = "polynomial"
    classifiers = Logistic.classifiers
    regressors = ("linear_model.LinearRegression", "linear_model.Ridge")
    defaults = Logistic.defaults

    @classmethod
    def resolve(
        cls, paths: Sequence[str], values: dict[str, Any], extra: Sequence[str] = ()
    ) -> tuple[str | None, dict[str, Any]]:
        own = {"degree": values.pop("degree")} if "degree" in values else {}
        if type(degree := own.get("degree", 1)) is not int or degree < 1:
            raise UsageError(f"--param: the degree {quote(str(degree))} is not 1, 2, 3 or so on.")
        path, params = super().resolve(paths, values, ["degree"])
        return path, own | params

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Fitted:
        terms = _polynomial_terms(x, degree := self.params.get("degree", 2))
        adapter = _PolynomialEstimator(
            self.estimator(), self.classes, terms.transform, terms[-1], degree
        )
        return adapter.fit(x, y, weights)


@dataclass(frozen=True)
class _PolynomialEstimator(Estimator):
    scaler: Any = None
    degree: int = 2

    def stored(self) -> StoredPolynomial:
        scaled = LinearEstimator(self.estimator, self.classes).stored()
        slopes = scaled.linear.coefficients / self.scaler.scale_[:, None]
        linear = Linear(slopes, scaled.linear.intercepts - self.scaler.mean_ @ slopes)
        return StoredPolynomial(self.degree, StoredLinear(linear, scaled.is_logit))


class Discriminant(Learner):
    name = "lda"
    classifiers = ("discriminant_analysis.LinearDiscriminantAnalysis",)
    adapter = LinearEstimator
    is_quick = True

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Fitted:
        return super().estimate(_with_scatter(x, y, self.seed), y, weights)


def _with_scatter(x: Floats, y: Floats, seed: int) -> Floats:
    """Slight noise in the columns that differ between classes but within none.

    LDA would divide them by their rounding error, and then lose all other columns beside them.
    """
    _, firsts, classes = np.unique(y, return_index=True, return_inverse=True)
    peers = firsts[classes]
    flat = [at for at, column in enumerate(x.T) if (column == column[peers]).all()]
    if not (spreads := np.ptp(x[:, flat], axis=0)).any():
        return x
    x = x.copy()
    x[:, flat] += np.random.default_rng(seed).normal(0, 0.01 * spreads, (len(x), len(flat)))
    return x


def _polynomial_terms(x: Floats, degree: int) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    terms = math.comb(x.shape[1] + degree, degree) - 1
    if terms * len(x) > _MOST_CELLS:
        raise DataError(
            f"degree {degree} in {x.shape[1]} columns makes {terms:,} terms, too many to hold. "
            "Lower --param degree, or select fewer columns."
        )
    return make_pipeline(PolynomialFeatures(degree, include_bias=False), StandardScaler()).fit(x)
