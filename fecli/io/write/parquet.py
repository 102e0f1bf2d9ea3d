"""Rows as Parquet. A column's type must suit all its rows, so they wait on disk until the end."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from fecli.arrays import Ints
from fecli.data import Batch, Column, Levels, arrow
from fecli.data.arrow import Texts
from fecli.data.number_text import rounded
from fecli.io.chunk import Chunk
from fecli.io.infer.missing_values import Markers
from fecli.io.infer.numbers import parse_numbers, without_markers
from fecli.io.parquet import as_text
from fecli.io.spool import Spool
from fecli.io.write.options import WriteOptions
from fecli.io.write.splicing import is_untouched, rows_in_chunk, spell_cells, splice

_WHOLE, _FLOAT, _TEXT = pa.int64(), pa.float64(), pa.string()
_ROW_GROUP_BYTES = 32 << 20


class Piece(NamedTuple):
    """Some rows of a column."""

    values: pa.Array
    types: list[pa.DataType]  # those that hold the values unharmed, the best first


class ParquetOutput:
    def __init__(self, file: IO[bytes], options: WriteOptions) -> None:
        self._file = file
        self._precision = options.precision
        self._markers = Markers([]).among_numbers
        self._spool = Spool()
        weakref.finalize(self, self._spool.close)
        self._sizes: list[int] = []
        self._types: list[list[pa.DataType]] = []

    def encode(self, batch: Batch, chunk: Chunk) -> list[Piece]:
        self._markers = Markers(batch.source.options.keep_text).among_numbers
        rows = rows_in_chunk(batch, chunk)
        return [self._piece(column, batch, chunk, rows) for column in batch.columns.values()]

    def encode_cells(self, columns: Sequence[Sequence[str | float | None]]) -> list[Piece]:
        pieces = []
        for cells in columns:
            texts = as_text(spell_cells(cells, self._precision))
            is_text = any(isinstance(cell, str) and cell for cell in cells)
            pieces.append(Piece(texts, [_TEXT] if is_text else self._types_of(texts)))
        return pieces

    def start(self, names: list[str]) -> None:
        self._names = names

    def write(self, rows: list[Piece]) -> None:
        known = self._types or [piece.types for piece in rows]
        self._types = [
            [each for each in types if each in piece.types]
            for types, piece in zip(known, rows, strict=True)
        ]
        batch = pa.record_batch([piece.values for piece in rows], names=self._names)
        start = self._spool.tell()
        with pa.ipc.new_stream(self._spool, batch.schema) as stream:
            stream.write_batch(batch)
        self._sizes.append(self._spool.tell() - start)

    def finish(self) -> None:
        types = [types[0] if types else _TEXT for types in self._types]
        schema = pa.schema(zip(self._names, types, strict=True))
        with pyarrow.parquet.ParquetWriter(self._file, schema) as writer:
            for group in self._row_groups(schema):
                writer.write_table(pa.Table.from_batches(group, schema))

    def _row_groups(self, schema: pa.Schema) -> Iterator[list[pa.RecordBatch]]:
        self._spool.seek(0)
        group, held = [], 0
        for size in self._sizes:
            batch = pa.ipc.open_stream(self._spool.read(size)).read_next_batch()
            columns = list(map(self._convert, batch.columns, schema.types))
            group.append(pa.record_batch(columns, schema=schema))
            if (held := held + size) >= _ROW_GROUP_BYTES:
                yield group
                group, held = [], 0
        if group:
            yield group

    def _piece(self, column: Column, batch: Batch, chunk: Chunk, rows: Ints | None) -> Piece:
        if column.origin is None and isinstance(column.values, np.ndarray):
            if column.values.dtype.kind != "f":
                return Piece(arrow.from_numpy(column.values.astype(np.int64)), [_WHOLE, _FLOAT])
            values = rounded(column.values, self._precision).astype(np.float64) + 0.0
            return Piece(arrow.from_numpy(values, np.isfinite(values)), [_FLOAT])
        typed = chunk.typed.get(column.origin or "")
        if typed is not None and is_untouched(column):
            typed = typed if rows is None else arrow.pick(typed, rows)
            wider = [_WHOLE, _FLOAT] * pa.types.is_integer(typed.type)
            wider += [_FLOAT] * pa.types.is_floating(typed.type)
            return Piece(typed, [typed.type, *(each for each in wider if _fits(typed, each))])
        cells = splice(column, chunk, rows, self._precision)
        own = [typed.type] if typed is not None and _fits(cells, typed.type) else []
        is_text = isinstance(column.values, Levels) or batch.source.is_text(column.origin or "")
        return Piece(cells, own + ([_TEXT] if is_text else self._types_of(cells)))

    def _types_of(self, cells: Texts) -> list[pa.DataType]:
        parsed = parse_numbers(cells, self._markers)
        if parsed.words or parsed.has_code:
            return [_TEXT]
        # 12% and $5 would lose their sign.
        plain = without_markers(cells, self._markers)
        return [*(each for each in (_WHOLE, _FLOAT) if _fits(plain, each)), _TEXT]

    def _convert(self, values: pa.Array, wanted: pa.DataType) -> pa.Array:
        if values.type == wanted:
            return values
        if wanted == _TEXT:
            return as_text(values)
        is_number = values.type == _TEXT and wanted in (_WHOLE, _FLOAT)
        return (without_markers(values, self._markers) if is_number else values).cast(wanted)


def _fits(values: pa.Array, wanted: pa.DataType) -> bool:
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        values.slice(0, 16).cast(wanted)  # a cast that fails is slow
        values.cast(wanted)
        return True
    return False
