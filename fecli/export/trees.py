"""Decision trees as CASE expressions."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints, Mask
from fecli.export.arithmetic import slack
from fecli.export.terms import Term, case, term
from fecli.models.stored.nodes import LEAF, GrownTree, Nodes, single_thresholds
from fecli.models.stored.trees import DecisionTree


class _Subtree(NamedTuple):
    """The branches of one CASE, last first."""

    branches: list[tuple[Term, Term]]
    default: float
    nesting: int


class Trees:
    def __init__(self, nodes: Nodes, features: Sequence[Term], may_be_missing: Mask) -> None:
        self._nodes = nodes
        columns, limits = nodes.columns[nodes.forks], nodes.limits().copy()
        for column in np.unique(columns).tolist():
            own = columns == column
            limits[own] += slack(features[column], limits[own].tolist())
        self._features, self._may_be_missing = features, may_be_missing.tolist()
        arrays = (nodes.forks, columns, limits, nodes.sends_missing_right())
        self._forks = list(zip(*(each.tolist() for each in arrays), strict=True))
        self._owners = nodes.owners()

    def terms(self, values: Floats, chosen: Mask | None = None) -> list[Term]:
        """The chosen trees with these values in their leaves. Trees that give only 0 are left out.

        The deeper side of a fork goes on in the same CASE, so that a tree of n leaves is nested
        at most log2(n) deep.
        """
        nodes = self._nodes
        is_used = np.ones(len(self._owners), bool) if chosen is None else chosen[self._owners]
        leaves = np.flatnonzero(nodes.columns == LEAF)
        pairs = zip(leaves[is_used[leaves]].tolist(), values[is_used[leaves]].tolist(), strict=True)
        built = {node: _Subtree([], value, 0) for node, value in pairs}
        for fork in np.flatnonzero(is_used[nodes.forks])[::-1].tolist():
            node, column, limit, missing_right = self._forks[fork]
            left, right = (built.pop(nodes.count + 2 * fork + side) for side in (0, 1))
            if not left.branches and not right.branches and left.default == right.default:
                built[node] = left
                continue
            is_right = right.nesting < left.nesting
            inner, outer = (right, left) if is_right else (left, right)
            test = self._test(column, limit, is_right, missing_right == is_right)
            outer.branches.append((test, _finished(inner)))
            built[node] = outer._replace(nesting=max(outer.nesting, inner.nesting + 1))
        roots = (built[node] for node in sorted(built))
        return [_finished(each) for each in roots if each.branches or each.default]

    def _test(self, column: int, limit: float, is_right: bool, takes_missing: bool) -> Term:
        x, limit = self._features[column], min(limit, sys.float_info.max)
        test = x > limit if is_right else x <= limit
        return test | x.is_null if takes_missing and self._may_be_missing[column] else test


def _finished(tree: _Subtree) -> Term:
    return case(tree.branches[::-1], term(tree.default))


def nodes_of(trees: Sequence[DecisionTree]) -> Nodes:
    """The trees of a format 1 recipe, which round values to single precision."""
    return Nodes.of([_grown(tree) for tree in trees])


def _grown(tree: DecisionTree) -> GrownTree:
    forks = len(tree.columns)
    ends: Ints = tree.children.ravel().copy() if forks else np.array([tree.root])
    is_leaf = ends < 0
    values = np.vstack([np.zeros((forks, tree.leaves.shape[1])), tree.leaves[~ends[is_leaf]]])
    ends[is_leaf] = forks + np.arange(is_leaf.sum())

    def padded(of_forks: NDArray[Any], fill: int = 0) -> NDArray[Any]:
        return np.pad(of_forks[:forks], (0, len(values) - forks), constant_values=fill)

    return GrownTree(
        columns=padded(tree.columns, LEAF),
        thresholds=padded(single_thresholds(tree.thresholds)),
        missing_right=np.zeros(len(values), bool),
        left=padded(ends[::2]),
        right=padded(ends[1::2]),
        values=values,
        weights=np.ones(len(values)),
    )
