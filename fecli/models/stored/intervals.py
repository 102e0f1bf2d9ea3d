"""Prediction intervals, in the target's own units."""

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Change
from fecli.models.design import Design
from fecli.models.stored.ensembles import BoostedTrees


class Intervals(msgspec.Struct, frozen=True):
    """The ends are the prediction plus `low`, and plus `high`, times the row's spread."""

    design: Design  # the model's features, and last the prediction, under a name that is free
    spread: BoostedTrees  # the expected size of a row's error
    low: float  # at most 0
    high: float  # at least 0
    is_nonnegative: bool = False  # if so, the low end stops at 0, or at a prediction under 0

    def spreads(self, batch: Batch, predictions: Floats) -> Floats:
        batch = batch.patch(Change(added={self.design.columns[-1]: predictions}))
        return self.design.run(self.spread, batch)[:, 0]

    def around(self, predictions: Floats, spreads: Floats) -> Floats:
        """Three columns: the prediction, the low end and the high end."""
        low, high = predictions + self.low * spreads, predictions + self.high * spreads
        if self.is_nonnegative:
            low = np.maximum(low, np.minimum(predictions, 0))
        return np.column_stack([predictions, low, high])

    def apply(self, batch: Batch, predictions: Floats) -> Floats:
        return self.around(predictions, self.spreads(batch, predictions))
