"""The rows that count, for a score and for a model: those with a target and some weight."""

import numpy as np

from fecli.arrays import Mask
from fecli.data import Batch, Context
from fecli.errors import DataError, quote

_LARGEST_WEIGHT = 2.0**512


def usable_rows(batch: Batch, context: Context) -> Batch:
    """Judged on the cells as they were read. A row with no target needs no weight."""
    if context.target is not None:
        batch = _only(batch, ~np.isnan(context.target.values(batch.original())))
    if (weights := context.weights(batch.original())) is None:
        return batch
    if (largest := weights.max(initial=0)) > _LARGEST_WEIGHT:
        raise DataError(f"--weight: {largest:g} is too large to sum. Scale the weights down.")
    return _only(batch, weights > 0)


def need_usable_rows(batch: Batch, context: Context) -> Batch:
    if len(rows := usable_rows(batch, context)):
        return rows
    wanted = [f"a value in {quote(context.target.name)}"] if context.target else []
    wanted += ["a weight over 0"] if context.weight else []
    raise DataError(f"no row has {' and '.join(wanted)}. Check the input.")


def _only(batch: Batch, rows: Mask) -> Batch:
    return batch if rows.all() else batch.take(rows)
