"""Warns when one column's unit decides every distance."""

import numpy as np

from fecli.arrays import Floats
from fecli.errors import quote


def dominant_variance(columns: list[str], deviations: Floats) -> list[str]:
    """A warning if one column has nine tenths of all the variance."""
    if np.count_nonzero(deviations) < 2:
        return []
    if (share := 1 / np.square(deviations / deviations.max()).sum()) < 0.9:
        return []
    return [
        f"column {quote(columns[deviations.argmax()])} has {share:.0%} of all the variance, so it "
        "dominates the other columns. Add --standardize, or run fecli scale first."
    ]
