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
        """scikit-learn's takes no weights, so it is given rows that come to the same."""
        estimator = self.estimator()
        x = _with_scatter(x, y, self.seed)
        if weights is not None:
            kept = weights > 0
            x, y, priors = _mirrored(x[kept], y[kept], weights[kept], estimator.solver == "svd")
            estimator.priors = priors if estimator.priors is None else estimator.priors
        return self.adapter(estimator, self.classes).fit(x, y, None)


def _mirrored(
    x: Floats, y: Floats, weights: Floats, pools_rows: bool
) -> tuple[Floats, Floats, Floats]:
    """Pairs of rows on either side of each class's weighted mean, and the classes' shares.

    A pair's distance carries its weight into the scatter, which a solver averages either over all
    rows or class by class.
    """
    classes = np.unique(y, return_inverse=True)[1]
    totals = np.bincount(classes, weights)
    sums = np.column_stack([np.bincount(classes, weights * column) for column in x.T])
    means = (sums / totals[:, None])[classes]
    typical = weights.mean() if pools_rows else (totals / np.bincount(classes))[classes]
    offsets = (x - means) * np.sqrt(weights / typical)[:, None]
    return np.vstack([means + offsets, means - offsets]), np.tile(y, 2), totals / totals.sum()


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
