"""Writes batches as CSV, splicing changed cells into the text that was read."""

import codecs
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fecli.errors import DataError
from fecli.table import arrow
from fecli.table.arrow import Texts
from fecli.table.batch import Batch, Column
from fecli.table.change import Values
from fecli.table.chunk import Chunk
from fecli.table.formatting import format_numbers, format_rows, is_plain, rounded
from fecli.table.levels import Levels
from fecli.table.options import WriteOptions
from fecli.table.streams import CODECS

Encoded = tuple[list[str], int, Any]  # the names, the number of rows, and their bytes


def rows_within(batch: Batch, chunk: Chunk) -> Batch:
    """The part of a batch, whose rows are in the source's order, that a chunk has the text of."""
    first, bounds = batch.source.text.start, np.array([chunk.start, chunk.start + chunk.rows])
    if isinstance(batch.rows, range):
        start, stop = np.clip(bounds - first - batch.rows.start, 0, len(batch)).tolist()
    else:
        start, stop = np.searchsorted(batch.rows, bounds - first).tolist()
    return batch.take(slice(start, stop))


class CsvWriter:
    """`encode` may run on any thread; `write` takes its results in order."""

    def __init__(self, file: IO[bytes], path: str, options: WriteOptions) -> None:
        suffixes = [suffix.lower() for suffix in Path(path).suffixes[-2:]]
        self._codec = CODECS.get(suffixes[-1]) if suffixes else None
        self._sep = "\t" if ".tsv" in suffixes[-2 if self._codec else -1 :] else ","
        self._file = file
        self._options = options
        self.path = path
        self.names: list[str] | None = None
        self.rows = 0

    def describe(self) -> dict[str, Any]:
        """The report's `output`."""
        return {"path": self.path, "rows": self.rows, "columns": len(self.names or [])}

    def encode(self, batch: Batch, chunk: Chunk) -> Encoded:
        """The batch's rows, all of which lie in the chunk."""
        if not batch.columns:
            raise DataError("no column is left to write. Keep at least one.")
        lines = (
            self._lines(list(self._cells(batch, chunk)), len(batch.columns)) if len(batch) else b""
        )
        return batch.names, len(batch), self._compress(lines)

    def write(self, encoded: Encoded) -> None:
        names, rows, data = encoded
        self._start(names)
        self._file.write(data)
        self.rows += rows

    def write_rows(
        self, names: Sequence[str], rows: Sequence[Sequence[str | float | None]]
    ) -> None:
        """A small table that comes from no input, such as one of metrics."""
        columns = [
            self._quote(arrow.texts([self._spell(cell) for cell in column]))
            for column in zip(*rows, strict=True)
        ]
        lines = self._lines(columns, len(names)) if rows else b""
        self.write((list(names), len(rows), self._compress(lines)))

    def close(self) -> None:
        self._file.flush()

    def _spell(self, cell: str | float | None) -> str:
        if cell is None or isinstance(cell, str):
            return cell or ""
        return self._format(np.array([cell], np.float64))[0].as_py() or ""

    def _start(self, names: list[str]) -> None:
        if self.names is None:
            self.names = names
            header = self._sep.join(self._quote(arrow.texts(names)).to_pylist()) + "\n"
            self._file.write(self._compress(codecs.BOM_UTF8 * self._options.bom + header.encode()))

    def _compress(self, data: Any) -> Any:
        # Frames that were compressed apart may follow one another, so each thread makes its own.
        if self._codec is None or not len(data):
            return data
        return pa.Codec(self._codec, compression_level=2).compress(data)

    def _cells(self, batch: Batch, chunk: Chunk) -> Iterator[Texts]:
        """The columns' text. Neighbouring computed numbers come as one, which is far quicker."""
        whole = isinstance(batch.rows, range) and len(batch) == chunk.rows
        rows = None if whole else arrow.from_numpy(batch.row_ids - chunk.start)
        for number_type, run in groupby(batch.columns.values(), key=self._plain_type):
            if number_type:
                yield format_rows([self._rounded(column) for column in run])
            else:
                yield from (self._splice(column, chunk, rows) for column in run)

    def _rounded(self, column: Column) -> NDArray[Any]:
        return rounded(np.asarray(column.values), self._options.precision)

    def _plain_type(self, column: Column) -> str | None:
        is_computed = column.origin is None and isinstance(column.values, np.ndarray)
        if is_computed and self._sep == "," and is_plain(values := self._rounded(column)):
            return "float" if values.dtype.kind == "f" else "whole"
        return None

    def _splice(self, column: Column, chunk: Chunk, rows: pa.Array | None) -> Texts:
        if column.origin is None:
            assert column.values is not None
            return self._format(column.values)
        cells = chunk.cells[column.origin]
        if rows is not None:
            cells = cells.take(rows)
        if chunk.may_need_quotes or self._sep != ",":
            cells = self._quote(cells)
        if column.values is None or column.edited is None or not column.edited.any():
            return cells
        edits = self._format(column.values[column.edited])
        picks = np.arange(len(cells), dtype=np.int32)
        picks[column.edited] = np.arange(len(cells), len(cells) + len(edits))
        return pa.concat_arrays([cells, edits]).take(arrow.from_numpy(picks))

    def _format(self, values: Values) -> Texts:
        if isinstance(values, Levels):
            codes = arrow.from_numpy(values.codes, valid=~values.missing)
            return self._quote(arrow.texts(values.names)).take(codes)
        return format_numbers(values, self._options.precision)

    def _quote(self, cells: Texts) -> Texts:
        data = arrow.to_bytes(cells)[0].tobytes()
        if not any(mark in data for mark in (self._sep.encode(), b'"', b"\n", b"\r")):
            return cells
        escaped = pc.replace_substring(cells, '"', '""') if b'"' in data else cells
        quoted = pc.binary_join_element_wise(_QUOTE, escaped, _QUOTE, _NOTHING)
        return pc.if_else(pc.match_substring_regex(cells, f'[{self._sep}"\r\n]'), quoted, cells)

    def _lines(self, columns: list[Texts], width: int) -> Any:
        # An empty last column leaves a separator at each row's end, which becomes the line feed.
        sep = arrow.text(self._sep)
        lines = pc.binary_join_element_wise(*columns, _NOTHING, sep, null_handling="replace")
        data, offsets = arrow.to_bytes(lines)
        if (bare := np.diff(offsets) == width).any():
            # A row of bare separators could be taken for padding, so its first cell is quoted.
            marked = pc.binary_join_element_wise(arrow.text('""'), lines, _NOTHING)
            data, offsets = arrow.to_bytes(pc.if_else(arrow.from_numpy(bare), marked, lines))
        data = data if data.flags.writeable else data.copy()
        data[offsets[1:] - 1] = ord("\n")
        return data


_QUOTE, _NOTHING = arrow.text('"'), arrow.text("")
