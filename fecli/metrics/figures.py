"""What a report holds of predictions besides its metrics: small tables, ready to be drawn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints
from fecli.metrics.classification import COUNTS, RATES
from fecli.metrics.metric import Metric, measure_all
from fecli.metrics.predictions import Predictions
from fecli.metrics.ranking import AREAS
from fecli.metrics.roc import Ranking
from fecli.numerics.moments import quantiles
from fecli.numerics.picks import largest_positions

MOST_POINTS = 200
_MOST_CLASSES = 100  # in a confusion matrix, which grows with their square
_MOST_CURVES = 10
_POINTS_OF_ALL_CURVES = 400
_CALIBRATION_BINS = 10
_RESIDUAL_BINS = 20

Figures = dict[str, Any]


def pool_rarest(labels: list[str], sizes: NDArray[Any]) -> tuple[Ints, list[str]]:
    """Each label's place along a table's side, and the names of those places."""
    if len(labels) <= _MOST_CLASSES:
        return np.arange(len(labels)), labels
    kept = largest_positions(sizes, _MOST_CLASSES - 1)
    places = np.full(len(labels), len(kept))
    places[kept] = np.arange(len(kept))
    return places, [*(labels[index] for index in kept), "(other)"]


def confusion(predictions: Predictions) -> Figures:
    """A row for each true class and a column for each predicted one. The rarest may be pooled."""
    places, labels = pool_rarest(predictions.target.classes, predictions.confusion.actual)
    rows, columns = (
        places[each.astype(np.intp)] for each in (predictions.truth, predictions.predicted)
    )
    cells = np.bincount(rows * len(labels) + columns, predictions.weights, len(labels) ** 2)
    return {"labels": labels, "matrix": cells.reshape(len(labels), -1).tolist()}


def per_class(predictions: Predictions) -> dict[str, Figures]:
    counts = {name: getattr(predictions.confusion, name) for name in COUNTS}
    counts["support"] = predictions.confusion.actual
    columns = {
        rate.name: rate.per_class(predictions) for rate in RATES if rate.needs <= predictions.traits
    }
    columns |= {n: c.astype(int) if predictions.weights is None else c for n, c in counts.items()}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    classes = [dict(zip(columns, row, strict=True)) for row in rows]
    if "scores" in predictions.traits and not predictions.target.is_binary:
        areas = [Metric(name, formula, "higher") for name, formula in AREAS.items()]
        for position, ranking in predictions.rankings.items():
            classes[position] |= measure_all(areas, ranking)[0]
    return dict(zip(predictions.target.classes, classes, strict=True))


def recall_by_class(predictions: Predictions) -> dict[str, float]:
    """For each label as it was read, the share of its rows that were put in its merged class."""
    labels = predictions.labels
    if labels is None or len(labels.names) <= 2:
        return {}
    recalls = _means(labels.codes, predictions.errors == 0, predictions.weights)
    return dict(zip(labels.names, recalls.tolist(), strict=True))


def curves(predictions: Predictions, model: str) -> dict[str, dict[str, Figures]]:
    """Each kind of curve by model. Of many classes, the commonest have a curve each."""
    found: dict[str, dict[str, Figures]] = {"roc": {}, "precision_recall": {}, "calibration": {}}
    rankings = sorted(predictions.rankings.items(), key=lambda item: -item[1].tp[-1])[:_MOST_CURVES]
    for position, ranking in rankings:
        name = (
            model
            if predictions.target.is_binary
            else f"{model}: {predictions.target.classes[position]}"
        )
        if ranking.has_both_classes:
            at = _spread_corners(ranking, min(MOST_POINTS, _POINTS_OF_ALL_CURVES // len(rankings)))
            cuts, tpr = ranking.thresholds[at], ranking.tpr[at]
            roc = {"fpr": ranking.fpr[at], "tpr": tpr, "threshold": cuts}
            found["roc"][name] = _listed(roc) | {"auc": ranking.auc}
            points = {"recall": tpr, "precision": ranking.precision[at], "threshold": cuts}
            found["precision_recall"][name] = _listed(points)
        if predictions.has_probabilities:
            found["calibration"][name] = _calibration(ranking)
    return {kind: models for kind, models in found.items() if models}


def residuals(predictions: Predictions) -> Figures | None:
    """Truth less prediction: by bins of equal count along the prediction, and as a histogram.

    None if the numbers are too large for their squares to be summed.
    """
    predicted, left = predictions.predicted.astype(np.float64), -predictions.errors
    if not np.isfinite(left @ left + predicted @ predicted):
        return None
    edges = quantiles(predicted, np.arange(1, _RESIDUAL_BINS) / _RESIDUAL_BINS)
    bins = np.searchsorted(edges, predicted, "right")
    bins = (np.cumsum(np.bincount(bins) > 0) - 1)[bins]
    mean = _means(bins, left, predictions.weights)
    found = {
        "predicted": _means(bins, predicted, predictions.weights),
        "mean": mean,
        "std": np.sqrt(_means(bins, (left - mean[bins]) ** 2, predictions.weights)),
        "rows": np.bincount(bins),
    }
    # Residuals that differ by rounding alone would give bins of no width.
    margin = 1e-9 * np.abs(left).max() or 0.5
    cuts = np.linspace(left.min() - margin, left.max() + margin, _RESIDUAL_BINS + 1)
    return _listed(found) | {
        "histogram": _listed({"edges": cuts, "counts": np.histogram(left, cuts)[0]})
    }


def _spread_corners(ranking: Ranking, most: int) -> Ints:
    """Corners at even steps along the curve, both ends among them."""
    if len(ranking.tp) <= most:
        return np.arange(len(ranking.tp))
    length = ranking.tpr + ranking.fpr
    steps = np.linspace(0, 2, most // 2)
    after = np.searchsorted(length, steps).clip(1, len(length) - 1)
    # With the corner before each, a long straight stretch keeps both its ends.
    return np.unique(np.append(after - 1, after))


def _calibration(ranking: Ranking) -> Figures:
    scores, hits = ranking.thresholds[1:], np.diff(ranking.tp)
    weights = hits + np.diff(ranking.fp)
    bins = np.searchsorted(np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS, scores)
    totals = np.bincount(bins, weights)
    used = totals > 0
    return _listed(
        {
            "predicted": np.bincount(bins, scores * weights)[used] / totals[used],
            "observed": np.bincount(bins, hits)[used] / totals[used],
            "rows": np.bincount(bins, np.diff(ranking.ends))[used].astype(int),
        }
    )


def _means(groups: Ints, values: Any, weights: Floats | None) -> Floats:
    sums = np.bincount(groups, values if weights is None else values * weights)
    return sums / np.bincount(groups, weights)


def _listed(columns: dict[str, Any]) -> Figures:
    return {name: column.tolist() for name, column in columns.items()}
