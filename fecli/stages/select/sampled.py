"""For the selectors that are too costly to run on every row of a large table."""

from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context
from fecli.errors import DataError, quote
from fecli.numerics.moments import bounds
from fecli.options import option
from fecli.stages.common.extremes import refuse_extremes
from fecli.stages.method import Fit
from fecli.stages.select.selector import Supervised

MaxRows = Annotated[
    int, option("Learn from a sample of this many rows if the table is longer.", ge=2)
]

_LEAST_OF_A_CLASS = 100


class Sampled(Supervised, frozen=True):
    max_rows: MaxRows = 200_000

    def fit_labelled(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        target = self.target(context)
        low, high = bounds(labels := target.values(batch))
        if not 1e-100 < high - low < 1e100:
            raise DataError(
                f"the target {quote(target.name)} spans {high - low:g}, so its squared errors "
                "would be out of range. Rescale it first with fecli scale."
            )
        refuse_extremes(batch, columns)
        if len(batch) <= self.max_rows:
            return super().fit_labelled(batch, columns, context)
        rows = self._sample(labels, len(target.classes), context.random("select"))
        fit = super().fit_labelled(batch.take(rows), columns, context)
        fit.findings["sampled_rows"] = len(rows)
        return fit

    def _sample(self, labels: Floats, classes: int, random: "np.random.Generator") -> Ints:
        """A rare class is topped up, so that the features that tell it apart are not lost."""
        drawn = np.zeros(len(labels), bool)
        drawn[random.choice(len(labels), self.max_rows, replace=False)] = True
        sampled = labels[drawn]
        for code in range(classes):
            if (lacking := _LEAST_OF_A_CLASS - np.count_nonzero(sampled == code)) > 0:
                others = np.flatnonzero((labels == code) & ~drawn)
                drawn[random.permutation(others)[:lacking]] = True
        return np.flatnonzero(drawn)
