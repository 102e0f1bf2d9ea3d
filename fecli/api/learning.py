"""Learns a recipe from a DataFrame, by the code that `fecli run` uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace

from fecli.commands.common.command import Request
from fecli.commands.common.model_plan import ModelPlan
from fecli.data import (
    Batch,
    Context,
    NameSet,
    ReadOptions,
    RoleOptions,
    choose_columns,
    interleave,
)
from fecli.data.target_copies import set_aside_target_copies
from fecli.errors import DataError, UsageError, listing
from fecli.evaluation.findings import with_fold_findings
from fecli.evaluation.options import ModelOptions
from fecli.evaluation.score_baselines import with_score_baselines
from fecli.io import frames
from fecli.io.columns import formats_from_flags
from fecli.io.infer.missing_values import markers_by_column
from fecli.options import Setting, Settings, build
from fecli.pipeline.fit import fit_pipeline
from fecli.pipeline.held_out import with_held_out
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.replay import Replay
from fecli.pipeline.report import Json, Report
from fecli.sampling.marked import marked_parts
from fecli.stages.method import Method


@dataclass(frozen=True)
class Learning:
    recipe: Recipe
    report: Report
    result: pd.DataFrame  # the rows as the steps leave them
    features: list[str] | None  # all that comes out, if it learned with `y`
    labels: pd.Series | None  # the target, in its own type


def learn(
    methods: Sequence[Method], settings: Settings, frame: pd.DataFrame, y: pd.Series | None
) -> Learning:
    if y is not None:
        frame, settings = _with_target(frame, y, settings)
    elif "model" in settings and "target" not in settings and _is_supervised(settings):
        raise UsageError(
            "a model requires y to be passed, but the target y is None. Give y or target."
        )
    plan = ModelPlan(Request("run", [], settings), methods) if "model" in settings else None
    source, reading = frames.Frame(frame), build(ReadOptions, settings)
    formats = formats_from_flags(source.names, reading)
    batch = source.batch(reading, formats, markers_by_column(reading.na, source.names))
    context = Context.settle(batch, build(RoleOptions, settings))
    train, *held = marked_parts(batch, context)
    if y is not None or plan is not None:
        train = set_aside_target_copies(train, context)

    report, chosen, found = report_on(batch), None, None
    if plan is not None and (chosen := plan.lone_candidate(train, context)) is None:
        found = plan.evaluate(train, context, inspects=True)
        report.warn(found.warnings).results = found.task | {"cross_validation": found.report}
        chosen = found.chosen
    training = fit_pipeline(chosen.steps if chosen else methods, train, context)
    pipeline, predictor = training.pipeline, None
    report.warn(pipeline.warnings()).steps = pipeline.describe()
    if chosen is not None:
        model = chosen.fit(training)
        report.warn(model.warnings()).results["model"] = model.describe()
        predictor = model.predictor()
        if found is not None:
            report.results = with_fold_findings(report.results, found.best)

    output, features = with_held_out(pipeline, training.rows, held), None
    if y is not None:
        selection = choose_columns(training.rows, context)
        features = selection.columns
        report.warn(selection.warnings)
        if not np.array_equal(output.row_ids, batch.row_ids):  # each label in `y` needs its row
            output = output.take(np.unique(output.row_ids, return_index=True)[1])
            dropped = np.setdiff1d(batch.row_ids, output.row_ids)
            output = interleave([output, Replay(pipeline.saved).apply(batch).take(dropped)])
    recipe, labels = pipeline.recipe(predictor), None
    if chosen is not None:
        recipe = with_score_baselines(recipe, model, found.held_out_outputs if found else None)
    if (target := context.target) is not None:
        labels = frame.iloc[:, source.names.index(target.name)]
        if predictor and target.classes and pd.api.types.is_string_dtype(labels.dropna()):
            recipe = replace(recipe, labels_are_text=True)
    report.warn(batch.source.warnings)
    return Learning(recipe, report, source.result(only(output, features)), features, labels)


def report_on(batch: Batch, steps: list[Json] | None = None) -> Report:
    shape = {"paths": [], "rows": len(batch), "columns": len(batch.names), "read_as": {}}
    return Report(shape, steps=steps).warn(batch.source.warnings)


def only(batch: Batch, features: Sequence[str] | None) -> Batch:
    """The features in their learned order, under the table's own spelling."""
    if features is None:
        return batch
    names = batch.name_set()
    found = {name: names.match(name) for name in features}
    if absent := [name for name, own in found.items() if own is None]:
        raise DataError(f"{frames.NAME} lacks the features {listing(absent)}. Add them.")
    return batch.with_columns({own: batch.columns[own] for own in found.values() if own})


def _with_target(
    frame: pd.DataFrame, y: pd.Series, settings: Settings
) -> tuple[pd.DataFrame, Settings]:
    """`y` becomes a column, unless the frame has the one that `target` names."""
    names, target = NameSet(map(str, frame)), settings.get("target")
    if target is not None and names.match(str(target.value)) is not None:
        return frame, settings
    name = names.claim("target" if target is None else str(target.value))
    return frame.assign(**{name: y.set_axis(frame.index)}), {**settings, "target": Setting(name)}


def _is_supervised(settings: Settings) -> bool:
    return not build(ModelOptions, settings).makes_clusters
