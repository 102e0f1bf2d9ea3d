"""The pass over some text that gathers the evidence on its columns' kinds."""

import re
from collections.abc import Container, Mapping, Sequence
from itertools import compress

import numpy as np
import pyarrow as pa

from fecli.data import ColumnFormat, arrow
from fecli.data.arrow import Texts
from fecli.data.schema import BOOLEANS
from fecli.errors import DataError, quote
from fecli.io.chunk import UNSETTLED, Chunk, Text
from fecli.io.infer.categories import Pieces
from fecli.io.infer.complaints import HEXADECIMAL
from fecli.io.infer.mixtures import MANY_NUMBERS, numbers_beside_few_words, other_units
from fecli.io.infer.numbers import Parsed, parse_columns, parse_numbers
from fecli.io.infer.type_counts import TypeCounts
from fecli.parallel import ordered_map

_GLANCE = 32


class ColumnTypes:
    """`evidence` has every named column; `pieces` has those of `as_categories` that are text.

    The numbers of the columns in `keep` are held, or of all if it is None. The `settled` ones
    must hold numbers, so each of their cells is parsed.
    """

    def __init__(
        self,
        text: Text,
        names: Sequence[str],
        markers: Texts,
        keep: Container[str] | None,
        settled: Mapping[str, ColumnFormat],
        as_categories: Container[str],
    ) -> None:
        self._text, self._markers, self._keep, self._as_categories = (
            text,
            markers,
            keep,
            as_categories,
        )
        self._settled = settled
        self.counts: dict[str, TypeCounts] = {}
        self.pieces: dict[str, Pieces] = {}
        self._read(names, in_full=settled)
        if unsure := [name for name, each in self.counts.items() if not each.is_conclusive()]:
            self._read(unsure, in_full=unsure)
        self._find_mixtures(settled)

    def _find_mixtures(self, settled: Mapping[str, ColumnFormat]) -> None:
        wordy, symbols = [], {}
        for name, each in self.counts.items():
            is_text = name not in settled and each.kind(commas_count=False) == "text"
            is_wordy = name not in settled and each.words and not each.has_code
            if is_wordy and (each.numbers >= MANY_NUMBERS or not is_text):
                wordy.append(name)
            symbol = settled[name].symbol if name in settled else next(iter(each.symbols), None)
            if symbol and not is_text and (symbol == "%" or each.symbols.keys() - {symbol}):
                symbols[name] = symbol
        for name, count in numbers_beside_few_words(self._text, wordy, self._markers).items():
            self.counts[name].distinct_numbers = count
        for name, cell in other_units(self._text, symbols).items():
            self.counts[name].other_unit = cell
            self.counts[name].symbols = {symbols[name]: None}

    def _read(self, names: Sequence[str], in_full: Container[str]) -> None:
        found = {name: TypeCounts(self._keep is None or name in self._keep) for name in names}
        encoded: dict[str, Pieces] = {name: [] for name in names if name in self._as_categories}

        def parse(chunk: Chunk) -> tuple[dict[str, Parsed], dict[str, pa.DictionaryArray], Chunk]:
            chunk, stopped = chunk.with_points(), {n for n in names if found[n].has_enough}
            wanted = [name for name in names if name not in stopped]
            watched = [name for name in stopped if found[name].may_turn_numeric]
            for name in self._starting_with_numbers(chunk, watched):
                found[name].has_late_numbers = True
            parsed = parse_columns(chunk, wanted, self._markers, self._keep)
            for name in [n for n, each in parsed.items() if each.words and n in self._settled]:
                digits = _as_digits(chunk.cells[name], self._settled[name].is_boolean)
                parsed[name] = parse_numbers(digits, self._markers)
            words = [n for n in encoded if n not in parsed or parsed[n].words > parsed[n].numbers]
            return parsed, {name: chunk.cells[name].dictionary_encode() for name in words}, chunk

        chunks = 0
        for parsed, words, chunk in ordered_map(parse, self._text.chunks(names)):
            chunks += 1
            for name, piece in words.items():
                encoded[name].append(piece)
            expected_rows = self._text.rows or self._text.expected_rows
            for name, counts in found.items():
                if (mark := chunk.marks.get(name)) == UNSETTLED:
                    _refuse_unsettled(chunk, name)
                counts.decimal = counts.decimal or mark
                counts.add(parsed.get(name), chunk, name, expected_rows)
                if counts.words and name not in in_full:
                    counts.stop_if_text(expected_rows)
        self.counts |= found
        self.pieces |= {name: each for name, each in encoded.items() if len(each) == chunks}

    def _starting_with_numbers(self, chunk: Chunk, names: list[str]) -> list[str]:
        if not names or not chunk.rows:
            return []
        head = chunk.cell_spans(names, _GLANCE)
        has_digits = ((head.data[head.starts] - ord("0") < 10) & (head.lengths > 0)).any(axis=1)
        likely = compress(names, np.asarray(has_digits))
        return [n for n in likely if parse_numbers(chunk.cells[n][:_GLANCE], self._markers).numbers]


def _as_digits(cells: Texts, is_boolean: bool) -> Texts:
    """With decimal numbers for hexadecimal ones, and perhaps 1 and 0 for the words of booleans."""
    pairs = BOOLEANS if is_boolean else ()
    digits = {word: digit for pair in pairs for word, digit in zip(pair, "10", strict=True)}

    def spell(cell: str) -> str:
        word = cell.strip().casefold()
        return str(int(word, 16)) if HEXADECIMAL.fullmatch(word) else digits.get(word, cell)

    encoded = cells.dictionary_encode()
    return arrow.texts(list(map(spell, encoded.dictionary.to_pylist()))).take(encoded.indices)


def _refuse_unsettled(chunk: Chunk, name: str) -> None:
    cells = chunk.cells[name]
    has_commas = arrow.has_any(cells, ",")
    for row, cell in enumerate(cells.to_pylist()):
        if cell and "," in cell:
            raise DataError(
                f"{chunk.place(row)}, column {quote(name)}: the comma in {quote(cell)} could be a "
                "decimal mark or a thousands separator. Add --decimal ',' or --decimal '.'."
            )
        if cell and not has_commas and re.search(r"\d\.\d{3}(?!\d)", cell):
            raise DataError(
                f"{chunk.place(row)}, column {quote(name)}: the file has decimal commas, so the "
                f"point in {quote(cell)} could be a thousands separator. If it is, add --decimal "
                "','; if it is decimal, --decimal '.'."
            )
