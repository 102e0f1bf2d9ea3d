"""Rows as CSV or TSV, compressed if the name says so."""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from fecli.arrays import Ints
from fecli.data import Batch, Categories, Column, arrow
from fecli.data.arrow import Texts
from fecli.data.number_text import format_rows
from fecli.io.chunk import Chunk
from fecli.io.csv.grid import Grid
from fecli.io.streams import CODECS, format_suffix
from fecli.io.write.compression import compress
from fecli.io.write.extensions import refuse_misnamed
from fecli.io.write.options import WriteOptions
from fecli.io.write.splicing import is_untouched, rows_in_chunk, spell, spell_cells, splice

_QUOTE, _NOTHING = arrow.text('"'), arrow.text("")
_FORMATS = "End it in .csv, .tsv or .jsonl, with .gz, .bz2 or .zst if you like, or in .parquet."
_TABBED_CELL = re.compile(r'("(?:[^"]++|"")*+"|[^\t]*)\t')
# What a spreadsheet would run. A plain number, or a sign alone, is harmless.
_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?%?\Z)(\s*[-+=@].|[\t\r])", re.S)


class Lines(NamedTuple):
    data: Any = b""
    blank_end: bytes = b""  # the last row, if it could be taken for padding at the end of a file


def _inert(cells: Texts) -> Texts:
    """In a table that fecli composes, a name like =1+1 must open as text."""
    suspects = arrow.matches(cells, "^[^0-9A-Za-z]")
    for sign in "-+=@\t\r" if suspects.any() else "":
        cells = arrow.rewrite(cells, sign, _marked_as_text, suspects)
    return cells


def _marked_as_text(texts: list[str]) -> list[str]:
    return [f"'{text}" if _FORMULA.match(text) else text for text in texts]


def _plainly_quoted(line: str) -> str:
    """Between tabs a lone pair of quotes may be text, so a row with breaks quotes all cells."""
    if "\n" not in line and "\r" not in line:
        return line
    return "".join(f"{c}\t" if c[:1] == '"' else f'"{c}"\t' for c in _TABBED_CELL.findall(line))


class CsvOutput:
    def __init__(self, file: IO[bytes], path: str, options: WriteOptions) -> None:
        refuse_misnamed(path, _FORMATS, CODECS)
        self._path = path
        self._sep = "\t" if format_suffix(path) == ".tsv" else ","
        self._file = file
        self._options = options
        self._blank_end = b""
        self.is_composed = False

    def encode(self, batch: Batch, chunk: Chunk) -> Lines:
        return self._lines(list(self._cells(batch, chunk))) if len(batch) else Lines()

    def encode_cells(self, columns: Sequence[Sequence[str | float | None]]) -> Lines:
        texts = [self._quote(spell_cells(cells, self._options.precision)) for cells in columns]
        return self._lines(texts) if len(texts[0]) else Lines()

    def start(self, names: list[str]) -> None:
        header = self._sep.join(self._quote(arrow.texts(names)).to_pylist()) + "\n"
        self._file.write(self._compress(codecs.BOM_UTF8 * self._options.bom + header.encode()))

    def write(self, rows: Lines) -> None:
        if len(rows.data) or rows.blank_end:
            self._file.write(self._compress(self._blank_end))
            self._file.write(rows.data)
            self._blank_end = rows.blank_end

    def finish(self) -> None:
        # Quotes round its first cell show that the last row is no padding.
        if row := self._blank_end:
            first = row[:-1].split(self._sep.encode())[0]
            self._file.write(self._compress(b'"%s"%s' % (first, row[len(first) :])))
            self._blank_end = b""

    def _compress(self, data: Any) -> Any:
        return compress(data, self._path) if len(data) else data

    def _cells(self, batch: Batch, chunk: Chunk) -> Iterator[Texts]:
        """The columns' text. Neighbours come as one where they can, which is far quicker."""
        rows, precision = rows_in_chunk(batch, chunk), self._options.precision
        grid = chunk.cells.with_sep(self._sep) if isinstance(chunk.cells, Grid) else None
        positions = {} if grid is None else grid.positions
        repeats = rows is not None and bool((rows[1:] == rows[:-1]).any())
        may_need_quotes = chunk.may_need_quotes or self._sep != ","

        def run_of(numbered: tuple[int, Column]) -> int | str | None:
            index, column = numbered
            if column.origin in positions and (not repeats or is_untouched(column)):
                return positions[column.origin or ""] - index  # the same for neighbours in the grid
            if column.origin is None and isinstance(column.values, np.ndarray):
                return "float" if column.values.dtype.kind == "f" else "whole"
            return None

        for kind, numbered in groupby(enumerate(batch.columns.values()), key=run_of):
            run = [column for _, column in numbered]
            if isinstance(kind, str):
                yield format_rows([np.asarray(each.values) for each in run], precision, self._sep)
            elif kind is not None and grid is not None:
                span = self._span(run, grid, None if repeats else rows)
                yield arrow.pick(span, rows) if repeats and rows is not None else span
            else:
                for column in run:
                    cells = splice(column, chunk, rows, precision)
                    is_safe = not (may_need_quotes or isinstance(column.values, Categories))
                    yield cells if is_safe else self._quote(cells)

    def _span(self, run: list[Column], grid: Grid, rows: Ints | None) -> Texts:
        first = grid.positions[run[0].origin or ""]
        edits = [
            (at, ranks, self._quote(spell(column.values[ranks], self._options.precision)))
            for at, column in enumerate(run, first)
            if column.values is not None and column.edited is not None
            if len(ranks := np.flatnonzero(column.edited))
        ]
        return grid.span(first, first + len(run) - 1, slice(None) if rows is None else rows, edits)

    def _quote(self, cells: Texts) -> Texts:
        cells = _inert(cells) if self.is_composed else cells
        if not arrow.has_any(cells, f'{self._sep}"\n\r'):
            return cells
        needs_quotes = pc.match_substring_regex(cells, f'[{self._sep}"\r\n]')
        escaped = pc.replace_substring(cells, '"', '""') if arrow.has_any(cells, '"') else cells
        marks = pc.if_else(needs_quotes, _QUOTE, _NOTHING)
        return pc.binary_join_element_wise(marks, escaped, marks, _NOTHING)

    def _lines(self, columns: list[Texts]) -> Lines:
        # An empty last column leaves a separator at each row's end, which becomes the line feed.
        sep = arrow.text(self._sep)
        lines = pc.binary_join_element_wise(*columns, _NOTHING, sep, null_handling="replace")
        if self._sep != "," and arrow.has_any(lines, "\r\n"):
            lines = arrow.texts(list(map(_plainly_quoted, lines.to_pylist())))
        data, offsets = arrow.to_bytes(lines)
        if len(columns) == 1 and (empty := np.diff(offsets) == 1).any():
            lines = pc.if_else(arrow.from_numpy(empty), arrow.text('""\n'), lines)
            data, offsets = arrow.to_bytes(lines)
        data = data if data.flags.writeable else data.copy()
        data[offsets[1:] - 1] = ord("\n")
        last = data[offsets[-2] :].tobytes()
        if last.strip(b" \t\n" + self._sep.encode()):
            return Lines(self._compress(data))
        return Lines(self._compress(data[: offsets[-2]]), last)
