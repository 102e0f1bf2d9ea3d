"""Statistics of each row's group, learned from the training rows."""

from itertools import groupby
from typing import Annotated

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import MISSING, UNSEEN, Batch, Change, Context, Vocabulary
from fecli.errors import UsageError
from fecli.numerics.moments import mean_and_std, without_infinities
from fecli.options import option
from fecli.parallel import map_columns
from fecli.stages.common.groups import ADDITIVE, Groups
from fecli.stages.common.out_of_fold import OutOfFold
from fecli.stages.derive.summaries import (
    USUAL_STATS,
    Stat,
    Summarizer,
    by_suffix,
    groups_of,
    numbers_of,
)
from fecli.stages.method import Fit, Learned, Output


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

    std is the sample standard deviation. Without -c, count counts rows. A group that is new in
    apply has a count of 0, the overall mean and median, and no std, min or max; a missing key gives
    missing values. When -c names the target, training rows get out-of-fold values.
    """

    example = "flows.csv -t attack -c bytes_in --by source --stats mean,count"
    weighting = "native"

    stats: Annotated[list[Stat], option("The statistics to add.")] = msgspec.field(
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

        everywhere = Groups.of(groups.codes, len(groups.names), batch.weights)

        def learn(name: str | None, rows: Ints | None = None) -> Floats:
            values = numbers_of(batch, name, context.target)
            if rows is None:
                return _table(everywhere, values, stats[name])
            weights = None if batch.weights is None else batch.weights[rows]
            some = Groups.of(groups.codes[rows], len(groups.names), weights)
            return _table(some, values[rows], stats[name])

        table = np.concatenate(map_columns(learn, stats, len(batch)))
        learned = GroupTable(keys, Vocabulary(groups.names), list(outputs.values()), table)
        fit = Fit(learned, findings={"groups": len(groups.names)})
        if context.target and context.target.name in stats:
            target = context.need_target(self.title()).name
            out_of_fold = OutOfFold.of(self, batch, context, self.folds)
            figures = out_of_fold.look_up(groups.codes, lambda rows: _filled(learn(target, rows)))
            names = [output for entry, output in outputs.items() if entry.column == target]
            fit.change = learned.apply(batch)
            fit.change.added.update(zip(names, figures, strict=True))
        return fit


def _table(groups: Groups, values: Floats, stats: list[Stat]) -> Floats:
    """The last entry is for unseen groups, which have no rows but the overall mean and median."""
    table = np.array([np.append(groups.statistic(stat, values), np.nan) for stat in stats])
    for line, stat in zip(table, stats, strict=True):
        if stat in ADDITIVE:
            line[-1] = 0
        elif stat == "median" and len(groups.rows):
            whole = Groups.of(np.zeros(len(groups.rows), np.intp), 1, groups.weights)
            line[-1] = whole.statistic(stat, values.take(groups.rows))[0]
        elif stat == "mean" and (known := ~np.isnan(grouped := values.take(groups.rows))).any():
            weights = None if groups.weights is None else groups.weights[known]
            line[-1] = mean_and_std(grouped[known], weights=weights)[0]
    return without_infinities(table)


def _filled(table: Floats) -> Floats:
    """A group that the other folds lack is an unseen one."""
    return np.where(np.isnan(table), table[:, -1:], table)
