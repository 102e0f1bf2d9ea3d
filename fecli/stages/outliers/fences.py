"""Outliers of single columns: the values beyond a lower or an upper fence."""

import sys
from typing import Annotated, ClassVar, Literal

import msgspec
import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Change, Clock, Context
from fecli.numerics.moments import mean_and_std, quantiles, sorted_quantiles, sorted_with_weights
from fecli.numerics.runs import Timeline
from fecli.options import option
from fecli.stages.columnwise import ColumnFit, Rule, Skip, fit_each
from fecli.stages.method import ColumnMethod, Fit, Output
from fecli.stages.outliers.excess import excess_warnings
from fecli.stages.outliers.finder import Explain, Finder

Action = Literal["flag", "drop", "missing", "neighbors", "clip", "keep"]
ACTION_HELP = (
    "What to do with outliers: flag adds `outlier`; drop (删除) their rows; make them missing "
    "(视为缺失值); neighbors (前后均值修正) is the mean of the good values before and after; "
    "clip to the fence; keep (不处理) only reports."
)
Threshold = Annotated[
    float, option("How far out a value must be to be an outlier, in the method's unit.", gt=0)
]
_BOX = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}
_MAD_OF_NORMAL = 0.6744897501960817


class Fence(Rule, frozen=True):
    lower: float
    upper: float

    def beyond(self, values: Floats) -> Mask:
        return (values < self.lower) | (values > self.upper)

    def excess(self, values: Floats) -> Floats:
        """How far beyond a fence, in units of the distance between the fences; else 0."""
        halves, lower, upper = values / 2, self.lower / 2, self.upper / 2  # these cannot overflow
        with np.errstate(all="ignore"):
            excess = np.maximum(lower - halves, halves - upper) / (upper - lower)
        return np.fmax(excess, 0).clip(max=1e300)


class Fences(Finder, frozen=True, tag="fences"):
    columns: dict[str, Fence]
    action: Action
    flag: str
    clock: Clock | None = None  # it orders the rows for `neighbors`

    def reads(self) -> list[str]:
        return [*self.columns, *(self.clock.columns if self.clock else [])]

    def needs_all_rows(self) -> bool:
        return self.action == "neighbors"

    def find(self, batch: Batch) -> tuple[dict[str, Mask], Mask]:
        """The outlying cells of each column, and the rows that have one."""
        cells = {n: f.beyond(batch.numbers(n)) for n, f in self.columns.items() if n in batch}
        rows = np.zeros(len(batch), bool)
        for odd in cells.values():
            rows |= odd
        return cells, rows

    def writes(self) -> dict[str, Output]:
        return self.diagnostics(*([self.flag] if self.action == "flag" else []))

    def judged(self) -> list[str]:
        return list(self.columns)

    def effects(self, batch: Batch) -> Floats:
        effects = np.zeros((len(batch), len(self.columns)), order="F")
        for at, (name, fence) in enumerate(self.columns.items()):
            if name in batch:
                effects[:, at] = fence.excess(batch.numbers(name))
        return effects

    def scores(self, batch: Batch, cells: dict[str, Mask]) -> Floats:
        """Each row's greatest effect, from its outlying cells alone."""
        scores = np.zeros(len(batch))
        for name, odd in cells.items():
            rows = np.flatnonzero(odd)
            np.maximum.at(scores, rows, self.columns[name].excess(batch.numbers(name)[rows]))
        return scores

    def apply(self, batch: Batch) -> Change:
        cells, rows = self.find(batch)
        change = Change(counts={name: _counted(odd) for name, odd in cells.items()})
        change.totals.update(_counted(rows))
        if self.action == "flag":
            change.added[self.flag] = rows
        elif self.action == "drop":
            change.drop = rows
        elif self.action != "keep":
            change.edited |= self._mend(batch, {n: odd for n, odd in cells.items() if odd.any()})
        change.added |= self.explain(batch)
        return change

    def _mend(self, batch: Batch, cells: dict[str, Mask]) -> dict[str, Floats]:
        if self.action == "missing":
            return {n: np.where(odd, np.nan, batch.numbers(n)) for n, odd in cells.items()}
        fences = self.columns
        mended = {n: batch.numbers(n).clip(fences[n].lower, fences[n].upper) for n in cells}
        if self.action == "neighbors":
            times = self.clock.seconds(batch.original()) if self.clock else None
            timeline = Timeline.of(len(batch), times)
            for name, odd in cells.items():
                _average_neighbors(mended[name], odd, timeline)
        return mended


def _counted(odd: Mask) -> dict[str, int]:
    return {"outliers": int(np.count_nonzero(odd))}


