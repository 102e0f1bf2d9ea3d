"""Gives text its meaning: each column's kind, decided on all its cells, and its values."""

import threading
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from msgspec.structs import replace

from fecli.arrays import Floats
from fecli.errors import DataError, listing, quote
from fecli.parallel import map_columns, ordered_map
from fecli.table.chunk import UNSETTLED, Chunk
from fecli.table.date_text import iso_seconds
from fecli.table.evidence import Evidence
from fecli.table.levels import Levels
from fecli.table.markers import Markers
from fecli.table.names import NameSet
from fecli.table.numbers import Parsed, parse_columns
from fecli.table.options import ReadOptions
from fecli.table.precedent import ColumnFormat, Kind
from fecli.table.words import Pieces, encode_words, na_columns, read_levels, warn_of_twins

__all__ = ["Cells", "ColumnFormat", "Kind", "NotNumbers", "Text", "formats_from_flags"]


class NotNumbers(DataError):
    """Words in columns that must hold numbers. `found` has each column's first complaint."""

    def __init__(self, found: Mapping[str, str]) -> None:
        super().__init__(found)
        self.found = dict(found)

    def __str__(self) -> str:
        first, *others = self.found.values()
        also = "; ".join(other.partition(" is not a number")[0] for other in others)
        return f"{first}\nAlso: {also}." if others else first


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


