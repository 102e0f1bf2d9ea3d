"""Gives text its meaning: each column's kind, decided on all its cells, and its values."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, Protocol

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.errors import DataError, quote
from fecli.parallel import map_columns, ordered_map
from fecli.table.chunk import Chunk
from fecli.table.levels import Levels
from fecli.table.markers import Markers
from fecli.table.names import NameSet
from fecli.table.numbers import Parsed, parse_numbers
from fecli.table.options import ReadOptions
from fecli.table.words import read_levels, warn_of_twins

# A "mixed" column is nearly all numbers. No method takes it until the user settles it.
Kind = Literal["number", "text", "empty", "mixed"]
_NEARLY_ALL = 0.9


class ColumnFormat(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a column was read. A recipe keeps it, so that new rows are read alike."""

    kind: Kind
    na_is_value: bool = False


class Text(Protocol):
    """A whole table, or one chunk of it."""

    @property
    def start(self) -> int: ...
    @property
    def rows(self) -> int | None: ...
    @property
    def expected_rows(self) -> int: ...
    @property
    def unnamed(self) -> Sequence[str]: ...
    def chunks(self, names: Sequence[str] | None = None) -> Iterator[Chunk]: ...
    def place(self, row: int) -> str: ...


class _Evidence:
    """What the chunks of one column add up to."""

    def __init__(self) -> None:
        self.rows = self.numbers = self.words = self.infinite = 0
        self.has_code = False
        self.first_word: tuple[int, str] | None = None
        self._values: Floats = np.empty(0)
        self._filled = 0

    def add(self, parsed: Parsed, rows: int, expected_rows: int) -> None:
        if parsed.values is not None:
            self._store(parsed.values, expected_rows)
        if parsed.first_word and not self.first_word:
            self.first_word = (self.rows + parsed.first_word[0], parsed.first_word[1])
        self.rows += rows
        self.numbers += parsed.numbers
        self.words += parsed.words
        self.infinite += parsed.infinite
        self.has_code |= parsed.has_code

    def _store(self, piece: Floats, expected_rows: int) -> None:
        """Copy the piece into one array, as joining pieces at the end would double the memory."""
        end = self.rows + len(piece)
        if not self._filled and len(piece) == end == expected_rows:
            self._values = piece
        else:
            if end > len(self._values):
                self._grow(expected_rows if end <= expected_rows else end + end // 8)
            self._values[self._filled : self.rows] = np.nan
            self._values[self.rows : end] = piece
        self._filled = end

    def _grow(self, size: int) -> None:
        if self._filled and self._values.flags.owndata:
            self._values.resize(size, refcheck=False)
        else:
            old, self._values = self._values, np.empty(size)
            self._values[: self._filled] = old[: self._filled]

    def kind(self) -> Kind:
        if self.has_code or self.numbers < _NEARLY_ALL * (self.numbers + self.words):
            return "text"
        return "mixed" if self.words else "number" if self.numbers else "empty"

    def take_values(self) -> Floats:
        if self._filled < self.rows:
            self._store(np.empty(0), self.rows)
        values, self._values = self._values[: self.rows], np.empty(0)
        values.flags.writeable = False
        return values


class Cells:
    """The values of some text, parsed when they are first asked for."""

    def __init__(
        self, text: Text, options: ReadOptions, formats: Mapping[str, ColumnFormat]
    ) -> None:
        """`formats` holds the columns whose reading is settled, by flags or by a recipe."""
        self.text = text
        self.options = options
        self.warnings: list[str] = []
        self._settled = formats
        self._formats = dict(formats)
        self._markers = Markers(options.keep_text)
        self._evidence: dict[str, _Evidence] = {}
        self._values: dict[str, Floats | Levels] = {}
        self._lock = threading.RLock()

    def format(self, name: str) -> ColumnFormat:
        if name not in self._formats:
            self.load_kinds([name])
        return self._formats[name]

    def values(self, name: str) -> Floats | Levels:
        if name not in self._values:
            self.load([name])
        return self._values[name]

    def formats(self) -> dict[str, ColumnFormat]:
        """The formats of the columns read so far."""
        return dict(self._formats)

    def infinities(self) -> dict[str, int]:
        return {name: each.infinite for name, each in self._evidence.items() if each.infinite}

    def complaint(self, name: str) -> str | None:
        """The message on the first word in a column that has numbers, or should have."""
        found = self._evidence.get(name)
        if not (found and found.first_word and (found.numbers or name in self._settled)):
            return None
        row, word = found.first_word
        remedy = f"If it means missing, add --na {_argument(word.strip())}"
        if name not in self._settled:
            remedy += f"; if the column is text, add --text {_argument(name)}"
        place = f"{self.text.place(row)}, column {quote(name)}"
        return f"{place}: {quote(word)} is not a number. {remedy}."

    def load_kinds(self, names: Iterable[str]) -> None:
        """Decide the columns' kinds and parse those of numbers, in one pass."""
        with self._lock:
            new = [name for name in names if name not in self._evidence and not self._is_text(name)]
            if not new and self.text.rows is not None:
                return

            def parse(chunk: Chunk) -> tuple[list[Parsed], int]:
                markers = self._markers.among_numbers
                return [parse_numbers(chunk.cells[name], markers) for name in new], chunk.rows

            found = {name: _Evidence() for name in new}
            for pieces, rows in ordered_map(parse, self.text.chunks(new)):
                for evidence, parsed in zip(found.values(), pieces, strict=True):
                    evidence.add(parsed, rows, self.text.rows or self.text.expected_rows)
            self._evidence |= found
            map_columns(self._settle, new, self.text.rows or 0)
            wrong = [self.complaint(n) for n in new if found[n].words and n in self._settled]
            if wrong:
                raise DataError("\n".join(filter(None, wrong)))

    def load(self, names: Iterable[str]) -> None:
        """Parse the columns, in as few passes as their kinds allow."""
        with self._lock:
            wanted = [name for name in names if name not in self._values]
            self.load_kinds(wanted)
            if not (words := [name for name in wanted if name not in self._values]):
                return
            settled = {n: self._settled[n].na_is_value for n in words if n in self._settled}
            found = read_levels(self.text.chunks(words), words, self._markers, settled)
            for name, (levels, na_is_value) in found.items():
                self._values[name] = levels
                self._formats[name] = ColumnFormat(self._formats[name].kind, na_is_value)
                if name not in self._settled:
                    self.warnings += warn_of_twins(name, levels)

    def _is_text(self, name: str) -> bool:
        return name in self._settled and self._settled[name].kind == "text"

    def _settle(self, name: str) -> None:
        evidence = self._evidence[name]
        values = evidence.take_values() if evidence.numbers or not evidence.words else None
        kind = self._formats.setdefault(name, ColumnFormat(evidence.kind())).kind
        if kind in ("number", "empty") and values is not None:
            self._values[name] = values


def formats_from_flags(names: Sequence[str], options: ReadOptions) -> dict[str, ColumnFormat]:
    known = NameSet(names)
    formats = dict.fromkeys(known.expand(options.number, "--number"), ColumnFormat("number"))
    return formats | dict.fromkeys(known.expand(options.text, "--text"), ColumnFormat("text"))


def _argument(text: str) -> str:
    """A text as it would be typed after a flag."""
    return text if text.replace("_", "").isalnum() and len(text) < 60 else quote(text)
