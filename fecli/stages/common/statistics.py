"""What `events` and `aggregate` share: which statistics fit a column, and their values."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Literal

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data import MISSING, Batch, Categories, Values
from fecli.data.identifiers import is_identifier
from fecli.errors import DataError, quote
from fecli.numerics.moments import without_infinities
from fecli.parallel import map_columns
from fecli.stages.common.groups import Groups

Stat = Literal["count", "sum", "mean", "min", "max", "std", "median", "distinct", "mode"]
_FOR_TEXT = ("count", "distinct", "mode")
_USUAL: dict[str, list[Stat]] = {
    "number": ["sum", "mean", "min", "max"],
    "text": ["distinct", "mode"],
}


class Statistic(msgspec.Struct, frozen=True):
    stat: Stat
    column: str | None = None  # None counts rows

    @property
    def name(self) -> str:
        return self.stat if self.column is None else f"{self.column}_{self.stat}"

    def inputs(self, batch: Batch) -> Floats:
        """Numbers, or the codes of categories."""
        if self.column is None:
            return np.zeros(len(batch))
        values = batch.values(self.column)
        if isinstance(values, Categories):
            return np.where(values.missing, np.nan, values.codes)
        return batch.numbers(self.column)

    def result(self, figures: Floats, batch: Batch) -> Values:
        """One that was picked from the codes is a category again."""
        is_picked = self.stat in ("mode", "min", "max")
        values = batch.values(self.column) if self.column and is_picked else None
        if isinstance(values, Categories):
            codes = np.where(np.isnan(figures), MISSING, figures).astype(np.int32)
            return Categories(codes, values.names)
        return without_infinities(figures.astype(np.float64, copy=False))


def by_group(plan: Sequence[Statistic], batch: Batch, groups: Groups) -> list[Floats]:
    """Each statistic's figure for each group."""

    def of_column(run: list[Statistic]) -> Floats:
        return groups.statistics([each.stat for each in run], run[0].inputs(batch))

    runs = [list(run) for _, run in groupby(plan, lambda each: each.column)]
    return [line for table in map_columns(of_column, runs, len(batch)) for line in table]


def plan_statistics(
    batch: Batch, asked: Mapping[str, bool], stats: Sequence[Stat] | None, counts_rows: bool
) -> tuple[list[Statistic], dict[str, str]]:
    """Each statistic for the columns that it fits, and the columns passed over, with the reasons.

    `asked` says of each column whether it was named outright. Without `stats`, each gets the
    usual ones of its kind. With `counts_rows`, count is of rows and not of each column's values.
    """
    plan = [Statistic("count")] if stats is None or (counts_rows and "count" in stats) else []
    wanted = [stat for stat in dict.fromkeys(stats or []) if stat != "count" or not counts_rows]
    # Beside numbers, min and max are meant for those.
    only_text = all(is_named and batch.kind(name) == "text" for name, is_named in asked.items())
    for_text = (*_FOR_TEXT, "min", "max") if only_text else _FOR_TEXT
    skipped: dict[str, str] = {}
    for name, is_named in asked.items():
        kind = "number" if is_named and batch.kind(name) == "empty" else batch.kind(name)
        fitting = [each for each in wanted if kind == "number" or each in for_text]
        fitting = _USUAL.get(kind, []) if stats is None else fitting
        if kind == "mixed" or (is_named and wanted and not fitting):
            raise DataError(
                batch.source.complaint(name)
                or f"column {quote(name)} holds text, which has no {wanted[0]}. "
                "Use --stats count, distinct or mode, or a column of numbers."
            )
        if kind == "empty" or not fitting:
            skipped[name] = "all missing" if kind == "empty" else kind
        elif not is_named and is_identifier(batch, name):
            skipped[name] = "identifier"
        else:
            plan += [Statistic(stat, name) for stat in fitting]
    if unmet := [stat for stat in wanted if all(each.stat != stat for each in plan)]:
        raise DataError(f"--stats: no column has a {unmet[0]}. Name one that does with --columns.")
    return plan, skipped
