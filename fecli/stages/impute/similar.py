"""The methods that fill from similar rows of the same table."""

from fecli.data import Batch, Context
from fecli.numerics.distance import DistanceName, DistancePower, minkowski_power
from fecli.stages.common.space import NeighborCount, Standardize
from fecli.stages.impute.donors import Donors
from fecli.stages.impute.filling import PredictingImputer
from fecli.stages.method import Fit


class DonorMethod(PredictingImputer, frozen=True):
    distance: DistanceName = "euclidean"
    p: DistancePower = None
    standardize: Standardize = True

    def __post_init__(self) -> None:
        minkowski_power(self.distance, self.p)

    def enlist(self, rows: Batch, columns: list[str], predictors: list[str], count: int) -> Fit:
        """These rows as donors, of which each missing value takes `count`."""
        power = minkowski_power(self.distance, self.p)
        donors = Donors.of(rows, columns, predictors, count, power, self.standardize)
        findings = {name: {"donors": int(donors.pool(name).sum())} for name in columns}
        return Fit(donors, findings, {"using": predictors})


class HotDeck(DonorMethod, frozen=True, tag="hot-deck"):
    """Copies from the most similar row that has the value. Similarity is as for `knn`.

    The recipe stores the rows.
    """

    term = "热平台填补"
    example = "houses.csv -t price --using town,area,rooms"

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        return self.enlist(batch, columns, self.predictors(batch, context), 1)


class Knn(DonorMethod, frozen=True, tag="knn"):
    """The mean of the nearest rows, weighted by inverse distance; for categories, their vote.

    Distance is measured on the predictors that the row has; two categories that differ are as far
    apart as their one-hot columns. Donors are the complete rows if there are 1,000 or they are a
    quarter of those that have the value, and otherwise all that have it. The search is exact, so
    with categorical or many predictors its time grows with the square of the rows. The recipe
    stores the rows.
    """

    term = "k均值填补"
    example = "houses.csv -t price --neighbors 3"

    neighbors: NeighborCount = 5

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        return self.enlist(batch, columns, self.predictors(batch, context), self.neighbors)
