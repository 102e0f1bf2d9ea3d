"""What a splitter is, and what it gives."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np

from fecli.arrays import Ints
from fecli.data import MISSING, Batch, Categories, Context
from fecli.errors import DataError, UsageError
from fecli.options import Choice, flag, option

if TYPE_CHECKING:
    from fecli.sampling.repeats import Repeats

TestSize = Annotated[float, option("The test part: a share, or a count of rows.", gt=0)]
ValidSize = Annotated[float, option("A validation part: a share, or a count of rows.", ge=0)]
FOLDS = option("The number of folds.", ge=2)

SIDES = ["test", "train", "valid"]
NO_PART = ""  # of the rows that a split by time leaves out


@dataclass(frozen=True)
class Fold:
    """Positions in a batch, each array in rising order. Only a bootstrap's `train` repeats."""

    train: Ints
    test: Ints
    valid: Ints = field(default_factory=lambda: np.empty(0, np.intp))

    def parts(self) -> dict[str, Ints]:
        """The parts that have rows, by name."""
        parts = {"train": self.train, "valid": self.valid, "test": self.test}
        return {name: rows for name, rows in parts.items() if len(rows)}

    def take(self, batch: Batch) -> dict[str, Batch]:
        """The batch's parts that have rows, the training part first, and any rows in none last."""
        parts = self.parts() | {NO_PART: np.flatnonzero(self.sides(len(batch)).missing)}
        return {name: batch.take(rows) for name, rows in parts.items() if len(rows)}

    def within(self, rows: Ints) -> "Fold":
        """A fold of `batch.take(rows)`, as positions in the batch itself."""
        return Fold(rows[self.train], rows[self.test], rows[self.valid])

    def sides(self, rows: int) -> Categories:
        """The `split` column of so many rows. One that is in no part has a missing value."""
        codes = np.full(rows, MISSING, np.int32)
        for name, part in self.parts().items():
            codes[part] = SIDES.index(name)
        return Categories(codes, SIDES)


@dataclass(frozen=True)
class Division:
    folds: list[Fold]  # at least one; each has rows to train on and rows to test on
    warnings: list[str]
    repeats: "Repeats | None" = None  # those that a shuffled split found


class Splitter(Choice, frozen=True):
    shuffles: ClassVar[bool] = False

    def divide(self, batch: Batch, context: Context) -> Division:
        raise NotImplementedError


def check_sizes(test_size: float, valid_size: float, gap: float = 0) -> None:
    for key, size in {"test_size": test_size, "valid_size": valid_size, "gap": gap}.items():
        if size > 1 and size % 1:
            raise UsageError(f"{flag(key)}: {size:g} is neither a share under 1 nor a count.")
    if max(test_size, valid_size) < 1 <= test_size + valid_size:
        raise UsageError("--test-size and --valid-size leave no rows to train on. Lower them.")


def row_count(size: float, rows: int) -> int:
    """A size under 1 is a share, which gets a row at least."""
    return max(int(size * rows + 0.5), 1) if 0 < size < 1 else int(size)


def part_sizes(rows: int, test_size: float, valid_size: float) -> Ints:
    """The rows to train, validate and test on."""
    valid, test = row_count(valid_size, rows), row_count(test_size, rows)
    if valid + test >= rows:
        raise DataError(
            f"holding out {valid + test} of {rows} rows leaves none to train on. "
            "Give more rows, or lower --test-size."
        )
    return np.array([rows - valid - test, valid, test])
