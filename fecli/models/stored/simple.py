"""Polynomials, naive Bayes and cluster centres."""

from itertools import combinations_with_replacement

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.models.linear import BLOCK_CELLS, softmax
from fecli.models.packed import Matrix, Packed
from fecli.models.stored.linear import StoredLinear


class StoredPolynomial(msgspec.Struct, frozen=True, tag="polynomial"):
    degree: int
    formula: StoredLinear  # in the columns, then in their products of two, and so on

    def outputs(self, x: Matrix) -> Floats:
        x = Packed.of(x)
        factors = [
            np.array(list(combinations_with_replacement(range(x.width), degree)))
            for degree in range(1, self.degree + 1)
        ]
        size = max(BLOCK_CELLS // sum(map(len, factors)), 16)
        blocks = (x.dense(slice(at, at + size)) for at in range(0, len(x) or 1, size))
        terms = (np.hstack([block[:, each].prod(axis=2) for each in factors]) for block in blocks)
        return np.concatenate([self.formula.outputs(each) for each in terms])

    def importances(self) -> None:
        return None


class GaussianClasses(msgspec.Struct, frozen=True, tag="gaussians"):
    """Naive Bayes. Each array has a row for each class."""

    means: Floats
    variances: Floats
    log_priors: Floats

    def outputs(self, x: Matrix) -> Floats:
        squares = _squared_distances(x, self.means, self.variances)
        return softmax(self.log_priors - (squares + np.log(self.variances).sum(axis=1)) / 2)

    def importances(self) -> None:
        return None


class Centers(msgspec.Struct, frozen=True, tag="centers"):
    """The output is the number of the nearest centre."""

    centers: Floats

    def outputs(self, x: Matrix) -> Floats:
        squares = _squared_distances(x, self.centers, np.ones_like(self.centers))
        nearest: Floats = squares.argmin(axis=1, keepdims=True).astype(np.float64)
        return nearest

    def importances(self) -> None:
        return None


def _squared_distances(x: Matrix, centers: Floats, variances: Floats) -> Floats:
    """A column at a time, so that a row's sum does not depend on the shape of its batch."""
    squares = np.zeros((len(centers), len(x)))
    for at, column in enumerate(Packed.of(x).dense().T):
        distances = np.clip(column - centers[:, at, None], -1e100, 1e100)
        squares += distances**2 / variances[:, at, None]
    return squares.T.copy()
