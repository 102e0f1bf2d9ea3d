"""Cross-validates a learner on any subset of the columns, with each fold's matrices built once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats
from fecli.data.batch import Batch
from fecli.data.roles import Context
from fecli.metrics.scoring import Metric, ModelOutput, Predictions
from fecli.models.learners import Learner
from fecli.models.packed import Packed
from fecli.models.problem import Problem, row_weights
from fecli.models.stored.trees import Fitted
from fecli.models.threads import map_fits
from fecli.sampling.folds import Fold


def as_prediction(outputs: Floats, learner: Learner) -> ModelOutput:
    if learner.classes:
        return ModelOutput(outputs.argmax(axis=1), outputs)
    return ModelOutput(outputs[:, 0])


@dataclass(frozen=True)
class HeldOut:
    x: Packed
    y: Floats
    weights: Floats | None


class Validation:
    """Every row must have a target. Its methods may run on any thread: see `map_fits`."""

    def __init__(
        self,
        batch: Batch,
        columns: Sequence[str],
        context: Context,
        folds: Sequence[Fold],
        learner: Learner,
    ) -> None:
        self._target = target = context.need_target("cross-validation")

        def prepare(fold: Fold) -> tuple[Problem, HeldOut]:
            problem = Problem(batch.take(fold.train), columns, context, learner)
            test = batch.take(fold.test)
            x = problem.design.packed(test)
            return problem, HeldOut(x, target.values(test), row_weights(test, context))

        batch.load(columns)
        self.folds = list(map_fits(prepare, folds))

    def loss(self, fold: int, subset: Collection[str], metric: Metric[Predictions]) -> float:
        """On a fold's held-out rows: lower is better, and infinite where it is undefined."""
        return self.loss_of(fold, self.folds[fold][0].fit(subset), metric)

    def loss_of(self, fold: int, fitted: Fitted, metric: Metric[Predictions]) -> float:
        problem, test = self.folds[fold]
        if test.weights is not None and not test.weights.any():
            return np.inf
        prediction = as_prediction(fitted.outputs(test.x), problem.learner)
        return metric.loss(Predictions(self._target, test.y, prediction, test.weights))

    def losses(self, subset: Collection[str], metric: Metric[Predictions]) -> Floats:
        return np.array([self.loss(fold, subset, metric) for fold in range(len(self.folds))])
