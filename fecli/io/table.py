"""The input files as one table of text."""

import sys
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from fecli.arrays import Ints
from fecli.data import NameSet, ReadOptions, Schema, arrow
from fecli.errors import DataError, UsageError, listing, readable
from fecli.io.chunk import Chunk
from fecli.io.columns import formats_from_flags
from fecli.io.format_1 import as_in_format_1
from fecli.io.formats import open_files
from fecli.io.infer.decimal_marks import MarkSurvey
from fecli.io.infer.missing_values import UserMarkers, markers_by_column
from fecli.io.parts import File, Part
from fecli.io.streams import changed_error, is_pipe
from fecli.progress import track

# A table up to this size is parsed once and held; a larger one is read again for each pass.
HOLD_BYTES = 128 << 20
T = TypeVar("T")


class Table:
    start = 0
    excluded: Container[str] = ()  # the columns whose text must come back from any output

    def __init__(
        self, paths: Sequence[str], options: ReadOptions, schema: Schema | None = None
    ) -> None:
        if not paths and sys.stdin is not None and sys.stdin.isatty():
            raise UsageError("no input. Name a CSV file, or pipe one in; give - to type it.")
        self.paths = list(paths) or ["-"]
        if self.paths.count("-") > 1:
            raise UsageError("standard input can be read only once. Give - once.")
        self.options = options
        # Replay reads the rows once, so there is little to gain by holding them.
        room = HOLD_BYTES if schema is None else HOLD_BYTES // 4
        schema = schema or Schema()
        files = open_files(self.paths, options, schema)
        self.name, self.names, self.unnamed = files[0].name, files[0].names, files[0].unnamed
        self.rows: int | None = None  # known after the first pass
        self.expected_rows = 0  # a guess from the first chunk, to size arrays by
        sizes = [file.size for file in files]
        self.size = None if None in sizes else sum(filter(None, sizes))
        self.is_live = schema.is_live and any(map(is_pipe, self.paths))
        room = room if sum(filter(None, sizes)) <= room and not self.is_live else 0
        markers = markers_by_column(options.na, self.names)
        for name, more in self._matched(schema.markers).items():
            markers[name] = [*markers.get(name, []), *more]
        marked = UserMarkers(markers, options.keep_text)
        formats = self._matched(schema.formats) | formats_from_flags(self.names, options)
        survey = MarkSurvey(options, formats, marked.among_numbers, schema.is_format_1)
        self._format_1 = self._matched(schema.formats) if schema.is_format_1 else {}
        self._parts = [
            Part(file, self._spelling(file), marked, survey, room and (size or room // len(files)))
            for file, size in zip(files, sizes, strict=True)
        ]

    @property
    def warnings(self) -> list[str]:
        """Some are known only after a pass."""
        return [text for part in self._parts for text in part.file.warnings]

    def keep_commas(self, used: Container[str]) -> None:
        """Before any pass: keep decimal commas in excluded columns, and in some unused ones."""
        unused = [name for name in self.names if name not in used]
        for part in self._parts:
            part.marks.keep_text((name for name in self.names if name in self.excluded), unused)

    def describe(self) -> dict[str, Any]:
        """The report's `input`. What was left out is counted over all files."""
        read_as: dict[str, Any] = {}
        for part in self._parts:
            for key, value in part.file.read_as().items():
                is_count = type(value) is int and key in read_as
                read_as[key] = read_as[key] + value if is_count else read_as.get(key, value)
        if any("," in part.marks.marks.values() for part in self._parts):
            read_as["decimal"] = ","
        shape = {"rows": self.rows, "columns": len(self.names)}
        return {"paths": list(map(readable, self.paths)), **shape, "read_as": read_as}

    def chunks(self, names: Sequence[str] | None = None) -> Iterator[Chunk]:
        """A pass over the rows, with at least the named columns."""
        return self._read(self.names if names is None else names, last=False)

    def stream(self) -> Iterator[Chunk]:
        """The last pass over all columns: nothing more is held or spooled."""
        return self._read(self.names, last=True)

    def place(self, row: int) -> str:
        """The file and line of a row."""
        chunk = next(chunk for chunk in self.chunks([]) if row < chunk.start + chunk.rows)
        return chunk.locate(row - chunk.start)

    def gather(self, rows: Ints) -> Chunk:
        """The text of the given rising rows, as a table of its own."""
        pieces = []
        marks: dict[str, str] = {}
        for chunk in map(Chunk.with_points, self.chunks()):
            first, end = np.searchsorted(rows, [chunk.start, chunk.start + chunk.rows])
            picks = arrow.from_numpy(rows[first:end] - chunk.start)
            pieces.append([chunk.cells[name].take(picks) for name in self.names])
            marks |= chunk.marks
        columns = map(pa.concat_arrays, zip(*pieces, strict=True))
        cells = dict(zip(self.names, columns, strict=True))
        return Chunk(
            cells, len(rows), lambda at: self.place(rows[at]), unnamed=self.unnamed, marks=marks
        )

    def _read(self, names: Sequence[str], last: bool) -> Iterator[Chunk]:
        chunks: Iterator[Chunk]
        chunks = (chunk for part in self._parts for chunk in part.chunks(names, last))
        if not (self.is_live and sys.stdout.isatty()):  # or the bar would be drawn among the rows
            chunks = track(chunks, "Reading", self.size, lambda chunk: chunk.size)
        start = 0
        for chunk in chunks:
            if not start and self.size and chunk.size:
                self.expected_rows = int(1.02 * chunk.rows * self.size / chunk.size)
            chunk = as_in_format_1(chunk, self._format_1)
            yield replace(chunk, start=start, unnamed=self.unnamed, excluded=self.excluded)
            start += chunk.rows
        if self.rows not in (None, start):
            raise changed_error(self.name)
        self.rows = start

    def _matched(self, by_name: Mapping[str, T]) -> dict[str, T]:
        known = NameSet(self.names)
        alike = {own: each for name, each in by_name.items() if (own := known.match(name))}
        return alike | {name: by_name[name] for name in self.names if name in by_name}

    def _spelling(self, file: File) -> dict[str, str]:
        """How a file spells each of the table's columns."""
        known = NameSet(file.names)
        spelling = {name: own for name in self.names if (own := known.match(name))}
        matched = set(spelling.values())
        odd = [name for name in self.names if name not in spelling]
        odd += [name for name in file.names if name not in matched]
        if odd or len(matched) < len(spelling):
            raise DataError(
                f"{file.name} and {self.name} differ in the columns {listing(odd or file.names)}. "
                "Files that are read together need the same columns."
            )
        return spelling
