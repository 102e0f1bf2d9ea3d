"""Bias and variance, from the predictions that many refits make of the same held-out rows."""

from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints


class BiasVariance:
    """Running sums for each row, so that no refit's predictions are kept."""

    def __init__(self, truth: Floats, classes: int) -> None:
        self._truth, self._classes = truth, classes
        self._counts = np.zeros(len(truth))
        # Votes for each class, or else sums of the errors and of their squares.
        self._sums = np.zeros((len(truth), classes or 2))

    def add(self, rows: Ints, outputs: Floats) -> None:
        self._counts[rows] += 1
        if self._classes:
            self._sums[rows, outputs.argmax(axis=1)] += 1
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
