"""Ridge regression and the leading directions of a large sparse matrix, from products alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints
from fecli.parallel import ordered_map, single_blas

Singles = NDArray[np.float32]

_PART_ENTRIES = 1 << 20
_MOST_PARTS = 8  # it is fixed, so that sums do not depend on the number of cores
_MOST_STEPS = 90
_STEPS_AT_ONCE = 3
_LEAST_GAIN = 0.001  # of the held-out error in those steps, for each part: large steps cost more
_POWER_STEPS, _SPARE_DIRECTIONS = 4, 10


@dataclass(frozen=True)
class SparseRows:
    """A matrix as runs of rows in SciPy's CSR form, which threads multiply side by side."""

    parts: list[Any]

    @classmethod
    def stack(cls, blocks: Iterator[Any], sizes: list[int]) -> "SparseRows":
        """`sizes` foretells the blocks' entries, so that only one part is ever held twice."""
        from scipy.sparse import vstack

        step = -(-len(sizes) // min(sum(sizes) // _PART_ENTRIES + 1, _MOST_PARTS))
        parts = []
        while some := list(islice(blocks, step)):
            parts.append(vstack(some, "csr"))
        return cls(parts)

    @property
    def shape(self) -> tuple[int, int]:
        return sum(part.shape[0] for part in self.parts), self.parts[0].shape[1]

    def times(self, dense: NDArray[Any]) -> Singles:
        dense = np.ascontiguousarray(dense, np.float32)
        return np.concatenate(list(ordered_map(lambda part: part @ dense, self.parts)))

    def transposed_times(self, dense: NDArray[Any]) -> Singles:
        ends = np.cumsum([part.shape[0] for part in self.parts])
        pieces = np.split(np.ascontiguousarray(dense, np.float32), ends[:-1])
        pairs = zip(self.parts, pieces, strict=True)
        total = np.zeros((self.shape[1], dense.shape[1]), np.float32)
        for product in ordered_map(lambda pair: pair[0].T @ pair[1], pairs):
            total += product
        return total


class HeldOut(NamedTuple):
    """The rows of the matrix on which one fit is judged."""

    rows: Ints
    weights: Floats
    targets: Floats


class RidgeFits(NamedTuple):
    penalty: float
    coefficients: Singles  # of the last fit
    predictions: list[Floats]  # of each other fit, for its held-out rows


@single_blas  # on matrices this small, its threads only wait for each other
def ridge(
    matrix: SparseRows,
    weights: Floats,
    sums: Floats,
    held_out: Sequence[HeldOut],
    penalties: Sequence[float],
) -> RidgeFits:
    """Several fits with no intercept, under the one penalty that predicts held-out rows best.

    A column of `weights` and of `sums` (weight times target) is a fit, and all but the last have
    rows held out. Lanczos' basis is the same whatever the penalty, so one run solves for all the
    penalties. It stops when further steps no longer lower the held-out error.
    """
    row_weights = weights.astype(np.float32)
    vector, start = _normalised(matrix.transposed_times(sums))
    previous, link = np.zeros_like(vector), np.zeros_like(start)
    tridiagonal = np.zeros((len(start), _MOST_STEPS + 1, _MOST_STEPS + 1))
    basis: list[Singles] = []
    images: list[list[Singles]] = [[] for _ in held_out]
    least = np.inf
    for step in range(_MOST_STEPS):
        image = matrix.times(vector)
        basis.append(vector[:, -1].copy())
        for fit, held in enumerate(held_out):
            images[fit].append(image[held.rows, fit])
        weighed = image * row_weights
        diagonal = np.einsum("ij,ij->j", image, weighed, dtype=np.float64)
        tridiagonal[:, step, step] = diagonal
        if (size := step + 1) % _STEPS_AT_ONCE == 0:
            solutions = _solve(tridiagonal[:, :size, :size], start, penalties)
            errors = np.zeros(len(penalties))
            for solution, seen, held in zip(solutions, images, held_out, strict=False):
                errors += np.square(solution @ np.array(seen) - held.targets) @ held.weights
            if errors.min() >= least * (1 - _LEAST_GAIN * len(matrix.parts)):
                break
            least = errors.min()
        following = matrix.transposed_times(weighed) - vector * diagonal.astype(np.float32)
        following -= previous * link
        previous, (vector, link) = vector, _normalised(following)
        tridiagonal[:, step, size] = tridiagonal[:, size, step] = link
    best = int(errors.argmin())
    *others, last = solutions[:, best]
    predictions = [each @ np.array(seen) for each, seen in zip(others, images, strict=True)]
    return RidgeFits(penalties[best], last.astype(np.float32) @ np.array(basis), predictions)


def _normalised(columns: Singles) -> tuple[Singles, Singles]:
    norms = np.sqrt(np.einsum("ij,ij->j", columns, columns, dtype=np.float64)).astype(np.float32)
    return np.divide(columns, np.where(norms > 0, norms, 1), dtype=np.float32), norms


def _solve(tridiagonal: Floats, start: Singles, penalties: Sequence[float]) -> Floats:
    """By fit and penalty, the solution's coordinates in the basis."""
    values, vectors = np.linalg.eigh(tridiagonal)
    shifted = values.clip(0)[:, None] + np.array(penalties)[:, None]
    solutions: Floats = (start[:, None, None] * vectors[:, :1] / shifted) @ vectors.mT
    return solutions


@single_blas
def leading_directions(
    matrix: SparseRows, weights: Floats, count: int, random: "np.random.Generator"
) -> Singles:
    """The first right singular vectors as columns, by subspace iteration; zeros past the rank."""
    width = matrix.shape[1]
    directions = np.zeros((width, count), np.float32)
    if not width:
        return directions
    shares = (weights / weights.max()).astype(np.float32)[:, None]
    basis: Any = random.standard_normal((width, count + _SPARE_DIRECTIONS), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(matrix.transposed_times(matrix.times(basis) * shares))[0]
    image = matrix.times(basis).astype(np.float64)
    values, vectors = np.linalg.eigh(image.T @ (image * shares))
    found = basis @ vectors[:, values > 1e-9 * values[-1]][:, ::-1][:, :count]
    largest = found[np.abs(found).argmax(axis=0), np.arange(found.shape[1])]
    directions[:, : found.shape[1]] = found * np.sign(largest)
    return directions
