"""What the methods that cross-validate a model have in common."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Context
from fecli.errors import DataError
from fecli.metrics.metric import Metric
from fecli.metrics.predictions import Predictions
from fecli.metrics.scoring import find_metric
from fecli.models.learners import LEARNERS, SupervisedName
from fecli.models.learners.base import Learner
from fecli.options import option
from fecli.sampling.folds import inner_folds
from fecli.stages.select.sampled import Sampled
from fecli.stages.select.validation import Validation

Subset = frozenset[str]
Params = Annotated[
    dict[str, str], option("A parameter of the model, as in scikit-learn.", metavar="KEY=VALUE")
]

_TOLERANCE = 0.001


class CrossValidated(Sampled, frozen=True):
    weighting = "either"

    folds: Annotated[int, option("The number of folds.", ge=2)] = 5

    def validation(
        self, batch: Batch, columns: list[str], context: Context, learner: Learner
    ) -> Validation:
        if not (folds := inner_folds(batch, context, self.folds, "select")):
            raise DataError(
                f"select {self.tag()} has too few rows, groups or times to cross-validate. "
                "Give more, or use a filter such as mutual-info."
            )
        return Validation(batch, columns, context, folds, learner)


class Wrapper(CrossValidated, frozen=True):
    model: Annotated[SupervisedName, option("The model that scores the features.")] = "ridge"
    param: Params = {}
    metric: Annotated[
        str | None,
        option("By default rmse, auc for two classes, and accuracy for more.", metavar="NAME"),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        LEARNERS[self.model].check(self.param)

    def learner(self, context: Context) -> Learner:
        return LEARNERS[self.model].of(context, self.param)

    def measure(self, context: Context) -> Metric[Predictions]:
        target = self.target(context)
        usual = "auc" if target.is_binary else "accuracy" if target.classes else "rmse"
        return find_metric(self.metric or usual, target)

    def judge(self, batch: Batch, columns: list[str], context: Context) -> "Judge":
        metric, learner = self.measure(context), self.learner(context)
        return Judge(self.validation(batch, columns, context, learner), metric, columns)


class Judge:
    """Cross-validates subsets of the columns, side by side and each only once."""

    def __init__(
        self, validation: Validation, metric: Metric[Predictions], columns: list[str]
    ) -> None:
        self.validation, self.metric, self.columns = validation, metric, columns
        self._losses: dict[Subset, Floats] = {}
        full, empty = self._by_fold([Subset(columns), Subset()])
        # A fold may lack what the metric needs, such as a row of the rare class.
        self.usable = np.isfinite(full)
        if not self.usable.any():
            raise DataError(
                f"{metric.name} is undefined on every fold with this model. "
                "Choose another --metric or --model, or give more rows."
            )
        self._baseline = float(empty[self.usable].mean())

    def losses(self, subsets: Iterable[Subset]) -> Floats:
        """A row for each subset and a column for each fold. Lower is better."""
        return self._by_fold(list(subsets))[:, self.usable]

    def means(self, subsets: Iterable[Subset]) -> Floats:
        means: Floats = self.losses(subsets).mean(axis=1)
        return means

    def best(self, subsets: Sequence[Subset]) -> Subset:
        """The first of the best; rounding error does not break a tie."""
        means = self.means(subsets)
        return subsets[int(np.isclose(means, means.min(), rtol=1e-10, atol=0).argmax())]

    def near_best(self, losses: Floats) -> list[int]:
        """The rows of losses that are as good as the best, as far as the folds can tell.

        That is within one standard error of the difference, or a thousandth of the best's gain
        on a model with no features.
        """
        best = losses[losses.mean(axis=1).argmin()]
        gain = self._baseline - best.mean() if np.isfinite(self._baseline) else 0
        finite = np.flatnonzero(np.isfinite(losses).all(axis=1))
        excess = losses[finite] - best
        error = excess.std(axis=1) / np.sqrt(max(len(best) - 1, 1))
        near = finite[excess.mean(axis=1) <= np.maximum(error, _TOLERANCE * gain)]
        return near.tolist() or list(range(len(losses)))

    def smallest_good(self, subsets: Sequence[Subset]) -> Subset:
        return min((subsets[row] for row in self.near_best(self.losses(subsets))), key=len)

    def gains(self, bases: dict[str, Subset]) -> dict[str, float]:
        """How much better each column's base does with the column than without it."""
        without = self.means(base - {name} for name, base in bases.items())
        with_it = self.means(base | {name} for name, base in bases.items())
        known = np.isfinite(without) & np.isfinite(with_it)
        gains = np.subtract(without, with_it, out=np.zeros(len(bases)), where=known)
        return dict(zip(bases, gains.tolist(), strict=True))

    def score(self, loss: float) -> float:
        """The metric's own value."""
        return -loss if self.metric.better == "higher" else loss

    def describe(self, path: Sequence[Subset], chosen: Subset) -> dict[str, Any]:
        steps = [
            {"size": len(now), "score": self.score(loss)}
            | {"added": sorted(now - before), "removed": sorted(before - now)}
            for before, now, loss in zip([Subset(), *path], path, self.means(path), strict=False)
        ]
        return {
            "metric": self.metric.name,
            "score": self.score(self.means([chosen])[0]),
            "subsets_scored": len(self._losses),
            "path": steps,
        }

    def _by_fold(self, subsets: list[Subset]) -> Floats:
        if new := [subset for subset in dict.fromkeys(subsets) if subset not in self._losses]:
            self._losses |= zip(new, self.validation.losses(new, self.metric), strict=True)
        return np.array([self._losses[subset] for subset in subsets])
