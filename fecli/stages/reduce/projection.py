"""What a reduction learns: a centre and some axes."""

from collections import Counter
from typing import Self

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Change, NameSet
from fecli.errors import DataError
from fecli.numerics.products import steady_product
from fecli.stages.method import Learned, Output


class Projection(Learned, frozen=True, tag="projection"):
    columns: list[str]
    outputs: list[str]
    center: Floats
    weights: Floats  # a row for each output
    inverse: Floats | None = None  # of the same shape, if there is a way back

    def reads(self) -> list[str]:
        return self.columns

    def first(self, count: int) -> Self:
        return type(self)(self.columns, self.outputs[:count], self.center, self.weights[:count])

    def coordinates(self, batch: Batch) -> Floats:
        """A row for each output. Any missing input makes all outputs missing."""
        points = batch.matrix(self.columns)
        points -= self.center
        return steady_product(points, self.weights.T).T

    def writes(self) -> dict[str, Output]:
        return dict.fromkeys(self.outputs, Output(self.columns, is_scaled=True))

    def apply(self, batch: Batch) -> Change:
        coordinates = self.coordinates(batch)
        return Change(
            added=dict(zip(self.outputs, coordinates, strict=True)),
            removed=self.columns,
            totals=Counter(rows_with_gaps=int(np.isnan(coordinates[0]).sum())),
        )

    def undo(self, batch: Batch) -> Change:
        """An absent axis counts as 0, like those that were never kept."""
        present = [name for name in self.outputs if name in batch]
        if self.inverse is None or not present:
            return Change()
        inverse = self.inverse[[name in batch for name in self.outputs]]
        points = inverse.T @ batch.matrix(present).T + self.center[:, None]
        names = map(_names_without(batch, present).claim, self.columns)
        return Change(added=dict(zip(names, points, strict=True)), removed=present)


def refuse_missing(batch: Batch, columns: list[str], method: str) -> None:
    for name in columns:
        if (missing := batch.missing(name)).any():
            raise DataError(
                f"{batch.place(int(missing.argmax()), name)}: the cell is missing, and {method} "
                "needs every value. Run fecli impute first, or leave the column out."
            )


def output_names(batch: Batch, replaced: list[str], prefix: str, count: int) -> list[str]:
    names = _names_without(batch, replaced)
    return [names.claim(f"{prefix}{number}") for number in range(1, count + 1)]


def oriented(axes: Floats) -> Floats:
    """Each row with its largest loading positive. Rounding error does not break a tie."""
    sizes = np.abs(axes)
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
    return np.where(np.take_along_axis(axes, largest[:, None], axis=1) < 0, -axes, axes) + 0.0


def _names_without(batch: Batch, removed: list[str]) -> NameSet:
    return NameSet(set(batch.names).difference(removed))
