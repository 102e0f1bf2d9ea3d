"""What the methods that score whole rows share: the cut-off, the actions and the report."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints, Mask
from fecli.data import MISSING, Batch, Categories, Change, Context, Values
from fecli.data.selectors import FEATURES
from fecli.errors import DataError, UsageError
from fecli.numerics.moments import present, quantiles
from fecli.options import option
from fecli.parallel import ordered_map
from fecli.stages.common.extremes import refuse_extremes
from fecli.stages.common.space import Space
from fecli.stages.method import ColumnMethod, Fit, Output
from fecli.stages.outliers.excess import excess_warnings
from fecli.stages.outliers.fences import ACTION_HELP, Action
from fecli.stages.outliers.finder import Explain, Finder

_FEWEST_ROWS = 3
_BLOCK_ROWS = 1 << 14


class Detector(Finder, frozen=True, kw_only=True):
    """A row is an outlier if its score is over the threshold."""

    space: Space
    threshold: float = 0.0
    action: Action = "flag"
    flag: str = "outlier"
    score: str = "outlier_score"

    def scores(self, x: Floats) -> Floats:
        """Higher is more anomalous. NaN for a row that cannot be scored."""
        return by_blocks(self.score_block, x)

    def score_block(self, x: Floats) -> Floats:
        raise NotImplementedError

    def parts(self, x: Floats) -> Floats:
        """How odd the row is in each of the columns that `owners` describes, in any one unit."""
        raise NotImplementedError

    @cached_property
    def owners(self) -> Ints:
        return self.space.owners()

    def judged(self) -> list[str]:
        return self.space.columns

    def effects(self, batch: Batch) -> Floats:
        """Each column's share of the row's parts."""
        if not len(batch):
            return np.zeros((0, len(self.judged())))
        return by_blocks(self._shares, self.space.matrix(batch))

    def _shares(self, x: Floats) -> Floats:
        sums = np.zeros((len(self.judged()), len(x)))
        for owner, parts in zip(self.owners, np.nan_to_num(self.parts(x)).T, strict=True):
            sums[owner] += parts
        sums[:, np.isnan(x).all(axis=1)] = 0
        totals = sum(sums)  # in one order, whatever the number of rows
        shares: Floats = (sums / np.where(totals > 0, totals, 1)).T
        return shares

    def suspects(self) -> list[str]:
        """The columns that the action `missing` blanks."""
        return self.space.columns

    def reads(self) -> list[str]:
        return self.space.columns

    def writes(self) -> dict[str, Output]:
        return self.diagnostics(*([self.flag, self.score] if self.action == "flag" else []))

    def apply(self, batch: Batch) -> Change:
        x = self.space.matrix(batch)
        return self.act(batch, np.where(np.isnan(x).all(axis=1), np.nan, self.scores(x)))

    def act(self, batch: Batch, scores: Floats) -> Change:
        odd = scores > self.threshold
        change = Change(totals=Counter(outliers=int(odd.sum())))
        if unscored := int(np.isnan(scores).sum()):
            change.totals["unscored"] = unscored
        if self.action == "flag":
            change.added = {self.flag: odd, self.score: scores}
        elif self.action == "drop":
            change.drop = odd
        elif self.action == "missing":
            suspects = filter(batch.__contains__, self.suspects())
            change.edited = {name: _blanked(batch.values(name), odd) for name in suspects}
        change.added |= self.explain(batch)
        return change


@dataclass
class Detection:
    detector: Detector
    scores: Floats  # of the training rows
    threshold: float  # the method's own cut-off
    findings: dict[str, Any] = field(default_factory=dict)


class RowMethod(ColumnMethod, frozen=True):
    stage = "outliers"
    named_kinds: ClassVar = FEATURES
    names_sources = True

    action: Annotated[Action, option(ACTION_HELP)] = "flag"
    contamination: Annotated[
        float | None,
        option(
            "Flag this share of the rows as outliers, in place of the method's cut-off.",
            gt=0,
            le=0.5,
        ),
    ] = None
    explain: Explain = None

    def __post_init__(self) -> None:
        if self.action in ("clip", "neighbors"):
            raise UsageError(
                f"--action {self.action}: {self.tag()} scores whole rows, and has no fence. Use "
                "flag, drop, missing or keep, or a method such as iqr."
            )

    def place(self, batch: Batch, columns: list[str], context: Context) -> Space:
        return Space.fit(batch, columns)

    def detect(self, space: Space, x: Floats, context: Context) -> Detection:
        """Learn from the matrix of the space, in which every row has a value."""
        raise NotImplementedError

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        empty = {name: "all missing" for name in columns if batch.missing(name).all()}
        space = self.place(batch, [name for name in columns if name not in empty], context)
        refuse_extremes(batch, space.numbers)
        x = space.matrix(batch)
        known = ~np.isnan(x).all(axis=1)
        if known.sum() < _FEWEST_ROWS:
            raise DataError(
                f"outliers {self.tag()} needs {_FEWEST_ROWS} rows with values, and there are "
                f"{known.sum()}. Check the input and earlier steps."
            )
        found = self.detect(space, x if known.all() else x[known], context)
        scores = np.full(len(x), np.nan)
        scores[known] = found.scores
        detector = self._settle(found, batch)
        findings: dict[str, Any] = {"threshold": detector.threshold}
        findings["score_histogram"] = _histogram(found.scores)
        scored = np.flatnonzero(~np.isnan(scores))
        findings["oddest"] = found.detector.oddest(batch, scored, scores[scored])
        return Fit(
            detector,
            columns={name: {} for name in space.columns},
            findings=findings | found.findings,
            skipped=empty,
            warnings=excess_warnings(scores > detector.threshold, batch, context),
            change=detector.act(batch, scores),
        )

    def _settle(self, found: Detection, batch: Batch) -> Detector:
        threshold, names = found.threshold, batch.name_set()
        if self.contamination is not None:
            ordered = np.sort(present(found.scores))
            cut = len(ordered) - round(self.contamination * len(ordered))
            # Midway to the next score, so that rounding on replay changes no verdict.
            threshold = float(ordered[max(cut - 1, 0) : cut + 1].mean())
        return msgspec.structs.replace(
            found.detector,
            threshold=threshold,
            action=self.action,
            flag=names.claim("outlier"),
            score=names.claim("outlier_score"),
        ).explaining(self.explain, names, batch.sources)


def by_blocks(work: Callable[..., Floats], *arrays: NDArray[Any]) -> Floats:
    """A result for each row, from blocks whose temporaries stay in the cache."""
    starts = range(0, len(arrays[0]) or 1, _BLOCK_ROWS)
    blocks = ([array[at : at + _BLOCK_ROWS] for array in arrays] for at in starts)
    return np.concatenate(list(ordered_map(lambda block: work(*block), blocks)))


def far_out(sizes: Floats, width: int, reach: float = 2.5) -> float:
    """A cut-off for distances and their ratios: a box plot's fence, on a log scale.

    Sizes of zero, which repeated rows have, say nothing of the scale unless nearly all are zero.
    """
    positive = sizes[sizes > 1e-9 * sizes.mean()]
    if len(positive) <= 0.05 * len(sizes):
        return 1e-9 * float(sizes.mean())
    q1, q3 = quantiles(positive, [0.25, 0.75]).tolist()
    # Even spacing leaves no IQR, yet rows at the rim stand out; the fewer the columns, the more.
    return float(q3 * np.clip((q3 / q1) ** reach, 1 + 2 / width**0.5, 10))


def _blanked(values: Values, rows: Mask) -> Values:
    if isinstance(values, Categories):
        return values.put(rows, MISSING, [])
    return np.where(rows, np.nan, values)


def _histogram(scores: Floats) -> dict[str, Any]:
    scores = present(scores)
    low, high = float(scores.min()), float(scores.max())
    edges = np.linspace(low, max(high, low + 1e-6 * (abs(low) + 1)), 41)
    return {"edges": edges, "counts": np.histogram(scores, edges)[0]}
