"""Cross-validates models behind the same steps, as `evaluate --model` and `run` do.

Experiment(ModelOptions(model=["ridge"]), steps).run(rows, context).report
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fecli.data import Batch, Context, Target
from fecli.errors import DataError, UsageError, quote
from fecli.evaluation.bias_variance import bias_variance
from fecli.evaluation.candidate import Candidate, Result
from fecli.evaluation.folds import FoldResults
from fecli.evaluation.learning_curve import learning_curve
from fecli.evaluation.model import FittedModel
from fecli.evaluation.options import ModelOptions
from fecli.evaluation.search import best_point, describe_sweep, errors
from fecli.metrics.comparison import describe_models
from fecli.metrics.predictions import MetricOptions
from fecli.metrics.rows import need_usable_rows
from fecli.metrics.scoring import check_options, describe_target
from fecli.models.cross_validation import Executor, FoldRows, cross_validate, on_threads
from fecli.models.predictor import prediction_columns
from fecli.options import flag
from fecli.pipeline.leaks import order_leaks
from fecli.pipeline.report import Json
from fecli.sampling.shuffled import Bootstrap, KFold
from fecli.sampling.splitter import Splitter
from fecli.stages.method import Method


@dataclass(frozen=True)
class Evaluation:
    batch: Batch  # all the rows that it was given, of which some may have no target
    models: list[FoldResults]
    chosen: Candidate  # the one to keep: the first, at the best value of any sweep
    task: Json  # the report's `task`, `positive` and the like
    report: Json
    warnings: list[str]

    def lines(self) -> list[list[str | float | None]]:
        """The CSV: each model's metrics, and then whatever else was asked for."""
        name, found = self.chosen.learner.name, self.report
        points = [(name, found["bias_variance"])] if "bias_variance" in found else []
        for key, axis in (("sweep", "value"), ("learning_curve", "rows")):
            for point in found[key]["points"] if key in found else []:
                points.append((f"{name} {found[key].get('parameter', axis)}={point[axis]}", point))
        figures = ("train_error", "test_error", "loss", "bias", "variance")
        return [row for each in self.models for row in each.assessment.rows()] + [
            [label, key, point[key], None, None]
            for label, point in points
            for key in figures
            if key in point
        ]

    def predictions(self, final: FittedModel | None) -> Batch:
        """All rows, with gaps where no fold held one out. Clusters are those of the final model."""
        learner, first = self.chosen.learner, self.models[0]
        if learner.makes_clusters:
            assert final is not None
            outputs = final.outputs(final.prepared.replay.apply(self.batch))
            return self.batch.patch(prediction_columns(self.batch, outputs, []))
        outputs, folds = first.out_of_fold()
        whole = np.full((len(self.batch), outputs.shape[1] + 1), np.nan)
        whole[np.isin(self.batch.row_ids, first.rows.row_ids)] = np.c_[outputs, folds]
        change = prediction_columns(self.batch, whole[:, :-1], learner.labels)
        if (np.isnan(folds) == np.isnan(outputs[:, 0])).all():
            change.added[self.batch.name_set().claim("fold")] = whole[:, -1]
        return self.batch.patch(change)


@dataclass(frozen=True)
class Experiment:
    asked: ModelOptions
    steps: Sequence[Method] = ()
    splitter: Splitter = field(default_factory=KFold)
    options: MetricOptions = field(default_factory=MetricOptions)

    def run(self, batch: Batch, context: Context, executor: Executor = on_threads) -> Evaluation:
        task, rows = self._describe_task(context), need_usable_rows(batch, context)
        if context.target is not None and not self.asked.makes_clusters:
            _need_two_classes(rows, context.target)
        division = self.splitter.divide(rows, context)
        folds, is_bootstrap = division.folds, isinstance(self.splitter, Bootstrap)
        (first, *others), swept = (
            [Candidate(learner, self.steps, self.asked.columns, self.options) for learner in each]
            for each in self.asked.learners(context)
        )
        calls: list[Callable[[FoldRows], Result]] = [partial(first, describe=True), *others, *swept]
        results = list(zip(*cross_validate(calls, rows, context, folds, executor), strict=True))
        models = [
            FoldResults(candidate, rows, context, folds, own)
            for candidate, own in zip([first, *others], results, strict=False)
        ]
        report: Json = {"rows": len(rows), "left_out": len(batch) - len(rows)}
        report["resampling"] = {"method": self.splitter.tag(), "options": self.splitter.as_dict()}
        report |= _compare(models) | models[0].describe(is_bootstrap)

        points = [errors(first.learner, own) for own in results[len(models) :]]
        if self.asked.bias_variance:
            found = bias_variance([first, *swept], rows, context, folds, executor, is_bootstrap)
            report["bias_variance"] = found[0]
            points = [point | terms for point, terms in zip(points, found[1:], strict=True)]
        if swept:
            report["sweep"] = describe_sweep(self.asked.sweep, first.learner, points)
        if self.asked.learning_curve:
            curve = learning_curve(first, rows, context, folds, executor, results[0])
            report["learning_curve"] = curve
        chosen = swept[best_point(points)] if swept else first
        warnings = division.warnings + order_leaks(self.steps, self.splitter)
        return Evaluation(batch, models, chosen, task, report, warnings)

    def _describe_task(self, context: Context) -> Json:
        if self.asked.makes_clusters:
            for key in ("threshold", "at_fpr"):
                if getattr(self.options, key) is not None:
                    raise UsageError(f"{flag(key)} does not apply to clusters. Leave it out.")
            return {"task": "clustering"}
        target = context.need_target("--model")
        check_options(self.options, target)
        return describe_target(target)


def _compare(models: Sequence[FoldResults]) -> Json:
    # DeLong's test takes each row once, and as scored by one model.
    pooled = [each.pooled for each in models if each.pooled and len(each.folds) == 1]
    described = describe_models([each.assessment for each in models], pooled)
    del described["model"]
    return described


def _need_two_classes(rows: Batch, target: Target) -> None:
    if target.classes and np.ptp(codes := target.values(rows)) == 0:
        only = target.classes[int(codes[0])]
        raise DataError(
            f"every row of {quote(target.name)} is of the class {quote(only)}, "
            "so a model has nothing to tell apart. Give rows of at least two classes."
        )
