"""What the folds' metrics add up to: means, intervals, the .632 estimate and a verdict."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from fecli.metrics.metric import Metric
from fecli.metrics.sampling_error import student_t

Metrics = dict[str, float | None]
Catalogue = Mapping[str, Metric[Any]]

LITTLE_GAIN = 0.15  # of the way from the baseline to a perfect score
MUCH_LOST = 0.25  # of the training rows' gain
# The first of these that is defined decides the verdict; beside each is its perfect score.
_YARDSTICKS = {"silhouette": 1.0, "auc": 1.0, "error_rate": 0.0, "rmse": 0.0}


def over_folds(folds: Sequence[Metrics], catalogue: Catalogue) -> Metrics:
    """Counts are summed, and other metrics averaged over the folds in which they are defined."""
    combined: Metrics = {}
    for name in folds[0]:
        known = _known(folds, name)
        total = sum(known) if catalogue[name].is_count else math.fsum(known) / max(len(known), 1)
        combined[name] = total if known else None
    return combined


def corrected_intervals(
    folds: Sequence[Metrics], catalogue: Catalogue, test_over_train: float
) -> dict[str, tuple[float, float]]:
    """Nadeau and Bengio's, which allow for the training rows that folds have in common."""
    intervals = {}
    for name in folds[0]:
        if len(known := _known(folds, name)) > 1 and not catalogue[name].is_count:
            mean = math.fsum(known) / len(known)
            spread = math.hypot(*(value - mean for value in known)) / math.sqrt(len(known) - 1)
            reach = student_t(len(known) - 1) * spread * math.sqrt(1 / len(known) + test_over_train)
            intervals[name] = (mean - reach, mean + reach)
    return intervals


def estimate_632(train: Metrics, test: Metrics, catalogue: Catalogue) -> Metrics:
    """Efron's blend: a bootstrap sample has only 63.2% of the rows, so its test is too harsh."""
    return {
        name: None
        if held is None or (seen := train.get(name)) is None
        else 0.368 * seen + 0.632 * held
        for name, held in test.items()
        if not catalogue[name].is_count
    }


def diagnose(
    train: Metrics,
    test: Metrics,
    train_baseline: Metrics,
    test_baseline: Metrics,
    memorizes: bool = False,
    in_folds: Mapping[str, Any] = {},
) -> dict[str, Any]:
    """A gain is the share of the way from the baseline to a perfect score.

    The training gain of a learner that `memorizes` promises nothing. If it gains on held-out rows,
    it is held only to what it gained `in_folds`, an earlier diagnosis.
    """
    for name, perfect in _YARDSTICKS.items():
        values = [each.get(name) for each in (train, test, train_baseline, test_baseline)]
        if len(known := [value for value in values if value is not None]) == len(values):
            seen, held, seen_base, held_base = known
            gain = (seen - seen_base) / (perfect - seen_base) if seen_base != perfect else 0.0
            kept = (held - held_base) / (perfect - held_base) if held_base != perfect else 0.0
            promised = gain
            if memorizes and kept >= LITTLE_GAIN:
                promised = in_folds["test_gain"] if in_folds.get("metric") == name else kept
            lost = 1 - kept / promised if promised > 0 else None
            verdict = "underfit" if min(gain, kept) < LITTLE_GAIN else "good"
            overfits = gain >= LITTLE_GAIN and lost is not None and lost > MUCH_LOST
            return {
                "verdict": "overfit" if overfits else verdict,
                "metric": name,
                "train": seen,
                "test": held,
                "baseline": held_base,
                "train_gain": gain,
                "test_gain": kept,
                "gain_lost": lost,
            }
    return {"verdict": None, "reason": "no metric is defined on both training and held-out rows"}


def with_suspects(diagnosis: dict[str, Any], model: Mapping[str, Any]) -> dict[str, Any]:
    """No fit is good that may rest on a leak. `model` is the report's."""
    suspects = model.get("suspects")
    return diagnosis | {"verdict": "suspect", "suspects": suspects} if suspects else diagnosis


def _known(folds: Sequence[Metrics], name: str) -> list[float]:
    return [value for fold in folds if (value := fold[name]) is not None]
