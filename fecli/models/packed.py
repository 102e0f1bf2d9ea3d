"""A design matrix whose 0/1 columns are held as codes: far smaller, and quicker to multiply."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fecli.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Packed:
    numbers: Floats
    places: Ints  # of the numbers' columns in the whole matrix
    # For each categorical column, where each row has its 1; `width` for nowhere.
    ones: Sequence[Ints]
    width: int

    @classmethod
    def of(cls, x: "Matrix") -> "Packed":
        return x if isinstance(x, Packed) else cls(x, np.arange(x.shape[1]), [], x.shape[1])

    def __len__(self) -> int:
        return len(self.numbers)

    def dense(self, rows: Ints | slice = slice(None)) -> Floats:
        numbers = self.numbers[rows]
        if not self.ones:
            return numbers
        matrix = np.zeros((len(numbers), self.width + 1), order="F")
        matrix[:, self.places] = numbers
        for ones in self.ones:
            matrix[np.arange(len(numbers)), ones[rows]] = 1
        return matrix[:, :-1]

    def rows(self, span: slice | Ints | Mask) -> "Packed":
        ones = [each[span] for each in self.ones]
        return Packed(self.numbers[span], self.places, ones, self.width)

    def columns(self, kept: Ints) -> "Packed":
        """Those columns alone, given in rising order."""
        moves = np.full(self.width + 1, len(kept))
        moves[kept] = np.arange(len(kept))
        stays = moves[self.places] < len(kept)
        texts = (moves.take(ones) for ones in self.ones)
        ones = [each for each in texts if each.min(initial=len(kept)) < len(kept)]
        places = moves[self.places[stays]]
        # With no 1 left, the columns of zeros still need a code to stand for them.
        if not ones and len(places) < len(kept):
            ones = [np.full(len(self), len(kept))]
        return Packed(self.numbers[:, stays], places, ones, len(kept))

    def combine(self, weights: Floats) -> Floats:
        """`weights @ x.T`: for each row of weights, a value for each row of the matrix."""
        values: Floats = weights[:, self.places] @ self.numbers.T
        padded = np.column_stack([weights, np.zeros(len(weights))])
        for ones in self.ones:
            values += padded.take(ones, axis=1)
        return values

    def totals(self, weights: Floats) -> Floats:
        """`weights @ x`: for each row of weights, a sum for each column of the matrix."""
        totals = np.zeros((len(weights), self.width + 1))
        totals[:, self.places] = weights @ self.numbers
        for ones in self.ones:
            totals += [np.bincount(ones, each, self.width + 1) for each in weights]
        return totals[:, :-1]

    def variances(self) -> Floats:
        shares = self.totals(np.ones((1, len(self))))[0] / len(self)
        shares[self.places] = 0
        variances: Floats = shares * (1 - shares)
        variances[self.places] = [column.var() for column in self.numbers.T]
        return variances


Matrix: TypeAlias = Floats | Packed
