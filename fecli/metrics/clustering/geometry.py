"""How tight clusters are, and how far apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.metrics.clustering.pairwise import AllPairs, Distances
from fecli.metrics.metric import NOT_NEGATIVE, SIGNED_UNIT, Metric, Undefined, ratio
from fecli.numerics.copies import Copies
from fecli.numerics.moments import unit_of
from fecli.numerics.picks import largest_positions

_MOST_PAIRED = 30  # the largest clusters, whose separation is reported pair by pair
_MOST_DESCRIBED = 500
_QUANTILES = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Geometry:
    """The distinct points of each cluster, in order of cluster."""

    points: Floats
    clusters: Ints  # from 0, none skipped
    copies: Floats  # the rows that each point stands for
    power: float
    unit: float  # the points were divided by it, so that their powers stay in range

    @classmethod
    def of(cls, points: Floats, clusters: Ints, copies: Floats | None, power: float) -> "Geometry":
        equal = Copies.find(np.column_stack([points, clusters]))
        order = np.argsort(clusters[equal.first], kind="stable")
        rows, counts = equal.first[order], np.bincount(equal.sets, copies)[order]
        unit = unit_of(points.min(), points.max())
        scaled = np.divide(points[rows], unit, order="C")
        return cls(scaled, clusters[rows], counts.astype(float), power, unit)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.clusters, self.copies).astype(np.float64)

    @cached_property
    def starts(self) -> Ints:
        return np.searchsorted(self.clusters, np.arange(len(self.sizes) + 1))

    @cached_property
    def centers(self) -> Floats:
        # About its first point, a cluster of one point has exactly that as its centre.
        firsts = self.points[self.starts[:-1]]
        offsets = self.points - firsts[self.clusters]
        return firsts + np.column_stack([self.means(column) for column in offsets.T])

    def largest(self, count: int) -> Ints:
        """These many clusters, in their own order."""
        return largest_positions(self.sizes, count)

    @cached_property
    def paired(self) -> Ints:
        return self.largest(_MOST_PAIRED)

    @cached_property
    def distances(self) -> Distances:
        self.need_clusters()
        return AllPairs(self.points, self.clusters, self.copies, self.power).measure(self.paired)

    @cached_property
    def silhouettes(self) -> Floats:
        """Each point's; 0 for a row that is alone in its cluster."""
        fellows = self.sizes[self.clusters] - 1
        inside, outside = self.distances.own / np.maximum(fellows, 1), self.distances.nearest
        larger = np.maximum(inside, outside)
        return np.where(fellows > 0, (outside - inside) / np.where(larger > 0, larger, 1), 0)

    def means(self, values: Floats) -> Floats:
        """By cluster."""
        return np.bincount(self.clusters, values * self.copies) / self.sizes

    def radii(self, power: float) -> Floats:
        """Each point's distance from its cluster's centre."""
        return _lengths(self.points - self.centers[self.clusters], power)

    def need_clusters(self) -> None:
        if len(self.sizes) < 2:
            raise Undefined("there are fewer than two clusters")
        if self.sizes.max() == 1:
            raise Undefined("every row is a cluster of its own")


def _lengths(vectors: Floats, power: float) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, power, axis=-1)
    return lengths


def silhouette(geometry: Geometry) -> float:
    return float(np.average(geometry.silhouettes, weights=geometry.copies))


def dunn(geometry: Geometry) -> float:
    distances = geometry.distances
    return ratio(distances.least_gap, distances.diameters.max(), "each cluster is a single point")


def davies_bouldin(geometry: Geometry) -> float:
    geometry.need_clusters()
    scatters, centers = geometry.means(geometry.radii(2)), geometry.centers

    def worst(cluster: int) -> float:
        apart = _lengths(centers - centers[cluster], 2)
        apart[cluster] = np.inf
        if not apart.all():
            raise Undefined("two clusters have the same centre")
        return float(((scatters + scatters[cluster]) / apart).max())

    return sum(map(worst, range(len(centers)))) / len(centers)


def calinski_harabasz(geometry: Geometry) -> float:
    geometry.need_clusters()
    sizes, centers = geometry.sizes, geometry.centers
    between = float(sizes @ _lengths(centers - sizes @ centers / sizes.sum(), 2) ** 2)
    within = float(geometry.copies @ geometry.radii(2) ** 2)
    freedom = float(sizes.sum() - len(sizes)) / (len(sizes) - 1)
    return ratio(between * freedom, within, "each cluster is a single point")


METRICS: tuple[Metric[Geometry], ...] = (
    Metric("silhouette", silhouette, "higher", SIGNED_UNIT),
    Metric("dunn", dunn, "higher", NOT_NEGATIVE),
    Metric("davies_bouldin", davies_bouldin, "lower", NOT_NEGATIVE),
    Metric("calinski_harabasz", calinski_harabasz, "higher", NOT_NEGATIVE),
)


def describe_clusters(geometry: Geometry, names: Sequence[str]) -> dict[str, Any]:
    """The report's `silhouette` by cluster and `separation` by pair, for the largest clusters."""
    means = geometry.means(geometry.silhouettes)
    radii = geometry.means(geometry.radii(geometry.power)) * geometry.unit
    fellows = np.maximum(geometry.sizes - 1, 1)
    compactness = geometry.means(geometry.distances.own) / fellows * geometry.unit

    def describe(cluster: int) -> dict[str, Any]:
        rows = slice(*geometry.starts[cluster : cluster + 2])
        values, copies = geometry.silhouettes[rows], geometry.copies[rows]
        shape = np.quantile(values, _QUANTILES, weights=copies, method="inverted_cdf")
        return {
            "size": int(geometry.sizes[cluster]),
            "silhouette": float(means[cluster]),
            "compactness": float(compactness[cluster]),
            "radius": float(radii[cluster]),
            "diameter": float(geometry.distances.diameters[cluster]) * geometry.unit,
            "quantiles": shape.tolist(),
        }

    def separate(pair: tuple[int, int]) -> dict[str, Any]:
        first, second = geometry.paired[list(pair)]
        apart = _lengths(geometry.centers[first] - geometry.centers[second], geometry.power)
        return {
            "first": names[first],
            "second": names[second],
            "separation": float(geometry.distances.between[pair]) * geometry.unit,
            "center_distance": float(apart) * geometry.unit,
        }

    return {
        "silhouette": {names[at]: describe(at) for at in geometry.largest(_MOST_DESCRIBED)},
        "separation": list(map(separate, combinations(range(len(geometry.paired)), 2))),
    }
