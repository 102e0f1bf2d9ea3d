"""Rows that random cuts soon set apart."""

from typing import Annotated, Any

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Context
from fecli.models.design import TextInput
from fecli.models.stored.trees import DecisionTree, to_single
from fecli.numerics.moments import quantiles
from fecli.options import option
from fecli.stages.common.space import Space
from fecli.stages.outliers.parts import rarity
from fecli.stages.outliers.reference import ReferenceMethod, column_medians, learning_rows
from fecli.stages.outliers.rows import Detection, Detector


class Isolation(Detector, frozen=True, tag="isolation"):
    trees: list[DecisionTree]  # each leaf holds its path's length, over the average one
    medians: Floats

    def score_block(self, x: Floats) -> Floats:
        x = np.ascontiguousarray(to_single(np.where(np.isnan(x), self.medians, x)))
        lengths: Floats = np.mean([tree.outputs(x)[:, 0] for tree in self.trees], axis=0)
        return np.exp2(-lengths)

    def parts(self, x: Floats) -> Floats:
        """Cuts set apart the values that are far from the median, and the rare categories."""
        count = len(self.space.numbers)
        texts = (each for each in self.space.text.inputs if isinstance(each, TextInput))
        # A recipe of 0.1 has no shares.
        rare = [rarity(np.array(each.shares or [1.0] * len(each.vocabulary))) for each in texts]
        numbers = np.square(x[:, :count] - self.medians[:count])
        return np.column_stack([numbers, x[:, count:] * np.concatenate([[], *rare])])


class RandomCuts(ReferenceMethod, frozen=True, tag="forest"):
    """Isolation forest: each tree cuts 256 rows at random, and odd rows end up alone soonest.

    The score is 2 ^ -(mean path length / that of an average row), from 0 to 1. The cut-off is Q3 +
    2.5 * IQR of the scores, kept between 0.6 and 0.7. A missing value is replaced by the median.
    """

    example = "flows.csv -t attack --trees 20"

    trees: Annotated[int, option("The number of trees.", ge=1)] = 100

    def measure(self, space: Space, x: Floats, reference: Mask, context: Context) -> Detection:
        from sklearn.ensemble import IsolationForest

        random = context.random("outliers", "forest")
        rows, _ = learning_rows(x, reference, 256 * self.trees, random)
        model = IsolationForest(n_estimators=self.trees, random_state=random.integers(2**32))
        model.fit(to_single(rows))
        trees = [_path_lengths(each.tree_, model.max_samples_) for each in model.estimators_]
        detector = Isolation(trees, column_medians(x), space=space)
        scores = detector.scores(x)
        q1, q3 = quantiles(scores, [0.25, 0.75])
        return Detection(detector, scores, float(np.clip(q3 + 2.5 * (q3 - q1), 0.6, 0.7)))


def _path_lengths(tree: Any, rows: int) -> DecisionTree:
    lengths = tree.compute_node_depths() - 1 + _average_depth(tree.n_node_samples)
    return DecisionTree.of(tree, lengths[:, None] / _average_depth(np.array(rows)))


def _average_depth(sizes: Any) -> Floats:
    """Of a row in a random tree of this many rows (Liu, Ting and Zhou, 2008)."""
    harmonic = np.log(np.maximum(sizes - 1, 1)) + np.euler_gamma
    depths: Floats = np.where(sizes > 2, 2 * harmonic - 2 * (sizes - 1) / sizes, sizes - 1)
    return depths
