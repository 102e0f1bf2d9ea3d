"""Cross-validates models behind the same steps, as `evaluate --model` and `run` do.

Experiment(ModelOptions(model=["ridge"]), steps).run(rows, context).report
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Context, Target, choose_columns
from fecli.errors import DataError, UsageError, quote
from fecli.evaluation.bias_variance import bias_variance
from fecli.evaluation.candidate import Candidate
from fecli.evaluation.decisions import DecisionOptions
from fecli.evaluation.folds import FoldResults
from fecli.evaluation.learning_curve import learning_curve
from fecli.evaluation.model import FittedModel
from fecli.evaluation.options import ModelOptions
from fecli.evaluation.search import Criterion, Search
from fecli.evaluation.settling import settle, with_intervals
from fecli.evaluation.summary import with_suspects
from fecli.metrics.comparison import describe_models
from fecli.metrics.predictions import MetricOptions
from fecli.metrics.rows import need_usable_rows
from fecli.metrics.scoring import check_options, describe_target
from fecli.models.cross_validation import Executor, cross_validate, on_threads
from fecli.models.learners.base import typed
from fecli.models.predictor import prediction_columns
from fecli.options import flag
from fecli.pipeline.leaks import order_leaks, refuse_shuffled_parts
from fecli.pipeline.report import Json, swept_values
from fecli.sampling.chronological import Time
from fecli.sampling.marked import Marked
from fecli.sampling.shuffled import Bootstrap, KFold
from fecli.sampling.splitter import Fold, Splitter
from fecli.stages.method import Method

_MOST_INSPECTED = 3
_DEFAULT_SPLITTERS = KFold(), Time(folds=KFold().folds)


@dataclass(frozen=True)
class Evaluation:
    batch: Batch  # all the rows that it was given, of which some may have no target
    models: list[FoldResults]  # each at its best value of any sweep
    best: FoldResults  # the one of them that the report describes, and that is kept
    task: Json  # the report's `task`, `positive` and the like
    report: Json
    warnings: list[str]

    @property
    def chosen(self) -> Candidate:
        return self.best.candidate

    @property
    def held_out_outputs(self) -> Floats:
        return np.concatenate([result.outputs for result in self.best.results])

    def lines(self) -> list[list[str | float | None]]:
        """The CSV: each model's metrics, and then whatever else was asked for."""
        name, found = self.chosen.learner.name, self.report
        points = [(name, found["bias_variance"])] if "bias_variance" in found else []
        for point in found.get("sweep", {}).get("points", []):
            values = [f"{k}={v}" for k, v in swept_values(found["sweep"], point["value"]).items()]
            points.append((" ".join([found["sweep"]["model"], *values]), point))
        for point in found.get("learning_curve", {}).get("points", []):
            points.append((f"{name} rows={point['rows']}", point))
        figures = ("train_error", "test_error", "loss", "bias", "variance")
        return [row for each in self.models for row in each.assessment.rows()] + [
            [label, key, point[key], None, None]
            for label, point in points
            for key in figures
            if key in point
        ]

    def predictions(self, final: FittedModel | None) -> Batch:
        """All rows, with NaN where no fold held one out. Clusters are those of the final model."""
        learner, best = self.chosen.learner, self.best
        if learner.makes_clusters:
            assert final is not None
            outputs = final.outputs(final.prepared.replay.apply(self.batch))
            return self.batch.patch(prediction_columns(self.batch, outputs, [], None))
        outputs, thresholds, folds = best.out_of_fold()
        whole = np.full((len(self.batch), outputs.shape[1] + 2), np.nan)
        whole[np.isin(self.batch.row_ids, best.rows.row_ids)] = np.c_[outputs, thresholds, folds]
        threshold = None if self.chosen.threshold is None else whole[:, -2]
        change = prediction_columns(self.batch, whole[:, :-2], learner.labels, threshold)
        if (np.isnan(folds) == np.isnan(outputs[:, 0])).all():
            change.added[self.batch.name_set().claim("fold")] = whole[:, -1]
        return self.batch.patch(change)


