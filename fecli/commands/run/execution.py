"""Splits, learns, replays and scores, and gathers what `fecli run` writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fecli.arrays import Floats
from fecli.commands.common.command import Outcome
from fecli.commands.common.fitting import fit_sample, fit_streamed, fit_whole
from fecli.commands.common.inputs import Input
from fecli.commands.common.model_plan import ModelPlan
from fecli.commands.common.outputs import Finish, Outputs, write_parts
from fecli.commands.common.stale_parts import StaleParts
from fecli.commands.run.given_test import GivenTest, stacked
from fecli.commands.run.plan import RunPlan
from fecli.data import Batch, Change, interleave
from fecli.data.target_copies import set_aside_target_copies
from fecli.evaluation.candidate import Candidate
from fecli.evaluation.experiment import Evaluation
from fecli.evaluation.findings import with_fold_findings, with_test_findings
from fecli.evaluation.model import FittedModel
from fecli.evaluation.score_baselines import with_score_baselines
from fecli.evaluation.scoring import cluster_figures, held_out
from fecli.evaluation.summary import with_suspects
from fecli.evaluation.unseen_classes import HeldOutLabels
from fecli.io.writer import TableWriter
from fecli.metrics.scoring import describe_target
from fecli.models.predictor import Predictor
from fecli.pipeline.fit import fit_pipeline
from fecli.pipeline.fitted import FittedPipeline
from fecli.pipeline.leaks import order_leaks, refuse_shuffled_parts
from fecli.pipeline.recipe import Recipe, columns_read
from fecli.pipeline.replay import Replay
from fecli.pipeline.report import Json, Report
from fecli.pipeline.respelling import respell_held_out
from fecli.sampling.description import describe_split
from fecli.sampling.marked import Marked, guarding_folds
from fecli.sampling.splitter import NO_PART, Fold
from fecli.stages.method import Method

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
    given: GivenTest | None = None

    def finish(self) -> Outcome:
        plan, data, fold = self.plan, self.data, self._split()
        if plan.model is None and fold is None:
            data = replace(data, context=guarding_folds(data.batch, data.context))
        whole = {"train" if plan.held_out.test else "data": data.batch}
        parts = whole if fold is None else fold.take(data.batch)
        own, *held = parts
        model, finish, found = None, None, None
        methods: Sequence[Method] = plan.methods
        if plan.model is not None:
            parts[own] = set_aside_target_copies(parts[own], data.context)
            is_tested = "test" in parts or bool(plan.held_out.test)
            chosen, found = self._choose(plan.model, fit_sample(data, parts[own]), is_tested)
            methods = chosen.steps
        if self.streamed and fold is None:
            pipeline, parts[own], finish = fit_streamed(data, methods)
        else:
            training, parts[own] = fit_whole(data, methods, parts[own])
            pipeline = training.pipeline
        read = columns_read(pipeline.saved, None)
        if plan.model is not None:
            fitted = chosen.fit(training)
            read.update(fitted.prepared.features.columns)
            model = fitted.predictor()
        recipe, test = None, parts.get("test")  # the latter with its own cells
        if plan.held_out.test:
            recipe = pipeline.recipe(model)
            self.given = GivenTest(plan.held_out.test, recipe, data.batch, data.reader.options)
            test, parts["test"], held = self.given.own, self.given.rows, ["test"]
            self.results["split"] = self.given.describe(data.batch, data.context)
        replays = {name: Replay(pipeline.saved) for name in held}
        for name, replay in replays.items():
            rows = respell_held_out(parts[name], pipeline.input, data.context, pipeline.saved, read)
            parts[name] = replay.apply(rows)
        if plan.model is not None:
            self._score(plan.model, found, fitted, parts)
        writers = self._add_tables(parts, fold)
        scored = []
        if model is not None and test is not None:
            scored = self._add_predictions(model, fitted.outputs(parts["test"]), test)
        self._write(finish, verbatim=scored)
        writers += scored
        if self.outputs.wants_recipe:
            final = fitted if plan.model else None
            if final is not None:
                outputs = found.held_out_outputs if found else final.outputs(parts["test"])
            if plan.held_out.refit and fold is not None:
                if plan.model:
                    del fitted, final  # their matrix is as large as the next one
                recipe, final = self._refit(chosen if plan.model else None)
            recipe = recipe or pipeline.recipe(model)
            if final is not None:
                recipe = with_score_baselines(recipe, final, outputs)

        in_use = [*plan.request.inputs, *plan.held_out.test, *(w.path for w, _ in self.tables)]
        stale = StaleParts(self.outputs.folder, in_use)
        self.warnings += stale.warnings()
        report = self._report(pipeline, methods, writers, replays["test"] if held else None)
        return stale.remove_after(self.outputs.finish(report, recipe))

    def _report(
        self,
        pipeline: FittedPipeline,
        methods: Sequence[Method],
        writers: Sequence[TableWriter],
        test: Replay | None,
    ) -> Report:
        data = self.data
        report = data.report().warn(pipeline.warnings())
        report.warn(order_leaks(methods, self.plan.splitter, data.batch, data.context))
        report.warn(self.warnings)
        report.output, report.steps = writers[0].describe(), pipeline.describe()
        report.files = [each.describe() for each in writers] if self.outputs.folder else None
        report.results = self.results
        on_test = test.describe() if test else []
        for step, counts in zip(report.steps, on_test, strict=False):
            step["test"] = {key: each for key, each in counts.items() if key not in _OF_THE_STEP}
        return report

    def _split(self) -> Fold | None:
        batch, context = self.data.batch, self.data.context
        if self.plan.held_out.test:
            if self.plan.splitter:
                self.warnings.append("--test takes the place of split: all the input's rows train.")
            return None
        refuse_shuffled_parts(self.plan.methods, batch, context)
        marked = Marked.find(batch, context)
        if (splitter := marked or self.plan.splitter) is None:
            return None
        if marked and self.plan.splitter:
            self.warnings.append(marked.overrules(self.plan.splitter))
        division = splitter.divide(batch, context)
        self.results["split"], warnings = describe_split(splitter, division, batch, context)
        self.warnings += warnings
        return division.folds[0]

    def _choose(
        self, plan: ModelPlan, rows: Batch, is_tested: bool
    ) -> tuple[Candidate, Evaluation | None]:
        context = self.data.context
        if is_tested and not self.plan.held_out.cross_validate and self.predictions is None:
            lone = plan.lone_candidate(rows, context)
            if lone is not None and not lone.learner.makes_clusters:
                self.results |= describe_target(context.need_target("--model"))
                return lone, None
        found = plan.evaluate(rows, context, inspects=not is_tested)
        self.results |= found.task | found.chosen.settled.described
        return found.chosen, found

    def _score(
        self, plan: ModelPlan, found: Evaluation | None, model: FittedModel, parts: dict[str, Batch]
    ) -> None:
        """Report the cross-validation inside the training rows, and the score on the others."""
        if "test" in parts:
            held = parts["test"], parts.get("valid")
            labels = HeldOutLabels.of(parts["test"], self.data.batch, self.data.context)
            in_folds = found.report["diagnosis"] if found else {}
            self.results |= held_out(model, *held, plan.options, in_folds, labels.context)
            self.results |= {"unseen_classes": labels.unseen} if labels.unseen else {}
            self.warnings += labels.warnings
        elif found is not None:
            self.results |= found.best.assessment.describe()
            self.results |= {key: found.report[key] for key in _BESIDE_METRICS}
            self.results |= cluster_figures(model, plan.options)
        self.results["model"] = model.describe()
        self.results["diagnosis"] = with_suspects(self.results["diagnosis"], self.results["model"])
        if "test" in parts:
            self.results = with_test_findings(self.results, model, parts["test"], labels.context)
        elif found is not None:
            self.results = with_fold_findings(self.results, found.best)
        if found is not None:
            self.results["cross_validation"] = found.report
        self.warnings += (found.warnings if found else []) + model.warnings()
        if found is not None and self.predictions is not None:
            self.tables.append((self.predictions, found.predictions(model)))

    def _add_tables(self, parts: dict[str, Batch], fold: Fold | None) -> list[TableWriter]:
        outputs, tables = self.outputs, []
        if self.given is not None:
            parts = parts | {"test": self.given.as_named(aligned := parts["test"])}
            if outputs.output is not None:
                tables += [(outputs.output, each) for each in stacked(parts["train"], aligned)]
        elif outputs.output is not None:
            tables.append((outputs.output, self._marked(parts, fold) if fold else parts["data"]))
        if outputs.folder is not None:
            named = {name: part for name, part in parts.items() if name != NO_PART}
            tables += [(outputs.writer(f"{outputs.folder}/{n}.csv"), p) for n, p in named.items()]
        self.tables += tables
        return list(dict.fromkeys(writer for writer, _ in tables))

    def _add_predictions(self, model: Predictor, scores: Floats, own: Batch) -> list[TableWriter]:
        """What `apply --predict` would write for the test rows."""
        if (folder := self.outputs.folder) is None:
            return []
        path = folder / "predictions.csv"
        if any(Path(writer.path).resolve() == path.resolve() for writer, _ in self.tables):
            return []  # the user has put that name to another use
        change = model.columns(own, scores)
        self.tables.append((writer := self.outputs.writer(str(path)), own.patch(change)))
        return [writer]

    def _write(self, finish: Finish | None, verbatim: list[TableWriter]) -> None:
        for table in [self.data.table, *([self.given.table] if self.given else [])]:
            tables = [(writer, rows) for writer, rows in self.tables if rows.source.text is table]
            write_parts(table, tables, finish, verbatim)
        self.warnings += self.given.table.warnings if self.given else []

    def _refit(self, chosen: Candidate | None) -> tuple[Recipe, FittedModel | None]:
        """From all the input's rows. What was settled out of fold stays as it was scored."""
        rows, context = self.data.batch, self.data.context
        self.results["refit"] = {"rows": len(rows)}
        if chosen is None:
            return fit_pipeline(self.plan.methods, rows, context).pipeline.recipe(), None
        training = fit_pipeline(chosen.steps, set_aside_target_copies(rows, context), context)
        model = chosen.fit(training)
        return training.pipeline.recipe(model.predictor()), model

    def _marked(self, parts: dict[str, Batch], fold: Fold) -> Batch:
        """The parts as one table in the input's order, with a column that tells them apart."""
        whole = interleave(list(parts.values()))
        if Marked.find(self.data.batch, self.data.context):
            return whole  # it came with one
        sides = fold.sides(len(self.data.batch))[whole.row_ids]
        return whole.patch(Change(added={whole.name_set().claim("split"): sides}))
