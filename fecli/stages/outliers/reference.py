"""The rows that a detector learns from, in a table that has gaps or is large."""

from typing import Any

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.numerics.moments import quantiles
from fecli.stages.space import complete_if_enough, sample_rows


def reference_rows(x: Floats, fewest: int, usable: Mask | None = None) -> Mask:
    """The rows to learn from: those without gaps, if there are enough."""
    complete = np.asarray(~np.isnan(x).any(axis=1))
    return complete_if_enough(complete, np.ones(len(x), bool) if usable is None else usable, fewest)


def column_medians(x: Floats) -> Floats:
    return np.array([quantiles(column, [0.5])[0] for column in x.T])


def learning_rows(
    x: Floats, most: int, random: "np.random.Generator"
) -> tuple[Floats, dict[str, Any]]:
    """Rows without gaps for a learner that takes none, and a finding if they are a sample."""
    usable = reference_rows(x, 10)
    rows = x[np.flatnonzero(usable)[sample_rows(int(usable.sum()), most, random)]]
    if (gaps := np.isnan(rows)).any():
        rows = np.where(gaps, column_medians(x), rows)
    return rows, {"sampled_rows": most} if usable.sum() > most else {}
