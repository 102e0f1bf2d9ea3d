"""A reduction's part of the report."""

from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Context
from fecli.numerics.picks import largest_positions
from fecli.parallel import ordered_map
from fecli.stages.reduce.projection import Projection

_MOST_AXES, _MOST_LOADINGS, _MOST_CLASSES = 50, 100, 10
_GRID = 20
_BLOCK_ROWS = 1 << 15


def describe(
    projection: Projection, loadings: Floats, shares: Floats, batch: Batch, context: Context
) -> dict[str, Any]:
    """`shares` has the share of variance of every axis, kept or not."""
    shown = zip(projection.outputs[:_MOST_AXES], loadings, strict=False)
    findings = {
        "explained_variance_ratio": shares[: len(loadings)],
        "scree": shares,
        "loadings": {axis: _largest(projection.columns, row) for axis, row in shown},
        "projection": _density(projection.first(2), batch, context),
    }
    is_cut = len(loadings) > _MOST_AXES or len(projection.columns) > _MOST_LOADINGS
    return findings | ({"loadings_total": loadings.size} if is_cut else {})


def _largest(columns: list[str], loadings: Floats) -> dict[str, float]:
    largest = largest_positions(np.abs(loadings), _MOST_LOADINGS)
    return {columns[index]: float(loadings[index]) for index in largest}


def _density(plane: Projection, batch: Batch, context: Context) -> dict[str, Any]:
    """The rows counted on a grid, as [bin on each axis..., count] for the cells that have some."""
    parts = (batch.take(slice(at, at + _BLOCK_ROWS)) for at in range(0, len(batch), _BLOCK_ROWS))
    points = np.hstack(list(ordered_map(plane.coordinates, parts)))
    edges = [np.linspace(axis.min(), axis.max(), _GRID + 1) for axis in points]
    shape = (_GRID,) * len(points)
    cells = np.ravel_multi_index([_bins(axis) for axis in points], shape)
    counts = {}
    for label, rows in _classes(batch, context).items():
        grid = np.bincount(cells[rows], minlength=np.prod(shape)).reshape(shape)
        counts[label] = np.column_stack([np.argwhere(grid), grid[grid > 0]])
    return {"axes": plane.outputs, "edges": edges, "counts": counts}


def _bins(axis: Floats) -> Ints:
    bins: Ints = ((axis - axis.min()) / (np.ptp(axis) or 1) * _GRID).astype(np.intp)
    return bins.clip(max=_GRID - 1)


def _classes(batch: Batch, context: Context) -> dict[str, Mask]:
    """The rows of each of the largest classes, and the rest together."""
    target = context.target
    if target is None or target.task != "classification":
        return {"all": np.ones(len(batch), bool)}
    labels = target.values(batch)
    sizes = np.bincount(labels[~np.isnan(labels)].astype(np.intp))
    largest = largest_positions(sizes, _MOST_CLASSES)
    classes = {target.classes[code]: labels == code for code in largest}
    classes["(other)"] = ~np.isin(labels, largest)
    return {label: rows for label, rows in classes.items() if rows.any()}
