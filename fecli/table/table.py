"""The input files as one table of text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fecli.errors import DataError, listing
from fecli.progress import track
from fecli.table.chunk import Chunk
from fecli.table.csv_file import CsvFile
from fecli.table.markers import UserMarkers
from fecli.table.names import NameSet
from fecli.table.options import ReadOptions

# A table up to this size is parsed once and held; a larger one is read again for each pass.
HOLD_BYTES = 128 << 20


class Table:
    start = 0

    def __init__(self, paths: Sequence[str], options: ReadOptions) -> None:
        self.paths = list(paths) or ["-"]
        self.options = options
        self._files = [CsvFile(path, options) for path in self.paths]
        self.name = self._files[0].name
        self.names = self._files[0].names
        self.unnamed = self._files[0].layout.unnamed
        self.warnings = [text for file in self._files for text in file.layout.warnings]
        self.rows: int | None = None  # known after the first pass
        self.expected_rows = 0  # a guess from the first chunk, to size arrays by
        self._spellings = [self._spelling(file) for file in self._files]
        self._markers = UserMarkers(options.na, self.names)
        sizes = [file.size for file in self._files]
        self._size = None if None in sizes else sum(filter(None, sizes))
        self._may_hold = sum(filter(None, sizes)) <= HOLD_BYTES
        self._held: list[Chunk] | None = None

    def describe(self) -> dict[str, Any]:
        """The report's `input`."""
        shape = {"rows": self.rows, "columns": len(self.names)}
        return {"paths": self.paths, **shape, "read_as": self._files[0].read_as()}

    def chunks(self, names: Sequence[str] | None = None) -> Iterator[Chunk]:
        """A pass over the rows, with at least the named columns."""
        if self._held is not None:
            yield from self._held
            return
        held: list[Chunk] = []
        size = 0
        for chunk in self._read(self.names if names is None or self._may_hold else names):
            size += chunk.size
            self._may_hold &= size <= HOLD_BYTES
            held = [*held, chunk] if self._may_hold else []
            yield chunk
        if self._may_hold:
            self._held = held

    def stream(self) -> Iterator[Chunk]:
        """The last pass over all columns: nothing more is held or spooled."""
        return iter(self._held) if self._held is not None else self._read(self.names, last=True)

    def place(self, row: int) -> str:
        """The file and line of a row."""
        chunk = next(chunk for chunk in self.chunks([]) if row < chunk.start + chunk.rows)
        return chunk.locate(row - chunk.start)

    def _read(self, names: Sequence[str], last: bool = False) -> Iterator[Chunk]:
        start = 0
        for chunk in track(self._file_chunks(names, last), "Reading", self._size, lambda c: c.size):
            if not start and self._size and chunk.size:
                self.expected_rows = int(1.02 * chunk.rows * self._size / chunk.size)
            yield replace(chunk, start=start)
            start += chunk.rows
        if self.rows not in (None, start):
            raise DataError(f"{self.name} changed while it was read. Run the command again.")
        self.rows = start

    def _file_chunks(self, names: Sequence[str], last: bool) -> Iterator[Chunk]:
        for file, spelling in zip(self._files, self._spellings, strict=True):
            for chunk in file.chunks([spelling[name] for name in names], last):
                cells = {n: self._markers.blank(n, chunk.cells[spelling[n]]) for n in names}
                yield replace(chunk, cells=cells)

    def _spelling(self, file: CsvFile) -> dict[str, str]:
        """How a file spells each of the table's columns."""
        known = NameSet(file.names)
        spelling = {name: own for name in self.names if (own := known.match(name))}
        matched = set(spelling.values())
        odd = [name for name in self.names if name not in spelling]
        odd += [name for name in file.names if name not in matched]
        if odd:
            raise DataError(
                f"{file.name} and {self.name} differ in the columns {listing(odd)}. "
                "Files that are read together need the same columns."
            )
        return spelling