@dataclass(frozen=True)
class Experiment:
    asked: ModelOptions
    steps: Sequence[Method] = ()
    splitter: Splitter = field(default_factory=KFold)
    options: MetricOptions = field(default_factory=MetricOptions)
    decisions: DecisionOptions = field(default_factory=DecisionOptions)

    def run(
        self,
        batch: Batch,
        context: Context,
        executor: Executor = on_threads,
        workers: int = 1,
        inspects: bool = False,
    ) -> Evaluation:
        """`inspects` gathers what `with_fold_findings` needs, if the candidates are few."""
        task, rows = self._describe_task(context), self._rows(batch, context)
        if self.options.by is not None:
            batch.name_set().find(self.options.by, "--by")
        refuse_shuffled_parts(self.steps, batch, context)
        splitter = Marked.find(batch, context) or self.splitter
        division = splitter.divide(rows, context)
        folds, is_bootstrap = division.folds, isinstance(splitter, Bootstrap)
        candidates, asked = self._candidates(rows, context), None
        if self.asked.metric is not None:
            asked = Criterion.named(self.asked.metric, candidates[0].learner, context, self.options)
        attempt = partial(_attempt, rows, context, executor, workers)
        choosing = folds
        if isinstance(splitter, Marked) and len(candidates) > 1:  # the test rows have no say
            train = folds[0].train
            inner = self.splitter.divide(rows.take(train), context).folds
            choosing = [each.within(train) for each in inner]
        trials = attempt(candidates, choosing, inspects and choosing is folds)
        search = Search.among(trials, asked)
        by_model = {n: [t for t in trials if t.name == n] for n in self.asked.model}
        models = finalists = [search.best(own) for own in by_model.values()]
        if choosing is not folds:
            models = attempt(
                [candidates[trials.index(each)] for each in finalists], folds, inspects
            )
        best = models[finalists.index(search.best(finalists))]
        if (problem := best.candidate.settled.problem) is not None:
            raise DataError(problem)

        report: Json = {"rows": len(rows), "left_out": len(batch) - len(rows)}
        plain, best = best, with_intervals(best, executor)
        models = [best if each is plain else each for each in models]
        report["resampling"] = {"method": splitter.tag(), "options": splitter.as_dict()}
        report |= _compare(models, best, search) | best.describe(is_bootstrap)
        report |= best.candidate.settled.described
        if described := best.results[0].description:
            report["diagnosis"] = with_suspects(report["diagnosis"], described.model)
        swept: list[FoldResults] = []
        if self.asked.sweep:
            swept = by_model[search.best([m for m in finalists if m.candidate.swept]).name]
            report["sweep"] = search.describe_sweep(list(self.asked.sweep), swept)
        if self.asked.bias_variance:
            studied = swept if plain in swept else [*swept, plain]
            refitted = [each.candidate for each in studied]
            found = bias_variance(refitted, rows, context, folds, executor, is_bootstrap)
            report["bias_variance"] = found[studied.index(plain)]
            for point, terms in zip(
                report["sweep"]["points"] if swept else [], found, strict=False
            ):
                point |= terms
        if self.asked.learning_curve:
            # The plainest error, unless --metric names another.
            criterion = asked or Criterion.defaults(best.candidate.learner)[-1]
            report["learning_curve"] = learning_curve(
                best.candidate, rows, context, folds, executor, best.results, criterion
            )
        warnings = division.warnings + order_leaks(best.candidate.steps, splitter, batch, context)
        warnings += best.candidate.settled.warnings
        if isinstance(splitter, Marked) and self.splitter not in _DEFAULT_SPLITTERS:
            warnings.append(splitter.overrules(self.splitter))
        return Evaluation(batch, models, best, task, report, warnings)

    def lone_candidate(self, batch: Batch, context: Context) -> Candidate | None:
        """For a caller who wants no score: the model, if the folds have nothing to settle."""
        self._describe_task(context)
        first, *others = self._candidates(self._rows(batch, context), context)
        is_studied = self.asked.bias_variance or self.asked.learning_curve
        is_settled = first.settles_classes or self.decisions.coverage
        return None if others or is_studied or is_settled else first

    def _rows(self, batch: Batch, context: Context) -> Batch:
        rows = need_usable_rows(batch, context)
        if context.target is not None and not self.asked.makes_clusters:
            _need_two_classes(rows, context.target)
        return rows

    def _candidates(self, rows: Batch, context: Context) -> list[Candidate]:
        steps = self.steps or ([] if self.asked.columns else _steps_for_strings(rows, context))
        found = self.asked.candidates(steps, context, self.options)
        return [replace(each, decisions=self.decisions) for each in found]

    def _describe_task(self, context: Context) -> Json:
        self.decisions.check(None if self.asked.makes_clusters else context.target)
        if self.asked.makes_clusters:
            for key in ("threshold", "at_fpr", "by"):
                if getattr(self.options, key) is not None:
                    raise UsageError(f"{flag(key)} does not apply to clusters. Leave it out.")
            return {"task": "clustering"}
        target = context.need_target("--model")
        check_options(self.options, target)
        return describe_target(target)


def _steps_for_strings(rows: Batch, context: Context) -> list[Method]:
    """A table of nothing but distinct names, URLs or texts is learned from their characters."""
    chosen = choose_columns(rows, context)
    if chosen.columns or "identifier" not in chosen.skipped.values():
        return []
    from fecli.stages.derive.ngrams import Ngrams

    return [Ngrams()] if Ngrams().choose(rows, context).columns else []


def _attempt(
    rows: Batch,
    context: Context,
    executor: Executor,
    workers: int,
    candidates: Sequence[Candidate],
    folds: Sequence[Fold],
    inspects: bool,
) -> list[FoldResults]:
    # Those that share steps are tried one after another.
    order = sorted(range(len(candidates)), key=lambda at: candidates[at].step_keys)
    inspects = inspects and len(candidates) <= _MOST_INSPECTED
    calls = [partial(candidates[at], describe=True, inspect=inspects) for at in order]
    by_fold = cross_validate(calls, rows, context, folds, executor, workers=workers)
    results = dict(zip(order, zip(*by_fold, strict=True), strict=True))
    return [
        settle(FoldResults(candidate, rows, context, folds, results[at]), executor)
        for at, candidate in enumerate(candidates)
    ]


def _compare(models: Sequence[FoldResults], best: FoldResults, search: Search) -> Json:
    # DeLong's test takes each row once, and as scored by one model.
    pooled = [each.pooled for each in models if each.pooled and len(each.folds) == 1]
    described = describe_models([each.assessment for each in models], pooled)
    if "comparison" not in described:
        return best.assessment.describe()
    for each in (each for each in models if each.candidate.swept):
        values = {key: typed(text) for key, text in each.candidate.swept.items()}
        described["comparison"]["models"][each.name]["swept"] = values
    described["comparison"] |= {"metric": search.criteria[0].metric.name, "best": best.name}
    shared = {key: described[key] for key in ("curves", "comparison") if key in described}
    return best.assessment.describe() | shared


def _need_two_classes(rows: Batch, target: Target) -> None:
    if target.classes and np.ptp(codes := target.values(rows)) == 0:
        only = target.classes[int(codes[0])]
        raise DataError(
            f"every row of {quote(target.name)} is of the class {quote(only)}, and a model cannot "
            "learn from one class. Give rows of at least two classes."
        )
