"""Logistic regression as in scikit-learn, but without its second of import."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.models.linear import NEVER, Linear
from fecli.models.packed import Matrix, Packed
from fecli.parallel import single_blas

_WIDEST_PRECONDITIONED = 600  # past this width inverting the Hessian costs more than it saves

_Solve = Callable[[Floats], Floats]


@single_blas  # its threads would mostly wait, and the digits would vary with the cores
def fit_logistic(
    x: Matrix,
    codes: Ints,
    classes: int,
    weights: Floats | None = None,
    c: float = 1.0,
) -> Linear:
    """Minimises c * log loss + |coefficients|² / 2. It has an output for each of the classes."""
    x, weights = Packed.of(x), np.ones(len(codes)) if weights is None else weights
    present = np.flatnonzero(np.bincount(codes, weights, classes))
    solution = np.zeros((classes, x.width + 1))
    solution[:, -1] = NEVER
    solution[present, -1] = 0
    if len(present) > 1:
        # Of two classes, the first keeps a margin of zero.
        free = present[1:] if len(present) == 2 else present
        # Or else NumPy would widen these indexes at every product.
        x = replace(x, ones=[each.astype(np.intp) for each in x.ones])
        loss = _LogLoss(x, codes == free[:, None], weights * c)
        solution[free] = loss.minimize()
    return Linear(solution[:, :-1].T, solution[:, -1])


@dataclass(frozen=True)
class _LogLoss:
    """A solution has a row for each free class, with the intercept last."""

    x: Packed
    truth: Mask
    weights: Floats

    def minimize(self) -> Floats:
        """Damped Newton's method, each step by conjugate gradients."""
        solution = np.zeros((len(self.truth), self.x.width + 1))
        shares = self.truth @ self.weights / self.weights.sum()
        solution[:, -1] = np.log(shares / (1 - shares) if len(shares) == 1 else shares)
        margins = self._forward(solution)
        loss, chances = self._measure(margins)
        for turn in range(300):
            gradient = self._backward(chances - self.truth) + _slopes(solution)
            # Far from the optimum, the full step of a rare class would overshoot.
            damping = 0.05 * float(np.linalg.norm(gradient))
            if turn % 4 == 0:  # it is costly, and an older one serves nearly as well
                precondition = self._preconditioner(chances, damping)
            step = self._newton_step(gradient, chances, damping, precondition)
            gain, shift = -np.vdot(gradient, step), self._forward(step)
            for size in 0.5 ** np.arange(30):
                lower, chances = self._measure(margins + size * shift)
                lower += _penalty(solution + size * step)
                if lower <= loss * (1 + 1e-13) - 1e-4 * size * gain:
                    break
            solution, margins, loss = solution + size * step, margins + size * shift, lower
            if gain <= 1e-11 * loss:
                break
        return solution

    def _forward(self, solution: Floats) -> Floats:
        margins: Floats = self.x.combine(solution[:, :-1]) + solution[:, -1:]
        return margins

    def _backward(self, residuals: Floats) -> Floats:
        residuals *= self.weights
        return np.column_stack([self.x.totals(residuals), residuals.sum(axis=1)])

    def _measure(self, margins: Floats) -> tuple[float, Floats]:
        """The log loss, and each free class's probability."""
        is_binary = len(margins) == 1
        top = np.maximum(margins[0], 0) if is_binary else margins.max(axis=0)
        odds = np.exp(margins - top)
        total = odds[0] + np.exp(-top) if is_binary else odds.sum(axis=0)
        losses = np.log(total) + top - np.einsum("ki,ki->i", margins, self.truth)
        return float(self.weights @ losses), odds / total

    def _newton_step(
        self, gradient: Floats, chances: Floats, damping: float, precondition: _Solve
    ) -> Floats:
        step, residual = np.zeros_like(gradient), -gradient
        direction = precondition(residual)
        size = first = np.vdot(residual, direction)
        for _ in range(200):
            if size <= 0.1 * first:
                break
            moves = chances * self._forward(direction)
            product = self._backward(moves - chances * moves.sum(axis=0))
            product += _slopes(direction) + damping * direction
            length = size / np.vdot(direction, product)
            step, residual = step + length * direction, residual - length * product
            guess = precondition(residual)
            size, last = np.vdot(residual, guess), size
            direction = guess + size / last * direction
        return step

    def _preconditioner(self, chances: Floats, damping: float) -> _Solve:
        """The inverse of each class's own block of the Hessian; for two classes, of all of it."""
        if self.x.width > _WIDEST_PRECONDITIONED:
            return lambda residual: residual
        curvatures = (chances * (1 - chances) + 1e-12) * self.weights
        inverses = np.linalg.inv([self._hessian(each, damping) for each in curvatures])

        def solve(residual: Floats) -> Floats:
            step: Floats = (inverses @ residual[:, :, None])[:, :, 0]
            # Moving all classes alike changes no probability.
            return step - step.mean(axis=0) if len(step) > 1 else step

        return solve

    def _hessian(self, curvature: Floats, damping: float) -> Floats:
        """From rows sampled evenly along their running curvature: most rows have next to none."""
        width, running = self.x.width, np.cumsum(curvature)
        draws = 2000 + 20 * width // len(self.truth)
        marks = (np.arange(draws) + 0.5) * (running[-1] / draws)
        rows, counts = np.unique(np.searchsorted(running, marks), return_counts=True)
        sample = np.column_stack([self.x.dense(rows), np.ones(len(rows))])
        sample *= np.sqrt(counts * (running[-1] / draws))[:, None]
        hessian: Floats = sample.T @ sample
        penalties = np.append(np.ones(width), 0) + damping
        hessian[np.diag_indices(width + 1)] += 1e-12 * hessian.diagonal() + penalties
        return hessian


def _slopes(solution: Floats) -> Floats:
    """Without the intercepts, which is the gradient of the penalty."""
    return np.column_stack([solution[:, :-1], np.zeros(len(solution))])


def _penalty(solution: Floats) -> float:
    return float(np.square(solution[:, :-1]).sum()) / 2
