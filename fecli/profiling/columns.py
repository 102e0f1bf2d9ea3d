"""The statistics of one column."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.numerics.distribution import Distribution
from fecli.numerics.moments import mean_and_std, skewness, sorted_present, sorted_quantiles
from fecli.profiling.sentinels import find_sentinels
from fecli.table.batch import Batch
from fecli.table.cells import Kind
from fecli.table.levels import Levels

_BARS = 20
_TOP_LEVELS = 7


@dataclass
class ColumnProfile:
    name: str
    kind: Kind
    rows: int
    missing: int
    distinct: int = 0
    figures: dict[str, Any] = field(default_factory=dict)  # those that depend on the kind
    link: float | None = None
    findings: dict[str, str] = field(default_factory=dict)  # a keyword, and the rest in words

    @property
    def missing_share(self) -> float:
        return self.missing / self.rows

    def describe(self) -> dict[str, Any]:
        gaps = {"missing": self.missing, "missing_share": self.missing_share}
        findings = [f"{keyword}: {words}" for keyword, words in self.findings.items()]
        head = {"kind": self.kind, **gaps, "distinct": self.distinct}
        return head | self.figures | {"link": self.link, "findings": findings}


def profile_column(batch: Batch, name: str) -> ColumnProfile:
    values, kind, rows = batch.values(name), batch.kind(name), len(batch)
    if isinstance(values, Levels):
        missing = rows - int(values.counts.sum())
        return ColumnProfile(name, kind, rows, missing, len(values.names), _of_levels(values))
    ordered = sorted_present(batch.numbers(name))
    if not len(ordered):
        return ColumnProfile(name, kind, rows, rows)
    distribution = Distribution.of(ordered)
    figures = _of_numbers(ordered) | {"skew": skewness(distribution.values, distribution.counts)}
    if len(distribution) <= _TOP_LEVELS:
        figures |= _of_levels(batch.levels(name))
    if sentinels := find_sentinels(distribution):
        figures["sentinels"] = sentinels
    return ColumnProfile(name, kind, rows, rows - len(ordered), len(distribution), figures)


def _of_levels(levels: Levels) -> dict[str, Any]:
    # A level that one row has would put that row's text into the report.
    commonest = np.argsort(-levels.counts, kind="stable")[:_TOP_LEVELS]
    top = {levels.names[at]: int(levels.counts[at]) for at in commonest if levels.counts[at] > 1}
    if not top:
        return {}
    level, count = next(iter(top.items()))
    return {"top": level, "top_share": count / int(levels.counts.sum()), "commonest": top}


def _of_numbers(ordered: Floats) -> dict[str, Any]:
    mean, std = mean_and_std(ordered)
    low, q1, median, q3, high = sorted_quantiles(ordered, [0, 0.25, 0.5, 0.75, 1]).tolist()
    lower, upper = q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1)
    inside = int(ordered.searchsorted(upper, "right") - ordered.searchsorted(lower))
    spread = {"min": low, "q1": q1, "median": median, "q3": q3, "max": high}
    # As in `outliers -m iqr`, a box with no width has no fences.
    fences = {"lower": lower, "upper": upper, "outliers": len(ordered) - inside} if q3 > q1 else {}
    shape = {"histogram": _histogram(ordered)} if high > low else {}
    return {"mean": mean, "std": std} | spread | fences | shape


def _histogram(ordered: Floats) -> Ints:
    """Counts in bins of equal width, from the least value to the greatest."""
    shares = np.arange(1, _BARS) / _BARS
    cuts = ordered.searchsorted(ordered[0] * (1 - shares) + ordered[-1] * shares)
    return np.diff(np.sort(cuts), prepend=0, append=len(ordered))
