"""A column as categories: one small code a row, and each distinct text once."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, compress, count, repeat

import msgspec
import numpy as np

from fecli.arrays import Counts, Floats, Ints, Mask
from fecli.data.number_text import number_names

MISSING = -1
UNSEEN = -2


class Categories:
    """`names[codes[i]]` is row i's category; a missing value has the code -1.

    From a batch, the names are sorted and each occurs, so they tell nothing of other rows.
    """

    def __init__(self, codes: Ints, names: list[str]) -> None:
        self._codes, self._names = codes, names
        self._counts: Ints | None = None

    @property
    def codes(self) -> Ints:
        return self._codes

    @property
    def names(self) -> list[str]:
        return self._names

    @classmethod
    def of(cls, codes: Ints, names: Sequence[str]) -> "Categories":
        """Categories from names in any order, which may repeat or be unused."""
        ordered = sorted(set(names))
        position = {name: index for index, name in enumerate(ordered)}
        recode = np.array([*map(position.__getitem__, names), MISSING], np.int32)
        return cls(recode.take(codes), ordered).compact()

    @classmethod
    def of_numbers(cls, values: Floats) -> "Categories":
        """One category for each distinct number, in order of size."""
        distinct, codes = distinct_codes(values)
        return cls(codes, number_names(distinct))

    def __len__(self) -> int:
        return len(self._codes)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Categories":
        return _Taken(self._codes[rows], self._names)

    @property
    def missing(self) -> Mask:
        return self._codes < 0

    @property
    def counts(self) -> Ints:
        if self._counts is None:
            shifted = np.add(self.codes, 1, dtype=np.intp)
            self._counts = np.bincount(shifted, minlength=len(self.names) + 1)[1:]
        return self._counts

    def weighed(self, weights: Floats | None) -> Counts:
        """The `counts`, if each row stands for that many."""
        if weights is None:
            return self.counts
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), weights, len(self.names) + 1)[1:]

    def codes_among(self, names: list[str]) -> Ints | None:
        """Each row's position in `names`, if that takes no looking up."""
        return self._codes if self._names is names or self._names == names else None

    def compact(self) -> "Categories":
        """The same rows without the names that none of them has."""
        if len(self.names) > 4 * len(self.codes):
            used, codes = np.unique(np.append(self.codes, np.int8(MISSING)), return_inverse=True)
            return Categories(codes[:-1] - 1, [self.names[index] for index in used[1:].tolist()])
        occurs = self.counts > 0
        if occurs.all():
            return self
        recode = np.append(np.cumsum(occurs) - 1, MISSING).astype(np.int32)
        return Categories(recode.take(self.codes), list(compress(self.names, occurs.tolist())))

    def put(self, rows: Ints | Mask, codes: Ints | int, names: Sequence[str]) -> "Categories":
        """This column, with `names[codes]` in the given rows; a negative code means missing."""
        merged = self.codes.astype(np.int32)
        merged[rows] = np.where(np.asarray(codes) < 0, MISSING, np.add(codes, len(self.names)))
        return Categories.of(merged, [*self.names, *names])


class _Taken(Categories):
    """Some rows of another column. Unused names are dropped lazily, as they may be many."""

    _sifted: Categories | None = None

    def compact(self) -> Categories:
        if self._sifted is None:
            self._sifted = Categories(self._codes, self._names).compact()
        return self._sifted

    @property
    def codes(self) -> Ints:
        return self.compact().codes

    @property
    def names(self) -> list[str]:
        return self.compact().names


class Vocabulary(msgspec.Struct, frozen=True, dict=True):
    """Categories that were learned, against which new rows are looked up."""

    levels: list[str]

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return dict(zip(self.levels, count()))

    def codes(self, column: Categories) -> Ints:
        """Each row's position in `levels`, or MISSING, or UNSEEN."""
        if (codes := column.codes_among(self.levels)) is not None:
            return codes
        found = map(self._positions.get, column.names, repeat(UNSEEN))
        return np.fromiter(chain(found, [MISSING]), np.int32).take(column.codes)


def distinct_codes(values: Floats) -> tuple[Floats, Ints]:
    """The distinct numbers in rising order, and each row's position among them or MISSING."""
    missing = np.isnan(values)
    present = values[~missing] if missing.any() else values
    codes = np.full(len(values), MISSING, np.int32)
    if not len(present):
        return present, codes
    low, high = float(present.min()), float(present.max())
    if high - low <= len(values) and (np.rint(present) == present).all():
        # Whole numbers in a narrow range are counted, which is quicker than sorting.
        steps = (present - low).astype(np.intp)
        occurs = np.bincount(steps) > 0
        codes[~missing] = (np.cumsum(occurs) - 1).take(steps)
        return np.flatnonzero(occurs).astype(np.float64) + low, codes
    distinct, codes[~missing] = np.unique(present, return_inverse=True)
    return distinct, codes


def combine(columns: Sequence[Categories], separator: str = "\x1f") -> Categories:
    """One category for each combination of the columns' values, missing ones included."""
    codes, names = columns[0].codes + 1, ["", *columns[0].names]
    for column in columns[1:]:
        labels = ["", *column.names]
        pairs, codes = distinct_codes(codes * float(len(labels)) + (column.codes + 1))
        left, right = np.divmod(pairs.astype(np.int64), len(labels))
        both = zip(left.tolist(), right.tolist(), strict=True)
        names = [f"{names[first]}{separator}{labels[second]}" for first, second in both]
    return Categories(codes, names).compact()


def concatenate(columns: Sequence[Categories]) -> Categories:
    """The rows of the columns, end to end."""
    starts = np.cumsum([0, *(len(each.names) for each in columns[:-1])])
    codes = [
        np.where(each.missing, MISSING, each.codes + start)
        for each, start in zip(columns, starts, strict=True)
    ]
    return Categories.of(np.concatenate(codes), [name for each in columns for name in each.names])
