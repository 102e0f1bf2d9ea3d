"""Training rows as a matrix, on which a learner is fitted with all their columns or some."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context
from fecli.data.weights import row_weights
from fecli.errors import DataError, quote
from fecli.models.design import Design
from fecli.models.fitted import Fitted
from fecli.models.learners.base import Learner
from fecli.models.linear import Gram
from fecli.models.packed import Matrix, Packed
from fecli.models.stored.linear import LinearModel
from fecli.models.tree_design import tree_design
from fecli.numerics.weighted import FEW_COPIES, copied_rows
from fecli.sampling.folds import inner_folds

_COPIED_CELLS = 1 << 22
_LARGEST_TARGET = 1e150
_INNER_FOLDS = 5


class Problem:
    """Every row must have a target, except for clusters. Its methods may run on any thread."""

    def __init__(
        self,
        batch: Batch,
        columns: Sequence[str],
        context: Context,
        learner: Learner,
        scaled: Collection[str] = (),
        balance: bool = False,
    ) -> None:
        self.learner = learner
        batch, self.weights = _weighted(batch, context, learner, len(columns))
        self.rows = batch
        self.total_weight = len(batch) if self.weights is None else float(self.weights.sum())
        if not self.total_weight:
            raise DataError(f"--model {learner.name} has no rows with a weight to learn from.")
        self.y = context.target.values(batch) if context.target else np.zeros(len(batch))
        if context.target and (largest := np.abs(self.y).max()) > _LARGEST_TARGET:
            raise DataError(
                f"column {quote(context.target.name)} reaches {largest:g}, too large for --model "
                f"{learner.name} to square. If that value means missing, add --na; or rescale it."
            )
        if learner.takes_raw_columns:
            folds = inner_folds(batch, context, _INNER_FOLDS, learner.name)
            self.learner = replace(learner, folds=folds)
            self.design, x = tree_design(
                batch, columns, self.y, learner.labels, self.weights, folds
            )
        else:
            design = Design.fit(batch.weighed(self.weights), columns, scaled=scaled)
            self.design = design if learner.needs_scale else design.for_trees()
            x = self.design.packed(batch)
        if balance:
            self.weights = _balanced(self.y.astype(np.intp), self.weights)
        self._owners = self.design.owners()
        self._positions = {name: index for index, name in enumerate(self.design.columns)}
        self.data = learner.summarize(x, self.y, self.weights)

    def for_learner(self, learner: Learner) -> "Problem":
        """The same matrix, for the same estimator with other parameters."""
        problem = copy(self)
        problem.learner = replace(learner, folds=self.learner.folds)
        return problem

    def _places(self, subset: Collection[str] | None) -> Ints:
        """The matrix columns that come from those of the user's columns, None meaning all."""
        if subset is None:
            return np.arange(len(self._owners))
        chosen = np.zeros(len(self._positions), bool)
        chosen[[self._positions[name] for name in subset]] = True
        return np.flatnonzero(chosen[self._owners])

    def fit(self, subset: Collection[str] | None = None) -> Fitted:
        """A model that takes the whole matrix, and looks at the subset alone."""
        places, width = self._places(subset), len(self._owners)
        if isinstance(self.data, Gram):
            linear = self.data.ridge(self.learner.params.get("alpha", 1.0), places)
            return LinearModel(linear.widened(places, width))
        if len(places) == width:
            return self.learner.fit(self.data, self.y, self.weights)
        fitted = self.learner.fit(self.data.columns(places), self.y, self.weights)
        return _Narrowed(fitted, places, width)

    def outputs(self, fitted: Fitted) -> Floats:
        """For the training rows, as the learner saw them."""
        assert not isinstance(self.data, Gram)
        if isinstance(self.data, Packed):
            return fitted.outputs(self.data)
        blocks = self.design.spans(len(self.y))
        return np.concatenate([fitted.outputs(self.data.dense(rows)) for rows in blocks])

    def importances_of(self, fitted: Fitted) -> dict[str, float]:
        """A tree's share of the fall in impurity; for others, the spread of a column's effect."""
        sizes, count = fitted.importances(), len(self.design.inputs)
        if sizes is None:
            totals = self._shuffled_effects(fitted)
        elif self.learner.needs_scale:
            totals = np.sqrt(_sums(self._owners, sizes**2 * self.variances(), count))
        else:
            totals = _sums(self._owners, sizes, count)
        return dict(zip(self.design.columns, totals.tolist(), strict=True))

    def variances(self) -> Floats:
        """Of each column of the matrix."""
        if isinstance(self.data, Gram):
            return self.data.xx.diagonal() / self.total_weight
        return self.data.variances()

    def _shuffled_effects(self, fitted: Fitted) -> Floats:
        """How far the outputs of up to 1,000 rows move when a column's values change rows."""
        assert not isinstance(self.data, Gram)
        rows = np.random.default_rng(self.learner.seed).permutation(len(self.y))[:1000]
        x = self.data.dense(rows)
        before, others = fitted.outputs(x), np.roll(x, 1, axis=0)
        moves = (
            fitted.outputs(np.where(self._owners == owner, others, x)) - before
            for owner in range(len(self.design.inputs))
        )
        return np.array([np.sqrt(np.square(move).mean()) for move in moves])


@dataclass(frozen=True)
class _Narrowed:
    fitted: Fitted
    places: Ints
    width: int

    def outputs(self, x: Matrix) -> Floats:
        return self.fitted.outputs(Packed.of(x).columns(self.places))

    def importances(self) -> Floats | None:
        sizes = self.fitted.importances()
        return None if sizes is None else _sums(self.places, sizes, self.width)


def _weighted(
    batch: Batch, context: Context, learner: Learner, width: int
) -> tuple[Batch, Floats | None]:
    """An estimator gets a few whole weights as copies, since its draws and limits go by rows."""
    weights, most = row_weights(batch, context), min(FEW_COPIES, _COPIED_CELLS // (width + 1))
    if weights is None or learner.path is None or (rows := copied_rows(weights, most)) is None:
        return batch, weights
    return batch.take(rows), None


def _balanced(classes: Ints, weights: Floats | None) -> Floats:
    """Each class gets an equal share of the same total, as with scikit-learn's `balanced`."""
    weights = np.ones(len(classes)) if weights is None else weights
    totals = np.bincount(classes, weights)
    shares = totals * np.count_nonzero(totals) / totals.sum()
    return weights / np.where(shares > 0, shares, 1)[classes]


def _sums(places: Ints, values: Floats, count: int) -> Floats:
    return np.bincount(places, values, count).astype(np.float64)
