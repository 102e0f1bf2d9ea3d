"""Tries one family after another, and keeps the features that lower the cross-validated loss."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Change, Context, Values
from fecli.data.weights import row_weights
from fecli.errors import DataError
from fecli.metrics.rows import usable_rows
from fecli.models.blending import Labels
from fecli.models.boosting import Spread
from fecli.numerics.picks import sample_rows
from fecli.parallel import single_blas
from fecli.progress import track
from fecli.sampling.folds import inner_folds
from fecli.stages.derive.discovery import categories, formulas, history, nearness, readings
from fecli.stages.derive.discovery.bench import EFFORTS, Bench
from fecli.stages.derive.discovery.features import Family, Feature, Proposal, fit_step
from fecli.stages.derive.discovery.sizes import category_bytes, is_usable, learned_bytes
from fecli.stages.method import Method

DATES = Family("dates", readings.dates)
STRINGS = Family("text", readings.strings)
LAGS = Family("lags", history.lags)
TARGET_LAGS = Family("earlier targets", history.earlier_targets, least_gain=0.2)
CATEGORIES = Family("categories", categories.categories)
CROSSES = Family("crosses", categories.crosses)
FORMULAS = Family("formulas", formulas.formulas, rounds=3)
GROUPS = Family("groups", categories.groups)
NEIGHBORS = Family("neighbors", nearness.neighbors)
FAMILIES = (DATES, STRINGS, LAGS, TARGET_LAGS, CATEGORIES, CROSSES, FORMULAS, GROUPS, NEIGHBORS)

FEWEST_ROWS = 20
NO_SEARCH = f"a search needs {FEWEST_ROWS} rows that folds can divide, and a target that varies."
_SMALL_TABLE = 2000  # up to so many rows, five folds cost little and steady the verdicts
_MOST_FEATURES = 100  # of a wider table, the search goes on with the most used
_MOST_BYTES = 6.5e6  # of the recipe, for categories and features; the trees come on top
_LEAST_GAIN = 0.002  # of the loss
_LEAST_SHARE = 0.05  # of its family's gain, that the trees must lose without a feature


class Stage(NamedTuple):
    """One family's round of the search."""

    family: str
    tried: int
    kept: int
    outputs: Floats  # out of fold, with all that has been kept so far


