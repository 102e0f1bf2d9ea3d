"""Keeps the rows for which a formula is true."""

from typing import Annotated

import numpy as np

from fecli.data import Batch, Categories, Change, Context
from fecli.errors import DataError, UsageError
from fecli.options import option
from fecli.stages.derive.formula import Assignment, Assignments
from fecli.stages.derive.operations import FormulaError
from fecli.stages.derive.parser import parse
from fecli.stages.method import Fit, Learned, Method


class Condition(Learned, frozen=True, tag="condition"):
    only_drops = True

    test: Assignment

    def reads(self) -> list[str]:
        return list(dict.fromkeys(self.test.columns.values()))

    def verbatim(self) -> list[str]:
        return Assignments([self.test]).verbatim()

    def apply(self, batch: Batch) -> Change:
        if any(name not in batch for name in self.reads()):
            return Change()  # it tests the target, which new rows need not have
        result = self.test.evaluate(batch, "--where")
        if isinstance(result, Categories):
            raise DataError("--where gives text, not true or false. Compare it, as in x == 'a'.")
        is_unknown = np.isnan(result)
        change = Change(drop=is_unknown | (result == 0))
        change.totals["unknown"] = int(np.count_nonzero(is_unknown))
        return change


class Where(Method, frozen=True, tag="where"):
    """Keeps the rows for which --where is true. It is a formula, as in derive.

    A row for which a missing value makes it unknown is dropped too: add 'or is_missing(x)' to keep
    it. It may read the target. Test rows are all kept, and apply drops only with --drop-rows.
    """

    stage = "filter"
    picks_rows = True
    weighting = "needless"
    example = "flows.csv -t attack --where 'packets > 5 and protocol != \"icmp\"'"

    where: Annotated[
        str, option("The condition that a row must meet to be kept.", metavar="FORMULA")
    ]

    def __post_init__(self) -> None:
        try:
            parse(self.where)
        except FormulaError as error:
            raise UsageError(f"--where: {error}") from None

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        learned = Condition(Assignment.among(batch.name_set(), "where", self.where, "--where"))
        batch.load(learned.reads())
        return Fit(learned, change=learned.apply(batch))
