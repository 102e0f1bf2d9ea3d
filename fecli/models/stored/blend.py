"""A weighted sum of models' raw scores, and the linear model that stands beside trees in it."""

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.linear import BLOCK_CELLS, Linear
from fecli.models.packed import Matrix, Packed
from fecli.models.stored.ensembles import BoostedTrees, outputs_of
from fecli.numerics.products import steady_product


class Ramps(msgspec.Struct, frozen=True):
    """Terms that each hold one column of the matrix between two bounds.

    Several ramps of one column make a broken line. One with equal bounds marks missing values.
    """

    columns: Ints
    low: Floats
    high: Floats
    missing: Floats  # the term where its column has no value

    def terms(self, x: Floats) -> Floats:
        values = x[:, self.columns]
        return np.where(np.isnan(values), self.missing, values.clip(self.low, self.high))


class RampLinear(msgspec.Struct, frozen=True, tag="ramps"):
    ramps: Ramps
    linear: Linear  # a coefficient for each ramp and output
    gains: Floats  # each column's share of the variance of the raw scores
    means: list[float] = []  # of the terms in the training rows, from which effects are measured

    def raw_scores(self, x: Matrix) -> Floats:
        x, size = Packed.of(x), max(BLOCK_CELLS // len(self.ramps.columns), 256)
        blocks = (
            self.ramps.terms(x.dense(slice(at, at + size))) for at in range(0, len(x) or 1, size)
        )
        products = [steady_product(terms, self.linear.coefficients) for terms in blocks]
        return np.concatenate(products) + self.linear.intercepts


Member = BoostedTrees | RampLinear


class Blend(msgspec.Struct, frozen=True, tag="blend"):
    """The weighted sum of the members' raw scores, which mean what they do in `BoostedTrees`."""

    members: list[Member]
    # They add up to 1, but for trees that only correct the linear model's errors.
    weights: list[float]
    is_log: bool = False

    def raw_scores(self, x: Matrix) -> Floats:
        x = Packed.of(x).dense()
        scores = (
            w * each.raw_scores(x) for each, w in zip(self.members, self.weights, strict=True)
        )
        return sum(scores, np.zeros(1))

    def outputs(self, x: Matrix) -> Floats:
        return outputs_of(self.raw_scores(x), self.is_log)

    def describe(self) -> list[dict[str, object]]:
        return [
            {"model": "boosting", "weight": weight, "trees": each.nodes.count}
            if isinstance(each, BoostedTrees)
            else {"model": "linear", "weight": weight, "terms": len(each.ramps.columns)}
            for each, weight in zip(self.members, self.weights, strict=True)
        ]

    def importances(self) -> Floats:
        gains: Floats = np.array(self.weights) @ np.array([each.gains for each in self.members])
        return gains
