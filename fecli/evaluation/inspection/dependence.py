"""Partial dependence: the mean prediction when every row is given one value of a column."""

import numpy as np

from fecli.arrays import Ints
from fecli.data import Batch
from fecli.evaluation.inspection.permutation import Permutation
from fecli.evaluation.inspection.swaps import Swap, matrix_width
from fecli.pipeline.report import Json

_MOST_COLUMNS, _MOST_CLASSES, _MOST_CATEGORIES = 4, 6, 8
_QUANTILES = np.linspace(0.02, 0.98, 11)
_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 100, 10, 40_000  # for each point of a curve
_LEAST_SHARE = 1 / 3  # of the rows, that the categories shown must have between them


def partial_dependence(permutation: Permutation, importances: dict[str, float]) -> dict[str, Json]:
    """The report's `effects`, for the leading columns that have a range or common categories."""
    model, swapper, donors = permutation.model, permutation.swapper, permutation.donors
    inputs, grids = swapper.given.take(donors).original(), {}
    for name in sorted(importances, key=lambda name: -importances[name])[: 3 * _MOST_COLUMNS]:
        is_plain = name in model.prepared.pipeline.input and name not in swapper.entangled
        if is_plain and importances[name] > 0 and len((grid := _grid(inputs, name))[0]) > 1:
            grids[name] = grid
    if not (grids := dict(list(grids.items())[:_MOST_COLUMNS])):
        return {}
    swaps = [Swap(name, row) for name, (_, rows) in grids.items() for row in donors[rows].tolist()]
    size = min(max(_MOST_CELLS // matrix_width(model), _LEAST_ROWS), _MOST_ROWS)
    means = swapper.outputs(donors[:size], swaps).mean(axis=1)
    outputs = {0: "prediction"}
    if labels := model.learner.labels:
        shown = [1] if len(labels) == 2 else sorted(np.argsort(-means.std(axis=0))[:_MOST_CLASSES])
        outputs = {at: f"score_{labels[at]}" for at in shown}
    parts = np.split(means, np.cumsum([len(values) for values, _ in grids.values()]))
    return {
        name: {"values": values, "means": {n: part[:, at].tolist() for at, n in outputs.items()}}
        for (name, (values, _)), part in zip(grids.items(), parts, strict=False)
    }


def _grid(inputs: Batch, name: str) -> tuple[list[str] | list[float], Ints]:
    """Values of the column, and for each a row that has it."""
    if inputs.kind(name) == "text":
        categories = inputs.categories(name)
        common = np.argsort(-categories.counts, kind="stable")[:_MOST_CATEGORIES]
        common = common[categories.counts[common] > 1]
        if categories.counts[common].sum() < _LEAST_SHARE * categories.counts.sum():
            common = common[:0]
        rows = (categories.codes == common[:, None]).argmax(axis=1)
        return [categories.names[code] for code in common], rows
    values = inputs.numbers(name)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    rows = order[(_QUANTILES * len(order)).astype(np.intp)] if len(order) else order
    distinct, firsts = np.unique(values[rows], return_index=True)
    return distinct.tolist(), rows[firsts]
