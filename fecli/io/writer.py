"""Writes batches to one output, in the format that its extension names."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np

from fecli.data import Batch
from fecli.errors import DataError, readable
from fecli.io.atomic import naming
from fecli.io.chunk import Chunk
from fecli.io.csv.writer import CsvOutput
from fecli.io.jsonl.file import JSON_LINES
from fecli.io.jsonl.writer import JsonLinesOutput
from fecli.io.streams import format_suffix
from fecli.io.table import Table
from fecli.io.write.options import WriteOptions

Encoded = tuple[list[str], int, Any]  # the names, the number of rows, and the rows for `FileFormat`
Cell = str | float | None


class FileFormat(Protocol):
    def encode(self, batch: Batch, chunk: Chunk) -> Any: ...
    def encode_cells(self, columns: Sequence[Sequence[Cell]]) -> Any: ...
    def start(self, names: list[str]) -> None: ...
    def write(self, rows: Any) -> None: ...
    def finish(self) -> None: ...


def rows_within(batch: Batch, chunk: Chunk) -> Batch:
    """The part of a batch, whose rows are in the source's order, that a chunk has the text of."""
    first, bounds = batch.source.text.start, np.array([chunk.start, chunk.start + chunk.rows])
    if isinstance(batch.rows, range):
        start, stop = np.clip(bounds - first - batch.rows.start, 0, len(batch)).tolist()
    else:
        start, stop = np.searchsorted(batch.rows, bounds - first).tolist()
    return batch.take(slice(start, stop))


class TableWriter:
    """`encode` may run on any thread; `write` takes its results in order; `close` must follow."""

    def __init__(self, file: IO[bytes], path: str, options: WriteOptions) -> None:
        self._output: FileFormat
        if Path(path).suffix.lower() == ".parquet":
            from fecli.io.write.parquet import ParquetOutput

            self._output = ParquetOutput(file, options)
        elif format_suffix(path) in JSON_LINES or (options.jsonl and path == "-"):
            self._output = JsonLinesOutput(file, path, options)
        else:
            self._output = CsvOutput(file, path, options)
        self._file = file
        self.path = path
        self.names: list[str] | None = None
        self.rows = 0

    def describe(self) -> dict[str, Any]:
        """The report's `output`."""
        return {"path": readable(self.path), "rows": self.rows, "columns": len(self.names or [])}

    def expect(self, table: Table) -> None:
        """Before the last pass over the table whose rows are to come."""
        if isinstance(self._output, JsonLinesOutput) and not table.is_live:
            self._output.survey(table.names, table.chunks(), table.options)

    def compose(self) -> None:
        """Before the rows of a table that fecli makes up, whose text no spreadsheet may run."""
        if isinstance(self._output, CsvOutput):
            self._output.is_composed = True

    def encode(self, batch: Batch, chunk: Chunk) -> Encoded:
        """The batch's rows, all of which lie in the chunk."""
        if not batch.columns:
            raise DataError("no column is left to write. Keep at least one.")
        return batch.names, len(batch), self._output.encode(batch, chunk)

    def write(self, encoded: Encoded) -> None:
        names, count, rows = encoded
        with naming(self.path):
            if self.names is None:
                self.names = names
                self._output.start(names)
            self._output.write(rows)
            self._file.flush()  # or the end of a run that was stopped could wait on a stalled pipe
        self.rows += count

    def write_rows(self, names: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        """A small table that comes from no input, such as one of metrics."""
        self.compose()
        columns = [[row[index] for row in rows] for index in range(len(names))]
        self.write((list(names), len(rows), self._output.encode_cells(columns)))

    def close(self) -> None:
        with naming(self.path):
            if self.names is not None:
                self._output.finish()
            self._file.flush()
