"""One Parquet file, read as chunks of text that remember their typed values."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.data.names import refuse_width, tidy_names
from fecli.errors import DataError
from fecli.io.chunk import Chunk
from fecli.parallel import ordered_map

_CELL_BYTES = 8  # what a cell counts for in sizes, as in a typical CSV file
_CHUNK_CELLS = 1 << 18


class ParquetFile:
    may_have_decimal_commas = False
    rereads_quickly = False

    def __init__(self, path: str) -> None:
        self.name = path
        with self._explained():
            # Parquet is read from its end, so what a FIFO gives is kept.
            file = Path(path)
            self._source = path if file.is_file() else pa.py_buffer(file.read_bytes())
            with self._open() as parquet:
                self._stored, rows = parquet.schema_arrow.names, parquet.metadata.num_rows
        if not self._stored:
            raise DataError(f"{path} has no columns. Check what wrote it.")
        refuse_width(len(self._stored), path)
        self.names, self.warnings = tidy_names(self._stored, path)
        self.unnamed = [name for name in self.names if name.startswith("__index_level_")]
        self.size: int | None = rows * len(self.names) * _CELL_BYTES

    def read_as(self) -> dict[str, Any]:
        return {"format": "parquet"}

    def chunks(self, names: Sequence[str], last: bool = False) -> Iterator[Chunk]:
        return ordered_map(partial(self._chunk, names), self._batches(names))

    def _open(self) -> Any:
        return pyarrow.parquet.ParquetFile(self._source, buffer_size=1 << 16, pre_buffer=False)

    def _batches(self, names: Sequence[str]) -> Iterator[tuple[list[pa.Array], int, int]]:
        """The named columns of each batch, with its first row and its number of rows."""
        position = {name: index for index, name in enumerate(self.names)}
        wanted = [position[name] for name in names]
        # Columns can be asked for by name only if no name repeats or looks like a nested one.
        is_plain = not self.warnings and not any("." in name for name in self._stored)
        stored = [self._stored[index] for index in wanted] if is_plain else None
        picks = range(len(wanted)) if is_plain else wanted
        size, start = max(_CHUNK_CELLS // len(self.names), 256), 0
        with self._explained(), self._open() as parquet:
            for batch in parquet.iter_batches(size, columns=stored, use_threads=False):
                yield [batch.column(index) for index in picks], start, batch.num_rows
                start += batch.num_rows
            if not start:
                yield [pa.nulls(0, parquet.schema_arrow.types[index]) for index in wanted], 0, 0

    def _chunk(self, names: Sequence[str], batch: tuple[list[pa.Array], int, int]) -> Chunk:
        columns, start, rows = batch
        typed = dict(zip(names, columns, strict=True))
        return Chunk(
            {name: as_text(values) for name, values in typed.items()},
            rows,
            lambda row: f"{self.name} row {start + row + 1}",
            size=rows * len(self.names) * _CELL_BYTES,
            typed=typed,
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise DataError(f"{self.name}: no such file. Check the path.") from None
        except (OSError, pa.ArrowException) as error:
            if isinstance(error, MemoryError):
                raise
            reason = str(getattr(error, "strerror", None) or error).strip().splitlines()[0]
            raise DataError(f"{self.name} cannot be read as Parquet: {reason}") from None


def as_text(values: pa.Array) -> Texts:
    """Lists and records become JSON, and bytes become hexadecimal."""
    try:
        cells = values.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        cells = arrow.texts([_spell(value) for value in values.to_pylist()])
    if pa.types.is_timestamp(values.type):
        cells = pc.replace_substring_regex(cells, r"\.0+($|[Z+-])", r"\1")
    is_float = pa.types.is_floating(values.type)
    return arrow.blank(cells, arrow.is_among(cells, arrow.texts(["", "nan"] if is_float else [""])))


def _spell(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_spell)
    return "" if value is None else value.hex() if isinstance(value, bytes) else str(value)
