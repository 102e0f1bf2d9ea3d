"""The charts of what a profile, a step or a replay found in the columns."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from fecli.charts.panels import (
    BLUE,
    GREY,
    RED,
    Bar,
    Bars,
    Bins,
    Box,
    Boxes,
    Bubbles,
    Histogram,
    Line,
    Lines,
    Panel,
)
from fecli.charts.wording import show
from fecli.pipeline.report import Json

MOST_BARS = 20
MOST_BOXES = 10
PSI_ALARM = 0.25
_FIVE = ("min", "q1", "median", "q3", "max")

Columns = dict[str, dict[str, Any]]


def missing(report: Json) -> Iterator[Panel]:
    shares = {
        name: each["missing"] for name, each in _having(report.get("drift"), "missing").items()
    }
    shares |= {
        name: each["missing_share"] for name, each in _found(report, "missing_share").items()
    }
    bars = [Bar(name, share, f"{100 * share:.3g}%") for name, share in shares.items() if share]
    if shares:
        yield _greatest(bars or [Bar("every column", 0, "0%")], "share of the rows", reach=1)


def histogram(report: Json) -> Iterator[Panel]:
    """The columns that tell most of the target come first."""
    columns = report.get("columns", {})
    for name, each in sorted(columns.items(), key=lambda item: -_link(report, *item)):
        if categories := each.get("commonest"):
            bars = [Bar(category, count, f"{count:,}") for category, count in categories.items()]
            yield Bars(bars, title=name, x=_of_total("rows", len(bars), each["distinct"]))
        elif counts := each.get("histogram"):
            edges = np.linspace(each["min"], each["max"], len(counts) + 1)
            yield Histogram(edges, counts, title=name, y="rows")
    for step in _steps(report, "score_histogram"):
        found = step["score_histogram"]
        yield Histogram(found["edges"], found["counts"], title="outlier_score", y="rows")


def box(report: Json) -> Iterator[Panel]:
    boxes = [
        Box(name, five, each["lower"], each["upper"], each.get("outliers", 0))
        for name, each in _found(report, "lower").items()
        if None not in (five := [each.get("box", each).get(key) for key in _FIVE])
    ]
    if shown := sorted(boxes, key=lambda each: -each.outliers)[:MOST_BOXES]:
        yield Boxes(shown, x=_of_total("each column on its own scale", len(shown), len(boxes)))


def bins(report: Json) -> Iterator[Panel]:
    columns = _found(report, "counts")
    for name, each in sorted(columns.items(), key=lambda item: -(item[1].get("iv") or 0)):
        cuts = [show(edge) for edge in each["edges"]]
        names = [f"{low} – {high}" for low, high in pairwise(cuts)]
        names = [f"< {cuts[0]}", *names, f"≥ {cuts[-1]}"] if cuts else ["all"]
        counts, rates, absent = each["counts"], each.get("event_rate", []), each.get("missing", {})
        names = names[: len(counts)]
        if has_missing := bool(absent.get("count")):
            names, counts = [*names, "missing"], [*counts, absent["count"]]
            rates = rates and [*rates, absent["event_rate"]]
        value = f"information value {show(each['iv'])}" if "iv" in each else ""
        yield Bins(names, counts, rates, has_missing, title=name, x=value, y="rows")


def importance(report: Json) -> Iterator[Panel]:
    if isinstance(model := report.get("model"), dict) and (sizes := model.get("importances")):
        bars = [Bar(name, size or 0, show(size)) for name, size in sizes.items()]
        unit = f"importance in the {show(model['name'])} model"
        if metric := model.get("importance_metric"):
            unit = f"rise in held-out {show(metric)} when the column is shuffled"
        yield _greatest(bars, unit)
    if links := _having(report.get("columns"), "link"):
        bars = [Bar(name, each["link"], f"{each['link']:.2f}") for name, each in links.items()]
        yield _greatest(bars, f"link to {show(report['target'])}")
    for step in report.get("steps", []):
        scored = sorted(_having(step["columns"], "rank").items(), key=lambda item: item[1]["rank"])
        bars = [
            Bar(name, each["score"] or 0, show(each["score"]), BLUE if each["selected"] else GREY)
            for name, each in scored[:MOST_BARS]
        ]
        if bars:
            unit = _of_total("score; grey ones were dropped", len(bars), len(scored))
            yield Bars(bars, title=f"{step['stage']} {step['method']}", x=unit)


def scree(report: Json) -> Iterator[Panel]:
    for step in _steps(report, "scree"):
        shares, kept = step["scree"], len(step["explained_variance_ratio"])
        at = range(len(shares))
        yield Lines(
            [Line("each axis", at, shares), Line("cumulative", at, list(accumulate(shares)))],
            Line(f"{kept} kept", [kept - 1] * 2, [0, 1]),
            ticks=range(1, len(shares) + 1),
            x="axis",
            y="share of the variance",
        )


def projection(report: Json) -> Iterator[Panel]:
    for step in _steps(report, "projection"):
        axes, counts = step["projection"]["axes"], step["projection"]["counts"]
        middles = [[a / 2 + b / 2 for a, b in pairwise(e)] for e in step["projection"]["edges"]]
        if len(axes) == 1:
            at = range(len(middles[0]))
            rows = {name: [dict(cells).get(x, 0) for x in at] for name, cells in counts.items()}
            yield Lines(
                [Line(n, middles[0], each) for n, each in rows.items()], x=axes[0], y="rows"
            )
        else:
            groups = {
                name: [(middles[0][x], middles[1][y], count) for x, y, count in cells]
                for name, cells in counts.items()
            }
            yield Bubbles(groups, x=axes[0], y=axes[1])


def drift(report: Json) -> Iterator[Panel]:
    values = {name: each["psi"] for name, each in _having(report.get("drift"), "psi").items()}
    bars = [
        Bar(n, psi, f"{psi:.3f}", RED if psi > PSI_ALARM else BLUE) for n, psi in values.items()
    ]
    if bars:
        yield _greatest(bars, f"PSI; red is over {PSI_ALARM}", reach=PSI_ALARM)


def _greatest(bars: list[Bar], unit: str, reach: float = 0) -> Bars:
    shown = sorted(bars, key=lambda bar: -bar.value)[:MOST_BARS]
    return Bars(shown, reach, x=_of_total(unit, len(shown), len(bars)))


def _of_total(unit: str, shown: int, total: int) -> str:
    return unit if shown == total else f"{unit} (top {shown} of {total:,})"


def _link(report: Json, name: str, column: dict[str, Any]) -> float:
    return 2 if name == report.get("target") else column.get("link") or 0


def _steps(report: Json, key: str) -> list[dict[str, Any]]:
    return [step for step in report.get("steps", []) if step.get(key)]


def _having(columns: Columns | None, key: str) -> Columns:
    return {name: each for name, each in (columns or {}).items() if each.get(key) is not None}


def _found(report: Json, key: str) -> Columns:
    """The columns with that finding, as the profile or the first step to have it saw them."""
    found: Columns = {}
    for part in [report, *report.get("steps", [])]:
        found |= {
            n: each for n, each in _having(part.get("columns"), key).items() if n not in found
        }
    return found
