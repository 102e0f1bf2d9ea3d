"""The one fitting loop: fit a step, patch the batch, go on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from fecli.data.batch import Batch
from fecli.data.roles import Context
from fecli.drift.reference import learn_references
from fecli.errors import DataError, UsageError
from fecli.models.stored.predictor import Predictor
from fecli.pipeline.recipe import Recipe, Step, columns_read
from fecli.pipeline.tally import Tally
from fecli.stages.method import Fit, Method, Nothing

# A chunk of more columns has so few rows that the calls for each would cost more than the work.
_WIDE = 500


@dataclass
class FittedStep:
    method: Method
    fit: Fit
    place: str = ""  # what its errors start with
    tally: Tally = field(default_factory=Tally)
    rewritten: list[str] = field(default_factory=list)

    def train(self, batch: Batch) -> Batch:
        """Training rows as this step leaves them."""
        with _placing(self.place):
            change = self.fit.change or self.fit.learned.apply(batch)
        self.fit, self.rewritten = replace(self.fit, change=None), list(change.rewritten)
        return self.tally.patch(batch, change, drop_rows=True)

    def saved(self) -> Step:
        method, learned, added = self.method, self.fit.learned, self.tally.added
        return Step(method.stage(), method.tag(), method.as_dict(), learned, added, self.rewritten)

    def describe(self) -> dict[str, Any]:
        method, fit = self.method, self.fit
        name = {"stage": method.stage(), "method": method.tag(), "options": method.as_dict()}
        return name | self.tally.describe(fit.columns) | {"skipped": fit.skipped} | fit.findings


class Training:
    """Steps fitted on some rows. No other row has a way into what they learned."""

    def __init__(self, methods: Sequence[Method], batch: Batch, context: Context) -> None:
        self.context = context
        self.input = batch
        self.steps: list[FittedStep] = []
        self._rows = batch
        self._pending: FittedStep | None = None
        for number, method in enumerate(methods, 1):
            place = f"step {number} ({method.stage()} {method.tag()}): " if methods[1:] else ""
            rows = self.output()
            with _placing(place):
                self._pending = FittedStep(method, _fit(method, rows, context), place)
            self.steps.append(self._pending)

    def output(self) -> Batch:
        """The training rows after the last step."""
        if self._pending is not None:
            self._rows, self._pending = self._pending.train(self._rows), None
        return self._rows

    def unfinished(self) -> Batch:
        """The training rows, for a writer that calls `finish` on each part of them.

        The last step then runs chunk by chunk, and its result is not held whole.
        """
        last, is_wide = self._pending, len(self._rows.columns) > _WIDE
        if last is not None and (is_wide or last.fit.change or last.fit.learned.needs_all_rows()):
            return self.output()
        return self._rows

    def finish(self, part: Batch) -> Batch:
        return part if self._pending is None else self._pending.train(part)

    def finished(self) -> Batch:
        """All the rows to be written, at once."""
        return self.output()

    def warnings(self) -> list[str]:
        return [warning for step in self.steps for warning in step.fit.warnings]

    def recipe(self, model: Predictor | None = None) -> Recipe:
        if self._pending is not None and not self._pending.tally.rows_in:
            self.output()  # a step's outputs are known once it has run
        steps, source = [step.saved() for step in self.steps], self.input.source
        read = columns_read(steps, model)
        names = [name for name in self.input.names if name in read]
        # New rows are always later, and may have no label yet.
        unwatched = [n for n, role in self.context.roles().items() if role in ("time", "target")]
        baselines = learn_references(self.input, [name for name in names if name not in unwatched])
        return Recipe(
            reading=source.options,
            names=self.input.names,
            columns={name: source.format(name) for name in names},
            context=self.context,
            steps=steps,
            model=model,
            baselines=baselines,
        )


@contextmanager
def _placing(place: str) -> Iterator[None]:
    try:
        yield
    except (DataError, UsageError) as error:
        kind = UsageError if isinstance(error, UsageError) else DataError
        raise kind(f"{place}{error}") from None


def _fit(method: Method, batch: Batch, context: Context) -> Fit:
    name = f"{method.stage()} {method.tag()}"
    if not len(batch):
        raise DataError(f"{name} has no rows to learn from. Check the input and earlier steps.")
    selection = method.choose(batch, context)
    if selection is None:
        return method.fit(batch, [], context)
    if selection.columns:
        fit = method.fit(batch, selection.columns, context)
    else:
        fit = Fit(Nothing(), warnings=[f"{name} found no column to work on; the report says why."])
    skipped, warnings = selection.skipped | fit.skipped, selection.warnings + fit.warnings
    return replace(fit, skipped=skipped, warnings=warnings)
