"""A run of rows as text: the unit in which files are read, applied and written."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fecli.arrays import Ints
from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.data.source import Rows

UNSETTLED = "?"  # the decimal mark of a column whose 1,234 could be read either way

Bytes: TypeAlias = NDArray[np.uint8]


class CellSpans(NamedTuple):
    """Cells as they lie in some bytes."""

    data: Bytes  # `padded`
    starts: Ints
    lengths: Ints


def padded(data: Any) -> Bytes:
    """The bytes, with room for a whole word at the last cell."""
    return np.append(np.frombuffer(data, np.uint8), np.zeros(8, np.uint8))


class RawCells(Mapping[str, Texts]):
    """Cells that stay in the bytes that were read until they are asked for."""

    def cell_spans(self, names: Sequence[str], rows: int) -> CellSpans:
        raise NotImplementedError

    def with_points(self, names: Container[str]) -> "RawCells | None":
        """The cells with points for those columns' commas, unless another column has a comma."""
        raise NotImplementedError


class LazyColumns(Mapping[str, Texts]):
    """Columns that are made each time they are asked for."""

    def __init__(self, names: Sequence[str], make: Callable[[str], Texts]) -> None:
        self._names = dict.fromkeys(names)
        self._make = make

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __getitem__(self, name: str) -> Texts:
        if name not in self._names:
            raise KeyError(name)
        return self._make(name)


@dataclass(frozen=True)
class Chunk:
    cells: Mapping[str, Texts]
    rows: int
    locate: Callable[[int], str]  # from a row of this chunk to its file and line
    may_need_quotes: bool = True  # False if no cell can hold a comma, a quote or a line break
    size: int = 0  # the bytes that it was read from
    start: int = 0  # the rows before it in the whole table
    unnamed: Sequence[str] = ()  # the columns whose header cell was empty
    marks: Mapping[str, str] = field(default_factory=dict)  # decimal marks that were worked out
    # For the columns that keep their decimal commas, what makes standard numbers of their cells.
    to_points: Mapping[str, Callable[[Texts], Texts]] = field(default_factory=dict)
    typed: Mapping[str, pa.Array] = field(default_factory=dict)  # Parquet's own values
    literals: Mapping[str, Texts] = field(default_factory=dict)  # JSON's values, as written
    metadata: Mapping[bytes, bytes] = field(default_factory=dict)  # Parquet's, of its whole file
    excluded: Container[str] = ()  # the columns whose text must come back from any output
    marked: "Chunk | None" = None  # as it was before the markers of --na were blanked
    pauses: bool = False  # a live pipe has nothing more for now

    @property
    def expected_rows(self) -> int:
        return self.rows

    def with_points(self) -> "Chunk":
        """The chunk as its numbers are to be read."""
        if not self.to_points:
            return self

        def make(name: str) -> Texts:
            cells = self.cells[name]
            return self.to_points[name](cells) if name in self.to_points else cells

        return replace(self, cells=LazyColumns(list(self.cells), make), to_points={})

    def with_markers(self) -> "Chunk":
        marked = self.marked or self
        return replace(self, cells=marked.cells, typed=marked.typed)

    def cell_spans(self, names: Sequence[str], rows: int) -> CellSpans:
        """Where the first rows' cells lie, with a line for each column."""
        if isinstance(self.cells, RawCells):
            return self.cells.cell_spans(names, rows)
        cells = pa.concat_arrays([self.cells[name].slice(0, rows) for name in names])
        data, offsets = arrow.to_bytes(cells)
        starts = offsets[:-1].reshape(len(names), -1)
        return CellSpans(padded(data), starts, arrow.lengths(cells).reshape(starts.shape))

    def chunks(self, names: Sequence[str] | None = None) -> Iterator["Chunk"]:
        yield self

    def place(self, row: int) -> str:
        return self.locate(row)


class Run:
    """Chunks that follow one another, as one text."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._chunks = chunks
        self.start, self.unnamed = chunks[0].start, chunks[0].unnamed
        self.pauses = chunks[-1].pauses
        self.rows = self.expected_rows = sum(chunk.rows for chunk in chunks)

    def chunks(self, names: Sequence[str] | None = None) -> Iterator[Chunk]:
        return iter(self._chunks)

    def place(self, row: int) -> str:
        row += self.start
        chunk = next(chunk for chunk in self._chunks if row < chunk.start + chunk.rows)
        return chunk.locate(row - chunk.start)


class Text(Rows, Protocol):
    """A whole table, or one chunk of it."""

    @property
    def expected_rows(self) -> int: ...

    def chunks(self, names: Sequence[str] | None = None) -> Iterator[Chunk]: ...
