"""The earlier rows that a step looks back at, so that a log may come in parts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Categories, Change, Clock, Column, Values
from fecli.data.categories import concatenate

# A target of two classes as 0 and 1, which only the rows' own source can tell.
CLASS_CODES = "\0class codes"


@dataclass(frozen=True)
class Past:
    """Rows in the order in which they came, as values that need no source."""

    size: int
    columns: Mapping[str, Values]
    times: Floats | None  # None if their own order counts

    @classmethod
    def of(cls, batch: Batch, names: Iterable[str], times: Floats | None) -> "Past":
        """A column that is absent, as the target may be, is all missing."""
        missing = np.full(len(batch), np.nan)
        return cls(
            len(batch), {n: batch.values(n) if n in batch else missing for n in names}, times
        )

    def after(self, earlier: "Past | None") -> "Past":
        if earlier is None:
            return self
        columns = {n: _joined(earlier.columns[n], each) for n, each in self.columns.items()}
        if self.times is None or earlier.times is None:
            return Past(earlier.size + self.size, columns, None)
        return Past(earlier.size + self.size, columns, np.append(earlier.times, self.times))

    def take(self, kept: Mask) -> "Past":
        columns = {name: each[kept] for name, each in self.columns.items()}
        return Past(int(kept.sum()), columns, None if self.times is None else self.times[kept])

    def as_batch(self, like: Batch) -> Batch:
        columns = {name: Column(None, each) for name, each in self.columns.items()}
        return Batch(like.source, range(self.size), columns)

    def last(self, count: int, columns: Mapping[str, Values]) -> dict[str, Values]:
        """Of results for all these rows, those of the last."""
        return {name: each[self.size - count :] for name, each in columns.items()}


class Resumable:
    """A trait of a `Learned` that looks at earlier rows, and can go on where it left off."""

    __slots__ = ()
    clock: Clock | None

    def can_resume(self) -> bool:
        """False if it looks at later rows too."""
        return True

    def resume(self, batch: Batch, past: Past | None) -> tuple[Change, Past]:
        """The change to rows that follow the `past`, and the past with them added."""
        raise NotImplementedError

    def still_needs(self, past: Past, like: Batch, now: float) -> Mask:
        """The rows that a row at the time `now`, or later, may look back at."""
        raise NotImplementedError


def _joined(first: Values, second: Values) -> Values:
    if not isinstance(first, Categories) and not isinstance(second, Categories):
        return np.append(first, second)
    return concatenate(
        [
            each if isinstance(each, Categories) else Categories.of_numbers(each.astype(np.float64))
            for each in (first, second)
        ]
    )
