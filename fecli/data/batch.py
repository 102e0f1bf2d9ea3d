"""Rows and named columns, as methods see them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar, cast

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data.categories import (
    MISSING,
    Categories,
    Vocabulary,
    combine,
    concatenate,
    distinct_codes,
)
from fecli.data.change import Change, Values, is_missing
from fecli.data.names import NameSet
from fecli.data.schema import Kind
from fecli.data.source import Source
from fecli.errors import DataError, quote
from fecli.parallel import map_columns

V = TypeVar("V", bound=Values)


# A Struct is made ten times as fast as a dataclass, and each chunk makes two for every column.
class Column(msgspec.Struct, frozen=True):
    """A column of the source, one computed by a step, or one of the source with edited cells."""

    origin: str | None  # the source column whose text the unchanged cells keep
    values: Values | None = None  # None while they are the source's
    edited: Mask | None = None


@dataclass(frozen=True, eq=False)
class Batch:
    """Values are parsed on demand, and the arrays it gives must not be written to."""

    source: Source
    rows: range | Ints  # positions in the source
    columns: Mapping[str, Column]
    # The source's name for each column that has another.
    renamed: Mapping[str, str] = field(default_factory=dict)
    gathered: Mapping[str, Values] = field(default_factory=dict)  # see `gather`
    # The columns that a step wrote as something else than features, each with its role.
    roles: Mapping[str, str] = field(default_factory=dict)
    weights: Floats | None = None  # see `weighed`
    inputs: Sequence[str] = ()  # the columns that were read, before any step
    # For the methods that ask: the inputs that each computed column comes from.
    sources: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Source, names: Sequence[str], used: Iterable[str] = ()) -> "Batch":
        """All rows of the source. Naming the columns that will be used saves passes over it."""
        source.load_kinds(used)
        columns = {name: Column(name) for name in names}
        return cls(source, range(source.text.rows or 0), columns, inputs=names)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def row_ids(self) -> Ints:
        """Each row's number in the whole input, from 0. Copies of a row share it."""
        return _as_array(self.rows) + self.source.text.start

    def name_set(self) -> NameSet:
        """For finding the columns that a user typed, and for claiming new names."""
        return NameSet(self.columns)

    def place(self, row: int, name: str) -> str:
        """Where a cell stands in the input, for an error."""
        return f"{self.source.text.place(int(self.rows[row]))}, column {quote(name)}"

    def load_kinds(self, names: Iterable[str]) -> None:
        self.source.load_kinds(self._origins(names))

    def load(self, names: Iterable[str]) -> None:
        """Parse several columns at once, which is quicker than one by one."""
        self.source.load(self._origins(names))

    def kind(self, name: str) -> Kind:
        column = self.columns[name]
        if column.values is None:
            return self.source.format(column.origin or name).kind
        return "text" if isinstance(column.values, Categories) else "number"

    def of_kind(self, kind: str) -> list[str]:
        self.load_kinds(self.columns)
        return [name for name in self.columns if self.kind(name) == kind]

    def values(self, name: str) -> Values:
        column = self.columns[name]
        if column.values is not None:
            return column.values
        if (origin := column.origin or name) in self.gathered:
            return self.gathered[origin]
        return self._own_rows(self.source.values(origin))

    def gather(self, names: Iterable[str]) -> "Batch":
        """The batch with its rows of those columns picked from the source, for repeated reading.

        Batches that are made from it do not keep the copies.
        """
        if isinstance(self.rows, range) and len(self) == self.source.text.rows:
            return self
        origins = list(filter(self.source.is_loaded, self._origins(n for n in names if n in self)))
        picked = map_columns(
            lambda each: self._own_rows(self.source.values(each)), origins, len(self)
        )
        return replace(self, gathered=dict(zip(origins, picked, strict=True)))

    def weighed(self, weights: Floats | None) -> "Batch":
        """The batch for learning, in which each row stands for that many copies, all over 0."""
        return replace(self, weights=None if weights is None else _as_copies(weights))

    def with_roles(self, roles: Mapping[str, str]) -> "Batch":
        merged = {**self.roles, **roles}
        return replace(self, roles={n: role for n, role in merged.items() if role != "feature"})

    def _own_rows(self, whole: V) -> V:
        rows = self.rows
        if isinstance(rows, range) and len(rows) == len(whole):
            return whole
        return cast(V, whole[slice(rows.start, rows.stop) if isinstance(rows, range) else rows])

    def numbers(self, name: str) -> Floats:
        values = self.values(name)
        if isinstance(values, Categories):
            raise DataError(self.why_not_numbers(name))
        return values.astype(np.float64, copy=False)

    def why_not_numbers(self, name: str) -> str:
        return self.source.complaint(self.columns[name].origin or name) or (
            f"column {quote(name)} holds text or codes such as 007, and numbers are needed here. "
            "Encode it first, or add --number if it holds numbers."
        )

    def matrix(self, names: Sequence[str]) -> Floats:
        """The numeric columns side by side, in a new array whose columns are contiguous."""
        self.load(names)
        matrix = np.empty((len(self), len(names)), order="F")
        for index, name in enumerate(names):
            matrix[:, index] = self.numbers(name)
        return matrix

    def block(self, names: Sequence[str]) -> Floats:
        """The numeric columns with a line for each. A lone one is not copied."""
        columns = list(map(self.numbers, names))
        return columns[0][None] if len(columns) == 1 else np.array(columns)

    def categories(self, name: str) -> Categories:
        """The column as categories. Those of a numeric column are its distinct numbers."""
        values = self.values(name)
        if isinstance(values, Categories):
            return values
        column = self.columns[name]
        if column.values is None and len(self) == self.source.text.rows:
            return self._own_rows(self.source.number_categories(column.origin or name))
        return Categories.of_numbers(self.numbers(name))

    def iso_seconds(self, name: str) -> Floats | None:
        """The column as seconds, if it is the source's and all of that is ISO 8601."""
        column = self.columns[name]
        seconds = self.source.iso_seconds(column.origin or name) if column.values is None else None
        return None if seconds is None else self._own_rows(seconds)

    def groups(self, names: Sequence[str]) -> Categories:
        """One category for each combination of values, in which a missing value counts too."""
        return combine([self.categories(name) for name in names])

    def key(self, names: Sequence[str]) -> Categories:
        """As `groups`, but a row with a missing value in any of the columns has no key."""
        if len(names) == 1:
            return self.categories(names[0])
        groups, missing = self.groups(names), np.any(list(map(self.missing, names)), axis=0)
        return Categories(np.where(missing, MISSING, groups.codes), groups.names).compact()

    def missing(self, name: str) -> Mask:
        return is_missing(self.values(name))

    def codes(self, name: str) -> Ints:
        """A code from 1 for each distinct value, and 0 for a missing one. No number is spelled."""
        values = self.values(name)
        codes = (
            values.codes
            if isinstance(values, Categories)
            else distinct_codes(self.numbers(name))[1]
        )
        return np.add(codes, 1, dtype=np.intp)

    def original(self) -> "Batch":
        """The same rows with the source's columns, as they were before any step."""
        columns = _Untouched({new: Column(old) for new, old in self.renamed.items()})
        return self.with_columns(columns)

    def as_read(self) -> "Batch":
        """As `original`, but it lists all the columns that were read."""
        if not self.inputs:
            return self
        columns = _Untouched({n: Column(self.renamed.get(n, n)) for n in self.inputs})
        return replace(self, columns=columns, gathered={}, roles={})

    def take(self, rows: Ints | Mask | slice) -> "Batch":
        """The rows at these positions, which may repeat."""
        columns = {
            name: column
            if column.values is None
            else Column(
                column.origin,
                column.values[rows],
                None if column.edited is None else column.edited[rows],
            )
            for name, column in self.columns.items()
        }
        taken = self.rows[rows] if isinstance(rows, slice) else _as_array(self.rows)[rows]
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, rows=taken, columns=columns, gathered={}, weights=weights)

    def rename(self, names: Mapping[str, str]) -> "Batch":
        columns = {names.get(name, name): each for name, each in self.columns.items()}
        moved = {new: self.renamed.get(old, old) for old, new in names.items() if old != new}
        return Batch(self.source, self.rows, columns, {**self.renamed, **moved})

    def patch(self, change: Change) -> "Batch":
        """The batch with the change's columns. Dropping rows is left to the caller."""
        removed = set(change.removed)
        columns = {}
        for name, column in self.columns.items():
            if name in change.rewritten:
                columns[name] = Column(None, change.rewritten[name])
            elif name in change.edited:
                columns[name] = self._edit(name, change.edited[name])
            elif name not in removed:
                columns[name] = column
            for new, values in change.made_from.get(name, {}).items():
                columns[new] = Column(None, values)
        return self.with_columns(
            columns | {new: Column(None, each) for new, each in change.added.items()}
        )

    def with_columns(self, columns: Mapping[str, Column]) -> "Batch":
        """The same rows with these columns alone."""
        return replace(self, columns=columns, gathered={})

    def _edit(self, name: str, new: Values) -> Column:
        column = self.columns[name]
        if column.origin is None:
            return Column(None, new)
        if isinstance(new, Categories):
            differs = Vocabulary(new.names).codes(self.categories(name)) != new.codes
        else:
            old = self.numbers(name)
            differs = (old != new) & ~(np.isnan(old) & np.isnan(new))
        return Column(
            column.origin, new, differs if column.edited is None else differs | column.edited
        )

    def _origins(self, names: Iterable[str]) -> list[str]:
        columns = (self.columns[name] for name in names)
        return [column.origin for column in columns if column.origin and column.values is None]


