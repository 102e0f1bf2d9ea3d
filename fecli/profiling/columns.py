"""The statistics of one column."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Categories, Kind
from fecli.data.number_text import number_names
from fecli.numerics.distribution import Distribution
from fecli.numerics.moments import Shape, shape_of, sorted_present, sorted_quantiles
from fecli.profiling.sentinels import count_odd_zeros, find_sentinels

_BARS = 20
_WIDEST = 1e300  # an axis that is longer overflows
_TOP_CATEGORIES = 7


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
        missing = {"missing": self.missing, "missing_share": self.missing_share}
        findings = [f"{keyword}: {words}" for keyword, words in self.findings.items()]
        head = {"kind": self.kind, **missing, "distinct": self.distinct}
        return head | self.figures | {"link": self.link, "findings": findings}


def profile_column(batch: Batch, name: str) -> ColumnProfile:
    values, kind, rows = batch.values(name), batch.kind(name), len(batch)
    if isinstance(values, Categories):
        missing = rows - int(values.counts.sum())
        figures = _commonest(values.names, values.counts)
        return ColumnProfile(name, kind, rows, missing, len(values.names), figures)
    ordered = sorted_present(batch.numbers(name))
    if not len(ordered):
        return ColumnProfile(name, kind, rows, rows)
    distinct = int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1
    if distinct > max(_TOP_CATEGORIES, len(ordered) // 4):
        figures = _of_numbers(ordered, shape_of(ordered))
    else:  # its distinct values are less work
        few = Distribution.of_sorted(ordered)
        figures = _of_numbers(ordered, shape_of(few.values, few.counts))
        if distinct <= _TOP_CATEGORIES:
            figures |= _commonest(number_names(few.values), few.counts)
    if sentinels := find_sentinels(ordered, distinct):
        figures["sentinels"] = sentinels
    if zeros := count_odd_zeros(ordered, distinct):
        figures["odd_zeros"] = zeros
    return ColumnProfile(name, kind, rows, rows - len(ordered), distinct, figures)


def _commonest(names: list[str], counts: Ints) -> dict[str, Any]:
    # A category that one row has would put that row's text into the report.
    order = np.argsort(-counts, kind="stable")[:_TOP_CATEGORIES]
    if not (top := {names[at]: int(counts[at]) for at in order if counts[at] > 1}):
        return {}
    return {
        "top": names[order[0]],
        "top_share": float(counts.max() / counts.sum()),
        "commonest": top,
    }


def _of_numbers(ordered: Floats, shape: Shape) -> dict[str, Any]:
    low, q1, median, q3, high = sorted_quantiles(ordered, [0, 0.25, 0.5, 0.75, 1]).tolist()
    lower, upper = q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1)
    inside = int(ordered.searchsorted(upper, "right") - ordered.searchsorted(lower))
    spread = {"min": low, "q1": q1, "median": median, "q3": q3, "max": high}
    # As in `outliers -m iqr`, a box with no width has no fences.
    fences = {"lower": lower, "upper": upper, "outliers": len(ordered) - inside} if q3 > q1 else {}
    bars = {"histogram": _histogram(ordered)} if 0 < high - low < _WIDEST else {}
    return shape._asdict() | spread | fences | bars


def _histogram(ordered: Floats) -> Ints:
    """Counts in bins of equal width, from the least value to the greatest."""
    shares = np.arange(1, _BARS) / _BARS
    cuts = ordered.searchsorted(ordered[0] * (1 - shares) + ordered[-1] * shares)
    return np.diff(np.sort(cuts), prepend=0, append=len(ordered))
