"""Every chart, in the order of the page: the result first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from fecli.charts import of_columns, of_scores
from fecli.charts.panels import Panel
from fecli.pipeline.report import Report


@dataclass(frozen=True)
class Chart:
    title: str
    find: Callable[[Report], Iterator[Panel]]  # it finds none in a report without the data
    source: str  # what writes a report that has the data
    most_panels: int = 6  # as each takes a tenth of a second to draw

    def panels(self, report: Report) -> list[Panel]:
        return list(islice(self.find(report), self.most_panels))


_SCORES = "evaluate with --score or --model"
CHARTS = {
    "confusion": Chart("Confusion matrix", of_scores.confusion, "evaluate on classes"),
    "roc": Chart("ROC curve", of_scores.roc, _SCORES),
    "precision-recall": Chart("Precision and recall", of_scores.precision_recall, _SCORES),
    "calibration": Chart("Calibration", of_scores.calibration, "evaluate on probabilities"),
    "residuals": Chart("Residuals", of_scores.residuals, "evaluate on amounts"),
    "silhouette": Chart("Silhouettes", of_scores.silhouette, "evaluate --cluster"),
    "complexity": Chart("Model complexity", of_scores.complexity, "evaluate --sweep"),
    "learning-curve": Chart(
        "Learning curve", of_scores.learning_curve, "evaluate --learning-curve"
    ),
    "folds": Chart("Training against test", of_scores.folds, "evaluate --model"),
    "drift": Chart("Drift", of_columns.drift, "apply"),
    "importance": Chart(
        "Importance", of_columns.importance, "select, profile -t or evaluate --model"
    ),
    "missing": Chart("Missing values", of_columns.missing, "profile, impute or apply"),
    "box": Chart("Fences and outliers", of_columns.box, "profile or outliers"),
    "bins": Chart("Bins", of_columns.bins, "bin"),
    "scree": Chart("Explained variance", of_columns.scree, "reduce"),
    "projection": Chart("Projection", of_columns.projection, "reduce"),
    "histogram": Chart("Distribution", of_columns.histogram, "profile or outliers", most_panels=12),
}
