"""Steps that have learned."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fecli.data import Batch, Context
from fecli.drift.reference import learn_references
from fecli.pipeline.recipe import Recipe, Step, columns_read
from fecli.pipeline.report import Json
from fecli.pipeline.tally import Tally
from fecli.stages.method import Fit, Method

if TYPE_CHECKING:
    from fecli.models.predictor import Predictor


@dataclass(frozen=True)
class FittedStep:
    method: Method
    fit: Fit
    saved: Step  # as a recipe holds it
    tally: Tally  # what it did to the training rows, for the report

    @classmethod
    def of(cls, method: Method, fit: Fit) -> "FittedStep":
        outputs = fit.learned.writes()
        added = [name for name, output in outputs.items() if output.is_new]
        rewritten = [name for name, output in outputs.items() if not output.is_new]
        saved = Step(method.stage, method.tag(), method.as_dict(), fit.learned, added, rewritten)
        return cls(method, replace(fit, change=None), saved, Tally())

    def describe(self) -> Json:
        counts = self.tally.describe(self.fit.columns)
        return self.saved.describe() | counts | {"skipped": self.fit.skipped} | self.fit.findings


@dataclass(frozen=True)
class FittedPipeline:
    input: Batch  # the training rows, as they were read
    context: Context
    steps: tuple[FittedStep, ...] = ()

    def then(self, step: FittedStep) -> "FittedPipeline":
        return replace(self, steps=(*self.steps, step))

    @property
    def saved(self) -> list[Step]:
        return [step.saved for step in self.steps]

    def describe(self) -> list[Json]:
        """The report's `steps`."""
        return [step.describe() for step in self.steps]

    def warnings(self) -> list[str]:
        return [warning for step in self.steps for warning in step.fit.warnings]

    def recipe(self, model: "Predictor | None" = None) -> Recipe:
        read, source = columns_read(self.saved, model), self.input.source
        names = [name for name in self.input.names if name in read]
        # New rows are always later, and may have no label yet.
        unwatched = [n for n, role in self.context.roles().items() if role in ("time", "target")]
        references = learn_references(self.input, [n for n in names if n not in unwatched])
        return Recipe(
            reading=source.options,
            names=self.input.names,
            columns={name: source.format(name) for name in names},
            context=self.context,
            steps=self.saved,
            model=model,
            baselines=references,
        )
