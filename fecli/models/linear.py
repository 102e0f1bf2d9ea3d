"""Linear models as arrays, and ridge regression for any subset of the columns."""

from dataclasses import dataclass

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.packed import Matrix, Packed

NEVER = -1e30  # the intercept of a class that no training row has
BLOCK_CELLS = 1 << 18  # a block of rows stays in the cache, and no matrix is copied whole


class Linear(msgspec.Struct, frozen=True):
    """One output for each column of `coefficients`: a number, or a class's margin."""

    coefficients: Floats
    intercepts: Floats

    def outputs(self, x: Matrix) -> Floats:
        coefficients, x = self.coefficients, Packed.of(x)
        # A few columns are picked out; many would cost more than multiplying the rest by zero.
        if 4 * len(used := np.flatnonzero(coefficients.any(axis=1))) < len(coefficients):
            coefficients, x = coefficients[used], x.columns(used)
        outputs: Floats = x.combine(coefficients.T).T
        outputs += self.intercepts
        return outputs

    def probabilities(self, x: Matrix) -> Floats:
        return softmax(self.outputs(x))

    def widened(self, places: Ints, width: int) -> "Linear":
        """The same model for a wider matrix, in which its own columns stand at those places."""
        coefficients = np.zeros((width, len(self.intercepts)))
        coefficients[places] = self.coefficients
        return Linear(coefficients, self.intercepts)


def softmax(margins: Floats) -> Floats:
    """In place."""
    margins -= margins.max(axis=1, keepdims=True)
    odds: Floats = np.exp(margins, out=margins)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def log_shares(shares: Floats) -> Floats:
    """The margins whose softmax is those shares."""
    logs: Floats = np.log(shares, out=np.full(len(shares), NEVER), where=shares > 0)
    return logs


def ridge_targets(y: Floats, classes: int) -> Floats:
    """What ridge regresses on: the numbers, or for each class 1 in it and -1 outside."""
    return np.where(y[:, None] == np.arange(classes), 1.0, -1.0) if classes else y[:, None]


@dataclass(frozen=True)
class Factors:
    """Centred, weighted rows. Of a wide table they are far smaller than their cross-products."""

    x: Floats
    y: Floats

    def diagonal(self) -> Floats:
        squares: Floats = np.einsum("ij,ij->j", self.x, self.x)
        return squares


@dataclass(frozen=True)
class Gram:
    """Centred cross-products, from which ridge is solved for any subset of the columns."""

    x_mean: Floats
    y_mean: Floats
    xx: Floats | Factors
    xy: Floats

    @classmethod
    def of(cls, x: Matrix, y: Floats, weights: Floats | None = None) -> "Gram":
        """`y` is one numeric target, or several side by side."""
        x, y = Packed.of(x), y.reshape(len(y), -1)
        weights = np.ones(len(y)) if weights is None else weights
        x_mean, y_mean = x.totals(weights[None])[0] / weights.sum(), weights @ y / weights.sum()
        xy = x.totals((y - y_mean).T * weights).T
        if len(x) >= x.width:
            return cls(x_mean, y_mean, _scatter(x, x_mean, weights), xy)
        roots = np.sqrt(weights[:, None])
        return cls(x_mean, y_mean, Factors((x.dense() - x_mean) * roots, (y - y_mean) * roots), xy)

    def times(self, coefficients: Floats) -> Floats:
        """`xx @ coefficients`. If most of them are 0, those are passed over."""
        live = np.flatnonzero(coefficients.any(axis=1))
        used = live if 4 * len(live) < len(coefficients) else slice(None)
        if isinstance(self.xx, Factors):
            return self.xx.x.T @ (self.xx.x[:, used] @ coefficients[used])
        return self.xx[used].T @ coefficients[used]

    def ridge(self, alpha: float = 1.0, columns: Ints | None = None) -> Linear:
        """The fit on those columns alone; it has a coefficient for each of them."""
        kept = np.arange(len(self.x_mean)) if columns is None else columns
        if not isinstance(self.xx, Factors):
            coefficients = _solve_penalized(self.xx[kept[:, None], kept], self.xy[kept], alpha)
        elif len(x := self.xx.x[:, kept]) >= len(kept):
            coefficients = _solve_penalized(x.T @ x, self.xy[kept], alpha)
        else:
            # The dual form has an equation for each row, and those are fewer.
            coefficients = x.T @ _solve_penalized(x @ x.T, self.xx.y, alpha)
        return Linear(coefficients, self.y_mean - self.x_mean[kept] @ coefficients)


def _solve_penalized(system: Floats, aims: Floats, alpha: float) -> Floats:
    system.flat[:: len(system) + 1] += alpha  # the diagonal
    if alpha > 1e-13 * system.diagonal().max(initial=0):
        return np.asarray(np.linalg.solve(system, aims), np.float64)
    # The penalty is lost in rounding, so the system may be singular.
    unit = np.sqrt(np.where(system.diagonal() > 0, system.diagonal(), 1))[:, None]
    solution: Floats = np.linalg.lstsq(system / unit / unit.T, aims / unit)[0] / unit
    return solution


def _scatter(x: Packed, center: Floats, weights: Floats) -> Floats:
    scatter = np.zeros((x.width, x.width))
    rows = max(BLOCK_CELLS // max(x.width, 1), 1024)
    for start in range(0, len(x), rows):
        block = x.dense(slice(start, start + rows)) - center
        block *= np.sqrt(weights[start : start + rows, None])
        scatter += block.T @ block
    return scatter
