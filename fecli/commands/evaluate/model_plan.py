"""The cross-validation that `evaluate --model` and `run` share, on threads or on a cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated

import numpy as np

from fecli.arrays import Ints
from fecli.commands.common.command import Request
from fecli.commands.common.dask import DaskOptions, TaskMap, portable, task_map
from fecli.commands.common.inputs import Input
from fecli.data.batch import Batch
from fecli.data.roles import Context, RoleOptions
from fecli.data.target import Target
from fecli.errors import DataError, UsageError, quote
from fecli.evaluation.candidate import Experiment, Result, Task
from fecli.evaluation.comparison import CrossValidation
from fecli.evaluation.learning_curve import Study
from fecli.evaluation.model import FittedModel, Prepared
from fecli.evaluation.options import ModelOptions
from fecli.evaluation.scoring import assess, score
from fecli.metrics.rows import need_usable_rows, usable_rows
from fecli.metrics.scoring import MetricOptions, check_options, describe_target
from fecli.models.learners import STORED
from fecli.models.stored.predictor import prediction_columns
from fecli.models.threads import map_fits, suppress_warnings
from fecli.options import Options, flag, option
from fecli.pipeline.fit import Training
from fecli.pipeline.leaks import order_leaks
from fecli.pipeline.report import Json
from fecli.progress import track
from fecli.sampling import RESAMPLING, build_splitter
from fecli.sampling.shuffled import Bootstrap
from fecli.stages.method import Method


class PredictionsOption(Options, frozen=True):
    """Cross-validating a model"""

    predictions: Annotated[
        str | None,
        option("A CSV of the rows with their out-of-fold predictions.", metavar="FILE", path=True),
    ] = None


@dataclass(frozen=True)
class Validated:
    """A finished cross-validation."""

    found: CrossValidation
    batch: Batch  # all the rows that it was given
    rows: Batch  # those of them that count
    task: Json  # the report's `task`, `positive` and the like
    report: Json
    warnings: list[str]

    def predictions(self, final: FittedModel | None) -> Batch:
        """All rows, with gaps where no fold held one out. Clusters are those of the final model."""
        learner = self.found.learner
        if learner.makes_clusters:
            assert final is not None
            outputs = final.outputs(final.prepared.replay.apply(self.batch))
            return self.batch.patch(prediction_columns(self.batch, outputs, []))
        outputs, folds = self.found.out_of_fold()
        whole = np.full((len(self.batch), outputs.shape[1] + 1), np.nan)
        whole[np.isin(self.batch.row_ids, self.rows.row_ids)] = np.c_[outputs, folds]
        change = prediction_columns(self.batch, whole[:, :-1], learner.labels)
        if (np.isnan(folds) == np.isnan(outputs[:, 0])).all():
            change.added[self.batch.name_set().claim("fold")] = whole[:, -1]
        return self.batch.patch(change)


class ModelPlan:
    """Making one checks all that can be checked before any data is read."""

    def __init__(self, request: Request, methods: Sequence[Method]) -> None:
        roles = request.get(RoleOptions)
        self.asked, self.options = request.get(ModelOptions), request.get(MetricOptions)
        self._makes_clusters = set(self.asked.model) == {"kmeans"}
        if roles.target is None and not self._makes_clusters:
            raise UsageError(
                f"--model {self.asked.model[0]} needs a target. Name it with --target."
            )
        self.asked.check()
        self.predictions = request.get(PredictionsOption).predictions
        self._splitter = build_splitter(RESAMPLING, request.settings, bool(roles.time))
        self._experiment = Experiment(methods, self.asked.columns, self.options)
        self._cluster = request.get(DaskOptions)
        self._request = portable(request) if self._cluster.scheduler else request

    def validate(self, batch: Batch, context: Context) -> Validated:
        task = self._describe_task(context)
        rows = need_usable_rows(batch, context)
        if context.target is not None and not self._makes_clusters:
            _need_two_classes(rows, context.target)
        division = self._splitter.divide(rows, context)
        with task_map(self._cluster) as spread:
            runner = partial(self._run, rows, context, spread)
            is_bootstrap = isinstance(self._splitter, Bootstrap)
            study = Study(rows, context, division.folds, is_bootstrap, runner)
            found = CrossValidation(study, self.asked, self.options)
        report = {
            "rows": len(rows),
            "left_out": len(batch) - len(rows),
            "resampling": {"method": self._splitter.tag(), "options": self._splitter.as_dict()},
        }
        warnings = division.warnings + order_leaks(self._experiment.methods, self._splitter)
        return Validated(found, batch, rows, task, report | found.describe(), warnings)

    def fit(self, validated: Validated, training: Training) -> FittedModel:
        """The model to keep: the first, at the best value of any sweep."""
        with suppress_warnings():
            return FittedModel(Prepared(training, self.asked.columns), validated.found.chosen)

    def held_out(self, model: FittedModel, test: Batch, valid: Batch | None) -> Json:
        """The score on rows that have been through the steps, and that nothing learned from."""
        rows = _scorable(test, model, "test")
        report: Json = {"rows": len(rows), "left_out": len(test) - len(rows)}
        report |= assess(model, rows, model.outputs(rows), self.options).describe()
        if valid is not None:
            rows = _scorable(valid, model, "validation")
            report["valid_metrics"] = score(model, rows, model.outputs(rows), self.options).metrics
        return report

    def cluster_figures(self, model: FittedModel) -> Json:
        """Each fold numbers its clusters differently, so figures come from the last fit."""
        if not model.learner.makes_clusters:
            return {}
        rows = model.prepared.rows
        return assess(model, rows, model.outputs(rows), self.options).figures

    def unsaved(self) -> list[str]:
        """The warning for a recipe that was asked for, if it cannot hold the model."""
        if (name := self.asked.model[0]) in STORED:
            return []
        return [f"the recipe holds the steps but not {name}. It can hold {', '.join(STORED)}."]

    def _describe_task(self, context: Context) -> Json:
        if self._makes_clusters:
            for key in ("threshold", "at_fpr"):
                if getattr(self.options, key) is not None:
                    raise UsageError(f"{flag(key)} does not apply to clusters. Leave it out.")
            return {"task": "clustering"}
        target = context.need_target("--model")
        check_options(self.options, target)
        return describe_target(target)

    def _run(
        self, rows: Batch, context: Context, spread: TaskMap, tasks: Sequence[Task], label: str
    ) -> Iterator[list[Result]]:
        work = partial(self._experiment.run, rows, context)
        if len(tasks) == 1:
            with suppress_warnings():
                return iter([work(tasks[0])])
        if self._cluster.scheduler is None:
            return track(map_fits(work, tasks), label, len(tasks))
        remote = _Remote(self._request, rows.row_ids, self._experiment)
        return track(spread(remote, tasks), label, len(tasks))


@dataclass
class _Remote:
    """The work as it is sent to a cluster's worker, which opens the input once."""

    request: Request
    rows: Ints
    experiment: Experiment

    @cached_property
    def _input(self) -> Input:
        return Input.open(self.request)

    def __call__(self, task: Task) -> list[Result]:
        work = partial(self.experiment.run, self._input.batch.take(self.rows), self._input.context)
        [results] = map_fits(work, [task])
        return results


def _scorable(batch: Batch, model: FittedModel, part: str) -> Batch:
    if not len(rows := usable_rows(batch, model.prepared.context)):
        raise DataError(
            f"none of the {len(batch)} {part} rows has a target and a weight over 0. "
            "Leave unlabelled rows out, and give them to fecli apply --predict."
        )
    return rows


def _need_two_classes(rows: Batch, target: Target) -> None:
    if target.classes and np.ptp(codes := target.values(rows)) == 0:
        only = target.classes[int(codes[0])]
        raise DataError(
            f"every row of {quote(target.name)} is of the class {quote(only)}, "
            "so a model has nothing to tell apart. Give rows of at least two classes."
        )
