"""A matrix product in which a row's result does not depend on the rows beside it."""

import numpy as np

from fecli.arrays import Floats


def steady_product(rows: Floats, weights: Floats) -> Floats:
    """`rows @ weights`. BLAS is quicker, but its last digit depends on where a row stands."""
    product: Floats = np.einsum("ij,kj->ik", np.ascontiguousarray(rows), weights.T.copy())
    return product
