"""Linear models."""

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.models.linear import Linear, softmax
from fecli.models.packed import Matrix, Packed
from fecli.numerics.products import steady_product


class LinearModel(msgspec.Struct, frozen=True):
    linear: Linear
    is_logit: bool = False  # whether the margins are log odds, which give probabilities

    def outputs(self, x: Matrix) -> Floats:
        return self.linear.probabilities(x) if self.is_logit else self.linear.outputs(x)

    def importances(self) -> Floats:
        sizes: Floats = np.linalg.norm(self.linear.coefficients, axis=1)
        return sizes

    def stored(self) -> "StoredLinear":
        return StoredLinear(self.linear, self.is_logit)


class StoredLinear(LinearModel, frozen=True, tag="formula"):
    """Slower, but the same to the last digit in whatever batch a row comes."""

    def outputs(self, x: Matrix) -> Floats:
        coefficients = self.linear.coefficients
        # A constant model may stand in for one whose matrix has missing values.
        rows = Packed.of(x).dense() if coefficients.any() else np.zeros((len(x), len(coefficients)))
        margins = steady_product(rows, coefficients)
        margins += self.linear.intercepts
        return softmax(margins) if self.is_logit else margins
