"""Hashes of whole arrays, the same on every machine."""

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def scramble(bits: Hashes) -> Hashes:
    """SplitMix64's finish, in place: one to one, and every bit in affects every bit out."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits
