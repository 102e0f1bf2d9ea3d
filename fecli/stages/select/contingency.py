"""Filters that count a feature's categories or bins against the target's."""

import math
from typing import Annotated

import numpy as np

from fecli.arrays import Counts, Floats, Ints
from fecli.data import Batch, Categories, Context, Values
from fecli.numerics import counts
from fecli.numerics.moments import sorted_with_weights
from fecli.numerics.tails import chi_square_log_tail
from fecli.options import option
from fecli.stages.select.information import freedom, mutual_information, net_information
from fecli.stages.select.selector import ALPHA, Alpha, Merit, Ranking, Supervised


class TableFilter(Supervised, frozen=True):
    weighting = "native"

    bins: Annotated[
        int, option("Numbers with more distinct values are cut into this many bins.", ge=2)
    ] = 10

    def merit(self, table: Counts) -> Merit:
        """The table has a column for each class, and its last row counts the missing values."""
        raise NotImplementedError

    def target_bins(self) -> int:
        return self.bins

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        target, weights = self.target(context), batch.weights
        classes = _codes(target.values(batch), len(target.classes) or self.target_bins(), weights)

        def merit(name: str) -> Merit:
            codes = _codes(batch.values(name), self.bins, weights)
            return self.merit(counts.contingency(*codes, *classes, weights))

        return Ranking.of_each(batch, columns, merit)


def _codes(values: Values, bins: int, weights: Floats | None) -> tuple[Ints, int]:
    """Each row's category or equal-frequency bin, and how many there are."""
    if isinstance(values, Categories):
        return values.codes, len(values.names)
    values = values.astype(float, copy=False)
    ordered, weights = sorted_with_weights(values, weights)
    rises = ordered[1:] > ordered[:-1]
    has_few = np.count_nonzero(rises) < bins  # then each value is a bin of its own
    edges = ordered[1:][rises] if has_few else counts.sorted_frequency_edges(ordered, bins, weights)
    return counts.bin_codes(values, edges), len(edges) + 1


class MutualInfo(TableFilter, frozen=True, tag="mutual-info"):
    """Mutual information with the target, in nats; numbers are binned by frequency.

    `score` is that of the rows that have a value. The rank goes by `net`: the information of all
    rows, with missing values as one more category, minus what shuffled rows would give on average.
    This keeps noise with many categories, and nearly empty columns, from ranking high. Features
    that are over three standard deviations above chance rank first, and by default they are the
    ones kept.
    """

    term = "信息增益/互信息法"
    example = "flows.csv -t attack --top 5"

    def merit(self, table: Counts) -> Merit:
        net, is_real = net_information(table)
        return Merit(mutual_information(table[:-1]), is_real, (is_real, net), {"net": net})


class Chi2(TableFilter, frozen=True, tag="chi2"):
    """Pearson's test of independence from the target, with no continuity correction.

    Numbers are binned by frequency, and missing values are left out. `score` is the statistic. The
    rank goes by the logarithm of the p-value, which does not underflow. By default the features
    with a `p_value` of at most 0.05 are kept.
    """

    term = "卡方检验"
    example = "flows.csv -t attack --alpha 0.01"

    alpha: Alpha = None

    def merit(self, table: Counts) -> Merit:
        statistic, dof = counts.chi_square(table[:-1])
        log_p = chi_square_log_tail(statistic, dof)
        findings = {"p_value": math.exp(log_p), "log_p_value": log_p, "dof": dof}
        return Merit(statistic, log_p <= math.log(self.alpha or ALPHA), (-log_p,), findings)

    def has_own_cut(self) -> bool:
        return self.alpha is not None


class InformationValue(TableFilter, frozen=True, tag="iv"):
    """Information value: the sum of (share of positives - share of negatives) * weight of evidence.

    Numbers are binned by frequency, missing values are a bin, and half a row is added to each
    count. With more than two classes, each is compared with the rest and weighted by its size; a
    numeric target is cut at its median. The rank goes by `net`, the value minus what chance would
    give. By default a feature is kept if it scores at least 0.02 and is three standard deviations
    above chance.
    """

    example = "flows.csv -t attack"

    def target_bins(self) -> int:
        return 2

    def merit(self, table: Counts) -> Merit:
        sizes, rows = table.sum(axis=0), table.sum(axis=1)
        pairs = [np.column_stack([rows - own, own]) for own in table.T]
        value = float(np.average([counts.information_value(p) for p in pairs], weights=sizes))
        # Under independence, the value is about chi-square * (1 / positives + 1 / negatives).
        chance = freedom(pairs[0]) * (1 / sizes + 1 / (sizes.sum() - sizes))
        net, is_real = value - float(np.average(chance, weights=sizes)), net_information(table)[1]
        return Merit(value, is_real and value >= 0.02, (is_real, net), {"net": net})
