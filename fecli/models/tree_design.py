"""The design matrix for boosting: numbers as they are, and categories of any number."""

from collections.abc import Sequence

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Vocabulary
from fecli.models.design import CategoryInput, Design, Input, RawInput, TextInput
from fecli.models.packed import Packed
from fecli.numerics.picks import largest_positions
from fecli.sampling.splitter import Fold

_MOST_ONE_HOT = 8  # categories
_MOST_CLASSES = 12  # the commonest get a column of shares each
_PRIOR_ROWS = 2.0  # how hard a category's mean is drawn to the overall one


def tree_design(
    batch: Batch,
    columns: Sequence[str],
    y: Floats,
    labels: Sequence[str],
    weights: Floats | None,
    folds: Sequence[Fold],
) -> tuple[Design, Packed]:
    """The design, and the training rows' matrix, in which target means are out of fold."""
    batch.load(columns)
    means = _TargetMeans(y, labels, np.ones(len(y)) if weights is None else weights)
    design = Design([_fit_input(batch, name, means) for name in columns])
    x, owners = design.packed(batch), design.owners()
    for owner, each in enumerate(design.inputs):
        if isinstance(each, CategoryInput):
            places = np.flatnonzero(owners[x.places] == owner)[1:]
            codes = each.vocabulary.codes(batch.categories(each.name)).astype(np.intp)
            x.numbers[:, places] = means.out_of_fold(codes, len(each.table), folds)
    return design, x


class _TargetMeans:
    def __init__(self, y: Floats, labels: Sequence[str], weights: Floats) -> None:
        self.weights = weights / weights[weights > 0].mean()
        self.names, self._targets = ["mean"], y[:, None]
        if labels:
            counts = np.bincount(y.astype(np.intp), weights, len(labels))
            kept = largest_positions(counts, _MOST_CLASSES)
            kept = kept[1:] if len(labels) == 2 else kept
            self.names = [f"share of {labels[code]}" for code in kept]
            self._targets = (y[:, None] == kept).astype(np.float64)
        self._prior = np.average(self._targets, axis=0, weights=weights)

    def table(self, codes: Ints, size: int, rows: Ints | slice = slice(None)) -> Floats:
        """A row for each code. Negative codes count from the end."""
        codes, weights = codes[rows] % size, self.weights[rows]
        residuals = (self._targets[rows] - self._prior).T
        sums = np.column_stack([np.bincount(codes, each * weights, size) for each in residuals])
        means: Floats = sums / (np.bincount(codes, weights, size)[:, None] + _PRIOR_ROWS)
        return means + self._prior

    def out_of_fold(self, codes: Ints, size: int, folds: Sequence[Fold]) -> Floats:
        """A row that no fold holds out, such as the earliest, gets the overall mean."""
        means = np.tile(self._prior, (len(codes), 1))
        for fold in folds:
            means[fold.test] = self.table(codes, size, fold.train)[codes[fold.test]]
        return means


def _fit_input(batch: Batch, name: str, means: _TargetMeans) -> Input:
    if batch.kind(name) != "text":
        return RawInput(name)
    categories = batch.categories(name)
    vocabulary = Vocabulary(list(categories.names))
    if len(vocabulary) <= _MOST_ONE_HOT:
        return TextInput(name, vocabulary)
    size = len(vocabulary) + 2
    # A new category is like one that a single training row has.
    counts = np.maximum(
        np.bincount(categories.codes.astype(np.intp) % size, means.weights, size), 1
    )
    table = np.column_stack([counts, means.table(categories.codes.astype(np.intp), size)])
    return CategoryInput(name, vocabulary, ["count", *means.names], table)
