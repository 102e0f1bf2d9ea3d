"""Gives text its meaning: each column's kind, decided on all its cells, and its values."""

import threading
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from fecli.arrays import Floats
from fecli.data import Categories, ColumnFormat, Kind, NameSet, ReadOptions
from fecli.data.change import all_missing
from fecli.data.date_text import iso_seconds
from fecli.errors import listing
from fecli.io.chunk import Chunk, Text
from fecli.io.infer.categories import (
    Pieces,
    encode_words,
    na_columns,
    read_categories,
    warn_of_twins,
)
from fecli.io.infer.column_types import ColumnTypes
from fecli.io.infer.complaints import NotNumbers, complain
from fecli.io.infer.missing_values import Markers
from fecli.io.infer.totals import warn_of_totals
from fecli.io.infer.type_counts import TypeCounts
from fecli.parallel import map_columns, ordered_map

# Unlike a recipe's format, it leaves open whether NA is a value.
_FLAGGED_TEXT = ColumnFormat("text")


def formats_from_flags(names: Sequence[str], options: ReadOptions) -> dict[str, ColumnFormat]:
    known = NameSet(names)
    formats = dict.fromkeys(known.expand(options.number, "--number"), ColumnFormat("number"))
    return formats | dict.fromkeys(known.expand(options.text, "--text"), _FLAGGED_TEXT)


@dataclass(frozen=True)
class ReadPlan:
    """What one pass over the text is to find. Foretelling it saves later passes."""

    kinds: Sequence[str]  # the columns whose kind is decided
    numbers: Container[str] | None = None  # those whose numbers are held; None for all
    categories: Container[str] = ()  # those whose categories are collected, if they are text


class _Parsed(Struct):
    """What has been worked out of one column so far."""

    counts: TypeCounts | None = None
    pieces: Pieces | None = None  # its words, until they become categories
    values: Floats | Categories | None = None
    number_categories: Categories | None = None
    seconds: Floats | Literal[False] | None = None  # False if it is not all ISO 8601


