"""A report's result, as one sentence and a few figures."""

from dataclasses import dataclass
from typing import Any

from fecli.charts import search
from fecli.charts.columns import PSI_ALARM
from fecli.charts.scores import validation
from fecli.charts.wording import counted, is_number, show
from fecli.pipeline.report import Json, swept_values

MAIN_METRICS = (
    *("auc", "accuracy", "f1", "precision", "recall", "average_precision"),
    *("r2", "rmse", "mae", "mape", "coverage"),
    *("silhouette", "adjusted_rand", "v_measure", "dunn"),
)
_VERDICTS = {
    "good": "The fit is good: its gain on the baseline holds on held-out rows.",
    "overfit": "It overfits: much of its gain on training rows is lost on held-out rows.",
    "suspect": "The fit is suspect: one column alone nearly determines "
    "the target, and may be a leak.",
    "underfit": "It underfits: it gains little on the baseline.",
}


@dataclass(frozen=True)
class KeyFigure:
    name: str
    value: Any
    note: str = ""


def headline(report: Json) -> str:
    if "metrics" in report:
        return _scores(report)
    if psi := _psi(report):
        drifted = sum(value > PSI_ALARM for value in psi.values())
        return _in_columns("drift", drifted, len(psi))
    if columns := report.get("columns"):
        target = report.get("target")  # its first finding only says what it is
        odd = sum(len(each["findings"]) > (name == target) for name, each in columns.items())
        return _in_columns("findings", odd, len(columns))
    steps = report.get("steps", [])
    done = step_name(steps[0]) if len(steps) == 1 else counted(len(steps), "step")
    result = _shape(report.get("output") or {}) or _shape(report["input"])
    if parts := report.get("split", {}).get("parts"):
        result = ", ".join(f"{name} {counted(part['rows'], 'row')}" for name, part in parts.items())
    return f"{done if steps else show(report['command'])} → {result}"


def remarks(report: Json) -> list[str]:
    """What the headline must be read with."""
    paths = show(["standard input" if each == "-" else each for each in report["input"]["paths"]])
    lines = [f"From {paths}: {_shape(report['input'])}."]
    if report.get("positive") is not None:
        lines[0] += f" The positive class is {show(report['positive'])}."
    if "best" in (compared := validation(report).get("comparison", {})):
        best, models, metric = compared["best"], list(compared["models"]), compared["metric"]
        lines.append(f"Of {show(models)}, {show(best)} has the best {show(metric)} over the folds.")
    if sweep := validation(report).get("sweep"):
        chosen = swept_values(sweep, sweep["best"]).items()
        value = ", ".join(f"{show(key)}={show(each) or None}" for key, each in chosen)
        lines.append(f"The best of the sweep is {value}, by {show(sweep['metric'])}.")
    if "search" in report:
        lines.append(search.remark(report["search"]))
    verdict = (validation(report) | report).get("diagnosis", {}).get("verdict")
    return lines + ([_VERDICTS[verdict]] if verdict in _VERDICTS else [])


def key_figures(report: Json) -> list[KeyFigure]:
    if metrics := report.get("metrics"):
        intervals = report.get("intervals", {})
        return [
            KeyFigure(name, metrics[name], " to ".join(map(show, intervals.get(name, []))))
            for name in MAIN_METRICS
            if metrics.get(name) is not None
        ][:6]
    if psi := _psi(report):
        worst = max(psi, key=psi.__getitem__)
        return [KeyFigure("greatest PSI", psi[worst], show(worst))]
    missing = sum(each["missing"] for each in report.get("columns", {}).values())
    totals = {"repeated rows": report.get("repeated_rows"), "missing cells": missing}
    totals |= _effects(report.get("steps", []))
    return [KeyFigure(name, value) for name, value in totals.items() if value]


def step_effect(step: dict[str, Any]) -> str:
    """Such as `columns: 4, cells filled: 55`."""
    totals = {"columns": len(step["columns"])} | _effects([step])
    return show({name: value for name, value in totals.items() if value})


def step_name(step: dict[str, Any]) -> str:
    return show(f"{step['stage']} {step['method']}")


def _scores(report: Json) -> str:
    scores = " and ".join(f"{each.name} {show(each.value)}" for each in key_figures(report)[:2])
    line = scores or "no score"
    if "split" in report:
        line += " on the test rows"
    elif "train_metrics" in validation(report):
        line += " over the folds"
    model = report.get("model")
    name = model["name"] if isinstance(model, dict) else model
    return f"{show(name)}: {line}" if name else line


def _effects(steps: list[dict[str, Any]]) -> dict[str, float]:
    columns = [each for step in steps for each in step["columns"].values()]
    return {
        "cells filled": _sum(columns, "filled"),
        "rows with outliers": _sum(steps, "outliers"),
        "rows dropped": _sum(steps, "dropped"),
        "columns added": sum(step.get("added_total", len(step["added"])) for step in steps),
        "columns removed": sum(step.get("removed_total", len(step["removed"])) for step in steps),
    }


def _in_columns(what: str, some: int, total: int) -> str:
    start = f"{what.capitalize()} in {some:,} of" if some else f"No {what} in"
    return f"{start} {counted(total, 'column')}"


def _sum(records: list[dict[str, Any]], key: str) -> float:
    return sum(record[key] for record in records if is_number(record.get(key)))


def _psi(report: Json) -> dict[str, float]:
    return {
        n: each["psi"] for n, each in report.get("drift", {}).items() if each["psi"] is not None
    }


def _shape(table: dict[str, Any]) -> str:
    sizes = [(table.get("rows"), "row"), (table.get("columns"), "column")]
    return ", ".join(counted(size, noun) for size, noun in sizes if size is not None)
