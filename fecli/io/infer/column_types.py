"""The pass over some text that gathers the evidence on its columns' kinds."""

from collections.abc import Container, Sequence

import pyarrow as pa

from fecli.data.arrow import Texts
from fecli.errors import DataError, quote
from fecli.io.chunk import UNSETTLED, Chunk, Text
from fecli.io.infer.categories import Pieces
from fecli.io.infer.numbers import Parsed, parse_columns
from fecli.io.infer.type_counts import TypeCounts
from fecli.parallel import ordered_map


class ColumnTypes:
    """`evidence` has all the named columns; `pieces` those of `as_levels` that are mostly words.

    The numbers of the columns in `keep` are held, or of all if it is None. The `settled` ones
    must hold numbers, so each of their cells is parsed.
    """

    def __init__(
        self,
        text: Text,
        names: Sequence[str],
        markers: Texts,
        keep: Container[str] | None,
        settled: Container[str],
        as_levels: Container[str],
    ) -> None:
        self._text, self._markers, self._keep, self._as_levels = text, markers, keep, as_levels
        self.counts: dict[str, TypeCounts] = {}
        self.pieces: dict[str, Pieces] = {}
        self._read(names, in_full=settled)
        if unsure := [name for name, each in self.counts.items() if not each.is_conclusive()]:
            self._read(unsure, in_full=unsure)

    def _read(self, names: Sequence[str], in_full: Container[str]) -> None:
        found = {name: TypeCounts(self._keep is None or name in self._keep) for name in names}
        encoded: dict[str, Pieces] = {name: [] for name in names if name in self._as_levels}

        def parse(chunk: Chunk) -> tuple[dict[str, Parsed], dict[str, pa.DictionaryArray], Chunk]:
            wanted = [name for name in names if not found[name].has_enough]
            parsed = parse_columns(chunk, wanted, self._markers, self._keep)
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


def _refuse_unsettled(chunk: Chunk, name: str) -> None:
    for row, cell in enumerate(chunk.cells[name].to_pylist()):
        if cell and "," in cell:
            raise DataError(
                f"{chunk.place(row)}, column {quote(name)}: the comma in {quote(cell)} could be "
                "decimal or part thousands. Add --decimal ',' or --decimal '.'."
            )
