"""A bounded number of positions, in rising order."""

import numpy as np

from fecli.arrays import Counts, Ints


def sample_rows(count: int, most: int, random: "np.random.Generator") -> Ints:
    """All the rows, or a sample of as many as allowed."""
    return np.arange(count) if count <= most else np.sort(random.choice(count, most, replace=False))


def largest_positions(sizes: Counts, most: int) -> Ints:
    """Where the largest sizes stand. Of equal ones, the earlier is taken."""
    return np.sort(np.argsort(-sizes, kind="stable")[:most])
