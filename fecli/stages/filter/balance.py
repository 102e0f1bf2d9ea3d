"""Evens out the classes of the training rows."""

from typing import Annotated, Literal

import numpy as np

from fecli.data import Batch, Change, Context
from fecli.options import option
from fecli.stages.method import Fit, Learned, Method


class Balanced(Learned, frozen=True, tag="balanced"):
    """New rows have no say in their classes' shares, so nothing is done to them."""

    def reads(self) -> list[str]:
        return []

    def apply(self, batch: Batch) -> Change:
        return Change()


class Balance(Method, frozen=True, tag="balance"):
    """Drops training rows of the common classes at random, or repeats those of the rare ones.

    Test rows, new rows and rows with no label are left alone. The copies of a row stay together in
    inner folds. With --weight, a class's size is its total weight. A model trained after this step
    learns the new class shares, so its scores rank rows but overstate the chance of a rare class.
    """

    stage = "filter"
    picks_rows = True
    weighting = "needless"
    takes_sample = False
    example = "flows.csv -t attack --ratio 0.5"

    sampling: Annotated[
        Literal["under", "over"], option("Drop rows of common classes, or repeat rare ones.")
    ] = "under"
    ratio: Annotated[
        float, option("The rarest class's size as a share of the commonest's.", gt=0, le=1)
    ] = 1.0

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        target = context.need_target(self.title(), "classification")
        labels = target.values(batch)
        copies, found = np.ones(len(batch), np.intp), {}
        members = {int(k): np.flatnonzero(labels == k) for k in np.unique(labels[labels >= 0])}
        sizes = {code: self._size(batch.take(rows), context) for code, rows in members.items()}
        sizes = {code: size for code, size in sizes.items() if size}
        random = context.random(self.stage, self.tag())
        for code, size in sizes.items():
            if self.sampling == "under":
                wanted = min(size, min(sizes.values()) / self.ratio)
            else:
                wanted = max(size, max(sizes.values()) * self.ratio)
            rows = members[code]
            # Rows are repeated as evenly as can be, which adds less noise than free draws.
            each, extra = divmod(count := max(round(len(rows) * wanted / size), 1), len(rows))
            copies[rows] = each
            copies[random.choice(rows, extra, replace=False)] += 1
            found[target.classes[code]] = {"rows_in": len(rows), "rows_out": count}
        change = Change(drop=copies == 0) if self.sampling == "under" else Change(copies=copies)
        return Fit(Balanced(), findings={"classes": found}, change=change)

    def _size(self, rows: Batch, context: Context) -> float:
        weights = context.weights(rows) if self.weighted else None
        return len(rows) if weights is None else float(weights.sum())
