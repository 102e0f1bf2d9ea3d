"""scikit-learn's trees and forests."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from fecli.arrays import Floats
from fecli.models.learners.estimators import Estimator
from fecli.models.packed import Matrix
from fecli.models.stored.ensembles import AveragedTrees
from fecli.models.stored.nodes import LEAF, GrownTree, Nodes, single_thresholds
from fecli.models.stored.trees import to_single
from fecli.models.target_scale import TargetScale
from fecli.parallel import THREADS


@dataclass(frozen=True)
class TreeEstimator(Estimator):
    expand: Callable[[Floats], Any] = to_single
    scale: TargetScale = field(default_factory=TargetScale)

    def fit(self, x: Floats, y: Floats, weights: Floats | None) -> Self:
        criterion = self.estimator.get_params().get("criterion")
        if self.classes or not (scale := TargetScale.of(y, criterion == "poisson")).is_needed:
            return super().fit(x, y, weights)
        # These two are in the units of the impurity.
        unit = scale.spread ** (1 if criterion in ("poisson", "absolute_error") else 2)
        for name in ("ccp_alpha", "min_impurity_decrease"):
            if value := getattr(self.estimator, name):
                setattr(self.estimator, name, value / unit)
        return replace(super().fit(x, scale.apply(y), weights), scale=scale)

    def outputs(self, x: Matrix) -> Floats:
        return self.scale.undo(super().outputs(x))

    def stored(self) -> AveragedTrees:
        trees = [each.tree_ for each in getattr(self.estimator, "estimators_", [self.estimator])]
        values = (self.scale.undo(self._for_all_classes(tree.value[:, 0])) for tree in trees)
        nodes = Nodes.of(list(map(grown_tree, trees, values)))
        return AveragedTrees(nodes, self.estimator.feature_importances_)


class ForestEstimator(TreeEstimator):
    def fit(self, x: Floats, y: Floats, weights: Floats | None) -> Self:
        # Trees grow alike on any number of threads, but their sum in `predict` does not.
        self.estimator.n_jobs = THREADS
        fitted = super().fit(x, y, weights)
        self.estimator.n_jobs = 1
        return fitted


def grown_tree(tree: Any, values: Floats) -> GrownTree:
    """From scikit-learn's `tree_`, and the outputs of each of its nodes."""
    return GrownTree(
        np.where(tree.children_left < 0, LEAF, tree.feature),
        single_thresholds(tree.threshold),
        np.zeros(tree.node_count, bool),
        tree.children_left,
        tree.children_right,
        values,
        tree.weighted_n_node_samples,
    )
