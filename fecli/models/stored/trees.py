"""Decision trees and forests."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.packed import Matrix, Packed


class DecisionTree(msgspec.Struct, frozen=True):
    """Only forks are nodes. A negative child, or root, is the complement of a row of `leaves`."""

    root: int
    columns: Ints
    thresholds: Floats
    children: Ints  # left, then right, for each fork
    leaves: Floats

    @classmethod
    def of(cls, tree: Any, values: Floats) -> "DecisionTree":
        """From scikit-learn's `tree_`, and the outputs of each of its nodes."""
        forks = tree.children_left >= 0
        leaves, leaf_rows = np.unique(values[~forks], axis=0, return_inverse=True)
        numbers = (np.cumsum(forks) - 1).astype(np.int32)
        numbers[~forks] = ~leaf_rows
        children = np.column_stack([tree.children_left, tree.children_right])[forks]
        columns = tree.feature[forks].astype(np.int32)
        return cls(int(numbers[0]), columns, tree.threshold[forks], numbers[children], leaves)

    def outputs(self, x: Floats) -> Floats:
        cells, width = x.ravel(), x.shape[1]
        ends = np.full(len(x), self.root, np.int32)
        rows = np.flatnonzero(ends >= 0)
        nodes = ends[rows]
        while len(rows):
            values = cells.take(rows * width + self.columns.take(nodes))
            goes_right = values > self.thresholds.take(nodes)
            ends[rows] = nodes = self.children.take(2 * nodes + goes_right)
            if (done := nodes < 0).any():
                rows, nodes = rows[~done], nodes[~done]
        return self.leaves.take(~ends, axis=0)


class Forest(msgspec.Struct, frozen=True, tag="forest"):
    """As recipes of format 1 hold a tree or a forest."""

    trees: Sequence[DecisionTree]
    gains: Floats  # each column's share of the fall in impurity

    def outputs(self, x: Matrix) -> Floats:
        # scikit-learn rounds to single precision before it compares with a threshold.
        rounded: Any = np.ascontiguousarray(to_single(Packed.of(x).dense()))
        total: Floats = sum((tree.outputs(rounded) for tree in self.trees), np.zeros((1, 1)))
        return total / len(self.trees)

    def importances(self) -> Floats:
        return self.gains


def to_single(x: Floats) -> Any:
    """Single precision, as trees take it, with what would overflow held at the limit."""
    limit = np.finfo(np.float32).max
    return np.clip(x, -limit, limit, out=np.empty_like(x, np.float32), casting="same_kind")