class ColumnReader:
    """The `Source` of columns that are text."""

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
        self._markers = Markers(options.keep_text)
        self._settled = formats
        self._decided = formats  # on other rows than these
        self._formats = dict(formats)
        self._commas_count = options.decimal != "."
        self._parsed: dict[str, _Parsed] = {}
        self._totals_warning: list[str] = []
        self._lock = threading.RLock()
        for name, values in (numbers or {}).items():
            kind: Kind = "empty" if all_missing(values) and name not in formats else "number"
            self._formats[name], self._parsed[name] = ColumnFormat(kind), _Parsed(values=values)

    def format(self, name: str) -> ColumnFormat:
        if name not in self._formats:
            self.load_kinds([name])
        return self._formats[name]

    def is_loaded(self, name: str) -> bool:
        return self._column(name).values is not None

    def is_text(self, name: str) -> bool:
        return name in self._settled and self._settled[name].kind == "text"

    def values(self, name: str) -> Floats | Categories:
        if (column := self._column(name)).values is None:
            self.load([name])
        assert column.values is not None
        return column.values

    def number_categories(self, name: str) -> Categories:
        with self._lock:
            if (column := self._column(name)).number_categories is None:
                column.number_categories = Categories.of_numbers(np.asarray(self.values(name)))
            return column.number_categories

    def iso_seconds(self, name: str) -> Floats | None:
        with self._lock:
            if (column := self._column(name)).seconds is None:
                column.seconds = _iso_column(self.text, name)
            return None if column.seconds is False else column.seconds

    def infinities(self) -> dict[str, int]:
        counted = ((name, each.counts) for name, each in self._parsed.items())
        return {name: counts.infinite for name, counts in counted if counts and counts.infinite}

    def head(self, names: Sequence[str], rows: int) -> list[list[str | None]]:
        with self._lock:
            chunk = next(self.text.chunks(names))
            return [chunk.cells[name].slice(0, rows).to_pylist() for name in names]

    def complaint(self, name: str) -> str | None:
        if (counts := self._column(name).counts) is None:
            return None
        return complain(self.text, name, counts, name in self._settled, self._commas_count)

    def load_kinds(self, names: Iterable[str]) -> None:
        self.read(ReadPlan(list(names)))

    def read(self, plan: ReadPlan) -> None:
        with self._lock:
            new = [name for name in plan.kinds if not self._is_known(name)]
            if not new and self.text.rows is not None:
                return
            markers = self._markers.among_numbers
            found = ColumnTypes(
                self.text, new, markers, plan.numbers, self._settled, plan.categories
            )
            for name, counts in found.counts.items():
                column = self._column(name)
                column.counts, column.pieces = counts, found.pieces.get(name)
            map_columns(lambda each: self._settle(*each), found.counts.items(), self.text.rows or 0)
            if wrong := [
                n
                for n, each in found.counts.items()
                if n in self._settled and (each.words or each.other_unit)
            ]:
                raise NotNumbers({name: self.complaint(name) or "" for name in wrong})
            self._warn({n: each for n, each in found.counts.items() if n not in self._settled})

    def load(self, names: Iterable[str]) -> None:
        with self._lock:
            wanted = [name for name in names if not self.is_loaded(name)]
            for name in wanted:
                if self._parsed[name].counts and self._formats[name].kind in ("number", "empty"):
                    self._parsed[name].counts = None  # its numbers were not held: parse it again
            self.load_kinds(wanted)
            if words := [name for name in wanted if not self.is_loaded(name)]:
                self._load_categories(words)

    def decide(self, names: Sequence[str]) -> None:
        """Decide the columns' formats and hold no value. Values then come from a `sample`."""
        self.read(ReadPlan(names, numbers=()))
        words = [name for name in names if self._formats[name].kind == "text"]
        for name in na_columns(self.text.chunks(words), words, self._markers) if words else []:
            self._formats[name] = replace(self._formats[name], na_is_value=True)

    def sample(self, text: Text) -> "ColumnReader":
        return _Sample(text, self)

    def within(self, chunk: Chunk) -> "ColumnReader":
        """The values of one chunk, read by the formats decided so far."""
        formats = {n: each for n, each in self._formats.items() if each.kind in ("number", "text")}
        return ColumnReader(chunk, self.options, formats)

    def _column(self, name: str) -> _Parsed:
        return self._parsed.get(name) or self._parsed.setdefault(name, _Parsed())

    def _is_known(self, name: str) -> bool:
        column = self._column(name)
        return column.counts is not None or column.values is not None or self.is_text(name)

    def _settle(self, name: str, counts: TypeCounts) -> None:
        if (known := self._formats.get(name)) is None:
            known = self._formats[name] = ColumnFormat(counts.kind(self._commas_count))
        if counts.decimal and known.kind == "number":
            self._formats[name] = replace(known, decimal=counts.decimal)
        if known.kind == "mixed" and counts.has_few_values():
            self._formats[name] = replace(known, has_few_values=True)
        if counts.symbols and known.kind == "number" and name not in self._settled:
            self._formats[name] = replace(self._formats[name], symbol=next(iter(counts.symbols)))
        if known.kind in ("number", "empty") and counts.keeps_values:
            self._parsed[name].values = counts.take_values()
        counts.drop_values()

    def _warn(self, counts: Mapping[str, TypeCounts]) -> None:
        """Of numbers with a unit, and once of a totals row."""
        if units := [
            n for n, each in counts.items() if each.unit and self.format(n).kind == "text"
        ]:
            others = f" So it is with {listing(units[1:])}." if units[1:] else ""
            self.warnings.append(f"{self.complaint(units[0])}{others}")
        if not self._totals_warning and "Total" not in self.options.keep_text:
            numbers = {n: np.asarray(self.values(n)) for n in counts if self.is_loaded(n)}
            self._totals_warning = warn_of_totals(self.text, numbers)
            self.warnings += self._totals_warning

    def _load_categories(self, names: Sequence[str]) -> None:
        pieces = {name: held for name in names if (held := self._parsed[name].pieces)}
        for name in pieces:
            self._parsed[name].pieces = None  # each is let go once it has been read
        if unread := [name for name in names if name not in pieces]:
            pieces |= encode_words(self.text.chunks(unread), unread)
        found = read_categories(pieces, self._markers, {n: self._na_is_value(n) for n in names})
        for name in names:
            categories, na_is_value = found[name]
            self._parsed[name].values = categories
            self._formats[name] = replace(self._formats[name], na_is_value=na_is_value)
            if name not in self._settled:
                self.warnings += warn_of_twins(name, categories)

    def _na_is_value(self, name: str) -> bool | None:
        """None if the column's own cells are to tell."""
        decided = self._decided.get(name, _FLAGGED_TEXT)
        return None if decided is _FLAGGED_TEXT else decided.na_is_value


class _Sample(ColumnReader):
    """The values of some rows of a text, read as was decided on all of them."""

    def __init__(self, text: Text, whole: ColumnReader) -> None:
        super().__init__(text, whole.options, whole._settled)
        self._whole, self.warnings = whole, whole.warnings
        self._decided = self._formats = whole._formats

    def complaint(self, name: str) -> str | None:
        return self._whole.complaint(name)

    def _warn(self, counts: Mapping[str, TypeCounts]) -> None:
        """The whole text has had its warnings."""


def _iso_column(text: Text, name: str) -> Floats | Literal[False]:
    read = list(ordered_map(lambda chunk: iso_seconds(chunk.cells[name]), text.chunks([name])))
    pieces = [piece for piece in read if piece is not None]
    return np.concatenate(pieces) if len(pieces) == len(read) else False
