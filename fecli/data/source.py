"""All that the data model knows of where columns come from."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from fecli.arrays import Floats
from fecli.data.categories import Categories
from fecli.data.read_options import ReadOptions
from fecli.data.schema import ColumnFormat


class Source(Protocol):
    """A table, one chunk of it, or a DataFrame. Its columns are parsed when they are asked for."""

    options: ReadOptions
    warnings: list[str]

    @property
    def text(self) -> "Rows": ...

    def load_kinds(self, names: Iterable[str]) -> None:
        """Decide the columns' kinds, in one pass."""

    def load(self, names: Iterable[str]) -> None:
        """Parse the columns, in as few passes as their kinds allow."""

    def is_loaded(self, name: str) -> bool: ...

    def format(self, name: str) -> ColumnFormat: ...

    def is_text(self, name: str) -> bool:
        """Whether a flag or a recipe says so."""

    def values(self, name: str) -> Floats | Categories: ...

    def number_categories(self, name: str) -> Categories:
        """A numeric column as categories, which a target is asked for many times."""

    def iso_seconds(self, name: str) -> Floats | None:
        """A column that is all ISO 8601, as `Stamps`. Nearly every one would be a category."""

    def head(self, names: Sequence[str], rows: int) -> list[list[str | None]]:
        """The text of each column's first cells, for a guess that costs no pass."""

    def complaint(self, name: str) -> str | None:
        """The message on the first word in a column that has numbers, or should have."""


class Rows(Protocol):
    """Where a source's rows lie in the whole input."""

    @property
    def start(self) -> int: ...

    @property
    def rows(self) -> int | None:
        """How many there are, which is known after the first pass."""

    @property
    def unnamed(self) -> Sequence[str]:
        """The columns whose header cell was empty."""

    def place(self, row: int) -> str:
        """The file and line of a row."""
