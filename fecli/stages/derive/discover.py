"""Features that a search found, as one step."""

from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any, Literal

from fecli.data import Batch, Change, Context, Selection
from fecli.data.selectors import FEATURES
from fecli.options import option
from fecli.stages.common.out_of_fold import feature_target
from fecli.stages.derive.cross import Combination
from fecli.stages.derive.date import Calendars
from fecli.stages.derive.discovery.features import Feature, fit_step, widened
from fecli.stages.derive.formula import Assignments
from fecli.stages.derive.group import Group, GroupTable
from fecli.stages.derive.ip import AddressParsers
from fecli.stages.derive.ngrams import NgramModels
from fecli.stages.derive.text import Measuring
from fecli.stages.derive.url import UrlParsers
from fecli.stages.encode.codes import Codes
from fecli.stages.encode.supervised import Mean
from fecli.stages.method import ColumnMethod, Fit, Learned, Method, Output, traced

EffortName = Literal["quick", "normal", "thorough"]
EffortOption = Annotated[EffortName, option("How many rows and candidates the search tries.")]
_PARTS = (
    Assignments,
    Calendars,
    Measuring,
    NgramModels,
    UrlParsers,
    AddressParsers,
    Combination,
    GroupTable,
    Codes,
)


class Discovered(Learned, frozen=True, tag="discovered"):
    steps: list[
        Assignments
        | Calendars
        | Measuring
        | NgramModels
        | UrlParsers
        | AddressParsers
        | Combination
        | GroupTable
        | Codes
    ]
    outputs: list[str]  # the steps' other columns are only on the way to these

    def _sources(self) -> dict[str, Sequence[str]]:
        written = traced(step.writes() for step in self.steps)
        return {name: output.sources for name, output in written.items()}

    def reads(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self._sources().values())))

    def verbatim(self) -> list[str]:
        sources = self._sources()
        names = (name for step in self.steps for name in step.verbatim())
        return [source for name in names for source in sources.get(name, [name])]

    def writes(self) -> dict[str, Output]:
        sources = self._sources()
        return {name: Output(sources[name]) for name in self.outputs}

    def apply(self, batch: Batch) -> Change:
        for step in self.steps:
            batch = batch.patch(step.apply(batch))
        return self.change(batch)

    def change(self, made: Batch) -> Change:
        return Change(added={name: made.values(name) for name in self.outputs})


class Discover(ColumnMethod, frozen=True, tag="discover"):
    """Searches for features, and adds the few that lower a quick booster's cross-validated loss.

    It tries formulas of numbers, crosses, counts and target means of categories, statistics by
    group, and the parts of dates and text. All new columns are numbers, and those that use the
    target are out of fold on training rows. The report gives each one's definition, and its gain:
    the share of the loss that it removed.
    """

    stage = "derive"
    kinds = FEATURES
    weighting = "either"
    example = "flows.csv -t attack --top 5 --effort quick"

    top: Annotated[int, option("Add at most this many columns.", metavar="N", ge=1)] = 20
    effort: EffortOption = "normal"

    def choose(self, batch: Batch, context: Context) -> Selection:
        return widened(super().choose(batch, context), batch)

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        from fecli.stages.derive.discovery import search

        feature_target(self, columns, context).refuse_many_classes(self.title())
        found = search.Search.start(batch, columns, context, self.effort, encodes=False)
        if found is None:
            return Fit(Discovered([], []), warnings=[f"{self.title()}: {search.NO_SEARCH}"])
        # These need other rows at replay, earlier ones or stored ones.
        unfit = search.LAGS, search.TARGET_LAGS, search.NEIGHBORS
        found.run([each for each in search.FAMILIES if each not in unfit])
        steps, made = [], batch
        figures: dict[str, dict[str, Any]] = {}
        features = _needed(found.features, self.top)
        for step in (step for feature in features for step in feature.steps):
            fit, made = fit_step(step, made, context)
            steps.append(fit.learned)
        for feature in sorted(features, key=lambda each: -each.gain):
            numbers = {}
            for name in feature.columns if len(figures) < self.top else []:
                if made.kind(name) != "text":
                    numbers[name] = feature.definition
                for step, what in _encodings(name) if made.kind(name) == "text" else []:
                    fit, made = fit_step(step, made, context)
                    steps.append(fit.learned)
                    numbers |= dict.fromkeys(fit.learned.writes(), f"{what} {feature.definition}")
            # The means come last, as they replace the category, but matter more than the count.
            for name in sorted(numbers, key=lambda each: each.startswith("count_by_")):
                gain = feature.gain / len(numbers)
                figures[name] = {
                    "family": feature.family,
                    "definition": numbers[name],
                    "gain": gain,
                }
        outputs = list(figures)[: self.top]
        learned = Discovered([each for each in steps if isinstance(each, _PARTS)], outputs)
        findings = {"search_rows": len(found.bench.batch), "families": found.describe()}
        return Fit(learned, {n: figures[n] for n in outputs}, findings, change=learned.change(made))


def _encodings(name: str) -> list[tuple[Method, str]]:
    count = Group(by=[name], stats=["count"])
    return [(count, "the count of rows by"), (Mean(columns=[name]), "the target's mean by")]


def _needed(features: Sequence[Feature], top: int) -> list[Feature]:
    """The best, with those that they are made from, in the order in which they were found."""
    best = sorted(features, key=lambda each: -each.gain)[:top]
    wanted, needed = {name for each in best for name in each.columns}, []
    for feature in reversed(features):
        if wanted.intersection(feature.adds):
            wanted.update(feature.reads)
            needed.append(feature)
    return needed[::-1]
