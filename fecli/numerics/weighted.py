"""Weights as numbers of copies."""

import numpy as np

from fecli.arrays import Floats, Ints

MOST_COPIES = 2_000_000  # beyond the rows themselves
FEW_COPIES = 50_000  # these cost so little that they are made even where there is another way


def copied_rows(weights: Floats, most: int = MOST_COPIES) -> Ints | None:
    """Each row's position, once for each copy. None if the copies are not whole, or too many."""
    if (weights % 1).any() or weights.sum() > len(weights) + most:
        return None
    return np.arange(len(weights)).repeat(weights.astype(np.intp))
