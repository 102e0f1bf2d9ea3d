"""`fecli evaluate`: scores predictions or clusters, or cross-validates a model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fecli.commands.common.command import Command, Outcome, Request
from fecli.commands.common.model_plan import MODEL_OPTIONS
from fecli.commands.evaluate.clusters import ClusteringOptions, evaluate_clusters
from fecli.commands.evaluate.model import evaluate_model
from fecli.commands.evaluate.predictions import PredictionOptions, evaluate_predictions
from fecli.commands.evaluate.scored import deliver
from fecli.config.options import ConfigOption, OutputOptions, SaveOption
from fecli.data import ReadOptions, RoleOptions
from fecli.errors import UsageError
from fecli.io.write.options import WriteOptions
from fecli.metrics.predictions import MetricOptions
from fecli.numerics.distance import Distance
from fecli.options import fields, flag
from fecli.sampling.families import RESAMPLING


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
    [*fields(ClusteringOptions, Distance), "beta", "intervals"],
    partial(deliver, evaluate_clusters),
)
MODEL = Mode(
    ["model"],
    [*fields(*MODEL_OPTIONS, MetricOptions, SaveOption), *RESAMPLING.keys()],
    evaluate_model,
)
MODES = (PREDICTIONS, CLUSTERS, MODEL)


def run_evaluate(request: Request) -> Outcome:
    mode, trigger = _choose_mode(request)
    # Flags win: they may score a file with the roles of a pipeline that names a model.
    overrides_file = request.settings[trigger].file is None
    for key, setting in request.settings.items():
        users = [other for other in MODES if key in other.keys]
        if users and mode not in users and not (setting.file and overrides_file and MODEL in users):
            wanted = " or ".join(flag(each) for user in users for each in user.triggers)
            remedy = "Keep one of the two" if key in users[0].triggers else f"It needs {wanted}"
            raise UsageError(f"{setting.spell(key)} does not go with {flag(trigger)}. {remedy}.")
    return mode.run(request)


def _choose_mode(request: Request) -> tuple[Mode, str]:
    """The mode, and the option that chose it."""
    asked = [(mode, key) for mode in MODES for key in mode.triggers if key in request.settings]
    if asked:
        return min(asked, key=lambda pair: request.settings[pair[1]].file is not None)
    if request.document and request.document.methods():
        raise UsageError(
            "the steps of --config need a model to score them. Add one, such as --model logistic."
        )
    raise UsageError(
        "evaluate needs one of --prediction, --score, --class-scores, --cluster and --model."
    )


COMMAND = Command(
    "evaluate",
    run_evaluate,
    (
        PredictionOptions,
        ClusteringOptions,
        Distance,
        *MODEL_OPTIONS,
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
        "(--cluster), or cross-validates a model (--model) together with the steps of --config. "
        "The method, -m, is how the rows are resampled for a model."
    ),
)
