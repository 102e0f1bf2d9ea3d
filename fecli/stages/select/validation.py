"""Cross-validates a learner on any subset of the columns, with each fold's matrices built once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Context
from fecli.data.weights import row_weights
from fecli.metrics.metric import Metric
from fecli.metrics.predictions import Predictions
from fecli.models.cross_validation import FoldRows, Shared, cross_validate
from fecli.models.fitted import Fitted
from fecli.models.learners.base import Learner
from fecli.models.packed import Packed
from fecli.models.predictor import model_output
from fecli.models.problem import Problem
from fecli.sampling.folds import Fold


@dataclass(frozen=True)
class HeldOut:
    x: Packed
    y: Floats
    weights: Floats | None


class Validation:
    """Every row must have a target."""

    def __init__(
        self,
        batch: Batch,
        columns: Sequence[str],
        context: Context,
        folds: Sequence[Fold],
        learner: Learner,
    ) -> None:
        self._target = target = context.need_target("cross-validation")

        def matrices(fold: FoldRows) -> tuple[Problem, HeldOut]:
            problem, test = Problem(fold.train, columns, context, learner), fold.test
            x = problem.design.packed(test)
            return problem, HeldOut(x, target.values(test), row_weights(test, context))

        def prepare(fold: FoldRows) -> tuple[Problem, HeldOut]:
            return fold.once("matrices", partial(matrices, fold))

        batch.load(columns)
        kept: list[Shared] = [{} for _ in folds]
        self._run = partial(cross_validate, rows=batch, context=context, folds=folds, kept=kept)
        self.folds: list[tuple[Problem, HeldOut]] = [each for [each] in self._run([prepare])]

    def losses(self, subsets: Sequence[Collection[str]], metric: Metric[Predictions]) -> Floats:
        """A row for each subset and a column for each fold."""

        def loss(subset: Collection[str], fold: FoldRows) -> float:
            return self.loss_of(fold.number, self.folds[fold.number][0].fit(subset), metric)

        candidates = [partial(loss, subset) for subset in subsets]
        return np.column_stack(list(self._run(candidates, label="Scoring subsets")))

    def loss_of(self, fold: int, fitted: Fitted, metric: Metric[Predictions]) -> float:
        """On a fold's held-out rows: lower is better, and infinite where it is undefined."""
        problem, test = self.folds[fold]
        if test.weights is not None and not test.weights.any():
            return np.inf
        output = model_output(fitted.outputs(test.x), problem.learner.classes)
        return metric.loss(Predictions(self._target, test.y, output, test.weights))
