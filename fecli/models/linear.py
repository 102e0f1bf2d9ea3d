"""Ridge and logistic regression, at scikit-learn's optimum but without its second of import."""

from collections.abc import Callable
from dataclasses import dataclass

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.packed import Matrix, Packed

NEVER = -1e30  # the intercept of a class that no training row has
_BLOCK_CELLS = 1 << 18  # a block of rows stays in the cache, and no matrix is copied whole
_WIDEST_PRECONDITIONED = 600  # past this width inverting the Hessian costs more than it saves


class Linear(msgspec.Struct, frozen=True):
    """One output for each column of `coefficients`: an amount, or a class's margin."""

    coefficients: Floats
    intercepts: Floats

    def outputs(self, x: Matrix) -> Floats:
        coefficients, x = self.coefficients, Packed.of(x)
        # A few columns are picked out; many would cost more than multiplying the rest by zero.
        if 4 * len(used := np.flatnonzero(coefficients.any(axis=1))) < len(coefficients):
            coefficients, x = coefficients[used], x.columns(used)
        outputs: Floats = x.combine(coefficients.T).T + self.intercepts
        return outputs

    def probabilities(self, x: Matrix) -> Floats:
        return softmax(self.outputs(x))

    def widened(self, places: Ints, width: int) -> "Linear":
        """The same model for a wider matrix, in which its own columns stand at those places."""
        coefficients = np.zeros((width, len(self.intercepts)))
        coefficients[places] = self.coefficients
        return Linear(coefficients, self.intercepts)