def _as_copies(weights: Floats) -> Floats:
    """Weights that average under 1, as shares do, are scaled up to average 1.

    So there are never fewer copies than rows, and a sample's n - 1 keeps its meaning.
    """
    mean = float(weights.mean()) if len(weights) else 1.0
    return weights / mean if 0 < mean < 1 else weights


class _Untouched(dict[str, Column]):
    def __missing__(self, name: str) -> Column:
        return Column(name)


def _as_array(rows: range | Ints) -> Ints:
    return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows


def interleave(batches: Sequence[Batch]) -> Batch:
    """Batches of one source and the same columns as one, in the source's order."""
    rows = np.concatenate([_as_array(batch.rows) for batch in batches])
    columns = {name: _stack(batches, name) for name in batches[0].columns}
    whole = Batch(batches[0].source, rows, columns, batches[0].renamed)
    return whole.take(np.argsort(rows, kind="stable"))


def _stack(batches: Sequence[Batch], name: str) -> Column:
    parts = [batch.columns[name] for batch in batches]
    if all(part.values is None for part in parts):
        return parts[0]
    values: Values
    if any(batch.kind(name) == "text" for batch in batches):
        values = concatenate([batch.categories(name) for batch in batches])
    else:
        values = np.concatenate([np.asarray(batch.values(name)) for batch in batches])
    if any(part.origin is None for part in parts):
        return Column(None, values)
    edited = [
        np.zeros(len(batch), bool) if part.edited is None else part.edited
        for batch, part in zip(batches, parts, strict=True)
    ]
    return Column(parts[0].origin, values, np.concatenate(edited))
