"""The nearest training rows vote."""

from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.packed import Matrix, Packed
from fecli.progress import forecast

_WIDEST_TREE = 15  # in more columns a k-d tree is slower than trying every row
_BLOCK_PAIRS = 1 << 20
_ADVICE = "To search among fewer rows, use fecli run with --fit-sample N."


class Neighbors(msgspec.Struct, frozen=True, dict=True, tag="neighbors"):
    points: Floats
    targets: Floats  # numbers, or positions among the classes
    weights: Floats  # a row of weight 3 fills three of the places
    classes: int
    count: int
    by_distance: bool
    metric: str  # as SciPy names it
    p: float | None  # of "minkowski"

    def outputs(self, x: Matrix) -> Floats:
        x = np.ascontiguousarray(np.clip(Packed.of(x).dense(), -1e30, 1e30))
        distances, rows = self._nearest(x, min(self.count, len(self.points)))
        weights = self.weights[rows]
        votes = np.clip(self.count - (weights.cumsum(axis=1) - weights), 0, weights)
        if self.by_distance:
            # Rows at no distance share all the votes.
            is_same = distances == 0
            votes *= np.where(is_same[:, :1], is_same, 1 / np.where(is_same, 1, distances))
        targets = self.targets[rows]
        each = [targets == code for code in range(self.classes)] or [targets]
        totals: Floats = np.column_stack([(votes * values).sum(axis=1) for values in each])
        totals /= votes.sum(axis=1, keepdims=True)
        return totals

    def importances(self) -> None:
        return None

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points)

    def _nearest(self, x: Floats, count: int) -> tuple[Floats, Ints]:
        by_tree = (self.p or 0) >= 1 and x.shape[1] <= _WIDEST_TREE
        search = self._descend if by_tree else self._search
        size = 1024 if by_tree else max(_BLOCK_PAIRS // len(self.points), 16)
        distances, rows = np.empty((len(x), count)), np.empty((len(x), count), np.intp)

        def answer(at: int) -> int:
            block = slice(at, at + size)
            distances[block], rows[block] = search(x[block], count)
            return len(rows[block])

        answered = map(answer, range(0, len(x), size))
        # The search for the training rows themselves is the longest, and comes once a fit.
        if len(x) >= len(self.points):
            forecast(answered, "Finding neighbours", len(x), _ADVICE)
        else:
            list(answered)
        return distances, rows

    def _descend(self, x: Floats, count: int) -> tuple[Floats, Ints]:
        distances, rows = self._tree.query(x, range(1, count + 1), p=self.p)
        return distances, rows

    def _search(self, x: Floats, count: int) -> tuple[Floats, Ints]:
        """Of rows at equal distances, the earlier is taken."""
        queries, rows, distances = (self._euclidean if self.p == 2 else self._any)(x, count)
        firsts = queries.searchsorted(np.arange(len(x)))[:, None] + np.arange(count)
        chosen = np.lexsort((distances, queries))[firsts]
        return distances[chosen], rows[chosen]

    def _any(self, x: Floats, count: int) -> tuple[Ints, Ints, Floats]:
        from scipy.spatial.distance import cdist

        power = {} if self.p is None else {"p": self.p}
        distances = np.nan_to_num(cdist(x, self.points, self.metric, **power), nan=1)
        queries, rows = _shortlist(distances, count, 0)
        return queries, rows, distances[queries, rows]

    @cached_property
    def _squares(self) -> Floats:
        squares: Floats = np.square(self.points).sum(axis=1)
        return squares

    def _euclidean(self, x: Floats, count: int) -> tuple[Ints, Ints, Floats]:
        """BLAS only draws up a shortlist, as its last digits depend on the batch."""
        rough = (-2 * x) @ self.points.T
        rough += self._squares
        slack = 1e-12 * (np.square(x).sum(axis=1, keepdims=True) + self._squares.max())
        queries, rows = _shortlist(rough, count, slack)
        squares = np.zeros(len(rows))
        for ours, theirs in zip(x.T, self.points.T, strict=True):
            squares += np.square(ours[queries] - theirs[rows])
        return queries, rows, np.sqrt(squares)


def _shortlist(distances: Floats, count: int, slack: Floats | float) -> tuple[Ints, Ints]:
    """Pairs that include each row's nearest. A part of the columns is enough to bound those."""
    part = distances[:, :: 4 if distances.shape[1] > 100 * count else 1]
    bounds = np.partition(part, count - 1, axis=1)[:, count - 1, None] + slack
    queries, rows = np.divmod(np.flatnonzero(distances <= bounds), distances.shape[1])
    return queries, rows
