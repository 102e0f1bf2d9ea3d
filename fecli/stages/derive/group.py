"""Statistics of each row's group, learned from the training rows."""

from itertools import groupby
from typing import Annotated

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data.batch import Batch
from fecli.data.change import Change
from fecli.data.levels import MISSING, UNSEEN, Vocabulary, distinct_codes
from fecli.data.roles import Context
from fecli.errors import UsageError
from fecli.numerics.distribution import run_starts
from fecli.numerics.moments import without_infinities
from fecli.options import option
from fecli.parallel import map_columns
from fecli.stages.common.out_of_fold import OutOfFold
from fecli.stages.derive.summaries import (
    USUAL_STATS,
    Stat,
    Summarizer,
    amounts_of,
    by_suffix,
    groups_of,
)
from fecli.stages.method import Fit, Learned, Output


class _Grouped:
    """The statistics of values by group. Each has a last entry for unseen groups."""

    def __init__(self, values: Floats, codes: Ints, groups: int) -> None:
        if not (known := ~np.isnan(values) & (codes >= 0)).all():
            values, codes = values[known], codes[known]
        self.values, self.codes, self.size = values, codes.astype(np.intp), groups + 1
        self.count = np.bincount(self.codes, minlength=self.size)
        self.sum = np.bincount(self.codes, values, self.size)

    def table(self, stats: list[Stat]) -> Floats:
        with np.errstate(all="ignore"):
            return without_infinities(np.array([getattr(self, stat) for stat in stats], np.float64))

    @property
    def mean(self) -> Floats:
        return np.append(self.sum[:-1] / self.count[:-1], self.sum.sum() / self.count.sum())

    @property
    def std(self) -> Floats:
        deviations = self.mean.take(self.codes)
        deviations -= self.values
        squares = np.bincount(self.codes, np.square(deviations, out=deviations), self.size)
        return np.sqrt(squares / np.where(self.count > 1, self.count - 1, np.nan))

    @property
    def min(self) -> Floats:
        return self._extreme(np.minimum, np.inf)

    @property
    def max(self) -> Floats:
        return self._extreme(np.maximum, -np.inf)

    @property
    def distinct(self) -> Ints:
        levels, codes = distinct_codes(self.values)
        pairs = np.sort(self.codes * len(levels) + codes)
        return np.bincount(pairs[run_starts(pairs)] // max(len(levels), 1), minlength=self.size)

    def _extreme(self, pick: np.ufunc, start: float) -> Floats:
        extremes = np.full(self.size, start)
        pick.at(extremes, self.codes, self.values)
        return extremes


class GroupTable(Learned, frozen=True, tag="group-table"):
    by: list[str]
    groups: Vocabulary
    outputs: list[str]
    table: Floats  # a line for each output; a column for each group, then one for unseen groups

    def reads(self) -> list[str]:
        return self.by

    def writes(self) -> dict[str, Output]:
        return dict.fromkeys(self.outputs, Output(self.by))

    def apply(self, batch: Batch) -> Change:
        codes = self.groups.codes(groups_of(batch, self.by))
        unseen = codes == UNSEEN
        figures = self.table.take(np.where(unseen, len(self.groups), codes), axis=1)
        figures[:, codes == MISSING] = np.nan
        change = Change(added=dict(zip(self.outputs, figures, strict=True)))
        change.totals["unseen"] = int(np.count_nonzero(unseen))
        return change


class Group(Summarizer, frozen=True, tag="group"):
    """NAME_STAT_by_KEY: a statistic of a column over the training rows of each --by group.

    std is the sample deviation. Without -c, count counts rows. A group that is new in apply has a
    count of 0, the overall mean, and no std, min or max; a gap in a key gives gaps. When -c names
    the target, training rows get out-of-fold values.
    """

    example = "flows.csv -t attack -c bytes_in --by source --stats mean,count"

    stats: Annotated[list[Stat], option("The statistics.")] = msgspec.field(
        default_factory=USUAL_STATS.copy
    )
    folds: Annotated[int, option("The number of folds, for the target.", ge=2)] = 5

    def __post_init__(self) -> None:
        if not (self.by and self.stats):
            raise UsageError("derive group needs --by, the columns of a group, and some --stats.")

    def statistics(self) -> list[Stat]:
        return list(dict.fromkeys(self.stats))

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        keys, plan = self.keys(batch, context), self.plan(batch, columns, context)
        groups, claim = groups_of(batch, keys), batch.name_set().claim
        outputs = {entry: claim(entry.stem + by_suffix(keys)) for entry in plan}
        stats = {name: [e.stat for e in run] for name, run in groupby(plan, lambda e: e.column)}

        def learn(name: str | None, rows: Ints | slice = slice(None)) -> Floats:
            values = amounts_of(batch, name, context.target)[rows]
            return _Grouped(values, groups.codes[rows], len(groups.names)).table(stats[name])

        table = np.concatenate(map_columns(learn, stats, len(batch)))
        learned = GroupTable(keys, Vocabulary(groups.names), list(outputs.values()), table)
        fit = Fit(learned, findings={"groups": len(groups.names)})
        if context.target and (target := context.target.name) in stats:
            out_of_fold = OutOfFold.of(self, batch, context, self.folds)
            figures = out_of_fold.look_up(groups.codes, lambda rows: _filled(learn(target, rows)))
            names = [output for entry, output in outputs.items() if entry.column == target]
            fit.change = learned.apply(batch)
            fit.change.added.update(zip(names, figures, strict=True))
        return fit


def _filled(table: Floats) -> Floats:
    """A group that the other folds lack is an unseen one."""
    return np.where(np.isnan(table), table[:, -1:], table)
