"""Splits, learns, replays and scores, and gathers what `fecli run` writes."""

from dataclasses import dataclass, field

import numpy as np

from fecli.arrays import Ints
from fecli.commands.common.command import Outcome
from fecli.commands.common.inputs import Input
from fecli.commands.common.outputs import Outputs, write_parts
from fecli.commands.common.stale_parts import StaleParts
from fecli.commands.evaluate.model_plan import ModelPlan
from fecli.commands.run.plan import RunPlan
from fecli.data.batch import Batch, interleave
from fecli.data.change import Change
from fecli.data.levels import MISSING, Levels
from fecli.io.write.writer import TableWriter
from fecli.models.stored.predictor import Predictor
from fecli.pipeline.fit import Training
from fecli.pipeline.leaks import order_leaks
from fecli.pipeline.replay import Replay
from fecli.pipeline.report import Json
from fecli.sampling.description import describe_split
from fecli.sampling.splitter import Fold

_NO_PART = ""  # of the rows that a split by time leaves out
_OF_THE_STEP = ("stage", "method", "options", "added", "removed")  # the same for all parts


@dataclass
class Execution:
    """One run, with what it gathers for the report and the writers."""

    plan: RunPlan
    outputs: Outputs
    data: Input
    streamed: bool  # whether the last step is left for the writer to do chunk by chunk
    predictions: TableWriter | None
    body: Json = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    tables: list[tuple[TableWriter, Batch]] = field(default_factory=list)

    def finish(self) -> Outcome:
        plan, data = self.plan, self.data
        parts = self._split()
        training = data.train(plan.methods, parts.pop("train"))
        replays = {name: _replay(training) for name in parts}
        held = {name: replays[name].apply(rows) for name, rows in parts.items()}
        model = None if plan.model is None else self._evaluate(plan.model, training, held)
        writers = self._add_tables(training, held)
        write_parts(data.table, self.tables, training.finish if self.streamed else None)
        steps = [step.describe() for step in training.steps]
        for step, counts in zip(steps, replays["test"].describe() if held else [], strict=False):
            step["test"] = {key: each for key, each in counts.items() if key not in _OF_THE_STEP}
        head: Json = {"input": data.describe(), "output": writers[0].describe()}
        if self.outputs.folder is not None:
            head["files"] = [each.describe() for each in writers]
        warnings = data.warnings() + data.leak_warnings() + training.warnings()
        in_use = [*plan.request.inputs, *(writer.path for writer, _ in self.tables)]
        stale = StaleParts(self.outputs.folder, in_use)
        warnings += order_leaks(plan.methods, plan.splitter) + self.warnings + stale.warnings()
        recipe = training.recipe(model) if self.outputs.wants_recipe else None
        body = head | {"steps": steps} | self.body
        return stale.remove_after(self.outputs.finish(body, warnings, recipe))

    def _split(self) -> dict[str, Batch]:
        splitter, batch, context = self.plan.splitter, self.data.batch, self.data.context
        if splitter is None:
            return {"train": batch}
        division = splitter.divide(batch, context)
        self.body["split"], warnings = describe_split(splitter, division, batch, context)
        self.warnings += warnings
        [fold] = division.folds
        parts = fold.parts() | {_NO_PART: _left_out(fold, len(batch))}
        return {name: batch.take(rows) for name, rows in parts.items() if len(rows)}

    def _evaluate(
        self, plan: ModelPlan, training: Training, held: dict[str, Batch]
    ) -> Predictor | None:
        """Cross-validate inside the training rows, fit on them all, and score on the others."""
        validated = plan.validate(training.input, training.context)
        model = plan.fit(validated, training)
        self.body |= validated.task
        if held:
            self.body |= plan.held_out(model, held["test"], held.get("valid"))
        else:
            self.body |= validated.found.assessments[0].describe() | plan.cluster_figures(model)
        self.body |= {"model": model.describe(), "cross_validation": validated.report}
        self.warnings += validated.warnings + model.warnings()
        if "save" in self.plan.request.settings:
            self.warnings += plan.unsaved()
        if self.predictions is not None:
            self.tables.append((self.predictions, validated.predictions(model)))
        return model.predictor()

    def _add_tables(self, training: Training, held: dict[str, Batch]) -> list[TableWriter]:
        outputs, tables = self.outputs, []
        rows = training.unfinished() if self.streamed else training.finished()
        parts = {"train": rows} | held if held else {"data": rows}
        if outputs.output is not None:
            tables.append((outputs.output, _marked(parts) if held else rows))
        if outputs.folder is not None:
            named = {name: part for name, part in parts.items() if name != _NO_PART}
            tables += [(outputs.writer(f"{outputs.folder}/{n}.csv"), p) for n, p in named.items()]
        self.tables += tables
        return [writer for writer, _ in tables]


def _replay(training: Training) -> Replay:
    training.output()  # a step's outputs are known once it has run
    return Replay([step.saved() for step in training.steps])


def _left_out(fold: Fold, rows: int) -> Ints:
    placed = np.concatenate(list(fold.parts().values()))
    return np.flatnonzero(np.bincount(placed, minlength=rows) == 0)


def _marked(parts: dict[str, Batch]) -> Batch:
    """The parts as one table in the input's order, with a column that tells them apart."""
    column = parts["train"].name_set().claim("split")
    marked = []
    for name, part in parts.items():
        codes = np.full(len(part), 0 if name != _NO_PART else MISSING, np.int32)
        marked.append(part.patch(Change(added={column: Levels.of(codes, [name])})))
    return interleave(marked)