class Cells:
    """The values of some text, parsed when they are first asked for."""

    def __init__(
        self,
        text: Text,
        options: ReadOptions,
        formats: Mapping[str, ColumnFormat],
        numbers: Mapping[str, Floats] | None = None,
    ) -> None:
        """`formats` holds the columns whose reading is settled, by flags or by a recipe.

        `numbers` holds columns that need no parsing, such as a DataFrame's.
        """
        self.text = text
        self.options = options
        self.warnings: list[str] = []
        self._settled = formats
        self._formats = dict(formats)
        self.markers = Markers(options.keep_text)
        self._evidence: dict[str, Evidence] = {}
        self._values: dict[str, Floats | Levels] = dict(numbers or {})
        for name, values in (numbers or {}).items():
            kind: Kind = "empty" if np.isnan(values).all() and name not in formats else "number"
            self._formats[name] = ColumnFormat(kind)
        # Columns whose levels will be wanted if they are text. Saying so saves a pass.
        self.as_levels: Container[str] = ()
        self._pieces: dict[str, Pieces] = {}
        self._number_levels: dict[str, Levels] = {}
        self._seconds: dict[str, Floats | None] = {}
        self.holds_values = True  # until it is told to `decide` alone
        self._whole: Cells | None = None
        self._lock = threading.RLock()

    def format(self, name: str) -> ColumnFormat:
        if name not in self._formats:
            self.load_kinds([name])
        return self._formats[name]

    def values(self, name: str) -> Floats | Levels:
        if name not in self._values:
            self.load([name])
        return self._values[name]

    def number_levels(self, name: str) -> Levels:
        """A number column as levels, which a target is asked for many times."""
        values = np.asarray(self.values(name))
        with self._lock:
            if name not in self._number_levels:
                self._number_levels[name] = Levels.of_numbers(values)
            return self._number_levels[name]

    def iso_seconds(self, name: str) -> Floats | None:
        """A column that is all ISO 8601, as seconds. Nearly every stamp would be a level."""
        with self._lock:
            if name not in self._seconds:
                chunks = self.text.chunks([name])
                read = list(ordered_map(lambda chunk: iso_seconds(chunk.cells[name]), chunks))
                pieces = [piece for piece in read if piece is not None]
                self._seconds[name] = np.concatenate(pieces) if len(pieces) == len(read) else None
            return self._seconds[name]

    def is_text(self, name: str) -> bool:
        """Whether a flag or a recipe says so."""
        return name in self._settled and self._settled[name].kind == "text"

    def formats(self) -> dict[str, ColumnFormat]:
        """The formats of the columns read so far."""
        return dict(self._formats)

    def infinities(self) -> dict[str, int]:
        return {name: each.infinite for name, each in self._evidence.items() if each.infinite}

    def complaint(self, name: str) -> str | None:
        """The message on the first word in a column that has numbers, or should have."""
        if self._whole is not None:
            return self._whole.complaint(name)
        found = self._evidence.get(name)
        if not (found and found.first_word):
            return None
        row, word = found.first_word
        if found.commas and self.options.decimal != ".":
            remedy = "If its comma is decimal, add --decimal ','"
        elif found.unit:
            remedy = f"If it is an amount, remove the unit {quote(found.unit)} from the cells"
        elif found.numbers or name in self._settled:
            remedy = f"If it means missing, add --na {_argument(word.strip())}"
        else:
            return None
        if name not in self._settled:
            remedy += f"; if the column is text, add --text {_argument(name)}"
        place = f"{self.text.place(row)}, column {quote(name)}"
        return f"{place}: {quote(word)} is not a number. {remedy}."

    def load_kinds(self, names: Iterable[str], keep: Container[str] | None = None) -> None:
        """Decide the columns' kinds in one pass, and hold the numbers of all or those in `keep`."""
        with self._lock:
            self._weigh(names, keep)

    def load(self, names: Iterable[str]) -> None:
        """Parse the columns, in as few passes as their kinds allow."""
        with self._lock:
            wanted = [name for name in names if name not in self._values]
            for name in wanted:
                if name in self._evidence and self._formats[name].kind in ("number", "empty"):
                    del self._evidence[name]  # its numbers were not held, so it is parsed again
            self.load_kinds(wanted)
            if not (words := [name for name in wanted if name not in self._values]):
                return
            decided = self._settled if self._whole is None else self._whole._formats
            settled = {
                name: decided[name].na_is_value
                for name in words
                if name in decided and decided[name] is not _FLAGGED_TEXT
            }
            pieces = {name: self._pieces.pop(name) for name in words if name in self._pieces}
            if unread := [name for name in words if name not in pieces]:
                pieces |= encode_words(self.text.chunks(unread), unread)
            found = read_levels({name: pieces.pop(name) for name in words}, self.markers, settled)
            for name, (levels, na_is_value) in found.items():
                self._values[name] = levels
                self._formats[name] = replace(self._formats[name], na_is_value=na_is_value)
                if name not in self._settled:
                    self.warnings += warn_of_twins(name, levels)

    def decide(self, names: Sequence[str]) -> None:
        """Decide the columns' formats and hold no value. Values then come from a `sample`."""
        self.holds_values = False
        self._weigh(names, keep=())
        words = [name for name in names if self._formats[name].kind == "text"]
        for name in na_columns(self.text.chunks(words), words, self.markers) if words else []:
            self._formats[name] = replace(self._formats[name], na_is_value=True)

    def sample(self, text: Text) -> "Cells":
        """The values of some rows of this text, read as was decided on all of them."""
        cells = Cells(text, self.options, self._settled)
        cells._formats, cells._whole, cells.warnings = self._formats, self, self.warnings
        return cells

    def within(self, chunk: Chunk) -> "Cells":
        """The values of one chunk, read by the formats decided so far."""
        formats = {n: each for n, each in self._formats.items() if each.kind in ("number", "text")}
        return Cells(chunk, self.options, formats)

    def _weigh(self, names: Iterable[str], keep: Container[str] | None) -> None:
        new = [name for name in names if not self._is_known(name)]
        if not new and self.text.rows is not None:
            return
        found = self._gather(new, keep, may_skip=True)
        if unsure := [name for name, each in found.items() if not each.is_conclusive()]:
            found |= self._gather(unsure, keep, may_skip=False)
        self._evidence |= found
        map_columns(self._settle, list(found), self.text.rows or 0)
        wrong = [name for name in found if found[name].words and name in self._settled]
        if wrong:
            raise NotNumbers({name: self.complaint(name) or "" for name in wrong})
        units = [name for name in found if found[name].unit and self._formats[name].kind == "text"]
        if units and self._whole is None:
            others = f" So it is with {listing(units[1:])}." if units[1:] else ""
            self.warnings.append(f"{self.complaint(units[0])}{others}")

    def _gather(
        self, names: list[str], keep: Container[str] | None, may_skip: bool
    ) -> dict[str, Evidence]:
        found = {name: Evidence(keep is None or name in keep) for name in names}

        def parse(chunk: Chunk) -> tuple[dict[str, Parsed], dict[str, Any], Chunk]:
            wanted = [name for name in names if not found[name].has_enough]
            parsed = parse_columns(chunk, wanted, self.markers.among_numbers, keep)
            words = [n for n in encoded if n not in parsed or parsed[n].words > parsed[n].numbers]
            return parsed, {name: chunk.cells[name].dictionary_encode() for name in words}, chunk

        encoded: dict[str, Pieces] = {name: [] for name in names if name in self.as_levels}
        chunks = 0
        for pieces, words, chunk in ordered_map(parse, self.text.chunks(names)):
            chunks += 1
            for name, piece in words.items():
                encoded[name].append(piece)
            expected_rows = self.text.rows or self.text.expected_rows
            for name, evidence in found.items():
                if (mark := chunk.marks.get(name)) == UNSETTLED:
                    _refuse_unsettled(chunk, name)
                evidence.decimal = evidence.decimal or mark
                evidence.add(pieces.get(name), chunk, name, expected_rows)
                if may_skip and evidence.words and name not in self._settled:
                    evidence.stop_if_text(expected_rows)
        self._pieces |= {name: each for name, each in encoded.items() if len(each) == chunks}
        return found

    def _is_known(self, name: str) -> bool:
        return self.is_text(name) or name in self._evidence or name in self._values

    def _settle(self, name: str) -> None:
        evidence = self._evidence[name]
        kind = evidence.kind(commas_count=self.options.decimal != ".")
        known = self._formats.setdefault(name, ColumnFormat(kind))
        if evidence.decimal and known.kind == "number":
            self._formats[name] = replace(known, decimal=evidence.decimal)
        if known.kind in ("number", "empty") and evidence.keeps_values:
            self._values[name] = evidence.take_values()
        evidence.drop_values()


def _refuse_unsettled(chunk: Chunk, name: str) -> None:
    for row, cell in enumerate(chunk.cells[name].to_pylist()):
        if cell and "," in cell:
            raise DataError(
                f"{chunk.place(row)}, column {quote(name)}: the comma in {quote(cell)} could be "
                "decimal or part thousands. Add --decimal ',' or --decimal '.'."
            )


# Unlike a recipe's format, it leaves open whether NA is a value.
_FLAGGED_TEXT = ColumnFormat("text")


def formats_from_flags(names: Sequence[str], options: ReadOptions) -> dict[str, ColumnFormat]:
    known = NameSet(names)
    formats = dict.fromkeys(known.expand(options.number, "--number"), ColumnFormat("number"))
    return formats | dict.fromkeys(known.expand(options.text, "--text"), _FLAGGED_TEXT)


def _argument(text: str) -> str:
    """A text as it would be typed after a flag."""
    return text if text.replace("_", "").isalnum() and len(text) < 60 else quote(text)
