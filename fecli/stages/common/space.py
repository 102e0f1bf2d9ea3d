"""Rows as points, for the methods that clean by looking at several columns together."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Change
from fecli.errors import DataError
from fecli.models.design import Design
from fecli.models.packed import Packed
from fecli.numerics.em import standard_units
from fecli.options import option

Standardize = Annotated[bool, option("Give each numeric column a standard deviation of 1 first.")]
NeighborCount = Annotated[int, option("How many of the nearest rows are used.", ge=1)]
_FARTHEST = 1e100  # squares of this can still be summed
_WIDEST = 2000


class Space(msgspec.Struct, frozen=True):
    """Unlike a `Design`, it keeps NaN. Numeric columns come first, then one-hot categories."""

    numbers: list[str]
    center: Floats
    spread: Floats
    text: Design
    has_missing_text: bool = False  # in `matrix`; else it is all zeros, like a new category

    @classmethod
    def fit(cls, batch: Batch, columns: Sequence[str], standardize: bool = True) -> "Space":
        numbers = [name for name in columns if batch.kind(name) != "text"]
        center, spread = np.zeros(len(numbers)), np.ones(len(numbers))
        if standardize:
            center, spread = standard_units(batch.numbers(name) for name in numbers)
        text = Design.fit(batch, [name for name in columns if batch.kind(name) == "text"])
        return cls(numbers, center, spread, text)

    @property
    def columns(self) -> list[str]:
        return [*self.numbers, *self.text.columns]

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.text.labels())

    def owners(self) -> Ints:
        """For each column of the matrix, the position in `columns` of the one it comes from."""
        return np.append(np.arange(len(self.numbers)), self.text.owners() + len(self.numbers))

    def matrix(self, batch: Batch) -> Floats:
        x = self.packed(batch).dense()
        if self.has_missing_text:
            owners = self.owners()
            for at, name in enumerate(self.text.columns, len(self.numbers)):
                missing = batch.missing(name) if name in batch else np.ones(len(x), bool)
                x[np.ix_(missing, owners == at)] = np.nan
        return x

    def packed(self, batch: Batch) -> Packed:
        """A target that is absent is all NaN."""
        absent = [name for name in self.columns if name not in batch]
        batch = batch.patch(Change(added={name: np.full(len(batch), np.nan) for name in absent}))
        numbers, count = self.scale(batch.matrix(self.numbers)), len(self.numbers)
        ones = [each + count for each in self.text.packed(batch).ones]
        return Packed(numbers, np.arange(count), ones, self.width)

    def scale(self, numbers: Floats) -> Floats:
        """In place."""
        with np.errstate(over="ignore"):
            numbers -= self.center
            numbers /= self.spread
        return np.clip(numbers, -_FARTHEST, _FARTHEST, out=numbers)

    def refuse_if_wide(self, flag: str) -> None:
        """For a method whose work grows with the cube of the width."""
        if self.width > _WIDEST:
            raise DataError(
                f"this method takes up to {_WIDEST:,} columns, counting one for each category, "
                f"and there are {self.width:,}. Choose fewer with {flag}."
            )


def complete_if_enough(complete: Mask, usable: Mask, fewest: int) -> Mask:
    """The usable rows that are complete, or all of them if those are too few to stand for them."""
    best = complete & usable
    return best if best.sum() >= max(fewest, min(usable.sum() / 4, 1000)) else usable
