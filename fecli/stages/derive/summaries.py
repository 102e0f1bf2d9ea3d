"""What `group` and `window` share: which statistic of which column, over rows alike in `--by`."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Categories, Context, Selection, Target, choose_columns
from fecli.data.selectors import FEATURES, NUMBERS
from fecli.errors import DataError, quote
from fecli.options import column_list
from fecli.stages.method import Columns, Method

Stat = Literal["count", "distinct", "sum", "mean", "median", "std", "min", "max"]
USUAL_STATS: list[Stat] = ["mean", "count", "std", "distinct"]
_FOR_TEXT = ("count", "distinct")


class Summary(msgspec.Struct, frozen=True, tag="summary"):
    stat: Stat
    column: str | None  # None counts rows

    @property
    def stem(self) -> str:
        return self.stat if self.column is None else f"{self.column}_{self.stat}"


class Summarizer(Method, frozen=True):
    stage = "derive"

    columns: Columns = []
    by: Annotated[list[str], column_list("The columns whose values make a group.")] = []

    def statistics(self) -> list[Stat]:
        raise NotImplementedError

    def counts_rows_only(self) -> bool:
        return not self.columns and self.statistics() == ["count"]

    def keys(self, batch: Batch, context: Context) -> list[str]:
        keys = list(batch.name_set().expand(self.by, "--by", batch.of_kind))
        context.refuse_target("--by", keys)
        batch.load(keys)
        return keys

    def choose(self, batch: Batch, context: Context) -> Selection | None:
        if self.counts_rows_only():
            return None
        stats = self.statistics()
        kinds = FEATURES if stats and set(stats) <= set(_FOR_TEXT) else NUMBERS
        chosen = choose_columns(batch, context, self.columns, kinds, FEATURES)
        keys = [] if self.columns else self.keys(batch, context)
        skipped = chosen.skipped | {name: "by" for name in keys if name in chosen.columns}
        return Selection([n for n in chosen.columns if n not in keys], skipped, chosen.warnings)

    def plan(self, batch: Batch, columns: list[str], context: Context) -> list[Summary]:
        stats = self.statistics()
        plan: list[Summary] = []
        if "count" in stats and not self.columns:
            stats.remove("count")
            plan.append(Summary("count", None))
        for name in columns:
            is_text = batch.kind(name) == "text" and not _is_two_classes(name, context.target)
            fitting = [stat for stat in stats if stat in _FOR_TEXT or not is_text]
            if stats and not fitting:
                raise _not_for_text(batch, name, stats[0])
            plan += [Summary(stat, name) for stat in fitting]
        planned = {summary.stat for summary in plan}
        unmet = [stat for stat in stats if stat not in planned]
        if unmet and self.statistics() != USUAL_STATS:
            raise _not_for_text(batch, columns[0], unmet[0])
        return plan


def _not_for_text(batch: Batch, name: str, stat: Stat) -> DataError:
    return DataError(
        batch.source.complaint(name)
        or f"column {quote(name)} holds text, which has no {stat}. "
        "Use --stats count or distinct, or a column of numbers."
    )


def by_suffix(keys: Sequence[str]) -> str:
    return "_by_" + "_".join(keys) if keys else ""


def groups_of(batch: Batch, keys: Sequence[str]) -> Categories:
    """Each row's group. Without keys all rows are one; a row with a missing key is in none."""
    if not keys:
        return Categories(np.zeros(len(batch), np.int32), [""])
    return batch.key(keys)


def numbers_of(batch: Batch, name: str | None, target: Target | None) -> Floats:
    """What is summarised: numbers, 0 and 1 for a target of two classes, or the codes of text."""
    if name is None:
        return np.zeros(len(batch))
    if target and _is_two_classes(name, target):
        return target.values(batch)
    if batch.kind(name) != "text":
        return batch.numbers(name)
    categories = batch.categories(name)
    return np.where(categories.missing, np.nan, categories.codes)


def _is_two_classes(name: str, target: Target | None) -> bool:
    return target is not None and target.name == name and target.is_binary
