"""What a report says, the result first. The page and the terminal's summary are drawn from it."""

from dataclasses import dataclass
from typing import Any

from fecli.charts.tables import Table, tabulate
from fecli.charts.wording import counted, show
from fecli.pipeline.report import Report

_HEAD = ("format", "fecli", "command", "input", "output", "steps", "warnings", "curves")


@dataclass(frozen=True)
class Section:
    title: str
    tables: list[Table]


def headline(report: Report) -> str:
    shapes = [_shape(report[side]) for side in ("input", "output") if side in report]
    return " → ".join(shapes)


def sections(report: Report) -> list[Section]:
    rest = [
        Section(key, list(tabulate(key, part))) for key, part in report.items() if key not in _HEAD
    ]
    steps = [
        Section(f"{step['stage']} {step['method']}", list(tabulate("columns", step["columns"])))
        for step in report.get("steps", [])
    ]
    return rest + steps


def _shape(table: dict[str, Any]) -> str:
    return f"{show(table.get('rows'))} rows, {counted(table.get('columns', 0), 'column')}"
