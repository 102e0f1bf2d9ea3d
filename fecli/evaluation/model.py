"""A learner behind fitted steps."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Context, choose_columns
from fecli.data.bookkeeping import refuse_unsettled_weights
from fecli.data.weights import weight_columns
from fecli.errors import DataError, UsageError, quote
from fecli.evaluation.decisions import Settled
from fecli.metrics.rows import usable_rows
from fecli.models.learners.base import Learner
from fecli.models.learners.estimators import Estimator
from fecli.models.linear import Gram
from fecli.models.predictor import Predictor
from fecli.models.problem import Problem
from fecli.models.stored.blend import Blend
from fecli.models.stored.intervals import Intervals
from fecli.models.stored.linear import LinearModel
from fecli.pipeline.fit import Training
from fecli.pipeline.leaks import refuse_later_rows, refuse_own_labels
from fecli.pipeline.recipe import Step, columns_written
from fecli.pipeline.replay import Replay
from fecli.stages.common.leaks import leak_warning, leaking

_MOST_COEFFICIENTS = 1000  # of all classes together, in the report


class Prepared:
    """The training rows as the steps leave them, and the features that a learner may use."""

    def __init__(self, training: Training, patterns: Sequence[str]) -> None:
        self.pipeline = pipeline = training.pipeline
        self.context = context = pipeline.context
        refuse_later_rows(pipeline)
        self.rows, self.replay = _with_target(training.rows, context), Replay(pipeline.saved)
        self.scaled = {
            n for n, output in columns_written(pipeline.saved).items() if output.is_scaled
        }
        self.features = choose_columns(self.rows, context, patterns)
        refuse_unsettled_weights(self.rows, context, self.rows.names, self.features.columns)
        self._problem: dict[Hashable, Problem] = {}
        why = ", and cannot be a feature. Leave it out."
        context.refuse_target("--columns", self.features.columns, why)
        refuse_own_labels(pipeline, self.features.columns)
        if context.target is not None and context.target.task == "regression":
            _check_undo(pipeline.saved, self.rows, context.target.name)

    def problem(self, learner: Learner, balance: bool = False) -> Problem:
        """The latest matrix is kept, as a sweep's next trial tends to need the same."""
        if (key := (learner.summary_key, balance)) not in self._problem:
            self._problem.clear()
            columns = self.features.columns
            self._problem[key] = Problem(
                self.rows, columns, self.context, learner, self.scaled, balance
            )
        return self._problem[key].for_learner(learner)

    @cached_property
    def suspects(self) -> list[str]:
        """The input columns behind the features that nearly determine the target, or a class."""
        if (target := self.context.target) is None:
            return []
        written, rows = columns_written(self.pipeline.saved), self.pipeline.input
        used = {
            source
            for name in self.features.columns
            for source in (written[name].sources if name in written else [name])
        }
        names = [name for name in rows.names if name in used and name not in self.context.roles()]
        random = self.context.random("suspects")
        rows = usable_rows(rows, self.context)
        if (groups := self.context.groups(rows)) is not None:
            # Where a group has one label, whatever tells groups apart would seem to determine it.
            firsts, labels = np.unique(groups, return_index=True)[1], target.values(rows)
            rows = rows.take(firsts) if (labels == labels[firsts][groups]).all() else rows
        return leaking(rows, names, target, random, or_a_class=True)


