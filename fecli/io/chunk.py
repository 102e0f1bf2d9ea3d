"""A run of rows as text: the unit in which files are read, applied and written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa

from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.io.csv.grid import Grid
from fecli.io.infer.decimals import CellSpans, padded

UNSETTLED = "?"  # the decimal mark of a column whose 1,234 could be read either way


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
    typed: Mapping[str, pa.Array] = field(default_factory=dict)  # Parquet's own values

    @property
    def expected_rows(self) -> int:
        return self.rows

    def slots(self, names: Sequence[str], rows: int) -> CellSpans:
        """Where the first rows' cells lie, with a line for each column."""
        if isinstance(self.cells, Grid):
            return self.cells.slots(names, rows)
        cells = pa.concat_arrays([self.cells[name].slice(0, rows) for name in names])
        data, offsets = arrow.to_bytes(cells)
        starts = offsets[:-1].reshape(len(names), -1)
        return CellSpans(padded(data), starts, arrow.lengths(cells).reshape(starts.shape))

    def chunks(self, names: Sequence[str] | None = None) -> Iterator["Chunk"]:
        yield self

    def place(self, row: int) -> str:
        return self.locate(row)


class Text(Protocol):
    """A whole table, or one chunk of it."""

    @property
    def start(self) -> int: ...
    @property
    def rows(self) -> int | None: ...
    @property
    def expected_rows(self) -> int: ...
    @property
    def unnamed(self) -> Sequence[str]: ...
    def chunks(self, names: Sequence[str] | None = None) -> Iterator[Chunk]: ...
    def place(self, row: int) -> str: ...
