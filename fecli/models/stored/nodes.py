"""Many decision trees as a few flat arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints, Mask

LEAF = -1


class GrownTree(NamedTuple):
    """One tree as a library gives it, with an entry for each node and the root first."""

    columns: Ints  # LEAF for a leaf
    thresholds: NDArray[np.floating[Any]]
    missing_right: Mask
    left: Ints
    right: Ints
    values: NDArray[np.floating[Any]]  # a row for each node
    weights: Floats


def single_thresholds(thresholds: Floats) -> NDArray[np.float32]:
    """For a tree that compares single-precision values, rounding down changes no decision."""
    single = thresholds.astype(np.float32)
    return np.where(single > thresholds, np.nextafter(single, np.float32(-np.inf)), single)


class Coded(msgspec.Struct, frozen=True):
    """An array as its distinct rows and small codes, where that is shorter."""

    values: Floats
    codes: Ints | None = None

    @classmethod
    def of(cls, array: Any) -> "Coded":
        codes = np.zeros(len(array), np.intp)
        for column in array.T if array.ndim > 1 else [array]:
            distinct, ranks = np.unique(column, return_inverse=True)
            codes = np.unique(codes * len(distinct) + ranks, return_inverse=True)[1]
        values = np.empty((codes.max(initial=-1) + 1, *array.shape[1:]), array.dtype)
        values[codes] = array
        small = codes.astype(np.min_scalar_type(len(values)))
        return cls(values, small) if values.nbytes + small.nbytes < array.nbytes else cls(array)

    def expand(self) -> Floats:
        return self.values if self.codes is None else self.values.take(self.codes, axis=0)


class Nodes(msgspec.Struct, frozen=True, dict=True):
    """The roots, then all their children, and so on down.

    So the children of fork k are the nodes `count + 2k` (left) and `count + 2k + 1` (right). A row
    goes right if its value is over the fork's limit.
    """

    count: int  # of trees
    columns: Ints  # for each node; LEAF for a leaf
    thresholds: Coded  # for each fork; see `limits`
    missing_right: Ints  # for each fork, a bit: whether a missing value goes right
    leaves: Coded  # for each leaf, a row of outputs
    weights: Coded  # for each leaf, of the training rows that reached it

    @classmethod
    def of(cls, trees: Sequence[GrownTree]) -> "Nodes":
        sizes = [len(tree.columns) for tree in trees]
        level = roots = np.cumsum([0, *sizes[:-1]])
        whole = GrownTree(*map(np.concatenate, zip(*trees, strict=True)))
        children = np.column_stack([whole.left, whole.right]) + np.repeat(roots, sizes)[:, None]
        levels = []
        while len(level):
            levels.append(level)
            level = children[level[whole.columns[level] != LEAF]].ravel()
        order = np.concatenate(levels)
        columns = whole.columns[order]
        forks, leaves = order[columns != LEAF], order[columns == LEAF]
        return cls(
            len(trees),
            columns.astype(np.min_scalar_type(-int(columns.max()) - 2)),
            Coded.of(whole.thresholds[forks]),
            np.packbits(whole.missing_right[forks]).view(np.int8),
            *map(Coded.of, (whole.values[leaves], whole.weights[leaves])),
        )

    @cached_property
    def forks(self) -> Ints:
        return np.flatnonzero(self.columns != LEAF)

    def sends_missing_right(self) -> Mask:
        return np.unpackbits(self.missing_right.view(np.uint8), count=len(self.forks)).view(bool)

    def limits(self) -> Floats:
        """For each fork, the largest double that goes left."""
        thresholds = self.thresholds.expand()
        if thresholds.dtype == np.float64:
            return thresholds
        # These trees learned in single precision, so all that rounds to the threshold goes left.
        above = np.nextafter(thresholds, np.float32(np.inf))
        middle = (thresholds.astype(np.float64) + above) / 2
        return np.where(middle.astype(np.float32) == above, np.nextafter(middle, -np.inf), middle)

    def levels(self) -> list[tuple[Ints, Ints]]:
        """From the roots down: the forks of one depth, and their left children."""
        levels, start = [], 0
        while start < len(self.forks):
            stop = int(np.searchsorted(self.forks, self.count + 2 * start))
            levels.append((self.forks[start:stop], self.count + 2 * np.arange(start, stop)))
            start = stop
        return levels

    def owners(self) -> Ints:
        """The tree of each node."""
        owners = np.arange(len(self.columns))
        for forks, left in self.levels():
            owners[left] = owners[left + 1] = owners[forks]
        return owners

    def totals(self, of_leaves: Any) -> Any:
        """For each node, the sum over the leaves below it."""
        totals = np.zeros((len(self.columns), *of_leaves.shape[1:]), of_leaves.dtype)
        totals[self.columns == LEAF] = of_leaves
        for forks, left in reversed(self.levels()):
            totals[forks] = totals[left] + totals[left + 1]
        return totals

    def means(self) -> Floats:
        """Each node's mean output over its training rows. A path's steps explain a prediction."""
        weights = self.weights.expand().astype(np.float64)[:, None]
        means: Floats = self.totals(self.leaves.expand() * weights) / self.totals(weights)
        return means


class Cuts:
    """Each column's distinct limits. A value's rank among them settles all the column's forks."""

    def __init__(self, nodes: Nodes) -> None:
        self.columns, self.places = np.unique(nodes.columns[nodes.forks], return_inverse=True)
        self.limits: list[Floats] = []
        self.ranks = np.empty(len(nodes.forks), np.intp)  # a row of higher rank goes right
        limits = nodes.limits()
        for place in range(len(self.columns)):
            forks = np.flatnonzero(self.places == place)
            distinct, self.ranks[forks] = np.unique(limits[forks], return_inverse=True)
            self.limits.append(np.append(distinct, np.inf))

    def rank(self, x: Floats) -> Ints:
        """A row for each column in use. A missing value has the rank `len(limits)`, above all."""
        ranks = np.empty((len(self.columns), len(x)), np.intp)
        for place, (column, limits) in enumerate(zip(self.columns, self.limits, strict=True)):
            ranks[place] = _search(limits, np.ascontiguousarray(x[:, column]))
        return ranks


def _search(limits: Floats, values: Floats) -> Ints:
    """`searchsorted`, but four times as fast: all values take each step at once, with no branch."""
    padded = np.full(1 << len(limits).bit_length(), np.inf)
    padded[: len(limits)] = limits
    ranks, step = np.zeros(len(values), np.intp), len(padded)
    while step := step // 2:
        ranks += step * ~(values <= padded[step - 1 :].take(ranks, mode="wrap"))
    return np.minimum(ranks, len(limits))
