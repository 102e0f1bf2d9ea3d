"""The one fitting loop: fit a step, change the rows, go on."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from fecli.data import Batch, Context
from fecli.errors import DataError, placed
from fecli.pipeline.fitted import FittedPipeline, FittedStep
from fecli.pipeline.lineage import lineage
from fecli.pipeline.weighting import fit_weighted
from fecli.stages.method import Fit, Method, Nothing


@dataclass(frozen=True)
class Training:
    """Fitted steps, and their training rows as they leave them. No other row has a way in."""

    pipeline: FittedPipeline
    rows: Batch
    is_numbered: bool  # whether an error names its step, as it does among several

    @classmethod
    def start(cls, rows: Batch, context: Context, is_numbered: bool = True) -> "Training":
        return cls(FittedPipeline(rows, context), rows, is_numbered)

    def extend(self, methods: Iterable[Method]) -> "Training":
        """Go on with more steps. This training stays as it is, so it can be a shared prefix."""
        training = self
        for method in methods:
            training = training.then(method, training.learn(method))
        return training

    def learn(self, method: Method) -> Fit:
        rows = self.rows
        if method.names_sources:
            rows = replace(rows, sources=lineage(self.pipeline.saved, {}))
        with self.placing(method):
            return _fit_method(method, rows, self.pipeline.context)

    def then(self, method: Method, fit: Fit) -> "Training":
        """With one more step, which has been learned from these rows."""
        step = FittedStep.of(method, fit)
        with self.placing(method):
            if fit.change is None:
                rows = step.tally.apply(fit.learned, self.rows, drop_rows=True)
            else:
                rows = step.tally.patch(self.rows, fit.change, drop_rows=True)
        roles = {name: each.role for name, each in fit.learned.writes().items() if each.is_new}
        return Training(self.pipeline.then(step), rows.with_roles(roles), self.is_numbered)

    def placing(self, method: Method) -> AbstractContextManager[None]:
        """For work on the step that comes next."""
        number = len(self.pipeline.steps) + 1
        return placed(f"step {number} ({method.title()}): " if self.is_numbered else "")


def fit_pipeline(methods: Sequence[Method], rows: Batch, context: Context) -> Training:
    return Training.start(rows, context, is_numbered=len(methods) > 1).extend(methods)


def _fit_method(method: Method, batch: Batch, context: Context) -> Fit:
    name = method.title()
    if not len(batch):
        raise DataError(f"{name} has no rows to learn from. Check the input and earlier steps.")
    selection = method.choose(batch, context)
    if selection is None:
        return fit_weighted(method, batch, [], context)
    if selection.columns:
        fit = fit_weighted(method, batch, selection.columns, context)
    else:
        fit = Fit(Nothing(), warnings=[f"{name} found no column to work on; the report says why."])
    skipped, warnings = selection.skipped | fit.skipped, selection.warnings + fit.warnings
    return replace(fit, skipped=skipped, warnings=warnings)
