"""A selector gives each candidate a merit. Ranking, cutting and reporting are the same for all."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Context, Target
from fecli.data.selectors import FEATURES
from fecli.errors import DataError, UsageError, quote
from fecli.numerics.moments import bounds
from fecli.options import option
from fecli.parallel import map_columns
from fecli.stages.common.leaks import leak_warning, leaking
from fecli.stages.method import ColumnMethod, Fit, Nothing
from fecli.stages.select.removal import Removal

ALPHA = 0.05
Alpha = Annotated[
    float | None,
    option(f"The largest p-value to keep; {ALPHA} if no other cut is given.", gt=0, le=1),
]


@dataclass(frozen=True)
class Merit:
    score: float
    passes: bool  # the method's own rule, which cuts unless --top or --threshold does
    standing: tuple[float, ...] = ()  # what the rank goes by before the score; more is better
    findings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Ranking:
    merits: dict[str, Merit]
    findings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_each(cls, batch: Batch, columns: list[str], merit: Callable[[str], Merit]) -> "Ranking":
        return cls(dict(zip(columns, map_columns(merit, columns, len(batch)), strict=True)))

    def order(self) -> list[str]:
        return best_first({name: [*m.standing, m.score] for name, m in self.merits.items()})


def best_first(values: Mapping[str, Iterable[float]]) -> list[str]:
    """By falling values. What differs only by rounding error ties, and goes by name."""
    return sorted(values, key=lambda name: ([-float(f"{v:.10e}") for v in values[name]], name))


class Selector(ColumnMethod, frozen=True):
    stage = "select"
    kinds = FEATURES

    top: Annotated[
        int | float | None,
        option("Keep this many of the best; under 1, this share.", metavar="K", gt=0),
    ] = None
    threshold: Annotated[float | None, option("The lowest score to keep.")] = None

    def __post_init__(self) -> None:
        if self.top and self.top > 1 and self.top % 1:
            raise UsageError("--top is a whole number, or a share under 1.")

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        """The columns come sorted by name, so that no result depends on their order."""
        raise NotImplementedError

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        skipped = {name: why for name in columns if (why := self.reason_to_skip(batch, name))}
        if not (columns := [name for name in columns if name not in skipped]):
            warning = f"select {self.tag()} found no column to work on; the report says why."
            return Fit(Nothing(), skipped=skipped, warnings=[warning])
        ranking = self.rank(batch, sorted(columns), context)
        order = ranking.order()
        chosen, warnings = self._cut(order, ranking.merits)
        kept, found = set(chosen), {}
        for rank, name in enumerate(order, start=1):
            merit = ranking.merits[name]
            place = {"score": merit.score, "rank": rank, "selected": name in kept}
            found[name] = place | merit.findings
        removal = Removal([name for name in columns if name not in kept], chosen)
        return Fit(removal, found, ranking.findings, skipped, warnings)

    def reason_to_skip(self, batch: Batch, name: str) -> str | None:
        return "all missing" if batch.missing(name).all() else None

    def _cut(self, order: list[str], merits: dict[str, Merit]) -> tuple[list[str], list[str]]:
        """The chosen features, and any warning. A default rule never leaves a model nothing."""
        is_default = self.top is None and self.threshold is None
        least = -math.inf if self.threshold is None else self.threshold
        chosen = [name for name in order if merits[name].score >= least]
        if is_default or self.has_own_cut():
            chosen = [name for name in chosen if merits[name].passes]
        if chosen:
            return chosen[: self.wanted(len(order))], []
        if self.has_own_cut() or not is_default:
            return [], [f"select {self.tag()} kept no feature; the report has their scores."]
        return order[:1], [
            f"no feature passes the rule of select {self.tag()}, so only the best, "
            f"{quote(order[0])}, is kept. Set the cut with --top or --threshold."
        ]

    def has_own_cut(self) -> bool:
        """Whether the method's own rule was asked for, and so holds beside any other cut."""
        return False

    def wanted(self, candidates: int) -> int | None:
        """How many features --top asks for."""
        if self.top is None:
            return None
        count = math.ceil(round(self.top * candidates, 9)) if self.top < 1 else int(self.top)
        return min(count, candidates)


class Supervised(Selector, frozen=True):
    """It learns from the rows that have a target."""

    def target(self, context: Context) -> Target:
        return context.need_target(f"select {self.tag()}")

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        target = self.target(context)
        context.refuse_target("--columns", columns, ". Name features only.")
        low, high = bounds(labels := target.values(batch))
        if not low < high:
            raise DataError(
                f"the target {quote(target.name)} does not vary, so no feature can explain it. "
                "Give more rows, or check --target."
            )
        rows = labelled(batch, labels)
        fit = self.fit_labelled(rows, columns, context)
        fit.findings["rows_without_target"] = len(batch) - len(rows)
        return fit

    def fit_labelled(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        fit, target = super().fit(batch, columns, context), self.target(context)
        leaks = leaking(batch, columns, target, context.random("select", "leaks"))
        fit.warnings += [leak_warning(name, target) for name in leaks]
        return fit


def labelled(batch: Batch, labels: Floats) -> Batch:
    missing = np.isnan(labels)
    return batch.take(~missing) if missing.any() else batch