def softmax(margins: Floats) -> Floats:
    odds: Floats = np.exp(margins - margins.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


@dataclass(frozen=True)
class Gram:
    """Centred cross-products, from which ridge is solved for any subset of the columns."""

    x_mean: Floats
    y_mean: Floats
    xx: Floats
    xy: Floats

    @classmethod
    def of(cls, x: Matrix, y: Floats, weights: Floats | None = None) -> "Gram":
        """`y` is one column of amounts, or several side by side."""
        x, y = Packed.of(x), y.reshape(len(y), -1)
        weights = np.ones(len(y)) if weights is None else weights
        x_mean, y_mean = x.totals(weights[None])[0] / weights.sum(), weights @ y / weights.sum()
        xy = x.totals((y - y_mean).T * weights).T
        return cls(x_mean, y_mean, _scatter(x, x_mean, weights), xy)

    def ridge(self, alpha: float = 1.0, columns: Ints | None = None) -> Linear:
        """The fit on those columns alone; it has a coefficient for each of them."""
        kept = np.arange(len(self.x_mean)) if columns is None else columns
        system, xy = self.xx[np.ix_(kept, kept)], self.xy[kept]
        system[np.diag_indices_from(system)] += alpha
        if alpha > 1e-13 * system.diagonal().max(initial=0):
            coefficients = np.linalg.solve(system, xy)
        else:
            # The penalty is lost in rounding, so the system may be singular.
            unit = np.sqrt(np.where(system.diagonal() > 0, system.diagonal(), 1))[:, None]
            coefficients = np.linalg.lstsq(system / unit / unit.T, xy / unit)[0] / unit
        return Linear(coefficients, self.y_mean - self.x_mean[kept] @ coefficients)


def fit_ridge(x: Floats, y: Floats, weights: Floats | None = None, alpha: float = 1.0) -> Linear:
    return Gram.of(x, y, weights).ridge(alpha)


def fit_logistic(
    x: Matrix, codes: Ints, classes: int, weights: Floats | None = None, c: float = 1.0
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
        solution[free] = _LogLoss(x, (codes == free[:, None]) * 1.0, weights * c).minimize()
    return Linear(solution[:, :-1].T, solution[:, -1])


@dataclass(frozen=True)
class _LogLoss:
    """A solution has a row for each free class, with the intercept last."""

    x: Packed
    truth: Floats
    weights: Floats

    def minimize(self) -> Floats:
        """Damped Newton's method, each step by conjugate gradients."""
        solution = np.zeros((len(self.truth), self.x.width + 1))
        shares = self.truth @ self.weights / self.weights.sum()
        solution[:, -1] = np.log(shares / (1 - shares) if len(shares) == 1 else shares)
        margins = self._forward(solution)
        loss, chances = self._measure(solution, margins)
        for _ in range(300):
            gradient = self._backward(chances - self.truth, solution)
            # Far from the optimum, the full step of a rare class would overshoot.
            damping = 0.05 * float(np.linalg.norm(gradient))
            step = self._newton_step(gradient, chances, damping)
            gain, shift = -np.vdot(gradient, step), self._forward(step)
            for size in 0.5 ** np.arange(30):
                lower, chances = self._measure(solution + size * step, margins + size * shift)
                if lower <= loss * (1 + 1e-13) - 1e-4 * size * gain:
                    break
            solution, margins, loss = solution + size * step, margins + size * shift, lower
            if gain <= 1e-11 * loss:
                break
        return solution

    def _forward(self, solution: Floats) -> Floats:
        margins: Floats = self.x.combine(solution[:, :-1]) + solution[:, -1:]
        return margins

    def _backward(self, residuals: Floats, solution: Floats) -> Floats:
        residuals *= self.weights
        slopes = self.x.totals(residuals) + solution[:, :-1]
        return np.column_stack([slopes, residuals.sum(axis=1)])

    def _measure(self, solution: Floats, margins: Floats) -> tuple[float, Floats]:
        """The objective, and each free class's probability."""
        is_binary = len(margins) == 1
        top = np.maximum(margins[0], 0) if is_binary else margins.max(axis=0)
        odds = np.exp(margins - top)
        total = odds[0] + np.exp(-top) if is_binary else odds.sum(axis=0)
        losses = np.log(total) + top - np.einsum("ki,ki->i", margins, self.truth)
        penalty = np.square(solution[:, :-1]).sum() / 2
        return float(self.weights @ losses + penalty), odds / total

    def _newton_step(self, gradient: Floats, chances: Floats, damping: float) -> Floats:
        precondition = self._preconditioner(chances, damping)
        step, residual = np.zeros_like(gradient), -gradient
        direction = precondition(residual)
        size = first = np.vdot(residual, direction)
        for _ in range(200):
            if size <= 0.1 * first:
                break
            moves = chances * self._forward(direction)
            product = self._backward(moves - chances * moves.sum(axis=0), direction)
            product += damping * direction
            length = size / np.vdot(direction, product)
            step, residual = step + length * direction, residual - length * product
            guess = precondition(residual)
            size, last = np.vdot(residual, guess), size
            direction = guess + size / last * direction
        return step

    def _preconditioner(self, chances: Floats, damping: float) -> Callable[[Floats], Floats]:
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
        draws = 2000 + 100 * width // len(self.truth)
        marks = (np.arange(draws) + 0.5) * (running[-1] / draws)
        rows, counts = np.unique(np.searchsorted(running, marks), return_counts=True)
        sample = np.column_stack([self.x.dense(rows), np.ones(len(rows))])
        sample *= np.sqrt(counts * (running[-1] / draws))[:, None]
        hessian: Floats = sample.T @ sample
        penalties = np.append(np.ones(width), 0) + damping
        hessian[np.diag_indices(width + 1)] += 1e-12 * hessian.diagonal() + penalties
        return hessian


def _scatter(x: Packed, center: Floats, weights: Floats) -> Floats:
    scatter = np.zeros((x.width, x.width))
    rows = max(_BLOCK_CELLS // max(x.width, 1), 1024)
    for start in range(0, len(x), rows):
        block = x.dense(slice(start, start + rows)) - center
        block *= np.sqrt(weights[start : start + rows, None])
        scatter += block.T @ block
    return scatter
