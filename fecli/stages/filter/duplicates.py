"""Drops the rows that repeat another."""

from typing import Annotated, Literal

import numpy as np

from fecli.data import Batch, Change, Context
from fecli.errors import UsageError
from fecli.options import column_list, option
from fecli.sampling.duplicates import find_duplicates
from fecli.stages.method import Fit, Learned, Method


class DistinctRows(Learned, frozen=True, tag="distinct-rows"):
    reads_verbatim = True
    only_drops = True

    columns: list[str]
    keeps_last: bool

    def reads(self) -> list[str]:
        return self.columns

    def needs_all_rows(self) -> bool:
        return True

    def apply(self, batch: Batch) -> Change:
        drop = np.zeros(len(batch), bool)
        sets = find_duplicates(batch, [name for name in self.columns if name in batch])
        if sets is not None:
            rows = np.flatnonzero(sets)[:: -1 if self.keeps_last else 1]
            drop[rows] = True
            drop[rows[np.unique(sets[rows], return_index=True)[1]]] = False
        return Change(drop=drop)


class Duplicates(Method, frozen=True, tag="duplicates"):
    """Keeps one of the rows that agree in all columns of -c.

    Cells are compared as values, so 1.0 is 1 and all missing values are alike. With --drop-rows,
    apply drops the repeats within its own input, which it then holds whole.
    """

    stage = "filter"
    picks_rows = True
    weighting = "needless"
    example = "flows.csv -t attack -c source,service"

    columns: Annotated[
        list[str], column_list("The columns to compare. By default, all but --exclude.", "-c")
    ] = []
    keep: Annotated[Literal["first", "last"], option("Which of the duplicate rows to keep.")] = (
        "first"
    )

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        asked = batch.name_set().expand(self.columns or ["*"], "--columns", batch.of_kind)
        names = [
            name for name, is_named in asked.items() if is_named or name not in context.exclude
        ]
        if not names:
            raise UsageError(
                "filter duplicates has no column to compare. Name some with --columns."
            )
        return Fit(DistinctRows(names, self.keep == "last"))