class FittedModel:
    """It takes rows that have been through the steps."""

    def __init__(
        self,
        prepared: Prepared,
        learner: Learner,
        threshold: float | None,
        balance: bool = False,
        settled: Settled | None = None,
        intervals: Intervals | None = None,
    ) -> None:
        self.prepared, self.learner, self.threshold = prepared, learner, threshold
        self._balance, self._settled, self._intervals = balance, settled or Settled(), intervals
        features = prepared.features.columns
        if not features and learner.needs_features:
            raise DataError(
                f"--model {learner.name} has no feature to learn from: every column has a role, "
                "is an identifier or was removed. Name some with --columns, or make some of text "
                "with derive -m ngrams or fecli auto."
            )
        self.problem = prepared.problem(learner, balance)
        self.fitted = self._scorer = self.problem.fit()

    def as_stored(self) -> Self:
        """From now on other rows get the outputs that the recipe gives, to the last digit."""
        self._scorer = self.learner.stored(self.fitted)
        return self

    @property
    def gives_margins(self) -> bool:
        return self.learner.gives_margins and self._settled.calibration is None

    def outputs(self, batch: Batch) -> Floats:
        """Numbers come in the target's original units, followed by the ends of any interval."""
        target = self.prepared.context.target
        if batch is self.problem.rows and not isinstance(self.problem.data, Gram):
            outputs = self.problem.outputs(self.fitted)
        else:
            outputs = self.problem.design.run(self._scorer, batch)
        if target is not None and not self.learner.classes and not self.learner.makes_clusters:
            outputs = self.prepared.replay.undo_values(batch, target.name, outputs[:, 0])[:, None]
        if not (finite := np.isfinite(outputs).all(axis=1)).all():
            place = batch.source.text.place(int(batch.rows[finite.argmin()]))
            raise DataError(
                f"{place}: --model {self.learner.name} predicts no finite number for this row. "
                "Clip its extreme values with an outliers step."
            )
        if self._settled.calibration is not None:
            return self._settled.calibration.apply(outputs)
        return outputs if self._intervals is None else self._intervals.apply(batch, outputs[:, 0])

    def predictor(self) -> Predictor:
        """The model for a recipe."""
        stored = self.learner.stored(self._scorer)
        return Predictor(
            self.problem.design,
            stored,
            self.learner.labels,
            self.threshold,
            self._settled.calibration,
            self._intervals,
        )

    def describe(self) -> dict[str, Any]:
        """The report's `model`."""
        prepared, learner = self.prepared, self.learner
        described = {
            "name": learner.name,
            "params": dict(learner.params),
            "rows": len(prepared.rows),
            "features": prepared.features.columns,
            "skipped": prepared.features.skipped,
            "weights": weight_columns(prepared.rows, prepared.context),
            "preparation": self.problem.design.describe(),
        }
        described |= {"balanced": True} if self._balance else {}
        if suspects := self._suspects():
            described["suspects"] = suspects
        described |= {"blend": self.fitted.describe()} if isinstance(self.fitted, Blend) else {}
        if learner.needs_scale and isinstance(stored := learner.stored(self.fitted), LinearModel):
            described |= self._coefficients(stored)
        return described

    def warnings(self) -> list[str]:
        learner, warnings = self.learner, list(self.prepared.features.warnings)
        if target := self.prepared.context.target:
            warnings += [leak_warning(name, target, or_a_class=True) for name in self._suspects()]
        if isinstance(self.fitted, Estimator) and self.fitted.ran_out:
            warnings.append(f"--model {learner.name} did not converge. Raise --param max_iter.")
        return warnings

    def _suspects(self) -> list[str]:
        """Nothing can leak into a learner that does not read both features and the target."""
        is_open = self.learner.needs_features and not self.learner.makes_clusters
        return self.prepared.suspects if is_open else []

    def _coefficients(self, model: LinearModel) -> dict[str, Any]:
        """Of two classes, the positive one's; of more, each class's largest under its name."""
        labels, linear = self.problem.design.labels(), model.linear
        slopes = [dict(zip(labels, each, strict=True)) for each in linear.coefficients.T.tolist()]
        intercepts = linear.intercepts.tolist()
        if len(classes := self.learner.labels) <= 2:
            return {"intercept": intercepts[-1], "coefficients": slopes[-1]}
        most = max(_MOST_COEFFICIENTS // len(classes), 5)
        cut = {"coefficients_total": len(labels)} if len(labels) > most else {}
        if cut:
            slopes = [dict(sorted(s.items(), key=lambda p: -abs(p[1]))[:most]) for s in slopes]
        return cut | {
            "intercept": dict(zip(classes, intercepts, strict=True)),
            "coefficients": dict(zip(classes, slopes, strict=True)),
        }


def _with_target(batch: Batch, context: Context) -> Batch:
    if (target := context.target) is None:
        return batch
    if target.name not in batch:
        raise UsageError(
            f"a step replaces the target {quote(target.name)}, so a model could read the answer "
            "from the columns made of it. Leave it out of that step's columns."
        )
    rows = usable_rows(batch, context)
    missing = np.isnan(target.values(rows))
    return rows.take(~missing) if missing.any() else rows


def _check_undo(steps: Sequence[Step], rows: Batch, target: str) -> None:
    column = rows.columns[target]
    for step in (step for step in steps if target in step.rewritten):
        if rows.kind(target) == "text" or (
            Replay([step]).undo_column(rows, target, column).columns[target] is column
        ):
            raise UsageError(
                f"{step.stage} {step.method} changes the target {quote(target)} with no way back "
                "to its units. Run that step first as a command of its own."
            )
