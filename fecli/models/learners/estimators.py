"""scikit-learn's learners. Each is imported only when it is asked for."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np

from fecli.arrays import Floats
from fecli.models.linear import NEVER, Linear
from fecli.models.packed import Matrix, Packed
from fecli.models.predictor import StoredModel
from fecli.models.stored.linear import LinearModel, StoredLinear


def estimator_class(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"sklearn.{module}"), name)


def parameters(path: str) -> list[str]:
    return list(inspect.signature(estimator_class(path)).parameters)


def complaint(path: str, params: Mapping[str, Any]) -> str | None:
    """What scikit-learn finds wrong with the parameters. Its public way would need a whole fit."""
    try:
        estimator_class(path)(**params)._validate_params()
    except ValueError as error:
        return first_line(error)
    return None


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


@dataclass(frozen=True)
class Estimator:
    """An estimator of scikit-learn, as a `Fitted`."""

    estimator: Any
    classes: int  # of the whole target, some of which the training rows may lack
    expand: Callable[[Floats], Any] = np.asarray  # from a matrix to the one that it takes

    def fit(self, x: Floats, y: Floats, weights: Floats | None) -> Self:
        weighted = {} if weights is None else {"sample_weight": weights}
        self.estimator.fit(self.expand(x), y.astype(np.intp) if self.classes else y, **weighted)
        return self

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
        return self._for_all_classes(estimator.predict_proba(x))

    def importances(self) -> Floats | None:
        return getattr(self.estimator, "feature_importances_", None)

    def stored(self) -> StoredModel:
        raise NotImplementedError

    def _for_all_classes(self, values: Floats, absent: float = 0.0) -> Floats:
        if values.shape[1] == self.classes or not self.classes:
            return values
        widened = np.full((len(values), self.classes), absent)
        widened[:, self.estimator.classes_] = values
        return widened


class LinearEstimator(Estimator):
    def outputs(self, x: Matrix) -> Floats:
        if self.classes and not hasattr(self.estimator, "predict_proba"):
            return self._plain().outputs(Packed.of(x).dense())
        return super().outputs(x)

    def importances(self) -> Floats:
        return self._plain().importances()

    def stored(self) -> StoredLinear:
        return self._plain().stored()

    def _plain(self) -> LinearModel:
        coefficients = np.atleast_2d(self.estimator.coef_).T
        intercepts = np.zeros((1, coefficients.shape[1])) + self.estimator.intercept_
        is_logit = hasattr(self.estimator, "predict_proba")
        both = np.vstack([coefficients, intercepts])
        if self.classes and both.shape[1] == 1:
            both = np.hstack([np.zeros_like(both) if is_logit else -both, both])
        intercepts = self._for_all_classes(both[-1:], NEVER)[0]
        return LinearModel(Linear(self._for_all_classes(both[:-1]), intercepts), is_logit)
