"""What a learner is: its traits, its parameters, and how it fits a matrix."""

import math
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from fecli.arrays import Floats
from fecli.data import Context
from fecli.data.target import Task
from fecli.errors import DataError, UsageError, quote, suggestion
from fecli.models.binned import Binned
from fecli.models.fitted import Fitted
from fecli.models.learners import estimators
from fecli.models.learners.estimators import Estimator
from fecli.models.linear import Gram, Linear, log_shares
from fecli.models.packed import Matrix, Packed
from fecli.models.predictor import StoredModel
from fecli.models.stored.linear import LinearModel
from fecli.options import keyword
from fecli.sampling.splitter import Fold

_WORDS = {"none": None, "null": None, "true": True, "false": False}


@dataclass(frozen=True)
class Learner:
    """A subclass names estimators of scikit-learn, or has its own `solve`, or both."""

    name: ClassVar[str]
    # Of these, the first that knows all the parameters is used.
    classifiers: ClassVar[tuple[str, ...]] = ()
    regressors: ClassVar[tuple[str, ...]] = ()
    defaults: ClassVar[Mapping[str, Any]] = {}
    own_params: ClassVar[tuple[str, ...] | None] = None  # those that `solve` takes, if it has one
    adapter: ClassVar[type[Estimator]] = Estimator  # it also gives the stored form

    needs_scale: ClassVar[bool] = True
    needs_features: ClassVar[bool] = True
    gives_margins: ClassVar[bool] = False  # and not probabilities
    memorizes: ClassVar[bool] = False  # by design it fits its training rows all but perfectly
    makes_clusters: ClassVar[bool] = False
    is_quick: ClassVar[bool] = False  # so that one more fit, just for the report, is no burden

    params: Mapping[str, Any]  # as the user gave them, with their types
    path: str | None  # the estimator in scikit-learn, or None for `solve`
    labels: list[str]  # of the classes; none for a numeric target and for clusters
    seed: int
    folds: Sequence[Fold] = ()  # of the rows that it is about to fit, if it `takes_raw_columns`

    @classmethod
    def of(cls, context: Context, params: Mapping[str, str] | None = None) -> Self:
        labels = []
        if not cls.makes_clusters:
            task: Task | None = None if cls.regressors else "classification"
            target = context.need_target(f"--model {cls.name}", task)
            target.refuse_many_classes("a model")
            labels = target.classes
        path, values = cls.resolve(cls.classifiers if labels else cls.regressors, _typed(params))
        return cls(values, path, labels, context.seed)

    @classmethod
    def check(cls, params: Mapping[str, str]) -> None:
        """Refuse, before the task is known, parameters that would suit neither task."""
        cls.resolve(cls.classifiers + cls.regressors, _typed(params))

    @classmethod
    def resolve(
        cls, paths: Sequence[str], values: dict[str, Any], extra: Sequence[str] = ()
    ) -> tuple[str | None, dict[str, Any]]:
        """The estimator that takes the values, and those under its names.

        `extra` are the names that a subclass has taken out, for a hint on a slip.
        """
        own = {keyword(key): key for key in cls.own_params or ()}
        is_plain = all(type(v) in (int, float) and 0 < v < math.inf for v in values.values())
        if cls.own_params is not None and is_plain and values.keys() <= own.keys():
            return None, {own[key]: each for key, each in values.items()}
        known = {path: {keyword(key): key for key in estimators.parameters(path)} for path in paths}
        problem: str | None = "no single estimator takes all of these. Leave some out"
        for path in [path for path in paths if values.keys() <= known[path].keys()]:
            params = {known[path][key]: each for key, each in values.items()}
            if (problem := estimators.complaint(path, params)) is None:
                return path, params
        spellings = [*extra, *(key for names in known.values() for key in names.values())]
        if unknown := sorted(values.keys() - {*map(keyword, spellings)}):
            offer = suggestion(unknown[0], spellings)
            raise UsageError(f"--model {cls.name} has no parameter {quote(unknown[0])}. {offer}")
        raise UsageError(f"--model {cls.name}: {problem}.")

    @property
    def classes(self) -> int:
        return len(self.labels)

    @property
    def takes_raw_columns(self) -> bool:
        """Whether it takes missing values, and categories as counts and target means."""
        return False

    @property
    def summary_key(self) -> Hashable:
        """Learners with the same key make the same summary of the same rows."""
        return self.name, self.path

    def summarize(self, x: Packed, y: Floats, weights: Floats | None) -> Gram | Packed | Binned:
        """As much of the rows as fitting on any of their columns needs."""
        return x

    def fit(self, x: Matrix | Binned, y: Floats, weights: Floats | None = None) -> Fitted:
        """`y` holds numbers, or positions among the classes. None is missing."""
        x = x if isinstance(x, Binned) else Packed.of(x)
        if not x.width or (self.classes and y.min() == y.max()):
            return self.prior(x, y, weights)
        if self.path is None:
            assert isinstance(x, Packed)
            return self.solve(x, y, weights)
        if not self.makes_clusters and not x.variances().any():
            return self.prior(x, y, weights)
        try:
            fitted = self.estimate_from(x, y, weights)
            fitted.outputs(x.dense(slice(1)))  # some parameters fail only now
            return fitted
        except (ValueError, TypeError, IndexError, NotImplementedError) as error:
            raise DataError(
                f"--model {self.name} could not be fitted on {len(x)} rows: "
                f"{estimators.first_line(error)}. Check --param, or give it more rows."
            ) from None

    def solve(self, x: Packed, y: Floats, weights: Floats | None) -> Fitted:
        raise NotImplementedError

    def estimate_from(self, x: Packed | Binned, y: Floats, weights: Floats | None) -> Fitted:
        return self.estimate(x.dense(slice(None)), y, weights)

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Fitted:
        return self.adapter(self.estimator(), self.classes).fit(x, y, weights)

    def estimator(self) -> Any:
        assert self.path is not None
        params = {"random_state": self.seed % 2**32, **self.defaults, **self.params}
        known = params.keys() & estimators.parameters(self.path)
        return estimators.estimator_class(self.path)(**{key: params[key] for key in known})

    def stored(self, fitted: Fitted) -> StoredModel:
        """The model as a recipe holds it."""
        stored = fitted.stored() if isinstance(fitted, LinearModel | Estimator) else fitted
        assert isinstance(stored, StoredModel)
        return stored

    def prior(self, x: Packed | Binned, y: Floats, weights: Floats | None) -> LinearModel:
        """The mean, or the classes' shares."""
        is_logit = bool(self.classes) and not self.gives_margins
        if not self.classes:
            intercepts = np.array([np.average(y, weights=weights)])
        else:
            counts = np.bincount(y.astype(np.intp), weights, self.classes)
            shares = counts / counts.sum()
            intercepts = log_shares(shares) if is_logit else 2 * shares - 1
        return LinearModel(Linear(np.zeros((x.width, len(intercepts))), intercepts), is_logit)


def typed(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(keyword(text), text)


def _typed(params: Mapping[str, str] | None) -> dict[str, Any]:
    return {keyword(key): typed(text) for key, text in (params or {}).items()}
