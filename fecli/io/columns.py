"""Gives text its meaning: each column's kind, decided on all its cells, and its values."""

import threading
from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from fecli.arrays import Floats
from fecli.data.date_text import iso_column
from fecli.data.levels import Levels
from fecli.data.names import NameSet
from fecli.data.read_options import ReadOptions
from fecli.data.schema import ColumnFormat, Kind
from fecli.errors import listing
from fecli.io.chunk import Chunk, Text
from fecli.io.infer.categories import Pieces, encode_words, na_columns, read_levels, warn_of_twins
from fecli.io.infer.column_types import ColumnTypes
from fecli.io.infer.complaints import NotNumbers, complain
from fecli.io.infer.missing_values import Markers
from fecli.io.infer.totals import warn_of_totals
from fecli.io.infer.type_counts import TypeCounts
from fecli.parallel import map_columns

__all__ = ["ColumnFormat", "ColumnReader", "Kind", "NotNumbers", "Text", "formats_from_flags"]

# Unlike a recipe's format, it leaves open whether NA is a value.
_FLAGGED_TEXT = ColumnFormat("text")


def formats_from_flags(names: Sequence[str], options: ReadOptions) -> dict[str, ColumnFormat]:
    known = NameSet(names)
    formats = dict.fromkeys(known.expand(options.number, "--number"), ColumnFormat("number"))
    return formats | dict.fromkeys(known.expand(options.text, "--text"), _FLAGGED_TEXT)


class ColumnReader:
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
        self.markers = Markers(options.keep_text)
        self.warnings: list[str] = []
        # Columns whose levels will be wanted if they are text. Saying so saves a pass.
        self.as_levels: Container[str] = ()
        self.holds_values = True  # until it is told to `decide` alone
        self._settled = formats
        self._decided = formats  # on other rows than these
        self._formats = dict(formats)
        self._commas_count = options.decimal != "."
        self._evidence: dict[str, TypeCounts] = {}
        self._pieces: dict[str, Pieces] = {}
        self._values: dict[str, Floats | Levels] = dict(numbers or {})
        self._number_levels: dict[str, Levels] = {}
        self._seconds: dict[str, Floats | None] = {}
        self._totals_warning: list[str] = []
        self._lock = threading.RLock()
        for name, values in (numbers or {}).items():
            kind: Kind = "empty" if np.isnan(values).all() and name not in formats else "number"
            self._formats[name] = ColumnFormat(kind)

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
        with self._lock:
            if name not in self._number_levels:
                self._number_levels[name] = Levels.of_numbers(np.asarray(self.values(name)))
            return self._number_levels[name]

    def iso_seconds(self, name: str) -> Floats | None:
        """A column that is all ISO 8601, as seconds. Nearly every stamp would be a level."""
        with self._lock:
            if name not in self._seconds:
                self._seconds[name] = iso_column(self.text, name)
            return self._seconds[name]

    def is_text(self, name: str) -> bool:
        """Whether a flag or a recipe says so."""
        return name in self._settled and self._settled[name].kind == "text"

    def infinities(self) -> dict[str, int]:
        return {name: each.infinite for name, each in self._evidence.items() if each.infinite}

    def complaint(self, name: str) -> str | None:
        """The message on the first word in a column that has numbers, or should have."""
        if (found := self._evidence.get(name)) is None:
            return None
        return complain(self.text, name, found, name in self._settled, self._commas_count)

    def load_kinds(self, names: Iterable[str], keep: Container[str] | None = None) -> None:
        """Decide the columns' kinds in one pass, and hold the numbers of all or those in `keep`."""
        with self._lock:
            new = [name for name in names if not self._is_known(name)]
            if not new and self.text.rows is not None:
                return
            markers = self.markers.among_numbers
            found = ColumnTypes(self.text, new, markers, keep, self._settled, self.as_levels)
            self._evidence |= found.counts
            self._pieces |= found.pieces
            weighed = list(found.counts)
            map_columns(self._settle, weighed, self.text.rows or 0)
            if wrong := [n for n in weighed if n in self._settled and self._evidence[n].words]:
                raise NotNumbers({name: self.complaint(name) or "" for name in wrong})
            self._warn([name for name in weighed if name not in self._settled])

    def load(self, names: Iterable[str]) -> None:
        """Parse the columns, in as few passes as their kinds allow."""
        with self._lock:
            wanted = [name for name in names if name not in self._values]
            for name in wanted:
                if name in self._evidence and self._formats[name].kind in ("number", "empty"):
                    del self._evidence[name]  # its numbers were not held, so it is parsed again
            self.load_kinds(wanted)
            if words := [name for name in wanted if name not in self._values]:
                self._load_levels(words)

    def decide(self, names: Sequence[str]) -> None:
        """Decide the columns' formats and hold no value. Values then come from a `sample`."""
        self.holds_values = False
        self.load_kinds(names, keep=())
        words = [name for name in names if self._formats[name].kind == "text"]
        for name in na_columns(self.text.chunks(words), words, self.markers) if words else []:
            self._formats[name] = replace(self._formats[name], na_is_value=True)

    def sample(self, text: Text) -> "ColumnReader":
        return _Sample(text, self)

    def within(self, chunk: Chunk) -> "ColumnReader":
        """The values of one chunk, read by the formats decided so far."""
        formats = {n: each for n, each in self._formats.items() if each.kind in ("number", "text")}
        return ColumnReader(chunk, self.options, formats)

    def _is_known(self, name: str) -> bool:
        return self.is_text(name) or name in self._evidence or name in self._values

    def _settle(self, name: str) -> None:
        evidence = self._evidence[name]
        known = self._formats.setdefault(name, ColumnFormat(evidence.kind(self._commas_count)))
        if evidence.decimal and known.kind == "number":
            self._formats[name] = replace(known, decimal=evidence.decimal)
        if known.kind in ("number", "empty") and evidence.keeps_values:
            self._values[name] = evidence.take_values()
        evidence.drop_values()

    def _warn(self, names: Sequence[str]) -> None:
        """Of amounts with a unit, and once of a totals row."""
        if units := [n for n in names if self._evidence[n].unit and self.format(n).kind == "text"]:
            others = f" So it is with {listing(units[1:])}." if units[1:] else ""
            self.warnings.append(f"{self.complaint(units[0])}{others}")
        if not self._totals_warning:
            numbers = {n: np.asarray(self._values[n]) for n in names if n in self._values}
            self._totals_warning = warn_of_totals(self.text, numbers)
            self.warnings += self._totals_warning

    def _load_levels(self, names: Sequence[str]) -> None:
        pieces = {name: self._pieces.pop(name) for name in names if name in self._pieces}
        if unread := [name for name in names if name not in pieces]:
            pieces |= encode_words(self.text.chunks(unread), unread)
        said = {name: self._na_is_value(name) for name in names}
        found = read_levels(pieces, self.markers, said)
        for name in names:
            self._values[name] = levels = found[name][0]
            self._formats[name] = replace(self._formats[name], na_is_value=found[name][1])
            if name not in self._settled:
                self.warnings += warn_of_twins(name, levels)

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

    def _warn(self, names: Sequence[str]) -> None:
        """The whole text has had its warnings."""
