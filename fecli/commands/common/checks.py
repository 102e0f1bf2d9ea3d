"""The checks of `--require` and `--warn`, such as `auc>=0.9`, made on the report."""

import operator
import re
from collections import defaultdict
from dataclasses import dataclass
from heapq import nlargest
from typing import Any

from fecli.data import NameSet
from fecli.drift.monitor import FIGURES as WORST_IS_LARGEST
from fecli.errors import UsageError, quote, suggestion
from fecli.options import keyword
from fecli.pipeline.report import Json

CHECK_KEYS = ("require", "warn")

_TESTS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, "!=": operator.ne}
_TESTS |= {">": operator.gt, "<": operator.lt, "=": operator.eq}
_FORM = re.compile(
    rf"(?P<name>\w[\w-]*)\s*(?:\[(?P<column>.+)\])?\s*(?P<test>{'|'.join(_TESTS)})\s*"
    r"(?P<bound>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?P<percent>%?)",
    re.DOTALL,
)
_UNTESTED = {"p_value": "the test needs scores for two classes, on one set of held-out rows"}

# A figure's values by column or class. Its value for the whole, if it has one, is under None.
Figure = dict[str | None, float | None]


class _Unknown(Exception):
    """Why a check cannot be computed."""


@dataclass(frozen=True)
class Check:
    text: str
    name: str
    column: str | None
    test: str
    bound: float

    @classmethod
    def parse(cls, text: str, flag: str) -> "Check":
        text = text.strip()
        if not (found := _FORM.fullmatch(text)):
            raise UsageError(
                f"{flag}: {quote(text)} is not a check. Write it like 'auc>=0.9' or "
                "'psi[bytes]<=0.1', in quotes so that the shell leaves < and > alone."
            )
        bound = float(found["bound"]) / (100 if found["percent"] else 1)
        return cls(text, keyword(found["name"]), found["column"], found["test"], bound)

    def failure(self, report: Json) -> str | None:
        """Why the report does not pass, if it does not."""
        try:
            values = self._values(report)
        except _Unknown as reason:
            return f"the check {quote(self.text)} could not be computed: {reason}"
        failed = [
            self._spell(value) + ("" if column is None else f" for {quote(column)}")
            for column, value in values.items()
            if not _TESTS[self.test](value, self.bound)
        ]
        named = failed if self.name in WORST_IS_LARGEST else failed[:2]
        found = f"{self.name} is {' and '.join(filter(None, [', '.join(named[:-1]), *named[-1:]]))}"
        return f"the check {quote(self.text)} failed: {found}." if failed else None

    def _values(self, report: Json) -> dict[str | None, float]:
        """The values that must all pass."""
        figures = _figures(report)
        if self.name not in figures:
            offer = suggestion(self.name, figures)
            raise _Unknown(f"this report has no {quote(self.name)}. {offer}")
        figure = figures[self.name]
        if self.column is not None:
            columns = [column for column in figure if column is not None]
            if (column := NameSet(columns).match(self.column)) is None:
                offer = suggestion(self.column, columns) if columns else "Leave out the brackets."
                raise _Unknown(f"there is no {self.name} for {quote(self.column)}. {offer}")
            figure = {column: figure[column]}
        elif None in figure:
            figure = {None: figure[None]}
        values = {column: value for column, value in figure.items() if value is not None}
        if not values:
            reasons = _UNTESTED | report.get("undefined", {})
            reason = reasons.get(self.name, "too few rows have a value")
            raise _Unknown(f"{reason.rstrip('.')}.")
        if self.name not in WORST_IS_LARGEST:
            return values
        # Pooled with many clean files, one that has drifted would go unheard.
        files = report.get("files", []) if self.column is None else []
        by_file = {each["input"]: each[self.name] for each in files if each.get(self.name)}
        # An upper limit holds for each. Any other test is of the worst.
        is_limit = self.test in ("<", "<=")
        return _worst_first(values, is_limit) | _worst_first(by_file, is_limit)

    def _spell(self, value: float) -> str:
        """Short, but never so short that it seems to pass."""
        short = f"{value:.6g}"
        is_exact = isinstance(value, int) or _TESTS[self.test](float(short), self.bound)
        return str(value) if is_exact else short


def _worst_first(values: dict[str | None, float], keeps_all: bool) -> dict[str | None, float]:
    return dict(
        nlargest(len(values) if keeps_all else 1, values.items(), key=operator.itemgetter(1))
    )


def _figures(report: Json) -> dict[str, Figure]:
    """Every number that a check may name. Of two with one name, the later in this list counts."""
    figures: dict[str, Figure] = {}
    parts: list[dict[Any, Json]] = [
        {None: step, **step.get("columns", {})} for step in report.get("steps", [])
    ]
    parts += [_differences(report), _scores(report)]
    parts += [report.get("columns", {}), report.get("drift", {}), {None: _counts(report)}]
    for part in parts:
        found: dict[str, Figure] = defaultdict(dict)
        for column, record in part.items():
            # A check on missing values means their share, where a report also has their count.
            share = {"missing": record["missing_share"]} if "missing_share" in record else {}
            for name, value in (record | share).items():
                if name != "format" and isinstance(value, int | float | None):
                    found[name][column] = value
        figures |= found
    return figures


def _scores(report: Json) -> dict[str | None, Json]:
    """The metrics of the whole, and by segment, model and class."""
    models = _comparison(report).get("models", {})
    if isinstance(name := report.get("model"), str):
        models = {name: report} | models
    found = {None: report | report.get("metrics", {})}
    scores: dict[str | None, Json] = defaultdict(dict, found.items())
    for name, each in [*report.get("segments", {}).items(), *models.items()]:
        scores[name] |= each.get("metrics", {})
    for name, each in report.get("per_class", {}).items():
        scores[name] |= each
    return scores


def _differences(report: Json) -> dict[str | None, Json]:
    """The first model's metrics less each other model's, and the test of their AUCs."""
    compared = _comparison(report)
    if not (models := compared.get("models")):
        return {}
    first, *others = models
    found: dict[str | None, Json] = {name: {"p_value": None} for name in others}
    for name in others:
        for key, own in models[first]["metrics"].items():
            other = models[name]["metrics"].get(key)
            found[name][f"{key}_difference"] = None if None in (own, other) else own - other
    for pair in compared["pairs"]:
        if pair["first"] == first:
            found[pair["second"]]["p_value"] = pair["p_value"]
    return found


def _comparison(report: Json) -> Json:
    return dict(report.get("cross_validation", report).get("comparison", {}))


def _counts(report: Json) -> Json:
    """A command that writes rows is checked on those that it keeps, any other on its input."""
    source, steps = report["input"], report.get("steps", [])
    counts = {"rows": source["rows"], "columns": source["columns"]}
    counts["bad_lines"] = source.get("read_as", {}).get("bad_lines", 0)
    if steps and "metrics" not in report:
        for name in ("dropped", "would_drop"):
            counts[name] = sum(step.get(name, 0) for step in steps)
        counts["rows"] -= counts["dropped"]
        counts["columns"] = (report.get("output") or source).get("columns")
    return counts | {"warnings": report.get("warnings_total", len(report["warnings"]))}
