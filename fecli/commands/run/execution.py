"""Splits, learns, replays and scores, and gathers what `fecli run` writes."""

from dataclasses import dataclass, field

from fecli.commands.common.command import Outcome
from fecli.commands.common.fitting import fit_streamed, fit_whole
from fecli.commands.common.inputs import Input
from fecli.commands.common.model_plan import ModelPlan
from fecli.commands.common.outputs import Outputs, write_parts
from fecli.commands.common.stale_parts import StaleParts
from fecli.commands.run.plan import RunPlan
from fecli.data import Batch, Change, interleave
from fecli.data.target_copies import set_aside_target_copies
from fecli.evaluation.experiment import Evaluation
from fecli.evaluation.model import FittedModel
from fecli.evaluation.scoring import cluster_figures, held_out
from fecli.evaluation.summary import with_suspects
from fecli.io.writer import TableWriter
from fecli.pipeline.leaks import order_leaks
from fecli.pipeline.recipe import columns_read
from fecli.pipeline.replay import Replay
from fecli.pipeline.report import Json
from fecli.pipeline.respelling import respell_held_out
from fecli.sampling.description import describe_split
from fecli.sampling.marked import Marked
from fecli.sampling.splitter import NO_PART, Fold

_OF_THE_STEP = ("stage", "method", "options", "added", "removed")  # the same for all parts
_BESIDE_METRICS = ("train_metrics", "baseline_metrics", "diagnosis")


@dataclass
class Execution:
    """One run, with what it gathers for the report and the writers."""

    plan: RunPlan
    outputs: Outputs
    data: Input
    streamed: bool  # whether the last step is left for the writer to do chunk by chunk
    predictions: TableWriter | None
    results: Json = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    tables: list[tuple[TableWriter, Batch]] = field(default_factory=list)

    def finish(self) -> Outcome:
        plan, data, fold = self.plan, self.data, self._split()
        parts = {"data": data.batch} if fold is None else fold.take(data.batch)
        own, *held = parts
        model, finish = None, None
        if plan.model is not None:
            parts[own] = set_aside_target_copies(parts[own], data.context)
        if self.streamed and fold is None:
            pipeline, parts[own], finish = fit_streamed(data, plan.methods)
        else:
            training, parts[own] = fit_whole(data, plan.methods, parts[own])
            pipeline = training.pipeline
        read = columns_read(pipeline.saved, None)
        if plan.model is not None:
            found = plan.model.evaluate(pipeline.input, pipeline.context)
            fitted = found.chosen.fit(training)
            read.update(fitted.prepared.features.columns)
        replays = {name: Replay(pipeline.saved) for name in held}
        for name, replay in replays.items():
            rows = respell_held_out(parts[name], pipeline.input, data.context, pipeline.saved, read)
            parts[name] = replay.apply(rows)
        if plan.model is not None:
            self._score(plan.model, found, fitted, parts)
            model = fitted.predictor()
        writers = self._add_tables(parts, fold)
        write_parts(data.table, self.tables, finish)

        in_use = [*plan.request.inputs, *(writer.path for writer, _ in self.tables)]
        stale = StaleParts(self.outputs.folder, in_use)
        report = data.report().warn(pipeline.warnings())
        report.warn(order_leaks(plan.methods, plan.splitter, data.batch, data.context))
        report.warn(self.warnings, stale.warnings())
        report.output, report.steps = writers[0].describe(), pipeline.describe()
        report.files = [each.describe() for each in writers] if self.outputs.folder else None
        report.results = self.results
        on_test = replays["test"].describe() if held else []
        for step, counts in zip(report.steps, on_test, strict=False):
            step["test"] = {key: each for key, each in counts.items() if key not in _OF_THE_STEP}
        recipe = pipeline.recipe(model) if self.outputs.wants_recipe else None
        return stale.remove_after(self.outputs.finish(report, recipe))

    def _split(self) -> Fold | None:
        batch, context = self.data.batch, self.data.context
        marked = Marked.find(batch, context)
        if (splitter := marked or self.plan.splitter) is None:
            return None
        if marked and self.plan.splitter:
            self.warnings.append(marked.overrules(self.plan.splitter))
        division = splitter.divide(batch, context)
        self.results["split"], warnings = describe_split(splitter, division, batch, context)
        self.warnings += warnings
        return division.folds[0]

    def _score(
        self, plan: ModelPlan, found: Evaluation, model: FittedModel, parts: dict[str, Batch]
    ) -> None:
        """Report the cross-validation inside the training rows, and the score on the others."""
        self.results |= found.task
        if "test" in parts:
            held = parts["test"], parts.get("valid")
            self.results |= held_out(model, *held, plan.options, found.report["diagnosis"])
        else:
            self.results |= found.best.assessment.describe()
            self.results |= {key: found.report[key] for key in _BESIDE_METRICS}
            self.results |= cluster_figures(model, plan.options)
        self.results |= {"model": model.describe(), "cross_validation": found.report}
        self.results["diagnosis"] = with_suspects(self.results["diagnosis"], self.results["model"])
        self.warnings += found.warnings + model.warnings()
        if self.predictions is not None:
            self.tables.append((self.predictions, found.predictions(model)))

    def _add_tables(self, parts: dict[str, Batch], fold: Fold | None) -> list[TableWriter]:
        outputs, tables = self.outputs, []
        if outputs.output is not None:
            tables.append((outputs.output, self._marked(parts, fold) if fold else parts["data"]))
        if outputs.folder is not None:
            named = {name: part for name, part in parts.items() if name != NO_PART}
            tables += [(outputs.writer(f"{outputs.folder}/{n}.csv"), p) for n, p in named.items()]
        self.tables += tables
        return [writer for writer, _ in tables]

    def _marked(self, parts: dict[str, Batch], fold: Fold) -> Batch:
        """The parts as one table in the input's order, with a column that tells them apart."""
        whole = interleave(list(parts.values()))
        if Marked.find(self.data.batch, self.data.context):
            return whole  # it came with one
        sides = fold.sides(len(self.data.batch))[whole.row_ids]
        return whole.patch(Change(added={whole.name_set().claim("split"): sides}))
