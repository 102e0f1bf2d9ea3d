"""Warns when what was found looks less like errors than like a part of the data."""

import numpy as np

from fecli.arrays import Mask
from fecli.data import Batch, Context
from fecli.errors import listing


def excess_warnings(odd: Mask, batch: Batch, context: Context) -> list[str]:
    warnings = []
    if (share := odd.mean()) > 0.1:
        warnings.append(
            f"{share:.1%} of the rows are outliers, too many to be rare errors. "
            "Transform skewed columns first, or loosen the cut-off."
        )
    if share and (target := context.target) and target.task == "classification":
        labels = batch.original().categories(target.name)
        spared = np.bincount(labels.codes[~odd] + 1, minlength=len(labels.names) + 1)[1:]
        if lost := [labels.names[code] for code in np.flatnonzero(spared == 0)]:
            warnings.append(
                f"every row of the class {listing(lost)} is an outlier. "
                "It may be the signal: check before dropping or changing those rows."
            )
    return warnings
