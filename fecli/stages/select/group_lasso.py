"""Solves the lasso on a Gram matrix, with one penalty for all that comes from a user's column."""

import numpy as np

from fecli.arrays import Floats
from fecli.models.linear import Gram, Linear
from fecli.models.problem import Problem

_MOST_STEPS = 20_000


class GroupLasso:
    """Minimises |y - xb|² / 2n + strength * the sum over columns of deviation * |b|.

    A categorical column's deviation is that of all its categories together. Each solution starts
    from the last.
    """

    def __init__(self, problem: Problem) -> None:
        assert isinstance(problem.data, Gram)
        self.learner, self._gram = problem.learner, problem.data
        self._owners, self._count = problem.design.owners(), len(problem.design.inputs)
        self._rows, variances = problem.total_weight, problem.variances()
        # What rounding leaves of a constant column would be fitted like any other.
        self._varies = (variances > 1e-20)[:, None]
        variances *= self._varies[:, 0]
        self._coefficients = np.zeros_like(self._gram.xy)
        self._deviations = np.sqrt(np.bincount(self._owners, variances, self._count))
        self._deviations[self._deviations == 0] = 1
        self.limit = float(self.pulls().max())  # the least strength that leaves no coefficient
        # Rare categories have little variance, so each column of the user's has its own step
        # length.
        peaks = np.full(self._count, 1e-12)
        np.maximum.at(peaks, self._owners, variances)
        self._steps = 1 / (peaks * self._steepest(np.sqrt(peaks)[self._owners, None]))

    def sizes(self) -> Floats:
        """Each column's standardised coefficient, without its sign."""
        return self._norms(self._coefficients) * self._deviations

    def pulls(self) -> Floats:
        """The strength under which each column would enter, were the others to stay as they are."""
        return self._norms(self._descent(self._coefficients)) / self._deviations

    def solve(self, strength: float, tolerance: float = 1e-5) -> Linear:
        """FISTA, whose momentum restarts when it points uphill (O'Donoghue and Candès)."""
        steps, cuts = self._steps[self._owners, None], strength * self._deviations * self._steps
        current = ahead = self._coefficients
        streak = 0
        for _ in range(_MOST_STEPS):
            moved = ahead + steps * self._descent(ahead)
            norms = self._norms(moved)
            kept = np.maximum(norms - cuts, 0) / np.where(norms > 0, norms, 1)
            last, current = current, moved * kept[self._owners, None]
            slope = (ahead - current) / steps
            if np.abs(slope).max(initial=0) <= tolerance * self.limit:
                break
            streak = 0 if np.vdot(slope, current - last) > 0 else streak + 1
            ahead = current + streak / (streak + 3) * (current - last)
        self._coefficients = current
        return Linear(current, self._gram.y_mean - self._gram.x_mean @ current)

    def _descent(self, coefficients: Floats) -> Floats:
        """Minus the gradient."""
        return (self._gram.xy - self._gram.times(coefficients)) * self._varies / self._rows

    def _steepest(self, units: Floats) -> float:
        """A little over the greatest curvature in these units, 1 or more, by the power method."""
        scale = self._varies / units
        vector, size = np.cos(np.arange(len(units)))[:, None], 1.0
        for _ in range(50):
            vector = scale * self._gram.times(scale * vector) / (self._rows * size)
            size = max(float(np.linalg.norm(vector)), 1.0)
        return 1.1 * size

    def _norms(self, values: Floats) -> Floats:
        squares = np.einsum("ij,ij->i", values, values)
        return np.sqrt(np.bincount(self._owners, squares, self._count))
