"""Makes a weight of k act as k copies of the row, for any method, or else stops."""

from dataclasses import replace

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context
from fecli.data.weights import made_weights, row_weights, weight_columns
from fecli.errors import DataError, UsageError, quote
from fecli.numerics.weighted import FEW_COPIES, MOST_COPIES, copied_rows
from fecli.stages.method import Fit, Method

_REMEDY = "Add --no-weighted (in YAML, weighted: false) to count its rows alike."
_LARGEST_WEIGHT = 2.0**53  # more rows than this cannot be counted


def fit_weighted(method: Method, batch: Batch, columns: list[str], context: Context) -> Fit:
    names = weight_columns(batch, context)
    if not names or method.weighting == "needless":
        return method.fit(batch.gather(columns), columns, context)
    if not method.weighted:
        return _fit_alike(method, batch, columns, context)
    if method.weighting in ("native", "either"):
        weights = _checked(batch, context)
        if method.weighting == "either" and (rows := copied_rows(weights, FEW_COPIES)) is not None:
            return _fit_copies(method, batch, rows, columns, context)
        rows = np.flatnonzero(weights)
        part = batch if len(rows) == len(batch) else batch.take(rows)
        fit = method.fit(part.weighed(weights[rows]).gather(columns), columns, context)
        return fit if part is batch else _for_all_rows(fit, batch, rows)
    if context.weight is None:
        fit = _fit_alike(method, batch, columns, context)
    else:
        rows = _copies(method, _checked(_without_made(batch), context), context.weight)
        fit = _fit_copies(method, batch, rows, columns, context)
    fit.warnings += [
        f"{method.title()} cannot use {quote(name)}, which an earlier step made. {_REMEDY}"
        for name in names
        if name != context.weight
    ]
    return fit


def _checked(batch: Batch, context: Context) -> Floats:
    """A row with no target needs no weight, and without one it counts for nothing."""
    counted = np.ones(len(batch), bool)
    if context.weight and context.target:
        read = batch.original()
        counted = ~((batch if context.weight in batch else read).missing(context.weight))
        counted |= ~np.isnan(context.target.values(read))
    weights = np.zeros(len(batch))
    weights[counted] = row_weights(batch if counted.all() else batch.take(counted), context)
    if not weights.any():
        raise DataError("--weight: no row has a weight over 0. Check the input.")
    if (largest := weights.max()) > _LARGEST_WEIGHT:
        raise DataError(f"--weight: {largest:g} is too large to sum. Scale the weights down.")
    return weights


def _copies(method: Method, weights: Floats, name: str) -> Ints:
    if method.weighting == "impossible":
        raise UsageError(
            f"{method.title()} goes by the order of rows, so it cannot weigh them by "
            f"{quote(name)}. {_REMEDY}"
        )
    if (rows := copied_rows(weights)) is None:
        raise DataError(
            f"{method.title()} learns from copies of the rows, so {quote(name)} must hold whole "
            f"numbers that add at most {MOST_COPIES:,} copies. {_REMEDY}"
        )
    return rows


def _without_made(batch: Batch) -> Batch:
    return batch.with_roles(dict.fromkeys(made_weights(batch), "diagnostic"))


def _fit_alike(method: Method, batch: Batch, columns: list[str], context: Context) -> Fit:
    """The columns of weights weigh nothing, and are still no features."""
    if context.weight is not None:
        batch = batch.with_roles({context.weight: "diagnostic"})
    alike = msgspec.structs.replace(context, weight=None)
    return method.fit(_without_made(batch).gather(columns), columns, alike)


def _fit_copies(
    method: Method, batch: Batch, rows: Ints, columns: list[str], context: Context
) -> Fit:
    return _for_all_rows(_fit_alike(method, batch.take(rows), columns, context), batch, rows)


def _for_all_rows(fit: Fit, batch: Batch, rows: Ints) -> Fit:
    """The rows that were learned from keep their training values. The others are replayed."""
    if fit.change is None:
        return fit
    return replace(fit, change=fit.learned.apply(batch).overlaid(rows, fit.change))
