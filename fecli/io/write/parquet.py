"""Rows as Parquet. A column's type must suit all its rows, so they wait on disk until the end."""

import json
import mmap
import weakref
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from fecli.arrays import Ints
from fecli.data import Batch, Categories, Column, arrow
from fecli.data.number_text import rounded
from fecli.io.chunk import Chunk
from fecli.io.infer.missing_values import Markers
from fecli.io.spool import Spool
from fecli.io.typed import as_text, decoded, from_text, is_numeric, with_edits
from fecli.io.write.column_types import ColumnType, Piece, text_piece
from fecli.io.write.options import WriteOptions
from fecli.io.write.splicing import is_untouched, rows_in_chunk, spell, spell_cells, splice

_ROW_GROUP_BYTES = 32 << 20


class ParquetOutput:
    def __init__(self, file: IO[bytes], options: WriteOptions) -> None:
        self._file = file
        self._precision = options.precision
        self._markers = Markers([]).among_numbers
        self._spool = Spool()
        weakref.finalize(self, self._spool.close)
        self._sizes: list[int] = []
        self._pandas: bytes | None = None
        self._input_types: dict[str, pa.DataType] = {}

    def encode(self, batch: Batch, chunk: Chunk) -> list[Piece]:
        self._markers = Markers(batch.source.options.keep_text).among_numbers
        if not chunk.start:
            self._pandas = chunk.metadata.get(b"pandas")
            self._input_types = {name: decoded(each[:0]).type for name, each in chunk.typed.items()}
        rows = rows_in_chunk(batch, chunk)
        return [self._piece(column, batch, chunk, rows) for column in batch.columns.values()]

    def encode_cells(self, columns: Sequence[Sequence[str | float | None]]) -> list[Piece]:
        pieces = []
        for cells in columns:
            texts = as_text(spell_cells(cells, self._precision))
            is_text = any(isinstance(cell, str) and cell for cell in cells)
            pieces.append(Piece(texts) if is_text else text_piece(texts, self._markers))
        return pieces

    def start(self, names: list[str]) -> None:
        self._names = names
        self._types = [ColumnType() for _ in names]

    def write(self, rows: list[Piece]) -> None:
        for kind, piece in zip(self._types, rows, strict=True):
            kind.add(piece)
        batch = pa.record_batch([piece.values for piece in rows], names=self._names)
        start = self._spool.tell()
        with pa.ipc.new_stream(self._spool, batch.schema) as stream:
            stream.write_batch(batch)
        self._sizes.append(self._spool.tell() - start)

    def finish(self) -> None:
        types = [
            kind.choose(partial(self._column, at), self._markers)
            for at, kind in enumerate(self._types)
        ]
        schema = pa.schema(zip(self._names, types, strict=True))
        if self._pandas:
            schema = _with_pandas(schema, self._pandas, self._input_types)
        with pyarrow.parquet.ParquetWriter(self._file, schema) as writer:
            for group in self._row_groups(schema):
                writer.write_table(pa.Table.from_batches(group, schema))

    def _batches(self) -> Iterator[pa.RecordBatch]:
        self._spool.seek(0)
        for size in self._sizes:
            yield pa.ipc.open_stream(self._spool.read(size)).read_next_batch()

    def _column(self, at: int) -> Iterator[pa.Array]:
        """The spool is mapped, so that the other columns' bytes are not read."""
        self._spool.rollover()
        self._spool.flush()
        spool = pa.py_buffer(mmap.mmap(self._spool.fileno(), 0, access=mmap.ACCESS_READ))
        options = pa.ipc.IpcReadOptions(included_fields=[at])
        for start, end in pairwise(accumulate(self._sizes, initial=0)):
            yield pa.ipc.open_stream(spool[start:end], options=options).read_next_batch()[0]

    def _row_groups(self, schema: pa.Schema) -> Iterator[list[pa.RecordBatch]]:
        group, held = [], 0
        for batch in self._batches():
            columns = list(map(ColumnType.convert, self._types, batch.columns, schema.types))
            group.append(pa.record_batch(columns, schema=schema))
            if (held := held + batch.nbytes) >= _ROW_GROUP_BYTES:
                yield group
                group, held = [], 0
        if group:
            yield group

    def _piece(self, column: Column, batch: Batch, chunk: Chunk, rows: Ints | None) -> Piece:
        if (origin := column.origin) is None:
            if not isinstance(column.values, np.ndarray):
                return Piece(splice(column, chunk, rows, self._precision))
            if column.values.dtype.kind != "f":
                return Piece(arrow.from_numpy(column.values.astype(np.int64)))
            values = rounded(column.values, self._precision).astype(np.float64) + 0.0
            return Piece(arrow.from_numpy(values, np.isfinite(values)))
        categories = None
        if (typed := chunk.typed.get(origin)) is not None:
            typed = typed if rows is None else arrow.pick(typed, rows)
            categories = typed[:0] if pa.types.is_dictionary(typed.type) else None
            if (kept := self._in_own_type(column, decoded(typed))) is not None:
                return Piece(kept, categories=categories)
        cells = splice(column, chunk, rows, self._precision)
        is_computed = isinstance(column.values, np.ndarray) and not is_untouched(column)
        if not is_computed and (written := chunk.literals.get(origin)) is not None:
            starts = set(np.unique(arrow.first_bytes(written)).tobytes()) - {0}
            if starts and starts <= set(b"tf") and (flags := from_text(cells, pa.bool_())):
                return Piece(flags)
            if ord('"') in starts:
                return Piece(cells)
        if isinstance(column.values, Categories) or batch.source.is_text(origin):
            return Piece(cells, categories=categories)
        return text_piece(cells, self._markers, is_untouched(column), origin in chunk.excluded)

    def _in_own_type(self, column: Column, typed: pa.Array) -> pa.Array | None:
        if is_untouched(column):
            return typed
        if isinstance(column.values, np.ndarray) and not is_numeric(typed.type):
            return None
        assert column.values is not None and column.edited is not None
        edits = spell(column.values[column.edited], self._precision)
        return with_edits(typed, column.edited, edits)


def _with_pandas(schema: pa.Schema, metadata: bytes, before: dict[str, pa.DataType]) -> pa.Schema:
    """What pandas said of its index and its dtypes, as far as it is still true."""
    now = {each.name: decoded(pa.nulls(0, each.type)).type for each in schema}
    try:
        said = json.loads(metadata)
        index = [each for each in said["index_columns"] if isinstance(each, dict) or each in now]
        columns = []
        for column in said["columns"]:
            if (name := column["field_name"]) in now and now[name] == before.get(name):
                columns.append(column)
            elif name in index:
                columns.append(column | {"pandas_type": "object", "numpy_type": "object"})
    except (ValueError, LookupError, TypeError):
        return schema
    # Labels that were numbers or tuples cannot stand beside the names of new columns.
    if now.keys() - before.keys():
        said["column_indexes"] = []
    said |= {"index_columns": index, "columns": columns}
    return schema.with_metadata({b"pandas": json.dumps(said)})
