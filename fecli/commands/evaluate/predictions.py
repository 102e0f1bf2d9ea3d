"""`fecli evaluate` on columns that hold a model's predictions or scores."""

from functools import cache, partial
from string import digits
from typing import Annotated

from msgspec.structs import replace

from fecli.commands.common.command import Request
from fecli.commands.common.inputs import Input
from fecli.commands.evaluate.predicted import PredictedColumns
from fecli.commands.evaluate.scored import Scored
from fecli.data import RoleOptions
from fecli.data.arrow import has_any
from fecli.errors import UsageError
from fecli.io.table import Table
from fecli.metrics.comparison import describe_models
from fecli.metrics.predictions import MetricOptions, ModelOutput, Predictions
from fecli.metrics.rows import need_usable_rows
from fecli.metrics.scoring import assess, check_options, describe_target
from fecli.options import Options, column_list, option


class PredictionOptions(Options, frozen=True):
    """Scoring predictions"""

    prediction: Annotated[
        list[str], column_list("A column of predicted classes or numbers. Repeat it to compare.")
    ] = []
    score: Annotated[
        list[str], column_list("A column of scores for the positive class. Repeat it to compare.")
    ] = []
    class_scores: Annotated[
        list[str],
        option(
            "One score a class, in columns named PREFIX and the class.",
            metavar="PREFIX",
            split=False,
        ),
    ] = []


def evaluate_predictions(request: Request) -> Scored:
    asked, options = request.get(PredictionOptions), request.get(MetricOptions)
    roles = request.get(RoleOptions)
    if roles.target is None:
        raise UsageError("predictions are scored against a target. Name it with --target.")
    if options.rule is not None:
        raise UsageError(
            f"--threshold {options.threshold} would be tuned on the same rows that it is scored "
            "on. Give a number, or use --model. See also the metric best_threshold, and --at-fpr."
        )
    data = Input.open(request, [*asked.prediction, *asked.score, *filter(None, [options.by])])
    batch, names = need_usable_rows(data.batch, data.context), data.batch.name_set()
    columns = PredictedColumns(
        batch,
        data.context,
        predictions=list(names.expand(asked.prediction, "--prediction")),
        scores=list(names.expand(asked.score, "--score")),
        prefixes=asked.class_scores,
        is_task_given=roles.task is not None,
        is_percent=cache(partial(_is_percent, data.table)),
    )
    models = columns.models()
    check_options(options, columns.target, bool(asked.score or asked.class_scores))
    if options.threshold is not None and all(each.values is not None for each in models.values()):
        raise UsageError("--threshold and --prediction both decide the class. Keep one of the two.")
    if (
        (options.fixed_threshold or 0) > 1
        and columns.scores
        and all(map(columns.is_percent, columns.scores))
    ):
        options = replace(options, threshold=(options.fixed_threshold or 0) / 100)
    context = replace(data.context, target=columns.target)
    trials = [Predictions.of(batch, context, each, _own(options, each)) for each in models.values()]
    groups = context.groups(batch)
    assessments = [
        assess(trial, name, context.seed, groups)
        for name, trial in zip(models, trials, strict=True)
    ]
    body = describe_target(columns.target)
    body |= {"rows": len(batch), "left_out": len(data.batch) - len(batch)}
    body |= describe_models(assessments, trials, groups)
    return Scored(data, assessments, body, columns.warnings)


def _is_percent(table: Table, name: str) -> bool:
    """By the first rows that have values."""
    chunks = (chunk.cells[name] for chunk in table.chunks([name]))
    return next((has_any(cells, "%％") for cells in chunks if has_any(cells, digits)), False)


def _own(options: MetricOptions, prediction: ModelOutput) -> MetricOptions:
    """A model that comes with predicted classes keeps them, whatever the others' threshold."""
    return options if prediction.values is None else replace(options, threshold=None)
