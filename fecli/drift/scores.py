"""Watches a model's own output: the drift of its score, and how many rows it calls positive."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fecli.data import Batch, Change, Values
from fecli.drift.monitor import Comparison, Drift
from fecli.drift.reference import Reference, learn_references
from fecli.metrics.decision import decide

if TYPE_CHECKING:
    from fecli.models.predictor import Predictor

SCORE = "prediction"


def watched_score(predicted: Change, classes: int) -> Values:
    """Of two classes, the positive one's score. Otherwise the prediction itself."""
    return list(predicted.added.values())[-1 if classes == 2 else 0]


def score_reference(rows: Batch, score: Values) -> list[Reference]:
    """One, or none if no row has a score."""
    return list(learn_references(_alone(rows, score), [SCORE]).values())


class ScoreWatch:
    """Counts the scores that pass, from any thread."""

    def __init__(self, model: "Predictor", references: Sequence[Reference]) -> None:
        self._threshold = model.threshold
        self._drift = Drift({str(at): (SCORE, each) for at, each in enumerate(references)})
        self.alerts = {"alerts": 0, "scored": 0} if len(model.classes) == 2 else {}
        self._lock = threading.Lock()

    def watch(self, rows: Batch, score: Values, predicted: Change) -> None:
        self._drift.watch(_alone(rows, score))
        if self.alerts:
            scores = np.column_stack([np.asarray(each) for each in [*predicted.added.values()][1:]])
            alerts = int(np.count_nonzero(decide(scores, self._threshold)))
            with self._lock:
                self.alerts["alerts"] += alerts
                self.alerts["scored"] += len(rows)

    def comparison(self) -> Comparison | None:
        found = self._drift.comparisons
        return replace(found["0"], other=found.get("1")) if found else None


def describe_alerts(counts: dict[str, int]) -> dict[str, Any]:
    """The report's `alerts` and `alert_rate`. Where no row came, none raised an alert."""
    if not counts:
        return {}
    return {"alerts": counts["alerts"], "alert_rate": counts["alerts"] / (counts["scored"] or 1)}


def _alone(rows: Batch, score: Values) -> Batch:
    return rows.with_columns({}).patch(Change(added={SCORE: score}))
