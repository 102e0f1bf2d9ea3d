"""`fecli evaluate`: scores predictions or clusters, or cross-validates a model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fecli.errors import UsageError
from fecli.metrics.scoring import MetricOptions
from fecli.numerics.distance import Distance
from fecli.options import fields, flag
from fecli.sampling import RESAMPLING
from fecli.table.context import RoleOptions
from fecli.table.options import ReadOptions, WriteOptions
from fecli.workflows.command import Command, ConfigOption, Outcome, Request
from fecli.workflows.delivery import OutputOptions, SaveOption
from fecli.workflows.evaluate_clusters import ClusterOptions, evaluate_clusters
from fecli.workflows.evaluate_model import GROUPS, evaluate_model
from fecli.workflows.evaluate_predictions import PredictionOptions, evaluate_predictions
from fecli.workflows.evaluation import deliver


@dataclass(frozen=True)
class Mode:
    """One of the things that can be evaluated."""

    triggers: list[str]  # the options that choose it
    keys: list[str]  # the options that it takes, of those that some mode does not
    run: Callable[[Request], Outcome]


PREDICTIONS = Mode(
    list(fields(PredictionOptions)),
    list(fields(PredictionOptions, MetricOptions)),
    partial(deliver, evaluate_predictions),
)
CLUSTERS = Mode(
    ["cluster"],
    [*fields(ClusterOptions, Distance), "beta", "intervals"],
    partial(deliver, evaluate_clusters),
)
MODEL = Mode(
    ["model"], [*fields(*GROUPS, MetricOptions, SaveOption), *RESAMPLING.keys()], evaluate_model
)
MODES = (PREDICTIONS, CLUSTERS, MODEL)


def run_evaluate(request: Request) -> Outcome:
    mode = _choose_mode(request)
    for key, setting in request.settings.items():
        users = [other for other in MODES if key in other.keys]
        if users and mode not in users:
            wanted = " or ".join(flag(trigger) for user in users for trigger in user.triggers)
            remedy = (
                "Evaluate one thing at a time"
                if key in users[0].triggers
                else f"It goes with {wanted}"
            )
            raise UsageError(f"{setting.spell(key)} does not apply here. {remedy}.")
    return mode.run(request)


def _choose_mode(request: Request) -> Mode:
    for mode in MODES:
        if request.settings.keys() & mode.triggers:
            return mode
    raise UsageError(
        "evaluate needs one of --prediction, --score, --class-scores, --cluster and --model."
    )


COMMAND = Command(
    "evaluate",
    run_evaluate,
    (
        PredictionOptions,
        ClusterOptions,
        Distance,
        *GROUPS,
        MetricOptions,
        RoleOptions,
        OutputOptions,
        SaveOption,
        WriteOptions,
        ReadOptions,
        ConfigOption,
    ),
    example="fecli evaluate scored.csv -t label --score p --require 'auc>=0.9'",
    family=RESAMPLING,
    details=(
        "It scores columns of predictions (--prediction, --score, --class-scores) or of clusters "
        "(--cluster), or cross-validates a model (--model) behind the steps of --config. The "
        "method, -m, is how the rows are resampled for a model."
    ),
)
