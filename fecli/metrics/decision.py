"""From scores to classes. Metrics, `--predictions` and `apply` all decide here."""

import numpy as np

from fecli.arrays import Floats, Ints

Threshold = float | Floats | None  # rows from several folds each have their own


def default_threshold(are_probabilities: bool) -> float:
    """Where two classes are equally likely. Scores that are no probabilities are margins."""
    return 0.5 if are_probabilities else 0.0


def decide(scores: Floats, threshold: Threshold) -> Ints:
    """Each row's class: positive from the threshold up, or else the first of the highest score.

    There is a column for each class; with a threshold, the positive one's will do.
    """
    if threshold is None:
        return np.asarray(scores.argmax(axis=1))
    return ((scores[:, 1] if scores.ndim == 2 else scores) >= threshold).view(np.int8)
