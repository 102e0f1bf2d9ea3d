"""Every chart, in the order of the page: the result first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from fecli.charts import columns, explanations, scores, search
from fecli.charts.panels import Panel
from fecli.pipeline.report import Json


@dataclass(frozen=True)
class Chart:
    title: str
    find: Callable[[Json], Iterator[Panel]]  # it finds none in a report without the data
    source: str  # what writes a report that has the data
    most_panels: int = 6  # as each takes a tenth of a second to draw

    def panels(self, report: Json) -> list[Panel]:
        return list(islice(self.find(report), self.most_panels))


_SCORES = "evaluate with --score or --model"
CHARTS = {
    "search": Chart("From the baseline to the model", search.path, "auto"),
    "confusion": Chart("Confusion matrix", scores.confusion, "evaluate on classes"),
    "roc": Chart("ROC curve", scores.roc, _SCORES),
    "precision-recall": Chart("Precision and recall", scores.precision_recall, _SCORES),
    "calibration": Chart("Calibration", scores.calibration, "evaluate on probabilities"),
    "residuals": Chart("Residuals", scores.residuals, "evaluate on a numeric target"),
    "segments": Chart("Segments", scores.segments, "evaluate --by"),
    "silhouette": Chart("Silhouettes", scores.silhouette, "evaluate --cluster"),
    "complexity": Chart("Model complexity", scores.complexity, "evaluate --sweep"),
    "learning-curve": Chart("Learning curve", scores.learning_curve, "evaluate --learning-curve"),
    "folds": Chart("Training against test", scores.folds, "evaluate --model"),
    "drift": Chart("Drift", columns.drift, "apply"),
    "importance": Chart("Importance", columns.importance, "select, profile -t or evaluate --model"),
    "effects": Chart("Effect", explanations.effects, "evaluate --model"),
    "missing": Chart("Missing values", columns.missing, "profile, impute or apply"),
    "box": Chart("Fences and outliers", columns.box, "profile or outliers"),
    "bins": Chart("Bins", columns.bins, "bin"),
    "scree": Chart("Explained variance", columns.scree, "reduce"),
    "projection": Chart("Projection", columns.projection, "reduce"),
    "histogram": Chart("Distribution", columns.histogram, "profile or outliers", most_panels=12),
}