@dataclass
class Search:
    bench: Bench
    columns: list[str]  # the table's own that a model can take as they are
    allows: Callable[[Method], bool] = lambda _: True
    features: list[Feature] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)

    @classmethod
    def start(
        cls,
        batch: Batch,
        raw: Sequence[str],
        context: Context,
        effort_name: str,
        encodes: bool = True,
        spread: Spread | None = None,
    ) -> "Search | None":
        """None if the rows are too few, or their targets all alike.

        `encodes` says that the model to come takes categories by their counts and target means.
        """
        rows, effort = usable_rows(batch, context), EFFORTS[effort_name]
        rows.load(raw)
        columns = [name for name in raw if is_usable(rows, name, len(rows))]
        total, rows = len(rows), _sample(rows, context, effort.rows)
        target, weights = context.need_target("discover"), row_weights(rows, context)
        y = target.values(rows)
        is_small = len(y) <= _SMALL_TABLE and len(target.classes) <= 3
        folds = inner_folds(rows, context, 5 if is_small else effort.folds, "discover")
        if len(y) < FEWEST_ROWS or not folds or not np.ptp(y):
            return None
        rows, labels = rows.weighed(weights), Labels.of(y, len(target.classes), weights)
        many = [n for n in columns if rows.kind(n) == "text" and len(rows.categories(n).names) > 8]
        codes: dict[str, Values] = (
            {} if encodes else {name: rows.categories(name).codes for name in many}
        )
        bench = Bench(rows, context, labels, folds, effort, raw, total, spread)
        bench = replace(bench.adding(rows.patch(Change(rewritten=codes)), columns), batch=rows)
        if not len(bench.held):
            return None
        if len(columns) > _MOST_FEATURES:
            bench = bench.keeping(bench.ranked[:_MOST_FEATURES])
        search = cls(bench, columns)
        search.stages.append(Stage("columns", len(raw), len(columns), bench.outputs))
        return search

    @single_blas
    def run(
        self, families: Sequence[Family] = FAMILIES, status: Callable[[Floats], str] | None = None
    ) -> None:
        """`status` formats the best score so far, for the progress bar."""

        label = ""

        def current() -> str:
            return label

        for family in track(families, current, len(families)):
            so_far = f"; best so far {status(self.bench.outputs)}" if status else ""
            label, tried, before = f"Trying {family.name}{so_far}", 0, len(self.features)
            for _ in range(min(family.rounds, self.bench.effort.rounds)):
                known = len(self.features)
                tried += self._try(family)
                if len(self.features) == known:
                    break
            if tried:
                kept = len(self.features) - before
                self.stages.append(Stage(family.name, tried, kept, self.bench.outputs))

    def describe(self) -> list[dict[str, Any]]:
        """Each family that had something to try, with the mean loss after it."""
        weight = self.bench.labels.weights[self.bench.held].sum()
        return [
            {"family": family, "tried": tried, "kept": kept}
            | {"loss": float(self.bench.losses_of(outputs).sum() / weight)}
            for family, tried, kept, outputs in self.stages
        ]

    def _try(self, family: Family) -> int:
        old = self.bench
        trial, features = self._made(family, family.propose(old))
        if not features or not improves(trial, old, least_z=0):
            return len(features)
        # The trees make some use of any column, so each must show that they are worse without it.
        rises = [_fall(trial.losses_without(each.columns), trial.losses) for each in features]
        least = _LEAST_SHARE * (old.losses.mean() - trial.losses.mean())
        pairs = zip(features, rises, strict=True)
        useful = [(each, rise) for each, (rise, z) in pairs if z > 1.5 and rise > least]
        useful = self._affordable(useful)
        is_proven = improves(trial, old)
        if useful and len(useful) < len(features):
            kept = [name for each, _ in useful for name in each.adds]
            dropped = [name for each in features for name in each.adds if name not in kept]
            lean = trial.keeping([*old.blocks, *kept])
            trial = replace(lean, batch=lean.batch.patch(Change(removed=dropped)))
        if not useful or not improves(trial, old, least_z=0.5 if is_proven else 1.5):
            return len(features)
        gain = 1 - trial.losses.sum() / old.losses.sum()
        if gain < family.least_gain:
            return len(features)
        unit = float(gain) / sum(rise for _, rise in useful)
        self.features += [replace(each, gain=rise * unit) for each, rise in useful]
        self.bench = trial
        return len(features)

    def _affordable(self, useful: list[tuple[Feature, float]]) -> list[tuple[Feature, float]]:
        """The most useful, for as long as the recipe stays small."""
        own = [name for name in self.columns if name in self.bench.blocks]
        spent = category_bytes(self.bench, own) + sum(each.size for each in self.features)
        room, taken = max(_MOST_BYTES - spent, 10_000), []
        for pair in sorted(useful, key=lambda pair: -pair[1]):
            if pair[0].size <= room:
                room -= pair[0].size
                taken.append(pair)
        return [pair for pair in useful if pair in taken]

    def _made(self, family: Family, proposals: Iterable[Proposal]) -> tuple[Bench, list[Feature]]:
        """Each proposal is fitted without the others, so that it stands if they are dropped."""
        bench, features = self.bench, []
        for proposal in proposals:
            if not all(map(self.allows, proposal.steps)):
                continue
            batch, reads, size = self.bench.batch, [], 0.0
            try:
                for step in proposal.steps:
                    fit, batch = fit_step(step, batch, bench.context)
                    reads += fit.learned.reads()
                    size += learned_bytes(fit.learned, bench.total_rows / len(batch))
            except DataError:  # such as the month of a time of day
                continue
            added = [name for name in batch.names if name not in self.bench.batch]
            names = [n for n in added if is_usable(batch, n, bench.total_rows, is_made=True)]
            if names and not any(name in bench.batch for name in added):
                made = Change(added={name: batch.values(name) for name in added})
                bench = bench.adding(bench.batch.patch(made), names, family.name, reads)
                size += category_bytes(bench, names)
                features.append(Feature(family.name, *proposal, names, added, reads, size))
        return bench, features


def improves(new: Bench, old: Bench, least_z: float = 1.0) -> bool:
    """By a standard error; and by three over no model at all, which keeps noise out."""
    fall, z = _fall(old.losses, new.losses)
    is_better = z > least_z and fall > _LEAST_GAIN * old.losses.mean()
    return bool(is_better and _fall(new.losses_of(new.prior), new.losses)[1] > 3)


def _fall(before: Floats, after: Floats) -> tuple[float, float]:
    """The mean fall in the rows' losses, and its z-score."""
    unit = float(before.mean()) or 1.0
    falls = (before - after) / unit
    return float(falls.mean() * unit), float(falls.mean() * len(falls) ** 0.5 / (falls.std() or 1))


def _sample(rows: Batch, context: Context, most: int) -> Batch:
    """Of a series, the latest rows, so that each still follows the one before it."""
    if len(rows) <= most:
        return rows
    if (times := context.times(rows)) is not None:
        order = np.argsort(np.nan_to_num(times, nan=-np.inf), kind="stable")
        return rows.take(np.sort(order[-most:]))
    random, target = context.random("discover", "sample"), context.need_target("discover")
    chosen = sample_rows(len(rows), most, random)
    # A rare class keeps enough rows to be judged on.
    y = target.values(rows)
    for code in range(len(target.classes)):
        if np.count_nonzero(y[chosen] == code) < (least := most // (10 * len(target.classes))):
            own = np.flatnonzero(y == code)
            chosen = np.union1d(chosen, own[sample_rows(len(own), least, random)])
    return rows.take(chosen)
