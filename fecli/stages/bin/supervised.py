"""Bins that follow the classes of the target."""

import math
from collections.abc import Callable
from typing import Annotated, ClassVar

import numpy as np

from fecli.arrays import Counts, Floats, Ints
from fecli.data import Batch, Context
from fecli.errors import quote
from fecli.numerics.moments import bounds
from fecli.numerics.tails import chi_square_critical
from fecli.options import option
from fecli.stages.bin.binner import EXACT, Binner, Cuts
from fecli.stages.bin.greedy import chimerge_cuts, mdlp_cuts
from fecli.stages.bin.optimal import cheapest_cuts, monotonic_cuts
from fecli.stages.bin.pre_bins import PreBins, total_entropy
from fecli.stages.common.out_of_fold import feature_target
from fecli.stages.method import Fit

BinLimit = Annotated[int | None, option("The maximum number of bins.", ge=2)]
MinSize = Annotated[float, option("The minimum size of a bin: a share, or a count.", ge=0)]


class Supervised(Binner, frozen=True):
    needs_two_classes: ClassVar[bool] = False
    pre_bins: ClassVar[int] = 500

    bins: BinLimit = None
    min_size: MinSize = 0.05

    def search(self, cells: PreBins, least_rows: int) -> Ints:
        """The cells that begin a bin, the first aside."""
        raise NotImplementedError

    def cutter(
        self, batch: Batch, columns: list[str], context: Context
    ) -> Callable[[Floats], Cuts]:
        target = feature_target(self, columns, context, "classification", self.needs_two_classes)
        labels = target.values(batch)
        members = [np.flatnonzero(labels == code) for code in range(len(target.classes))]

        def cut(values: Floats) -> Cuts:
            cells = PreBins.of(values, members, self.pre_bins, batch.weights)
            if len(cells) == 1 or np.count_nonzero(cells.before[-1]) < 2:
                return Cuts(np.empty(0))
            size = self.min_size * (cells.before[-1].sum() if self.min_size < 1 else 1)
            starts = self.search(cells, max(math.ceil(size - 1e-9), 1))
            return Cuts(cells.edges[starts - 1], cells.is_approximate)

        return cut

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        fit = super().fit(batch, columns, context)
        target = context.need_target(self.tag())
        first, last = bounds(target.values(batch))
        if first == last:
            fit.warnings.append(
                f"the target {quote(target.name)} has rows of one class only, so each column "
                "becomes a single bin. Give more rows, or use the method frequency."
            )
        return fit


class ChiMerge(Supervised, frozen=True, tag="chimerge"):
    """Merge the neighbouring bins of least chi-square, until all neighbours differ.

    It starts from a bin for each distinct value (500 pre-bins if there are over 2,000), and ends
    when every pair passes --alpha, with classes - 1 degrees of freedom, and at most --bins remain.
    Bins under --min-size then join their most similar neighbour.
    """

    term = "卡方分箱法"
    example = "flows.csv -t attack -c duration,packets --bins 5"

    alpha: Annotated[float, option("The significance level.", gt=0, lt=1)] = 0.05

    def search(self, cells: PreBins, least_rows: int) -> Ints:
        table = np.diff(cells.before[:, cells.totals > 0], axis=0)
        critical = chi_square_critical(self.alpha, table.shape[1] - 1)
        return chimerge_cuts(table, critical, self.bins or len(cells), least_rows)


class Entropy(Supervised, frozen=True, tag="entropy"):
    """The bins of least total class entropy, over all possible cuts.

    Dynamic programming finds the exact optimum. A column of over 2,000 distinct values is first cut
    into 500 pre-bins. A cut that gains nothing is not made.
    """

    term = "最小熵分箱法"
    example = "flows.csv -t attack -c duration,packets"

    bins: BinLimit = 5

    def search(self, cells: PreBins, least_rows: int) -> Ints:
        by_class, rows = np.ascontiguousarray(cells.before.T), cells.before.sum(axis=1)

        def cost(ends: Ints) -> Floats:
            def within(before: Counts) -> Counts:
                return before[ends, None] - before[: ends[-1]]

            sizes = within(rows)
            bits = total_entropy(sizes, map(within, by_class))
            return np.where(sizes >= least_rows, bits, np.inf)

        most = max(int(rows[-1]) // least_rows, 1)
        return cheapest_cuts(cost, len(cells), min(self.bins or most, most))


class Mdlp(Supervised, frozen=True, tag="mdlp"):
    """Fayyad and Irani's recursive cuts: each must pass the minimum description length test.

    With --bins, the cuts of greatest gain come first. A column of over 2,000 distinct values is
    first cut into 2,000 pre-bins. A column that says nothing about the target gets one bin.
    """

    example = "flows.csv -t attack -c duration,packets"
    pre_bins = EXACT

    min_size: MinSize = 0.0

    def search(self, cells: PreBins, least_rows: int) -> Ints:
        return mdlp_cuts(cells.before, self.bins or len(cells), least_rows)


class Monotonic(Supervised, frozen=True, tag="monotonic"):
    """The bins of greatest information value whose event rate only rises or only falls.

    It needs two classes. Dynamic programming finds the exact optimum. A column of over 2,000
    distinct values is first cut into 200 pre-bins.
    """

    example = "flows.csv -t attack -c duration,packets --labels woe"
    needs_two_classes = True
    pre_bins = 200

    def search(self, cells: PreBins, least_rows: int) -> Ints:
        return monotonic_cuts(cells.before, cells.totals, self.bins, least_rows)
