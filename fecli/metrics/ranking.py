"""Metrics of class scores."""

from collections.abc import Callable

import numpy as np

from fecli.arrays import Floats
from fecli.metrics.classification import MANY, TWO
from fecli.metrics.metric import NOT_NEGATIVE, UNBOUNDED, Metric, Undefined
from fecli.metrics.predictions import Predictions
from fecli.metrics.roc import Ranking

SCORES = frozenset({"scores"})
_AT_FPR = SCORES | TWO | {"--at-fpr"}
_LEAST_CHANCE = np.finfo(np.float64).eps  # a sure mistake costs 36, as in scikit-learn
_TIE = 1e-13  # shares this close differ by rounding alone
_ROUNDING = 0.005  # how far each class's probability may have been rounded


def average_precision(ranking: Ranking) -> float:
    return float(np.diff(ranking.tpr) @ ranking.precision[1:])


def ks(ranking: Ranking) -> float:
    return float(np.abs(ranking.tpr - ranking.fpr).max())


AREAS: dict[str, Callable[[Ranking], float]] = {
    "auc": lambda ranking: ranking.auc,
    "average_precision": average_precision,
    "ks": ks,
}


def _over_classes(name: str, by_size: bool) -> Callable[[Predictions], float]:
    def formula(predictions: Predictions) -> float:
        rankings = predictions.rankings.values()
        values = [AREAS[name](ranking) for ranking in rankings]
        sizes = [ranking.tp[-1] for ranking in rankings] if by_size else None
        return values[0] if len(values) == 1 else float(np.average(values, weights=sizes))

    return formula


def log_loss(predictions: Predictions) -> float:
    chances = _chances_of_truth(predictions)
    return -predictions.mean(
        np.log(np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE, out=chances))
    )


def brier(predictions: Predictions) -> float:
    """Of many classes, the squared errors of all their probabilities are added."""
    chances = _chances_of_truth(predictions)
    if predictions.target.is_binary:
        return predictions.mean((1 - chances) ** 2)
    return predictions.mean(
        np.einsum("ij,ij->i", predictions.scores, predictions.scores) - 2 * chances + 1
    )


def _chances_of_truth(predictions: Predictions) -> Floats:
    scores = predictions.scores
    if not predictions.has_probabilities:
        raise Undefined("the scores are not probabilities: some are outside 0 to 1")
    if predictions.target.is_binary:
        return np.where(predictions.truth == 1, scores, 1 - scores)
    if np.abs(scores.sum(axis=1) - 1).max() > _ROUNDING * scores.shape[1]:
        raise Undefined("the scores are not probabilities: a row's do not add up to 1")
    chances: Floats = scores[np.arange(len(scores)), predictions.truth.astype(np.intp)]
    return chances


def best_threshold(predictions: Predictions) -> float:
    """The highest score of fewest errors; just over the top score if calling none is better yet."""
    ranking = predictions.rankings[1]
    prevalence = ranking.tp[-1] / (ranking.tp[-1] + ranking.fp[-1])
    return _least(ranking, (1 - prevalence) * ranking.fpr + prevalence * (1 - ranking.tpr))


def corner_threshold(predictions: Predictions) -> float:
    ranking = predictions.rankings[1]
    return _least(ranking, ranking.fpr**2 + (1 - ranking.tpr) ** 2)


def _least(ranking: Ranking, costs: Floats) -> float:
    is_least = costs <= costs.min() + _TIE
    return float(ranking.thresholds[1 + is_least[1:].argmax() if is_least[1:].any() else 0])


def recall_at_fpr(predictions: Predictions) -> float:
    return float(predictions.rankings[1].tpr[_corner_at_fpr(predictions)])


def threshold_at_fpr(predictions: Predictions) -> float:
    return float(predictions.rankings[1].thresholds[_corner_at_fpr(predictions)])


def _corner_at_fpr(predictions: Predictions) -> int:
    """The first corner with the best recall that the false-positive rate allows."""
    ranking = predictions.rankings[1]
    last = np.searchsorted(ranking.fpr, (predictions.options.at_fpr or 0) + _TIE, "right") - 1
    return int(np.searchsorted(ranking.tpr, ranking.tpr[last]))


METRICS: tuple[Metric[Predictions], ...] = (
    *(Metric(name, _over_classes(name, False), "higher", needs=SCORES) for name in AREAS),
    Metric("log_loss", log_loss, "lower", NOT_NEGATIVE, SCORES),
    Metric("brier", brier, "lower", (0, 2), SCORES),
    Metric("best_threshold", best_threshold, None, UNBOUNDED, SCORES | TWO),
    Metric("corner_threshold", corner_threshold, None, UNBOUNDED, SCORES | TWO),
    Metric("recall_at_fpr", recall_at_fpr, "higher", needs=_AT_FPR),
    Metric("threshold_at_fpr", threshold_at_fpr, None, UNBOUNDED, _AT_FPR),
    *(
        Metric(f"{name}_weighted", _over_classes(name, True), "higher", needs=SCORES | MANY)
        for name in AREAS
    ),
)
