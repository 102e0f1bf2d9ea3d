"""Steps and a learner, to be tried on a fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch
from fecli.data.target_copies import set_aside_target_copies
from fecli.evaluation.conformal import Conformal
from fecli.evaluation.decisions import DecisionOptions, OutOfFoldOutputs, Settled
from fecli.evaluation.inspection import MOST_FOLDS, Inspection
from fecli.evaluation.model import FittedModel, Prepared
from fecli.evaluation.scoring import Scores, score
from fecli.metrics.decision import default_threshold
from fecli.metrics.predictions import MetricOptions
from fecli.models.cross_validation import FoldRows
from fecli.models.learners.base import Learner
from fecli.models.stored.intervals import Intervals
from fecli.models.threads import suppress_warnings
from fecli.pipeline.fit import Training
from fecli.pipeline.recipe import columns_read
from fecli.pipeline.report import Json
from fecli.pipeline.respelling import respell_held_out
from fecli.stages.method import Method


@dataclass(frozen=True)
class Description:
    """The report's `steps` and `model`."""

    steps: list[Json]
    model: Json
    warnings: list[str]

    @classmethod
    def of(cls, model: FittedModel) -> "Description":
        pipeline = model.prepared.pipeline
        return cls(pipeline.describe(), model.describe(), pipeline.warnings() + model.warnings())


@dataclass(frozen=True)
class Result:
    """Of one candidate on one fold."""

    outputs: Floats  # for the test rows
    scores: dict[str, Scores]  # of "train" and "test"
    description: Description | None
    threshold: float | None = None
    trained: OutOfFoldOutputs | None = (
        None  # the training rows' outputs, while they await rescoring
    )
    inspection: Inspection | None = None


@dataclass(frozen=True)
class Candidate:
    """`cross_validate` takes it, or its `predict`.

    Neighbours in that list fit the steps that they start with in common once a fold.
    """

    learner: Learner
    steps: Sequence[Method] = ()
    columns: Sequence[str] = ()  # the features, as the steps leave them; by default all
    options: MetricOptions = field(default_factory=MetricOptions)
    swept: Mapping[str, str] = field(default_factory=dict)  # its values in a sweep, as typed
    forks: Sequence[int] = ()  # the positions of the steps in which other candidates may differ
    decisions: DecisionOptions = field(default_factory=DecisionOptions)
    settled: Settled = field(default_factory=Settled)  # by `settling`, once the folds are done

    @property
    def settles_classes(self) -> bool:
        return self.decisions.calibrate or self.options.rule is not None

    @property
    def step_keys(self) -> tuple[str, ...]:
        return tuple(f"{step.stage} {step!r}" for step in self.steps)

    @property
    def threshold(self) -> float | None:
        """Of two classes. It is settled here alone, for the scores and for the recipe."""
        if self.learner.classes != 2:
            return None
        are_probabilities = self.decisions.calibrate or not self.learner.gives_margins
        choices = self.settled.threshold, self.options.fixed_threshold
        return next((c for c in choices if c is not None), default_threshold(are_probabilities))

    def __call__(self, fold: FoldRows, describe: bool = False, inspect: bool = False) -> Result:
        """`describe` asks for a description of the first fold's model."""
        model, test = self._fit(fold)
        train = model.prepared.rows
        trained = OutOfFoldOutputs(
            np.searchsorted(fold.rows.row_ids, train.row_ids), model.outputs(train)
        )
        outputs = model.outputs(test)  # second, so that a slow model forecasts its time at once
        scores = {"train": score(model, train, trained.outputs, self.options)}
        scores["test"] = score(model, test, outputs, self.options)
        is_described = describe and fold.number == 0
        description = Description.of(model) if is_described else None
        kept = trained if self.settles_classes else None
        inspection = None
        if inspect and fold.number < MOST_FOLDS and not self.learner.makes_clusters:
            inspection = Inspection.of(model, test, outputs, fold.context, fold.number)
        return Result(outputs, scores, description, self.threshold, kept, inspection)

    def predict(self, fold: FoldRows) -> Floats:
        model, test = self._fit(fold)
        return model.outputs(test)

    def fit(self, training: Training) -> FittedModel:
        """The model behind its own steps, which have been fitted."""
        with suppress_warnings():
            prepared, intervals = Prepared(training, self.columns), None
            if self.decisions.coverage and (held := self.settled.predictions):
                intervals = Conformal(prepared, held, self.decisions.coverage).intervals()
            return self._model(prepared, intervals).as_stored()

    def _model(self, prepared: Prepared, intervals: Intervals | None = None) -> FittedModel:
        balance = self.decisions.balance
        return FittedModel(prepared, self.learner, self.threshold, balance, self.settled, intervals)

    def _fit(self, fold: FoldRows) -> tuple[FittedModel, Batch]:
        def prepare() -> tuple[Prepared, Batch]:
            prepared = Prepared(self._training(fold), self.columns)
            saved = prepared.pipeline.saved
            read = columns_read(saved, None).union(prepared.features.columns)
            test = respell_held_out(fold.test, prepared.pipeline.input, fold.context, saved, read)
            return prepared, prepared.replay.apply(test)

        prepared, test = fold.latest("prepared", (self.step_keys, tuple(self.columns)), prepare)
        return self._model(prepared), test

    def _training(self, fold: FoldRows) -> Training:
        """Of the tables between the steps, a fold holds only the latest one before each fork."""

        def start() -> Training:
            train = set_aside_target_copies(fold.train, fold.context)
            return Training.start(train, fold.context, is_numbered=len(self.steps) > 1)

        training, cuts = fold.once("start", start), [0, *self.forks]
        for first, end in pairwise(cuts):
            extend = partial(training.extend, self.steps[first:end])
            training = fold.latest(("steps", end), self.step_keys[:end], extend)
        return training.extend(self.steps[cuts[-1] :])
