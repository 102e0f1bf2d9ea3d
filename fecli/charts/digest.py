"""Which tables a report is shown as. The page has them all, and the terminal's summary a few."""

from collections.abc import Iterator
from typing import Any

from fecli.charts import search
from fecli.charts.explanations import reason_text
from fecli.charts.headline import MAIN_METRICS, step_effect, step_name
from fecli.charts.scores import by_test_error, pooled, validation
from fecli.charts.tables import ReportTable, tabulate
from fecli.metrics.classification import COUNTS
from fecli.pipeline.report import Json, swept_values

# These are drawn as charts, or have a table of their own here.
_SHOWN_OTHERWISE = {"format", "fecli", "command", "warnings", "steps", "columns", "drift"}
_SHOWN_OTHERWISE |= {"metrics", "intervals", "undefined", "train_metrics", "baseline_metrics"}
_SHOWN_OTHERWISE |= {"confusion", "curves", "residuals", "quantiles", "histogram", "findings"}
_SHOWN_OTHERWISE |= {"projection", "scree", "score_histogram", "stage", "sentinels", "commonest"}
_SHOWN_OTHERWISE |= {
    "contingency",
    "cross_validation",
    "effects",
    "mistakes",
    "oddest",
    "search",
    "segments",
    "segments_by",
}
# Stored keys cannot change, but they can be shown in the usual words.
_HEADINGS = {"levels": "categories", "rows_with_gaps": "rows_with_missing_values"}


def results(report: Json) -> Iterator[ReportTable]:
    """The tables that answer the question which the command was asked."""
    models = validation(report).get("comparison", {}).get("models")
    if "metrics" in report and ("cross_validation" in report or not models):
        yield _metrics(report)
    if found := report.get("search"):
        yield search.features(found)
        scores = [[name, score] for name, score in found["models"].items()]
        yield ReportTable("Models compared in the search", ["model", found["metric"]], scores)
    if models:
        names = next(iter(models.values()))["metrics"]
        rows = [[name, *(each["metrics"].get(name) for each in models.values())] for name in names]
        where = " over the folds" if "folds" in validation(report) else ""
        yield ReportTable(f"Models compared{where}", ["metric", *models], rows)
    if sweep := validation(report).get("sweep"):
        yield _sweep(sweep)
    if "segments" in report:
        yield _segments(report, models if "cross_validation" not in report else None)
    if table := report.get("contingency"):
        counts = zip(table["clusters"], table["matrix"], strict=True)
        names = ["cluster \\ class", *table["classes"]]
        yield ReportTable("Clusters by class", names, [[name, *row] for name, row in counts])
    if drift := report.get("drift"):
        worst_first = sorted(drift.items(), key=lambda item: -(item[1]["psi"] or 0))
        yield ReportTable.of_mapping("Drift", "column", dict(worst_first))
    if findings := _findings(report):
        yield ReportTable("Findings", ["column", "finding"], findings)
    if parts := report.get("split", {}).get("parts"):
        yield ReportTable.of_mapping("Parts", "part", parts)


def confusion(report: Json, most_classes: int) -> ReportTable:
    labels, matrix = pooled(report["confusion"], most_classes)
    rows = [[name, *counts] for name, counts in zip(labels, matrix, strict=True)]
    return ReportTable("Confusion matrix", ["true \\ predicted", *labels], rows)


def mistakes(report: Json) -> ReportTable:
    return _with_reasons("Worst mistakes on held-out rows", report.get("mistakes", []))


def oddest(report: Json) -> Iterator[ReportTable]:
    for step in report.get("steps", []):
        yield _with_reasons(f"Most anomalous rows by {step_name(step)}", step.get("oddest", []))


def _with_reasons(title: str, rows: list[Json]) -> ReportTable:
    records = [
        each
        | {"row": str(each["row"]), "reasons": None}
        | {f"reason {rank}": reason_text(why) for rank, why in enumerate(each["reasons"], 1)}
        for each in rows
    ]
    return ReportTable.of_records(title, records)


