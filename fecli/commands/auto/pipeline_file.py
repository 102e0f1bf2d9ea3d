"""What the search found, as a commented pipeline of ordinary steps."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from fecli.charts.wording import printable
from fecli.commands.auto.modelling import Model
from fecli.commands.auto.options import AutoOptions, AutoOutput
from fecli.commands.auto.reading import Reading
from fecli.commands.common.command import Request
from fecli.commands.common.yaml_entries import carried, given_values, relative_paths
from fecli.data import ReadOptions, RoleOptions, choose_columns
from fecli.evaluation.decisions import DecisionOptions
from fecli.io.write.options import WriteOptions
from fecli.metrics.predictions import MetricOptions
from fecli.profiling.advice import guessed_positive
from fecli.profiling.commented_yaml import Entry, dump
from fecli.stages.common.second_table import Joining
from fecli.stages.derive.discovery.features import Feature
from fecli.stages.derive.discovery.search import Search
from fecli.stages.method import Method

_HEAD = "Written by fecli auto, to be read and edited. Run it with: fecli run THIS_FILE --into DIR"
_STEPS = (
    "The features that were found. A gain is the share of the cross-validated loss that a feature "
    "removed, after those of earlier families."
)
_MODELS = {
    "blend": "Deep and shallow boosted trees and a linear model, with weights learned on held-out "
    "rows.",
    "boosting": "Blending these boosted trees with other models gained nothing.",
}


def pipeline_text(
    request: Request, path: Path, reading: Reading, search: Search | None, model: Model
) -> str:
    roles, checks = request.get(RoleOptions), given_values(request.get(AutoOutput))
    task = reading.context.need_target("auto").task
    entries = [Entry("input", relative_paths(request.inputs, path.parent), _HEAD)]
    if tests := request.get(AutoOptions).test:
        entries.append(Entry("test", relative_paths(tests, path.parent)))
    entries += [
        *carried(request.get(ReadOptions), "na", reading.na),
        *carried(msgspec.structs.replace(roles, task=task), "exclude", reading.exclude),
        *(Entry(key, value) for key, value in given_values(request.get(WriteOptions)).items()),
        *(Entry(key, value) for key, value in checks.items() if key != "into"),
        *guessed_positive(reading.context),
    ]
    if reading.splitter is not None:
        why = "The latest fifth" if reading.context.time else "A fifth"
        why += " of the rows is kept for the score. The search did not see it."
        entries.append(Entry("split", {"method": reading.splitter.tag()}, why))
    if not tests:
        entries.append(Entry("refit", True, "After the scoring, the recipe learns from all rows."))
    entries.append(Entry("cross_validate", False, "The search has cross-validated already."))
    features = search.features if search else []
    why = _STEPS if features else "No feature helped, beyond the table's own columns."
    entries.append(Entry("steps", list(_steps(features, path.parent)), why))
    evaluate: dict[str, Any] = {"model": model.name}
    evaluate |= {"param": model.params} if model.params else {}
    evaluate |= given_values(request.get(MetricOptions)) | given_values(
        request.get(DecisionOptions)
    )
    if metric := request.get(AutoOptions).metric:
        evaluate["metric"] = metric
    why = _MODELS.get(model.name, "There are too few rows for anything but a linear model.")
    if search is not None and (columns := _columns(reading, search)):
        evaluate["columns"] = columns
        why += " It reads only these columns, so list any that you add."
    return dump([*entries, Entry("evaluate", evaluate, why)])


def _steps(features: list[Feature], folder: Path) -> Iterator[Entry]:
    """The parts of one column share a step."""

    def whole(feature: Feature) -> Any:
        step = feature.steps[0]
        return _spelled(step, folder) | {"parts": None} if hasattr(step, "parts") else feature

    for _, run in groupby(features, whole):
        joined = list(run)
        steps = [_spelled(step, folder) for step in joined[0].steps]
        if len(joined) > 1:
            steps[0]["parts"] = [p for each in joined for p in each.steps[0].as_dict()["parts"]]
        gains = "; ".join(f"{_title(each)}: gain {each.gain:.1%}" for each in joined)
        for number, (step, options) in enumerate(zip(joined[0].steps, steps, strict=True)):
            yield Entry(step.stage, options, "" if number else printable(gains))


def _title(feature: Feature) -> str:
    """A formula is not said twice."""
    is_spelled = feature.definition in feature.steps[0].as_dict().get("set", {}).values()
    return feature.columns[0] if is_spelled else feature.definition


def _spelled(step: Method, folder: Path) -> dict[str, Any]:
    options = {"method": step.tag()} | given_values(step)
    if isinstance(step, Joining):
        options["table"] = relative_paths([step.table], folder)
    return options


def _columns(reading: Reading, search: Search) -> list[str]:
    """The model's features, unless they are those that it would take anyway."""
    made = [name for each in search.features for name in each.adds]
    usual = [*choose_columns(reading.rows, reading.context).columns, *made]
    wanted = [*search.columns, *(name for each in search.features for name in each.columns)]
    return [] if set(usual) == set(wanted) else wanted
