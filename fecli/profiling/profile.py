"""The profile of a whole table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fecli.data import Batch, Context, Target
from fecli.data.identifiers import is_identifier
from fecli.errors import UsageError
from fecli.parallel import map_columns
from fecli.profiling import findings
from fecli.profiling.columns import ColumnProfile, profile_column
from fecli.profiling.link import Link
from fecli.sampling.duplicates import find_duplicates
from fecli.stages.common.leaks import leaking

_MOST_LINK_ROWS = 50_000


@dataclass(frozen=True)
class Profile:
    columns: list[ColumnProfile]
    repeated_rows: int
    link_rows: int | None  # how many rows the links were measured on

    @classmethod
    def of(cls, batch: Batch, context: Context, patterns: Sequence[str] = ()) -> "Profile":
        """Of the columns that the patterns mean, or else of all. Excluded ones are left out."""
        roles = context.roles()
        included = [name for name in batch.names if roles.get(name) != "excluded"]
        asked = batch.name_set().expand(patterns, "--columns", batch.of_kind)
        names = [name for name in included if name in asked or not patterns]
        if not names:
            raise UsageError("no column is left to describe. Check --columns and --exclude.")
        batch.load(included)
        target = context.target
        link, leaks, link_rows = None, set(), None
        if target is not None:
            sample = _labelled_sample(batch, target, context.random("profile"))
            link, link_rows = Link(sample, target), len(sample)
            others = [name for name in names if name != target.name]
            leaks = set(leaking(sample, others, target, context.random("select", "leaks")))

        may_count = not all(is_identifier(batch, name) for name in included if name not in roles)

        def examine(name: str) -> ColumnProfile:
            column = profile_column(batch, name)
            if target and name == target.name:
                column.findings = dict(findings.of_target(batch, column, target))
            else:
                column.link = link.of(name) if link else None
                column.findings = dict(findings.of_feature(batch, column, name in leaks, may_count))
            return column

        columns = map_columns(examine, names, len(batch))
        has_key = any(column.distinct == len(batch) for column in columns)
        repeated = 0 if has_key else _count_repeats(batch, included)
        return cls(columns, repeated, link_rows)

    def describe(self) -> dict[str, Any]:
        columns = {column.name: column.describe() for column in self.columns}
        sample = {} if self.link_rows is None else {"link_rows": self.link_rows}
        return {"repeated_rows": self.repeated_rows, **sample, "columns": columns}

    def warnings(self) -> list[str]:
        """The findings that belong to no column."""
        if not self.repeated_rows:
            return []
        return [
            f"repeated rows: {self.repeated_rows:,} of {self.columns[0].rows:,} duplicate an "
            "earlier row. A shuffled split keeps copies together."
        ]


def _labelled_sample(batch: Batch, target: Target, random: "np.random.Generator") -> Batch:
    rows = np.flatnonzero(~np.isnan(target.values(batch)))
    if len(rows) > _MOST_LINK_ROWS:
        rows = np.sort(random.choice(rows, _MOST_LINK_ROWS, replace=False, shuffle=False))
    return batch.take(rows)


def _count_repeats(batch: Batch, names: list[str]) -> int:
    if (duplicates := find_duplicates(batch, names)) is None:
        return 0
    return int(np.count_nonzero(duplicates) - duplicates.max())
