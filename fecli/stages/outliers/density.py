"""Rows with few others near them."""

from functools import cached_property
from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Context
from fecli.errors import DataError, UsageError
from fecli.numerics.copies import Copies
from fecli.numerics.distance import DistanceName, DistancePower, minkowski_power
from fecli.numerics.neighbors import Neighbors
from fecli.options import option
from fecli.stages.common.space import NeighborCount, Space, Standardize
from fecli.stages.outliers.parts import distance_parts
from fecli.stages.outliers.reference import ReferenceMethod
from fecli.stages.outliers.rows import Detection, Detector, by_blocks, far_out


class Nearby(Detector, frozen=True):
    """Scores a row by its neighbours among stored rows. One that equals it is taken for itself."""

    points: Floats
    neighbors: int
    power: float

    @cached_property
    def search(self) -> Neighbors:
        return Neighbors(self.points, self.power)

    def judge(self, distances: Floats, rows: Ints) -> Floats:
        raise NotImplementedError

    def scores(self, x: Floats) -> Floats:
        return by_blocks(self.judge, *self.search.others(x, self.neighbors))

    def parts(self, x: Floats) -> Floats:
        return distance_parts(x, self.points, self.search.others(x, self.neighbors)[1], self.power)


class MeanDistance(Nearby, frozen=True, tag="mean-distance"):
    def judge(self, distances: Floats, rows: Ints) -> Floats:
        means: Floats = distances.mean(axis=1)
        return means


class CoreDistance(Nearby, frozen=True, tag="core-distance"):
    radii: Floats  # the eps at which each point becomes a core point

    def judge(self, distances: Floats, rows: Ints) -> Floats:
        """The least eps at which the row is a core point or within reach of one.

        A core point beyond the nearest few would need an eps that makes the row one itself.
        """
        border = np.maximum(distances, self.radii[rows]).min(axis=1)
        least: Floats = np.minimum(distances[:, -1], border)
        return least

    @cached_property
    def _dense(self) -> tuple[Floats, Neighbors]:
        points = self.points[self.radii <= np.quantile(self.radii, 0.9)]
        return points, Neighbors(points, self.power)

    def parts(self, x: Floats) -> Floats:
        """From points in dense places, as the few nearest may be odd in the same way."""
        points, search = self._dense
        return distance_parts(x, points, search.query(x, self.neighbors + 1)[1], self.power)


class LocalFactor(Nearby, frozen=True, tag="local-factor"):
    radii: Floats  # each point's distance to its last neighbour
    reaches: Floats  # each point's mean reachability distance, the inverse of its density

    def judge(self, distances: Floats, rows: Ints) -> Floats:
        reaches = _reaches(distances, self.radii[rows])
        factors: Floats = reaches * (1 / self.reaches[rows]).mean(axis=1)
        return factors


def _reaches(distances: Floats, radii: Floats) -> Floats:
    reaches: Floats = np.maximum(distances, radii).mean(axis=1)
    return reaches


class DistanceMethod(ReferenceMethod, frozen=True):
    distance: DistanceName = "euclidean"
    p: DistancePower = None
    standardize: Standardize = True

    def __post_init__(self) -> None:
        super().__post_init__()
        minkowski_power(self.distance, self.p)

    @property
    def power(self) -> float:
        return minkowski_power(self.distance, self.p)

    def place(self, batch: Batch, columns: list[str], context: Context) -> Space:
        return Space.fit(batch, columns, self.standardize)


class NeighborMethod(DistanceMethod, frozen=True):
    neighbors: NeighborCount = 20

    def fewest_rows(self) -> int:
        return self.neighbors + 1


def _stored(reference: Mask, copies: Copies, neighbors: int) -> Mask:
    """The reference rows, less the repeats that no search would reach."""
    return reference & (copies.ranks() <= neighbors)


class Knn(NeighborMethod, frozen=True, tag="knn"):
    """Rows of low density. The score is its inverse, the mean distance to the nearest rows.

    The cut-off is Q3 * (Q3 / Q1) ^ 2.5 of the scores, kept between 1 + 2 / sqrt(columns) and 10
    times Q3. A row with missing values is scored on the columns that it has. The recipe stores the
    rows.
    """

    term = "基于密度的检测"
    example = "houses.csv -t price -c area,lot,built --distance manhattan"

    def measure(self, space: Space, x: Floats, reference: Mask, context: Context) -> Detection:
        stored = _stored(reference, Copies.find(x), self.neighbors)
        detector = MeanDistance(x[stored], self.neighbors, self.power, space=space)
        scores = detector.scores(x)
        return Detection(detector, scores, far_out(scores[reference], space.width))


class Dbscan(DistanceMethod, frozen=True, tag="dbscan"):
    """DBSCAN's noise: rows that are not within --eps of a core row.

    A core row has --min-samples rows within --eps, itself counted. The score is the least eps at
    which a row is not noise. By default, eps is the cut-off of `knn` on the distances that make
    rows core rows. A row with missing values is scored on the columns that it has. The recipe
    stores the rows.
    """

    term = "基于密度的检测"
    example = "houses.csv -t price -c area,lot,built --eps 1"

    eps: Annotated[
        float | None, option("The radius, in standard deviations unless --no-standardize.", gt=0)
    ] = None
    min_samples: Annotated[
        int, option("The number of rows within --eps that make a core row, itself included.", ge=2)
    ] = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.eps and self.contamination:
            raise UsageError("--eps and --contamination both set the cut-off. Keep one.")

    def fewest_rows(self) -> int:
        return self.min_samples

    def measure(self, space: Space, x: Floats, reference: Mask, context: Context) -> Detection:
        if len(x) < self.min_samples:
            raise DataError(
                f"--min-samples is {self.min_samples}, so all {len(x)} rows would be noise. "
                "Lower it."
            )
        count = self.min_samples - 1
        stored = _stored(reference, Copies.find(x), count)
        points = x[stored]
        distances, rows = Neighbors(points, self.power).others(x, count)
        eps = self.eps or far_out(distances[reference, -1], space.width)
        radii = distances[stored, -1]
        detector = CoreDistance(points, count, self.power, radii, space=space)
        findings = {} if self.contamination else {"eps": eps}
        return Detection(detector, by_blocks(detector.judge, distances, rows), eps, findings)


class Lof(NeighborMethod, frozen=True, tag="lof"):
    """The local outlier factor: the density of a row's neighbours over its own.

    A row with over --neighbors repeats would be infinitely dense, so it counts as a neighbourhood
    of median size that holds them all. The cut-off is as for `knn`. A row with missing values is
    scored on the columns that it has. The recipe stores the rows.
    """

    example = "houses.csv -t price -c area,lot,built --contamination 0.02"

    def measure(self, space: Space, x: Floats, reference: Mask, context: Context) -> Detection:
        copies = Copies.find(x)
        stored = _stored(reference, copies, self.neighbors)
        points = x[stored]
        distances, rows = Neighbors(points, self.power).others(x, self.neighbors)
        radii = distances[stored, -1]
        ordinary = np.median(radii[radii > 0]) if radii.any() else 1.0
        crowding = np.maximum(copies.counts[copies.sets[stored]] / self.neighbors, 1)
        radii = np.where(radii > 0, radii, ordinary / crowding ** (1 / space.width))
        reaches = by_blocks(lambda near, at: _reaches(near, radii[at]), distances, rows)[stored]
        detector = LocalFactor(points, self.neighbors, self.power, radii, reaches, space=space)
        scores = by_blocks(detector.judge, distances, rows)
        return Detection(detector, scores, far_out(scores[reference], space.width))
