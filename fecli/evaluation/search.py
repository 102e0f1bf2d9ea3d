"""Picks the best of a parameter's values by their cross-validated error."""

from collections.abc import Mapping, Sequence

from fecli.errors import DataError
from fecli.evaluation.candidate import Result
from fecli.evaluation.scoring import catalogue_of
from fecli.evaluation.summary import over_folds
from fecli.models.learners.base import Learner, typed
from fecli.pipeline.report import Json


def error_name(learner: Learner) -> str:
    """What sweeps and learning curves mean by error."""
    if learner.makes_clusters:
        return "1 - silhouette"
    return "error_rate" if learner.classes else "mse"


def errors(learner: Learner, results: Sequence[Result]) -> dict[str, float | None]:
    """The means over the folds."""
    name = error_name(learner).removeprefix("1 - ")
    found = {}
    for side in ("train", "test"):
        folds = [result.scores[side].metrics for result in results]
        mean = over_folds(folds, catalogue_of(learner))[name]
        found[f"{side}_error"] = 1 - mean if learner.makes_clusters and mean is not None else mean
    return found


def best_point(points: Sequence[Json]) -> int:
    if not (known := [at for at, point in enumerate(points) if point["test_error"] is not None]):
        raise DataError("--sweep: no value has a test error. Try others, or give more rows.")
    return min(known, key=lambda at: points[at]["test_error"])


def describe_sweep(sweep: Mapping[str, list[str]], learner: Learner, points: list[Json]) -> Json:
    [(parameter, texts)] = sweep.items()
    best = best_point(points)
    return {
        "parameter": parameter,
        "metric": error_name(learner),
        "points": [{"value": typed(t)} | point for t, point in zip(texts, points, strict=True)],
        "best": typed(texts[best]),
        "best_error": points[best]["test_error"],
        "optimistic": True,  # it was picked on the rows that measure it
    }
