"""A Parquet file or a folder of them, read as chunks of text that remember their typed values."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from fecli.data import arrow
from fecli.data.names import refuse_width, tidy_names
from fecli.errors import DataError
from fecli.io.chunk import Chunk
from fecli.io.typed import as_text, checked, decoded
from fecli.parallel import ordered_map

_CELL_BYTES = 8  # the least that a cell counts for in sizes, as in a typical CSV file
_CHUNK_CELLS = 1 << 18
_CHUNK_BYTES = 4 << 20
_NANOSECOND_REACH = 2**63 // 10**6  # in milliseconds: the years 1678 to 2261


class _Rows(NamedTuple):
    file: "_Fragment"
    columns: dict[str, pa.Array]
    start: int
    length: int

    @property
    def size(self) -> int:
        return self.length * self.file.row_bytes


class ParquetFile:
    may_have_decimal_commas = False
    rereads_quickly = False

    def __init__(self, path: str) -> None:
        self.name = path
        found = _list_folder(Path(path)) if Path(path).is_dir() else {path: {}}
        self._files = [_Fragment(*each) for each in found.items()]
        # A column that only some files have is missing in the others.
        names = [name for file in self._files for name in file.names]
        self.names = list(dict.fromkeys(names + [key for keys in found.values() for key in keys]))
        refuse_width(len(self.names), path)
        self.warnings = self._files[0].warnings
        self.unnamed = [name for name in self.names if name in self._files[0].index]
        self.size: int | None = sum(file.rows * file.row_bytes for file in self._files)

    def read_as(self) -> dict[str, Any]:
        return {"format": "parquet"}

    def chunks(self, names: Sequence[str], last: bool = False) -> Iterator[Chunk]:
        batches = (rows for file in self._files for rows in file.batches(names))
        return ordered_map(partial(_chunk, names), batches)


def _chunk(names: Sequence[str], rows: _Rows) -> Chunk:
    file, columns, start, count = rows
    typed = {name: checked(values, name, file.name) for name, values in columns.items()}
    cells = {}
    for name in names:
        if name in typed:
            cells[name] = as_text(typed[name])
        else:
            key = as_text(arrow.texts([file.keys.get(name, "")]))
            cells[name] = arrow.pick(key, np.zeros(count, np.int32))
    return Chunk(
        cells,
        count,
        lambda row: f"{file.name} row {start + row + 1}",
        size=rows.size,
        typed=typed,
        metadata=file.metadata,
    )


class _Fragment:
    """One file, and the `keys` that the names of its folders give to all its rows."""

    def __init__(self, path: str, keys: Mapping[str, str]) -> None:
        self.name, self.keys = path, keys
        self._int96_unit = "ms"
        with _explained(path):
            # Parquet is read from its end, so what a FIFO gives is kept.
            file = Path(path)
            self._source = os.fsencode(path) if file.is_file() else pa.py_buffer(file.read_bytes())
            with self._open() as parquet:
                schema, self.rows = parquet.schema_arrow, parquet.metadata.num_rows
                self._stored, self.metadata = schema.names, schema.metadata or {}
                if not self._stored:
                    raise DataError(f"{path} has no columns. Check what wrote it.")
                refuse_width(len(self._stored), path)
                self.row_bytes = max(len(self._stored) * _CELL_BYTES, _row_bytes(parquet))
                self._int96_unit = _int96_unit(parquet)
        self.names, self.warnings = tidy_names(self._stored, path)
        self.index = _pandas_index(schema)
        if any(b"pandas." in each for field in schema for each in (field.metadata or {}).values()):
            import pandas as pd

            pa.array(pd.array([], "period[D]"))  # makes pandas tell Arrow of its own types

    def batches(self, names: Sequence[str]) -> Iterator[_Rows]:
        position = {name: index for index, name in enumerate(self.names)}
        wanted = {name: position[name] for name in names if name in position}
        # Columns can be asked for by name only if no name repeats or looks like a nested one.
        is_plain = not self.warnings and not any("." in name for name in self._stored)
        stored = [self._stored[index] for index in wanted.values()] if is_plain else None
        picks = {name: at for at, name in enumerate(wanted)} if is_plain else wanted
        by_cells = max(_CHUNK_CELLS // len(self.names), 256)
        by_bytes = max(_CHUNK_BYTES, 4096 * len(self.names)) // self.row_bytes + 1
        start = 0
        with _explained(self.name), self._open() as parquet:
            size = min(by_cells, by_bytes)
            for batch in parquet.iter_batches(size, columns=stored, use_threads=False):
                yield _Rows(self, {n: batch[at] for n, at in picks.items()}, start, len(batch))
                start += len(batch)
            if not start:
                types = parquet.schema_arrow.types
                yield _Rows(self, {n: pa.nulls(0, types[at]) for n, at in wanted.items()}, 0, 0)

    def _open(self) -> Any:
        source = self._source  # a name is held as bytes, since it need not be UTF-8
        return pyarrow.parquet.ParquetFile(
            pa.OSFile(source) if isinstance(source, bytes) else source,
            buffer_size=1 << 16,
            pre_buffer=False,
            coerce_int96_timestamp_unit=self._int96_unit,
        )


def _row_bytes(parquet: Any) -> int:
    """Of the longest rows. Texts that repeat are stored once, so some rows are also looked at."""
    if all(pa.types.is_primitive(kind) for kind in parquet.schema_arrow.types):
        return 0
    groups = [parquet.metadata.row_group(at) for at in range(parquet.num_row_groups)]
    sizes = [each.total_byte_size // each.num_rows for each in groups if each.num_rows >= 64]
    for at in range(0, len(groups), len(groups) // 3 + 1):
        for batch in parquet.iter_batches(64, row_groups=[at], use_threads=False):
            sizes.append(sum(decoded(each).nbytes for each in batch.columns) // len(batch))
            break
    return int(max(sizes, default=0))


def _int96_unit(parquet: Any) -> str:
    """Nanoseconds, unless a time such as 9999-12-31 lies beyond their reach."""
    if paths := [column.path for column in parquet.schema if column.physical_type == "INT96"]:
        for batch in parquet.iter_batches(columns=paths, use_threads=False):
            for times in batch.columns:
                if not pa.types.is_timestamp(times.type):
                    return "us"  # they lie in lists or records
                values = arrow.to_numpy(times.cast(pa.timestamp("ms", times.type.tz)), np.int64)
                if np.abs(values).max() >= _NANOSECOND_REACH:
                    return "us"
    return "ns"


def _list_folder(folder: Path) -> dict[str, dict[str, str]]:
    """Each Parquet file, with the keys in a path such as `year=2024/month=1/part-0.parquet`."""
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise DataError(
            f"{folder} is a Delta or Iceberg table, whose files include deleted rows. "
            "Export it as plain Parquet."
        )
    found = {}
    with _explained(str(folder)):
        for path in sorted(folder.rglob("*"), key=_natural_order):
            parts = path.relative_to(folder).parts
            is_hidden = any(part[0] in "._" and "=" not in part for part in parts)
            if not is_hidden and path.is_file() and _is_parquet(path):
                pairs = (map(unquote, part.split("=", 1)) for part in parts[:-1] if "=" in part)
                found[str(path)] = {
                    key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value
                    for key, value in pairs
                }
    if not found:
        raise DataError(f"{folder} is a folder with no Parquet files. Name the files to read.")
    return found


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".parquet" or file.read(4) == b"PAR1"


def _natural_order(path: Path) -> list[str | int]:
    """`part-2` comes before `part-10`."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DataError(f"{name}: no such file. Check the path.") from None
    except (OSError, UnicodeError, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        reason = str(getattr(error, "strerror", None) or error).strip().splitlines()[0]
        raise DataError(f"{name} cannot be read as Parquet: {reason}") from None


def _pandas_index(schema: pa.Schema) -> list[Any]:
    """The columns that were a DataFrame's index. Metadata that cannot be read names none."""
    try:
        return list(schema.pandas_metadata["index_columns"])
    except (ValueError, LookupError, TypeError):
        return []