def steps(report: Json) -> ReportTable:
    rows = [[step_name(each), each["rows_out"], step_effect(each)] for each in report["steps"]]
    return ReportTable("Steps", ["step", "rows", "effect"], rows)


def columns(part: Json) -> ReportTable:
    """What a profile or a step found in each column; a selection goes by rank."""
    ranked = sorted(part.get("columns", {}).items(), key=lambda item: item[1].get("rank") or 0)
    return ReportTable.of_mapping("Columns", "column", _pruned(dict(ranked)))


def details(part: Json) -> Iterator[ReportTable]:
    """All else in a report or a step, so that the page leaves nothing out."""
    whole = validation(part) | part
    rest = _shown(whole)
    if clusters := rest.get("silhouette"):
        rest["silhouette"] = _pruned(clusters)
    if folds := rest.get("folds"):
        rest["folds"] = [_flat_fold(fold) for fold in folds]
    if sweep := rest.get("sweep"):
        rest["sweep"] = {key: each for key, each in sweep.items() if key != "points"}
    if "models" in (compared := rest.get("comparison", {})):
        models = {n: each | {"segments": None} for n, each in compared["models"].items()}
        rest["comparison"] = compared | {"models": models}
    yield from tabulate("", rest)


def _sweep(sweep: Json) -> ReportTable:
    records = [
        {k: "none" if v is None else v for k, v in swept_values(sweep, point["value"]).items()}
        | {key: each for key, each in point.items() if key != "value"}
        for point in sorted(sweep["points"], key=by_test_error)
    ]
    error = sweep.get("error", sweep["metric"])
    return ReportTable.of_records(f"Trials, the best first (error: {error})", records)


def _segments(report: Json, models: Json | None) -> ReportTable:
    records = [
        {"segment": value, "model": model, "rows": each["segments"][value]["rows"]}
        | {name: each["segments"][value]["metrics"].get(name) for name in MAIN_METRICS}
        for value in report["segments"]
        for model, each in (models or {"": report}).items()
    ]
    return ReportTable.of_records(f"By {report['segments_by']}", records)


def _flat_fold(fold: dict[str, Any]) -> dict[str, Any]:
    return _shown(fold) | {name: fold["metrics"].get(name) for name in MAIN_METRICS}


def _pruned(records: dict[str, Any]) -> dict[str, Any]:
    return {name: _shown(record) for name, record in records.items()}


def _shown(record: Json) -> Json:
    kept = [key for key in record if key not in _SHOWN_OTHERWISE]
    return {_HEADINGS.get(key, key): record[key] for key in kept}


def _findings(report: Json) -> list[tuple[str, str]]:
    """The rarest kind first, so that one leak is not lost among hundreds of skewed columns."""
    kinds: dict[str, list[tuple[str, str]]] = {}
    for name, column in report.get("columns", {}).items():
        for text in column["findings"]:
            kinds.setdefault(text.partition(":")[0], []).append((name, text))
    return [row for rows in sorted(kinds.values(), key=len) for row in rows]


def _metrics(report: Json) -> ReportTable:
    """The baseline is scored on the same rows as the model. A column of other rows says which."""
    folds, is_test = validation(report), "split" in report
    own_rows = report if is_test else folds
    beside = {
        "baseline": own_rows.get("baseline_metrics", {}),
        "training rows": _without_counts(own_rows.get("train_metrics", {})),
        "over folds": _without_counts(report.get("cross_validation", {}).get("metrics", {})),
        "undefined": report.get("undefined", {}),
    }
    records = []
    for name, value in report["metrics"].items():
        low, high = report.get("intervals", {}).get(name, (None, None))
        own = {"metric": name, "test" if is_test else "value": value, "low": low, "high": high}
        records.append(own | {title: each.get(name) for title, each in beside.items()})
    return ReportTable.of_records("Metrics", records)


def _without_counts(metrics: Json) -> Json:
    """Counts of other rows cannot be compared, and folds count a training row several times."""
    return {name: value for name, value in metrics.items() if name not in COUNTS}
