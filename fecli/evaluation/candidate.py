"""One fold's work: fit the steps and the learners on some rows, and try them on others.

Tasks and results are plain values, so that a thread or a cluster's worker can do them alike.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fecli.arrays import Floats
from fecli.data.batch import Batch
from fecli.data.roles import Context
from fecli.errors import DataError
from fecli.evaluation.model import FittedModel, Prepared
from fecli.evaluation.scoring import Scores, score
from fecli.metrics.scoring import MetricOptions
from fecli.models.learners import Learner
from fecli.pipeline.fit import Training
from fecli.sampling.splitter import Fold
from fecli.stages.method import Method


@dataclass(frozen=True)
class Task:
    fold: Fold
    learners: Sequence[Learner]
    is_scored: bool = True  # else its predictions are all that is wanted
    is_described: bool = False
    may_fail: bool = False  # its rows may be too few to learn from, and it then gives no result


@dataclass(frozen=True)
class Description:
    """The report's `steps` and `model`."""

    steps: list[dict[str, Any]]
    model: dict[str, Any]
    warnings: list[str]

    @classmethod
    def of(cls, model: FittedModel) -> "Description":
        training = model.prepared.training
        steps = [step.describe() for step in training.steps]
        return cls(steps, model.describe(), training.warnings() + model.warnings())


@dataclass(frozen=True)
class Result:
    """Of one learner in one task."""

    outputs: Floats  # for the test rows
    scores: dict[str, Scores]  # of "train" and "test"
    description: Description | None


# Given tasks and a label for their progress, it yields in order each task's results by learner.
Runner = Callable[[Sequence[Task], str], Iterator[list[Result]]]


@dataclass(frozen=True)
class Experiment:
    """What all tasks share."""

    methods: Sequence[Method]
    columns: Sequence[str]
    options: MetricOptions

    def run(self, batch: Batch, context: Context, task: Task) -> list[Result]:
        try:
            training = Training(self.methods, batch.take(task.fold.train), context)
            prepared = Prepared(training, self.columns)
            test = prepared.replay.apply(batch.take(task.fold.test))
            return [self._try(FittedModel(prepared, each), test, task) for each in task.learners]
        except DataError:
            if task.may_fail:
                return []
            raise

    def _try(self, model: FittedModel, test: Batch, task: Task) -> Result:
        outputs, scores, train = model.outputs(test), {}, model.prepared.rows
        if task.is_scored:
            scores["train"] = score(model, train, model.outputs(train), self.options)
            scores["test"] = score(model, test, outputs, self.options)
        is_described = task.is_described and model.learner is task.learners[0]
        return Result(outputs, scores, Description.of(model) if is_described else None)
