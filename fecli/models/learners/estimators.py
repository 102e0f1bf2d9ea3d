"""scikit-learn's learners. Each is imported only when it is asked for."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.errors import DataError
from fecli.models.linear import NEVER, Linear
from fecli.models.packed import Matrix, Packed
from fecli.models.stored.trees import DecisionTree, Forest, LinearModel, to_single
from fecli.parallel import THREADS

_MOST_CELLS = 1 << 28  # of a matrix of polynomial terms: 2 GB


def estimator_class(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"sklearn.{module}"), name)


def parameters(path: str) -> list[str]:
    return list(inspect.signature(estimator_class(path)).parameters)


def takes_weights(path: str) -> bool:
    return "sample_weight" in inspect.signature(estimator_class(path).fit).parameters


@dataclass(frozen=True)
class Estimator:
    estimator: Any
    classes: int  # of the whole target, some of which the training rows may lack
    expand: Any  # what turns a matrix into the one that the estimator takes

    @classmethod
    def fit(
        cls,
        path: str,
        params: Mapping[str, Any],
        x: Floats,
        y: Floats | Ints,
        weights: Floats | None,
        classes: int,
    ) -> "Estimator":
        params = dict(params)
        expand: Any = np.asarray
        if "degree" in params:
            expand = _polynomial_terms(x, params.pop("degree")).transform
        elif path.startswith("tree.") or "Forest" in path:
            expand = to_single
        estimator = estimator_class(path)(**params)
        weighted = {"sample_weight": weights} if weights is not None and takes_weights(path) else {}
        # Trees grow alike on any number of threads, but their sum in `predict` does not.
        if grows_trees := "Forest" in path:
            estimator.n_jobs = THREADS
        estimator.fit(expand(x), y, **weighted)
        if grows_trees:
            estimator.n_jobs = 1
        return cls(estimator, classes, expand)

    @property
    def ran_out(self) -> bool:
        """Whether a linear model's solver stopped at its limit of iterations."""
        limit = getattr(self.estimator, "max_iter", None)
        is_limited = limit is not None and hasattr(self.estimator, "coef_")
        return is_limited and bool(np.any(getattr(self.estimator, "n_iter_", None) == limit))

    def outputs(self, x: Matrix) -> Floats:
        estimator, x = self.estimator, self.expand(Packed.of(x).dense())
        if not self.classes:
            return np.asarray(estimator.predict(x), np.float64).reshape(len(x), 1)
        if hasattr(estimator, "predict_proba"):
            return self._for_all_classes(estimator.predict_proba(x))
        return self.stored().outputs(x)

    def importances(self) -> Floats | None:
        if self.expand in (np.asarray, to_single) and hasattr(self.estimator, "coef_"):
            return self.stored().importances()
        return getattr(self.estimator, "feature_importances_", None)

    def stored(self) -> LinearModel | Forest:
        """A linear model, a tree or a forest, as plain arrays."""
        estimator = self.estimator
        if hasattr(estimator, "coef_"):
            return self._formula()
        trees = [each.tree_ for each in getattr(estimator, "estimators_", [estimator])]
        plain = [DecisionTree.of(tree, self._for_all_classes(tree.value[:, 0])) for tree in trees]
        return Forest(plain, estimator.feature_importances_)

    def _formula(self) -> LinearModel:
        coefficients = np.atleast_2d(self.estimator.coef_).T
        intercepts = np.zeros((1, coefficients.shape[1])) + self.estimator.intercept_
        is_logit = hasattr(self.estimator, "predict_proba")
        both = np.vstack([coefficients, intercepts])
        if self.classes and both.shape[1] == 1:
            both = np.hstack([np.zeros_like(both) if is_logit else -both, both])
        intercepts = self._for_all_classes(both[-1:], NEVER)[0]
        return LinearModel(Linear(self._for_all_classes(both[:-1]), intercepts), is_logit)

    def _for_all_classes(self, values: Floats, absent: float = 0.0) -> Floats:
        if values.shape[1] == self.classes or not self.classes:
            return values
        widened = np.full((len(values), self.classes), absent)
        widened[:, self.estimator.classes_] = values
        return widened


def with_scatter(x: Floats, y: Floats, seed: int) -> Floats:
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
