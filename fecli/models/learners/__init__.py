"""The learners of `--model`, and the parameters of `--param`."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

import numpy as np

from fecli.arrays import Floats
from fecli.data.roles import Context
from fecli.errors import DataError, UsageError, quote, suggestion
from fecli.models.learners import estimators
from fecli.models.learners.estimators import Estimator, with_scatter
from fecli.models.linear import NEVER, Gram, Linear
from fecli.models.logistic import fit_logistic
from fecli.models.packed import Matrix, Packed
from fecli.models.stored.trees import Fitted, LinearModel
from fecli.options import keyword

Supervised = Literal[
    "logistic", "ridge", "polynomial", "lda", "naive-bayes", "knn", "tree", "forest", "boosting",
    "baseline",
]  # fmt: skip
ModelName = Literal[Supervised, "kmeans"]
STORED = ("logistic", "ridge", "lda", "tree", "forest")  # those that a recipe can hold


@dataclass(frozen=True)
class Kind:
    """Estimators in scikit-learn, of which the first that knows all the parameters is used."""

    classifiers: tuple[str, ...] = ()
    regressors: tuple[str, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    native: tuple[str, ...] | None = None  # the parameters that fecli's own solver takes
    needs_scale: bool = True


def _pair(*stems: str, **details: Any) -> Kind:
    both = [tuple(stem + role for stem in stems) for role in ("Classifier", "Regressor")]
    return Kind(both[0], both[1], **details)


_LOGISTIC = ("linear_model.LogisticRegression",)
KINDS: dict[str, Kind] = {
    "logistic": Kind(_LOGISTIC, defaults={"max_iter": 1000}, native=("C",)),
    "ridge": Kind(("linear_model.RidgeClassifier",), ("linear_model.Ridge",), native=("alpha",)),
    "polynomial": Kind(
        _LOGISTIC,
        ("linear_model.LinearRegression", "linear_model.Ridge"),
        {"degree": 2, "max_iter": 1000},
    ),
    "lda": Kind(("discriminant_analysis.LinearDiscriminantAnalysis",)),
    "naive-bayes": Kind(("naive_bayes.GaussianNB",)),
    "knn": _pair("neighbors.KNeighbors"),
    "tree": _pair("tree.DecisionTree", needs_scale=False),
    "forest": _pair("ensemble.RandomForest", needs_scale=False),
    "boosting": _pair(
        "ensemble.HistGradientBoosting", "ensemble.GradientBoosting", needs_scale=False
    ),
    "baseline": _pair("dummy.Dummy", native=(), needs_scale=False),
    "kmeans": Kind(regressors=("cluster.KMeans",), defaults={"n_init": 10}),
}
_WORDS = {"none": None, "null": None, "true": True, "false": False}


@dataclass(frozen=True)
class Learner:
    name: str
    params: Mapping[str, Any]  # as the user gave them, with their types
    path: str | None  # the estimator in scikit-learn, or None for fecli's own solver
    labels: list[str]  # of the classes; none for amounts and clusters
    seed: int

    @classmethod
    def of(cls, name: str, context: Context, params: Mapping[str, str] | None = None) -> "Learner":
        kind, user = KINDS[name], f"--model {name}"
        labels = []
        if name != "kmeans":
            target = context.need_target(user, None if kind.regressors else "classification")
            labels = target.classes
        path, values = _resolve(name, kind.classifiers if labels else kind.regressors, params or {})
        if name == "logistic":
            import_module("scipy.optimize")  # before any fit, for its threads to be limited
        if name == "kmeans" and context.target and context.target.classes:
            values.setdefault("n_clusters", len(context.target.classes))
        return cls(name, values, path, labels, context.seed)

    @property
    def classes(self) -> int:
        return len(self.labels)

    @property
    def needs_scale(self) -> bool:
        return KINDS[self.name].needs_scale

    @property
    def gives_probabilities(self) -> bool:
        return bool(self.classes) and self.name != "ridge"

    @property
    def makes_clusters(self) -> bool:
        return self.name == "kmeans"

    @property
    def takes_weights(self) -> bool:
        return self.path is None or estimators.takes_weights(self.path)

    @property
    def uses_gram(self) -> bool:
        return self.name == "ridge" and self.path is None

    def fit(self, x: Matrix, y: Floats, weights: Floats | None = None) -> Fitted:
        """`y` holds amounts, or positions among the classes, with no gaps."""
        x = Packed.of(x)
        is_one_class = self.classes and y.min() == y.max()
        if not x.width or is_one_class or (self.name == "baseline" and self.path is None):
            return self._prior(x, y, weights)
        if self.uses_gram:
            return LinearModel(self.gram(x, y, weights).ridge(**self.params))
        if self.path is None:
            codes, c = y.astype(np.intp), self.params.get("C", 1.0)
            return LinearModel(fit_logistic(x, codes, self.classes, weights, c, exact=False), True)
        if not self.makes_clusters and not x.variances().any():
            return self._prior(x, y, weights)
        known = ["degree"] * (self.name == "polynomial") + estimators.parameters(self.path)
        defaults = {"random_state": self.seed % 2**32, **KINDS[self.name].defaults}
        params = {key: each for key, each in defaults.items() if key in known} | dict(self.params)
        truth = y.astype(np.intp) if self.classes else y
        matrix = with_scatter(x.dense(), y, self.seed) if self.name == "lda" else x.dense()
        try:
            fitted = Estimator.fit(self.path, params, matrix, truth, weights, self.classes)
            fitted.outputs(x.dense(slice(1)))  # too few neighbours show only now
            return fitted
        except (ValueError, TypeError, IndexError, NotImplementedError) as error:
            raise DataError(
                f"--model {self.name} could not be fitted on {len(x)} rows: {_first_line(error)}. "
                "Check --param, or give it more rows."
            ) from None

    def aims(self, y: Floats) -> Floats:
        """What ridge regresses on: the amounts, or for each class 1 in it and -1 outside."""
        if not self.classes:
            return y[:, None]
        return np.where(y[:, None] == np.arange(self.classes), 1.0, -1.0)

    def gram(self, x: Packed, y: Floats, weights: Floats | None) -> Gram:
        return Gram.of(x, self.aims(y), weights)

    def _prior(self, x: Packed, y: Floats, weights: Floats | None) -> LinearModel:
        if not self.classes:
            intercepts = np.array([np.average(y, weights=weights)])
        else:
            counts = np.bincount(y.astype(np.intp), weights, self.classes)
            shares = counts / counts.sum()
            logs = np.log(shares, out=np.full(self.classes, NEVER), where=shares > 0)
            intercepts = logs if self.gives_probabilities else 2 * shares - 1
        zeros = np.zeros((x.width, len(intercepts)))
        return LinearModel(Linear(zeros, intercepts), self.gives_probabilities)


def check_params(name: str, params: Mapping[str, str]) -> None:
    """Refuse, before the task is known, parameters that would suit neither task."""
    _resolve(name, KINDS[name].classifiers + KINDS[name].regressors, params)


def typed(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(keyword(text), text)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


def _resolve(
    name: str, paths: tuple[str, ...], given: Mapping[str, str]
) -> tuple[str | None, dict[str, Any]]:
    """The estimator that takes these parameters, and their typed values under its names."""
    values = {keyword(key): typed(text) for key, text in given.items()}
    native = KINDS[name].native
    own = {keyword(key): key for key in native or ()}
    is_plain = all(type(each) in (int, float) and 0 < each < math.inf for each in values.values())
    if native is not None and is_plain and values.keys() <= own.keys():
        return None, {own[key]: each for key, each in values.items()}
    extra = {}
    if name == "polynomial" and "degree" in values:
        extra = {"degree": (degree := values.pop("degree"))}
        if type(degree) is not int or degree < 1:
            raise UsageError(f"--param: the degree {quote(str(degree))} is not 1, 2, 3 or so on.")
    known = {path: {keyword(key): key for key in estimators.parameters(path)} for path in paths}
    problem = "no one estimator takes all of these. Leave some out"
    for path in [path for path in paths if values.keys() <= known[path].keys()]:
        params = {known[path][key]: each for key, each in values.items()}
        try:
            estimators.estimator_class(path)(**params)._validate_params()
        except ValueError as error:
            problem = _first_line(error)
        else:
            return path, extra | params
    spellings = ["degree"] * (name == "polynomial")
    spellings += [key for names in known.values() for key in names.values()]
    if unknown := sorted(values.keys() - {*map(keyword, spellings)}):
        offer = suggestion(unknown[0], spellings)
        raise UsageError(f"--model {name} has no parameter {quote(unknown[0])}. {offer}")
    raise UsageError(f"--model {name}: {problem}.")