def _average_neighbors(clipped: Floats, odd: Mask, timeline: Timeline) -> None:
    """In place. At either end there is one neighbour; a value with none stays clipped."""
    flanks = timeline.flanks(odd, ~(odd | np.isnan(clipped)))
    before = np.where(flanks.before < 0, flanks.after, flanks.before)
    after = np.where(flanks.after < 0, flanks.before, flanks.after)
    means = clipped[timeline.rows[before]] / 2 + clipped[timeline.rows[after]] / 2
    clipped[timeline.rows[flanks.places[before >= 0]]] = means[before >= 0]


class FenceMethod(ColumnMethod, frozen=True):
    stage = "outliers"
    weighting = "native"
    names_sources = True
    spread: ClassVar[str]  # what is zero in a column that is skipped

    action: Annotated[Action, option(ACTION_HELP)] = "flag"
    explain: Explain = None

    def fence(self, ordered: Floats, weights: Floats | None = None) -> tuple[float, float]:
        """The lower and the upper fence of values in rising order."""
        raise NotImplementedError

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        flag = (names := batch.name_set()).claim("outlier")
        clock = context.time if self.action == "neighbors" else None
        fit = fit_each(
            lambda fences: Fences(fences, self.action, flag, clock).explaining(
                self.explain, names, batch.sources
            ),
            batch,
            columns,
            lambda name: self._fit_column(*sorted_with_weights(batch.numbers(name), batch.weights)),
        )
        assert isinstance(fit.learned, Fences)
        cells, odd = fit.learned.find(batch)
        fit.warnings += excess_warnings(odd, batch, context)
        scores = fit.learned.scores(batch, cells)[odd]
        fit.findings["oddest"] = fit.learned.oddest(batch, np.flatnonzero(odd), scores)
        return fit

    def _fit_column(self, ordered: Floats, weights: Floats | None) -> ColumnFit[Fence] | Skip:
        lower, upper = self.fence(ordered, weights)
        if lower == upper:
            return Skip("no spread", f"it has no spread ({self.spread} is 0), so it is skipped.")
        fence = Fence(max(lower, -sys.float_info.max), min(upper, sys.float_info.max))
        marks = sorted_quantiles(ordered, [*_BOX.values()], weights).tolist()
        box = dict(zip(_BOX, marks, strict=True))
        return ColumnFit(fence, msgspec.structs.asdict(fence) | {"box": box})


class Iqr(FenceMethod, frozen=True, tag="iqr"):
    """Values beyond a box plot's whiskers, Q1 - k * IQR and Q3 + k * IQR, with k the --threshold.

    A column with no spread between its quartiles is skipped, with a warning.
    """

    term = "箱形图"
    example = "houses.csv -t price -c area,lot --action clip"
    spread = "the IQR"

    threshold: Threshold = 1.5

    def fence(self, ordered: Floats, weights: Floats | None = None) -> tuple[float, float]:
        q1, q3 = sorted_quantiles(ordered, [0.25, 0.75], weights).tolist()
        reach = self.threshold * (q3 - q1)
        return q1 - reach, q3 + reach


class Sigma(FenceMethod, frozen=True, tag="sigma"):
    """Values over --threshold sample standard deviations from the mean.

    In ten rows or fewer, no value can be three deviations out; `mad` has no such limit.
    """

    term = "3σ法"
    example = "houses.csv -t price"
    spread = "the standard deviation"

    threshold: Threshold = 3.0

    def fence(self, ordered: Floats, weights: Floats | None = None) -> tuple[float, float]:
        mean, std = mean_and_std(ordered, weights=weights)
        return mean - self.threshold * std, mean + self.threshold * std


class Mad(FenceMethod, frozen=True, tag="mad"):
    """Values whose robust z, 0.6745 * |x - median| / MAD, is over --threshold.

    MAD is the median absolute deviation from the median. A column where it is 0 is skipped.
    """

    example = "houses.csv -t price -c area --action neighbors"
    spread = "the MAD"

    threshold: Threshold = 3.5

    def fence(self, ordered: Floats, weights: Floats | None = None) -> tuple[float, float]:
        median = float(sorted_quantiles(ordered, [0.5], weights)[0])
        mad = float(quantiles(np.abs(ordered - median), [0.5], weights)[0])
        reach = self.threshold * mad / _MAD_OF_NORMAL
        return median - reach, median + reach


class Quantile(FenceMethod, frozen=True, tag="quantile"):
    """Values below the --tails quantile or above 1 - --tails. With --action clip, winsorising."""

    example = "houses.csv -t price -c area,lot --action missing"
    spread = "the range between the tails"

    tails: Annotated[float, option("The share cut off at each end.", gt=0, lt=0.5)] = 0.01

    def fence(self, ordered: Floats, weights: Floats | None = None) -> tuple[float, float]:
        lower, upper = sorted_quantiles(ordered, [self.tails, 1 - self.tails], weights).tolist()
        return lower, upper
