"""Bins that look at the column alone."""

import math
from decimal import Decimal
from itertools import pairwise
from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context
from fecli.data.number_text import number_name
from fecli.errors import UsageError
from fecli.numerics.counts import frequency_edges
from fecli.numerics.distribution import Distribution
from fecli.numerics.moments import bounds, unit_of
from fecli.options import option
from fecli.stages.bin.binner import EXACT, Binner, Cuts
from fecli.stages.bin.optimal import cheapest_cuts
from fecli.stages.method import Fit

BinCount = Annotated[int, option("The maximum number of bins.", ge=2, le=100_000)]


class Frequency(Binner, frozen=True, tag="frequency"):
    """Bins of equal counts, cut at the quantiles.

    Ties stay together, so there may be fewer bins; an edge at the minimum moves up to the next
    value. In every method but threshold, bins are closed on the left; the outer two are open-ended.
    """

    term = "等频分箱"
    example = "flows.csv -t attack -c duration,packets --bins 5"

    bins: BinCount = 10

    def cut(self, values: Floats, weights: Floats | None) -> Cuts:
        return Cuts(frequency_edges(values, self.bins, weights))


class Width(Binner, frozen=True, tag="width"):
    """Bins of equal width, from the minimum to the maximum.

    Edges are rounded to 12 digits of that range, so that 0.3 falls where it should.
    """

    term = "等距分箱"
    example = "houses.csv -t price -c built --labels interval"

    bins: BinCount = 10

    def cut(self, values: Floats, weights: Floats | None) -> Cuts:
        low, high = (Decimal(repr(bound)) for bound in bounds(values))
        width, decimals = (high - low) / self.bins, 11 - (high - low).adjusted()
        edges = np.unique([round(float(low + width * i), decimals) for i in range(1, self.bins)])
        return Cuts(edges[edges > float(low)] if width else np.empty(0))


class Custom(Binner, frozen=True, tag="custom", kw_only=True):
    """Bins cut at --edges, and written as --bin-names if those are given."""

    term = "自定义分箱"
    example = "houses.csv -t price -c built --edges 1950,2000 --bin-names old,middle,new"

    edges: Annotated[list[float], option("The cut points between bins, in rising order.")]
    bin_names: Annotated[list[str], option("A name for each bin: one more than the edges.")] = []

    def __post_init__(self) -> None:
        if not self.edges or any(low >= high for low, high in pairwise(self.edges)):
            raise UsageError("--edges takes numbers that rise, such as --edges 18,40,65.")
        wanted = len(self.edges) + 1
        if self.bin_names and (len(self.bin_names) != wanted or not all(self.bin_names)):
            raise UsageError(
                f"--bin-names needs {wanted} names: --edges are the inner cuts, and the outer two "
                "bins are open-ended."
            )
        if self.bin_names and self.labels != "index":
            raise UsageError("--bin-names and --labels both say how bins are written. Keep one.")

    def cut(self, values: Floats, weights: Floats | None) -> Cuts:
        return Cuts(np.array(self.edges))

    def names(self, edges: Floats) -> list[str]:
        return self.bin_names or super().names(edges)


class Threshold(Binner, frozen=True, tag="threshold"):
    """1 above --threshold, else 0."""

    term = "二值化"
    example = "flows.csv -t attack -c failed_logins --threshold 2"

    threshold: Annotated[float, option("The largest value that becomes 0.")] = 0.0

    def cut(self, values: Floats, weights: Floats | None) -> Cuts:
        return Cuts(np.array([math.nextafter(self.threshold, math.inf)]))

    def names(self, edges: Floats) -> list[str]:
        edge = number_name(self.threshold)
        return [f"(-inf, {edge}]", f"({edge}, inf)"] if self.labels == "interval" else []

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        fit = super().fit(batch, columns, context)
        for findings in fit.columns.values():
            findings["edges"] = [self.threshold]  # as it was given, not the next float
        return fit


class KMeans(Binner, frozen=True, tag="kmeans"):
    """The ordered clusters of least squared error, cut midway between their centres.

    Dynamic programming finds the true optimum, with no random start. A column of over 2,000
    distinct values is first cut into pre-bins, and Lloyd's steps then refine the cuts on all
    values.
    """

    term = "基于k均值聚类分箱"
    example = "houses.csv -t price -c area --bins 4"

    bins: Annotated[int, option("The maximum number of bins.", ge=2, le=256)] = 10

    def cut(self, values: Floats, weights: Floats | None) -> Cuts:
        column = Distribution.of(values, weights)
        unit = unit_of(column.values[0], column.values[-1])
        column = Distribution(column.values / unit, column.counts)
        points = column.condensed(max(250, 4 * self.bins)) if len(column) > EXACT else column
        starts = cheapest_cuts(lambda ends: _squared_errors(points, ends), len(points), self.bins)
        counts = np.add.reduceat(points.counts, [0, *starts])
        centers = np.add.reduceat(points.values * points.counts, [0, *starts]) / counts
        edges = (centers[:-1] + centers[1:]) / 2
        if len(column) > EXACT:
            return Cuts(_refine(column, edges) * unit, is_approximate=True)
        # Between neighbouring floats, rounding could put the middle on the wrong side.
        lowest = np.nextafter(points.values[starts - 1], np.inf)
        return Cuts(edges.clip(lowest, points.values[starts]) * unit)


def _squared_errors(points: Distribution, ends: Ints) -> Floats:
    """Summed back from each bin's last value, so that a far outlier costs the others no digits."""
    back = np.arange(ends[-1])[::-1]
    weights = points.counts[back] * (back < ends[:, None])
    offsets = points.values[back] - points.values[ends - 1, None]
    pulls = weights * offsets
    squares, sums = (pulls * offsets).cumsum(axis=1), pulls.cumsum(axis=1)
    sizes = weights.cumsum(axis=1)
    return np.where(sizes > 0, squares - sums * sums / np.where(sizes > 0, sizes, 1), np.inf)[
        :, ::-1
    ]


def _refine(column: Distribution, edges: Floats) -> Floats:
    """Lloyd's steps, each of which costs a few binary searches."""
    middle = column.values[len(column) // 2]
    counts = np.append(0, column.counts.cumsum())
    sums = np.append(0, ((column.values - middle) * column.counts).cumsum())
    for _ in range(100):
        borders = np.concatenate([[0], column.values.searchsorted(edges), [len(column)]])
        if not (sizes := np.diff(counts[borders])).all():
            break
        centers = np.diff(sums[borders]) / sizes + middle
        edges, before = (centers[:-1] + centers[1:]) / 2, edges
        if (edges == before).all():
            break
    return edges
