"""How the training file was read, so that a new file of even one row is read alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec

# A "mixed" column has numbers and a few words, or numbers in several units. No method takes it
# until the user settles it.
Kind = Literal["number", "text", "empty", "mixed"]

BOOLEANS = [("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n"), ("1", "0"), ("1.0", "0.0")]


class ColumnFormat(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a column was read. A recipe keeps it."""

    kind: Kind
    na_is_value: bool = False
    decimal: str | None = None  # its decimal mark, if that had to be worked out
    symbol: str | None = None  # the currency or percent sign that its numbers had
    has_few_values: bool = False  # of a mixed column, which then may be passed over
    is_boolean: bool = False  # its numbers were all 0 or 1, so FALSE and TRUE can mean only those


@dataclass(frozen=True)
class Schema:
    """Its columns are matched as a user's names are, and any of them may be absent."""

    sep: str | None = None  # one more separator to try
    # Given a file's first row: the columns' names if the row is data, or None if it is a header.
    names: Callable[[list[str]], list[str] | None] | None = None
    markers: Mapping[str, Sequence[str]] = field(default_factory=dict)  # more of --na, by column
    formats: Mapping[str, ColumnFormat] = field(default_factory=dict)
    header_names: Sequence[str] = ()  # names that replace those in a header of as many cells
    is_format_1: bool = False  # the values are read as release 0.1 read them
    columns: Sequence[str] = ()  # all of the training file's, which JSON lines may leave out
    sheet: str | None = None  # the one to take from a workbook that has several
    is_live: bool = False  # a pipe's rows are wanted as they come
