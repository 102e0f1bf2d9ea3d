"""The rows that a detector learns from, in a table that has missing values or is large."""

from typing import Any

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Context
from fecli.numerics.moments import quantiles
from fecli.numerics.picks import sample_rows
from fecli.stages.common.space import Space, complete_if_enough
from fecli.stages.outliers.rows import Detection, RowMethod


class ReferenceMethod(RowMethod, frozen=True):
    """Measures rows against the complete ones, as long as those can stand for the rest."""

    def fewest_rows(self) -> int:
        return 10

    def measure(self, space: Space, x: Floats, reference: Mask, context: Context) -> Detection:
        """Learn from the reference rows, and score all."""
        raise NotImplementedError

    def detect(self, space: Space, x: Floats, context: Context) -> Detection:
        reference = reference_rows(x, self.fewest_rows())
        found = self.measure(space, x, reference, context)
        odd = found.scores > found.threshold
        if odd[~reference].sum() >= 10 and odd[~reference].mean() > odd[reference].mean() + 0.1:
            # The rows with missing values are a kind of their own, as when one protocol lacks a
            # field.
            return self.measure(space, x, np.ones(len(x), bool), context)
        return found


def reference_rows(x: Floats, fewest: int, usable: Mask | None = None) -> Mask:
    """The rows to learn from: the complete ones, if there are enough."""
    complete = np.asarray(~np.isnan(x).any(axis=1))
    return complete_if_enough(complete, np.ones(len(x), bool) if usable is None else usable, fewest)


def column_medians(x: Floats) -> Floats:
    return np.array([quantiles(column, [0.5])[0] for column in x.T])


def learning_rows(
    x: Floats, reference: Mask, most: int, random: "np.random.Generator"
) -> tuple[Floats, dict[str, Any]]:
    """Complete rows for a learner that needs them, and a finding if they are a sample."""
    usable = np.flatnonzero(reference)
    rows = x[usable[sample_rows(len(usable), most, random)]]
    if (missing := np.isnan(rows)).any():
        rows = np.where(missing, column_medians(x), rows)
    return rows, {"sampled_rows": most} if len(usable) > most else {}
