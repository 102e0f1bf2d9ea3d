"""Trees that are averaged, as in a forest, or added up, as in boosting."""

from functools import cached_property

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.linear import softmax
from fecli.models.packed import Matrix, Packed
from fecli.models.stored.bitmasks import MOST_LEAVES, Bitmasks
from fecli.models.stored.nodes import Nodes
from fecli.models.stored.walk import Walk

_MOST_MASKED_FORKS = 400_000  # each may take half a kilobyte of tables


class AveragedTrees(msgspec.Struct, frozen=True, dict=True, tag="averaged"):
    nodes: Nodes
    gains: Floats  # each column's share of the fall in impurity

    @cached_property
    def walk(self) -> Walk:
        return Walk(self.nodes)

    @cached_property
    def _values(self) -> Floats:
        return self.nodes.leaves.expand()

    def outputs(self, x: Matrix) -> Floats:
        walk, values = self.walk, self._values
        totals = np.zeros((len(x), values.shape[1]))
        for rows, _, leaves in walk.leaves(Packed.of(x).dense()):
            totals[rows] += values.take(leaves, axis=0)
        return totals / self.nodes.count

    def importances(self) -> Floats:
        return self.gains


class BoostedTrees(msgspec.Struct, frozen=True, dict=True, tag="boosted"):
    """An output's raw score is its intercept, plus `scale` times the sum of its trees' leaves.

    Several outputs are classes, whose probabilities are the softmax of the raw scores.
    """

    nodes: Nodes
    tree_outputs: Ints  # the output that each tree adds to
    intercepts: Floats
    scale: float
    gains: Floats  # each column's share of the fall in loss
    is_log: bool = False  # whether the raw score is the logarithm of a numeric prediction

    @cached_property
    def scorer(self) -> Bitmasks | Walk:
        forks = np.bincount(self.nodes.owners()[self.nodes.forks], minlength=1)
        if forks.max() < MOST_LEAVES and forks.sum() <= _MOST_MASKED_FORKS:
            return Bitmasks(self.nodes, self.tree_outputs)
        return Walk(self.nodes)

    def raw_scores(self, x: Matrix) -> Floats:
        x, totals = Packed.of(x).dense(), np.zeros((len(x), len(self.intercepts)))
        if isinstance(self.scorer, Bitmasks):
            self.scorer.add(x, totals)
        else:
            values = self.nodes.leaves.expand()[:, 0]
            for rows, tree, leaves in self.scorer.leaves(x):
                totals[rows, self.tree_outputs[tree]] += values.take(leaves)
        return totals * self.scale + self.intercepts

    def outputs(self, x: Matrix) -> Floats:
        return outputs_of(self.raw_scores(x), self.is_log)

    def importances(self) -> Floats:
        return self.gains


def outputs_of(raw: Floats, is_log: bool = False) -> Floats:
    """Probabilities from the raw scores of classes, or else numeric predictions."""
    if raw.shape[1] > 1:
        return softmax(raw.copy())
    return np.exp(raw) if is_log else raw
