"""One fill for each column."""

import numpy as np

from fecli.numerics.moments import quantiles
from fecli.stages.columnwise import ColumnFit, Columnwise, Rule, fit_each
from fecli.stages.method import ColumnMethod, Fit
from fecli.table.batch import Batch
from fecli.table.change import Change, Values
from fecli.table.choosing import FEATURES
from fecli.table.context import Context


class Fill(Rule, frozen=True):
    value: float | str

    def apply(self, batch: Batch, name: str) -> Change:
        gaps = batch.missing(name)
        counts = {name: {"filled": int(np.count_nonzero(gaps))}}
        if not gaps.any():
            return Change(counts=counts)
        filled: Values
        if isinstance(self.value, str):
            filled = batch.levels(name).put(gaps, 0, [self.value])
        else:
            filled = np.where(gaps, self.value, batch.numbers(name))
        return Change(edited={name: filled}, counts=counts)


class Fills(Columnwise[Fill], frozen=True, tag="fills"):
    pass


class Auto(ColumnMethod, frozen=True, tag="auto"):
    """The median. For text, the mode if at most 5% is missing, else a level `missing`."""

    kinds = FEATURES
    example = "houses.csv -t price"

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        def fit_column(name: str) -> ColumnFit[Fill]:
            value: float | str
            if batch.kind(name) == "number":
                value = float(quantiles(batch.numbers(name), [0.5])[0])
            else:
                levels = batch.levels(name)
                is_rare = levels.missing.mean() <= 0.05
                value = levels.names[levels.counts.argmax()] if is_rare else "missing"
            return ColumnFit(Fill(value), {"fill": value})

        return fit_each(Fills, batch, columns, fit_column)
