"""Bias and variance, from the predictions that many refits make of the same held-out rows."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context
from fecli.evaluation.candidate import Candidate
from fecli.metrics.decision import decide
from fecli.models.cross_validation import Executor, cross_validate
from fecli.sampling.shuffled import Bootstrap
from fecli.sampling.splitter import Fold

REFITS = 50  # over all folds
LEAST_REFITS = 10  # of one fold


def bias_variance(
    candidates: Sequence[Candidate],
    rows: Batch,
    context: Context,
    folds: Sequence[Fold],
    executor: Executor,
    is_bootstrap: bool = False,
) -> list[dict[str, Any]]:
    """For each candidate."""
    samples = _bootstraps(rows, context, folds, is_bootstrap)
    predictors = [candidate.predict for candidate in candidates]
    refits = cross_validate(predictors, rows, context, samples, executor, "Refitting")
    truth = context.need_target("--bias-variance").values(rows)
    sums = [
        _Sums(truth, candidate.learner.classes, candidate.threshold) for candidate in candidates
    ]
    for sample, refit in zip(samples, refits, strict=True):
        for each, outputs in zip(sums, refit, strict=True):
            each.add(sample.test, outputs)
    return [each.describe(context.weights(rows)) | {"refits": len(samples)} for each in sums]


def _bootstraps(
    rows: Batch, context: Context, folds: Sequence[Fold], is_bootstrap: bool
) -> list[Fold]:
    """Samples of each fold's training rows, which keep groups and times on their side."""
    # Draws within strata of the target would hide much of the variance.
    context = msgspec.structs.replace(context, target=None)
    if is_bootstrap:
        return Bootstrap(rounds=max(len(folds), LEAST_REFITS)).divide(rows, context).folds
    sampler = Bootstrap(rounds=max(math.ceil(REFITS / len(folds)), LEAST_REFITS))
    return [
        Fold(fold.train[sample.train], fold.test)
        for fold in folds
        for sample in sampler.divide(rows.take(fold.train), context).folds
    ]


class _Sums:
    """Running sums for each row, so that no refit's predictions are kept."""

    def __init__(self, truth: Floats, classes: int, threshold: float | None) -> None:
        self._truth, self._classes, self._threshold = truth, classes, threshold
        self._counts = np.zeros(len(truth))
        # Votes for each class, or else sums of the errors and of their squares.
        self._sums = np.zeros((len(truth), classes or 2))

    def add(self, rows: Ints, outputs: Floats) -> None:
        self._counts[rows] += 1
        if self._classes:
            self._sums[rows, decide(outputs, self._threshold)] += 1
        else:
            self._sums[rows] += (outputs - self._truth[rows, None]) ** [1, 2]

    def describe(self, weights: Floats | None) -> dict[str, Any]:
        rows = self._counts > 1
        counts = self._counts[rows]
        means = self._sums[rows] / counts[:, None]
        terms = _zero_one(means, self._truth[rows]) if self._classes else _squared(means, counts)
        shares = None if weights is None else weights[rows]
        found = {name: float(np.average(each, weights=shares)) for name, each in terms.items()}
        if not self._classes:
            found["variance"] = min(found["variance"], found["loss"])
            found["bias"] = found["loss"] - found["variance"]
        return found


def _squared(means: Floats, counts: Floats) -> dict[str, Floats]:
    # With the plain variance, the scatter of a mean of few refits would count as bias.
    variance = np.maximum(means[:, 1] - means[:, 0] ** 2, 0) * counts / (counts - 1)
    return {"loss": means[:, 1], "bias": means[:, 1] - variance, "variance": variance}


def _zero_one(votes: Floats, truth: Floats) -> dict[str, Floats]:
    """Domingos (2000): variance adds to the loss where the main vote is right, and else helps."""
    loss = 1 - votes[np.arange(len(votes)), truth.astype(np.intp)]
    bias = (votes.argmax(axis=1) != truth) * 1.0
    return {
        "loss": loss,
        "bias": bias,
        "variance": 1 - votes.max(axis=1),
        "net_variance": loss - bias,
    }
