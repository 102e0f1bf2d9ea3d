"""ReliefF, and RReliefF for a numeric target (Robnik-Šikonja and Kononenko)."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Context
from fecli.numerics.distance import DistanceName, DistancePower, minkowski_power
from fecli.numerics.moments import mean_and_std
from fecli.numerics.neighbors import Neighbors
from fecli.options import option
from fecli.parallel import ordered_map
from fecli.stages.select.association import standardized
from fecli.stages.select.sampled import MaxRows, Sampled
from fecli.stages.select.selector import Merit, Ranking


@dataclass(frozen=True)
class Pairs:
    """Some rows, each with its neighbours and what a difference from each of them counts."""

    rows: Ints
    neighbors: Ints
    weights: Floats


@dataclass(frozen=True)
class Weight:
    score: float = 0.0
    error: float = 0.0  # standard
    difference: float = 0.0  # the mean over all pairs

    def beats(self, noise: "Weight") -> bool:
        """A column that seldom differs between near rows gains that much less by chance."""
        share = min(self.difference / (noise.difference or 1), 1)
        net = self.score - share * max(noise.score, 0)
        return net > 2 * math.hypot(self.error, share * noise.error)


class Relief(Sampled, frozen=True, tag="relief"):
    """ReliefF, which sees features that matter only together.

    A feature scores by differing between near rows of different classes, and agreeing between near
    rows of one class; a numeric target gets RReliefF. Two categories differ by 0 or 1, and two
    numbers by up to 1, which they reach at two standard deviations. Features that beat `chance`,
    the score of an added column of noise, by two standard errors rank first, and by default they
    are the ones kept. With --max-rows rows or more, the noise column also takes part in the search
    for neighbours.
    """

    term = "基于相似度的方法"
    example = "flows.csv -t attack --top 4"

    neighbors: Annotated[int, option("The number of neighbours from each class.", ge=1)] = 10
    samples: Annotated[int, option("Find the neighbours of at most this many rows.", ge=1)] = 2000
    max_rows: MaxRows = 20_000
    standardize: Annotated[bool, option("Standardise the columns to find near rows.")] = True
    distance: DistanceName = "euclidean"
    p: DistancePower = None

    def __post_init__(self) -> None:
        super().__post_init__()
        minkowski_power(self.distance, self.p)

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        target, random = self.target(context), context.random("select", "relief")
        # Shuffled, the first rows are a sample, and equally near rows come in no telling order.
        batch = batch.take(random.permutation(len(batch)))
        nominal = np.array([batch.kind(name) == "text" for name in columns])
        points = np.array([self._coordinates(batch, name) for name in columns]).T
        find, labels = (
            self._by_class if target.classes else self._by_numeric_target,
            target.values(batch),
        )
        # Rows of another class lie further off in every column, which lifts every score.
        # A search with a column of noise shows by how much.
        noise = random.normal(0, _deviation(points[:, ~nominal]), len(batch))
        probed = find(np.column_stack([points, noise]), np.append(nominal, False), labels)
        chance = _weigh(noise, False, probed)
        # The scores of a sample are estimates anyway, and not worth a second search.
        plain = probed if len(batch) >= self.max_rows else find(points, nominal, labels)

        def merit(at: int) -> Merit:
            weigh = partial(_weigh, points[:, at], nominal[at])
            is_real = weigh(probed).beats(chance)
            return Merit(weigh(plain).score, is_real, (is_real,))

        merits = ordered_map(merit, range(len(columns)))
        findings = {"chance": chance.score, "samples": len(plain.rows)}
        return Ranking(dict(zip(columns, merits, strict=True)), findings)

    def _coordinates(self, batch: Batch, name: str) -> Floats:
        if batch.kind(name) == "text":
            return np.where(batch.missing(name), np.nan, batch.categories(name).codes)
        values = batch.numbers(name)
        return standardized(values) if self.standardize else values

    def _nearest(self, points: Floats, nominal: Mask, queries: Floats) -> Ints:
        """One more than --neighbors, since a query may be among the points."""
        index = Neighbors(points, minkowski_power(self.distance, self.p), nominal)
        return index.query(queries, self.neighbors + 1)[1]

    def _by_class(self, points: Floats, nominal: Mask, labels: Floats) -> Pairs:
        """Near rows of a row's own class count -1 together, and the others 1, by class size."""
        _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        rows = np.flatnonzero(sizes[codes] > 1)[: self.samples]
        neighbors, weights = [], []
        for code, size in enumerate(sizes):
            members, is_own = np.flatnonzero(codes == code), codes[rows] == code
            near = members[self._nearest(points[members], nominal, points[rows])]
            counted = _others(near, rows, self.neighbors)
            share = np.where(is_own, -1, size / np.maximum(len(labels) - sizes[codes[rows]], 1))
            neighbors.append(near)
            weights.append(counted * (share / counted.sum(axis=1))[:, None])
        return Pairs(rows, np.hstack(neighbors), np.hstack(weights))

    def _by_numeric_target(self, points: Floats, nominal: Mask, numbers: Floats) -> Pairs:
        """A pair is a miss as far as its targets differ, and a hit as far as they agree."""
        rows = np.arange(min(len(points), self.samples))
        near = self._nearest(points, nominal, points[rows])
        near = near[_others(near, rows, self.neighbors)].reshape(len(rows), -1)
        misses = _differences(numbers, rows, near)
        hits = 1 - misses
        weights = misses / (misses.sum() or 1) - hits / (hits.sum() or 1)
        return Pairs(rows, near, weights * len(rows))


def _deviation(numbers: Floats) -> float:
    """The widest column's. Noise that is any wider would decide alone which rows are near."""
    return max((mean_and_std(column, ddof=0)[1] for column in numbers.T), default=0.0) or 1.0


def _others(near: Ints, rows: Ints, count: int) -> Mask:
    """The first `count` neighbours that are not the row itself."""
    others: Mask = near != rows[:, None]
    return others & (others.cumsum(axis=1) <= count)


def _differences(values: Floats, rows: Ints, near: Ints) -> Floats:
    """From 0 to 1. As shares of the range, a skewed column's would be tiny beside those of text."""
    distances = np.abs(values.take(near) - values[rows, None])
    differences: Floats = np.minimum(distances / (2 * mean_and_std(values, ddof=0)[1] or 1), 1)
    return differences


def _weigh(values: Floats, is_nominal: bool, pairs: Pairs) -> Weight:
    differences = _differences(values, pairs.rows, pairs.neighbors)
    if is_nominal:
        np.ceil(differences, out=differences)
    if (missing := np.isnan(differences)).all():
        return Weight()
    # The weights add up to 0, so centring changes no score, and lets a missing value count for
    # nothing.
    differences -= (typical := float(np.nanmean(differences)))
    differences[missing] = 0
    terms = differences * pairs.weights
    # Both rows of a pair add to the error: a rare class is the neighbour of every row.
    by_row, by_neighbor = terms.sum(axis=1), np.bincount(pairs.neighbors.ravel(), terms.ravel())
    scatter = sum(sums.var() * len(sums) for sums in (by_row, by_neighbor))
    return Weight(float(by_row.mean()), math.sqrt(scatter) / len(by_row), typical)
