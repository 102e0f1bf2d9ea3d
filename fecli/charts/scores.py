"""The charts of an evaluation."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fecli.charts.labels import label
from fecli.charts.panels import Blades, Estimate, Estimates, Histogram, Line, Lines, Matrix, Panel
from fecli.charts.wording import is_number, show
from fecli.numerics.picks import largest_positions
from fecli.pipeline.report import Json, swept_values

_MOST_CLASSES = 12
_MOST_CLUSTERS = 20
_MOST_SEGMENTS = 20
# The metrics that segments are drawn by, each with 1 if more of it is better.
_SEGMENT_METRICS = {"auc": 1, "accuracy": 1, "rmse": -1, "mae": -1}


def confusion(report: Json) -> Iterator[Panel]:
    if found := report.get("confusion"):
        yield Matrix(*pooled(found, _MOST_CLASSES), x="predicted", y="true")


def pooled(confusion: dict[str, Any], most: int) -> tuple[list[str], list[list[float]]]:
    """The labels and the matrix, with the rarest classes as one if there are too many."""
    labels, matrix = confusion["labels"], np.array(confusion["matrix"])
    if len(labels) <= most:
        return labels, matrix.tolist()
    kept = largest_positions(matrix.sum(axis=1), most - 1)
    members = np.eye(len(labels), dtype=int)[:, kept]
    members = np.column_stack([members, 1 - members.sum(axis=1)])
    names = [*(labels[at] for at in kept), f"({len(labels) - len(kept)} others)"]
    return names, (members.T @ matrix @ members).tolist()


def roc(report: Json) -> Iterator[Panel]:
    if curves := _curves(report, "roc"):
        lines = [
            Line(f"{label(name)} (AUC {each['auc']:.3f})", each["fpr"], each["tpr"])
            for name, each in curves.items()
        ]
        chance = Line("chance", [0, 1], [0, 1])
        yield Lines(lines, chance, is_unit=True, x="false positive rate", y="true positive rate")


def precision_recall(report: Json) -> Iterator[Panel]:
    if curves := _curves(report, "precision_recall"):
        lines = [Line(name, each["recall"], each["precision"]) for name, each in curves.items()]
        # With every row called positive, precision is the share of positives.
        shares = {line.y[-1] for line in lines}
        chance = Line("chance", [0, 1], [*shares] * 2) if len(shares) == 1 else None
        yield Lines(lines, chance, is_unit=True, is_stepped=True, x="recall", y="precision")


def calibration(report: Json) -> Iterator[Panel]:
    if curves := _curves(report, "calibration"):
        lines = [Line(name, each["predicted"], each["observed"]) for name, each in curves.items()]
        perfect = Line("perfect", [0, 1], [0, 1])
        yield Lines(lines, perfect, is_unit=True, x="predicted chance", y="observed share")


def residuals(report: Json) -> Iterator[Panel]:
    if found := report.get("residuals"):
        at, mean, std = (np.array(found[key], float) for key in ("predicted", "mean", "std"))
        line = Line("mean ± standard deviation", at, mean, (mean - std, mean + std))
        yield Lines([line], Line("no bias", at[[0, -1]], [0, 0]), x="prediction", y="residual")
        edges, counts = found["histogram"]["edges"], found["histogram"]["counts"]
        yield Histogram(edges, counts, x="residual: actual minus predicted", y="rows")


def folds(report: Json) -> Iterator[Panel]:
    found = validation(report)
    metric = found.get("diagnosis", {}).get("metric")
    if (records := found.get("folds")) and metric:
        at = range(len(records))
        lines = [
            Line(name, at, [fold[key][metric] for fold in records])
            for name, key in [("training", "train_metrics"), ("test", "metrics")]
        ]
        baseline = Line("baseline", [0, at[-1]], [found["diagnosis"]["baseline"]] * 2)
        yield Lines(lines, baseline, ticks=range(1, len(records) + 1), x="fold", y=metric)


def complexity(report: Json) -> Iterator[Panel]:
    """A panel for each parameter, with the best trial at each of its values."""
    sweep = validation(report).get("sweep", {})
    best: dict[str, dict[Any, Json]] = {}
    for point in sweep.get("points", []):
        for key, value in swept_values(sweep, point["value"]).items():
            own = best.setdefault(key, {})
            own[value] = min(own.get(value, point), point, key=by_test_error)
    for key, own in best.items():
        # The trials that were drawn may bring the values in any order.
        is_sorted = len(best) > 1 and all(map(is_number, own))
        values = sorted(own) if is_sorted else list(own)
        lines = _error_lines([own[value] for value in values], range(len(values)))
        x = f"{key} (the best trial at each)" if len(best) > 1 else key
        ticks = ["none" if value is None else value for value in values]
        yield Lines(lines, ticks=ticks, x=x, y=sweep.get("error", sweep["metric"]))


def by_test_error(point: Json) -> float:
    return float(np.inf if point["test_error"] is None else point["test_error"])


def segments(report: Json) -> Iterator[Panel]:
    """The largest segments, the worst of them first."""
    found = report.get("segments", {})
    for metric, sign in _SEGMENT_METRICS.items():
        known = [name for name, each in found.items() if each["metrics"].get(metric) is not None]
        if not known:
            continue
        estimates = [
            Estimate(name, each["metrics"][metric], each["intervals"].get(metric), each["rows"])
            for name, each in ((name, found[name]) for name in known)
        ]
        shown = sorted(estimates, key=lambda each: -each.rows)[:_MOST_SEGMENTS]
        cut = f": {len(shown)} of {len(found)}" if len(shown) < len(found) else ""
        yield Estimates(
            sorted(shown, key=lambda each: sign * each.value),
            report["metrics"][metric],
            x=f"{metric} (dashed: all rows)",
            y=label(report["segments_by"]) + cut,
        )


def learning_curve(report: Json) -> Iterator[Panel]:
    if curve := validation(report).get("learning_curve"):
        lines = _error_lines(curve["points"], [point["rows"] for point in curve["points"]])
        yield Lines(lines, x="training rows", y=curve.get("error", curve["metric"]))


def silhouette(report: Json) -> Iterator[Panel]:
    clusters = report.get("silhouette", {})
    if clusters and (mean := report["metrics"].get("silhouette")) is not None:
        shown = sorted(clusters, key=lambda name: -clusters[name]["size"])[:_MOST_CLUSTERS]
        groups = {
            n: (each["size"], each["quantiles"]) for n, each in clusters.items() if n in shown
        }
        which = "cluster" if len(shown) == len(clusters) else f"the {len(shown)} largest clusters"
        yield Blades(groups, mean, x=f"silhouette (mean {show(mean)})", y=which)


def _error_lines(points: list[dict[str, Any]], at: Sequence[float]) -> list[Line]:
    names = {
        "train_error": "training",
        "test_error": "test",
        "bias": "bias",
        "variance": "variance",
    }
    keys = [key for key in names if key in points[0]]
    return [Line(names[key], at, [point[key] for point in points]) for key in keys]


def _curves(report: Json, kind: str) -> dict[str, Any]:
    """By model. The curves of one model's classes, `MODEL: CLASS`, go by the class alone."""
    curves: dict[str, Any] = report.get("curves", {}).get(kind, {})
    parts = [name.partition(": ") for name in curves]
    if len(parts) > 1 and len({model for model, _, _ in parts}) == 1:
        return {name: each for (_, _, name), each in zip(parts, curves.values(), strict=True)}
    return curves


def validation(report: Json) -> Json:
    """After a split, what the folds gave stands apart from the score on the test rows."""
    return dict(report.get("cross_validation", report))
