"""One input file as a part of the table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

import pyarrow as pa

from fecli.data import arrow
from fecli.io.chunk import Chunk, RawCells
from fecli.io.infer.decimal_marks import MarkSurvey
from fecli.io.infer.missing_values import UserMarkers
from fecli.parallel import ordered_map

_CHEAP_BYTES = 8 << 20


class File(Protocol):
    name: str
    size: int | None  # the sum of its chunks' sizes, where that is known beforehand
    names: list[str]
    unnamed: list[str]
    may_have_decimal_commas: bool
    rereads_quickly: bool

    @property
    def warnings(self) -> list[str]: ...
    def read_as(self) -> dict[str, Any]: ...
    def chunks(self, names: Sequence[str], last: bool = False) -> Iterator[Chunk]: ...


class Part:
    """A file's rows under the table's names, with decimal points and with --na blanked."""

    def __init__(
        self,
        file: File,
        spelling: dict[str, str],
        markers: UserMarkers,
        survey: MarkSurvey,
        room: int,
    ) -> None:
        """Its chunks are held if they fit in `room` bytes."""
        self.file = file
        self._spelling = spelling
        self._markers = markers
        self._room = room
        self._held: list[Chunk] | None = None
        self._held_are_tidy = False
        likely = file.may_have_decimal_commas
        self.marks = survey.of(self._raw, list(spelling), likely)

    def chunks(self, names: Sequence[str], last: bool) -> Iterator[Chunk]:
        if self._held is not None and self._held_are_tidy:
            yield from self._held
            return
        self._room = 0 if last else self._room
        if self._held is None:
            chunks = self._read(names, last)
        else:
            # Each chunk is let go as its tidy copy is made. A pass that stops early holds none.
            raw, self._held = self._held[::-1], None
            chunks = (raw.pop() for _ in range(len(raw)))
        if self._markers or self.marks.marks:
            chunks = ordered_map(self._tidy, chunks)
        yield from self._hold(chunks)
        self._held_are_tidy = True

    def _raw(self, names: Sequence[str]) -> Iterator[Chunk]:
        return self._hold(self._read(names, False)) if self._held is None else iter(self._held)

    def _read(self, names: Sequence[str], last: bool) -> Iterator[Chunk]:
        own = {self._spelling[name]: name for name in (self._spelling if self._room else names)}
        is_alike = all(spelled == name for spelled, name in own.items())
        start = 0
        for chunk in self.file.chunks(list(own), last):
            if not is_alike:
                cells = {own[name]: each for name, each in chunk.cells.items()}
                typed = {own[name]: each for name, each in chunk.typed.items()}
                chunk = replace(chunk, cells=cells, typed=typed)
            yield replace(chunk, start=start)
            start += chunk.rows

    def _hold(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        held: list[Chunk] | None = []
        size = 0
        for chunk in chunks:
            size += chunk.size
            if size > self._room:
                self._room = 0
            # Making a grid again takes less time than the memory to hold it in.
            is_cheap = isinstance(chunk.cells, RawCells) and self.file.rereads_quickly
            if held is None or not self._room or (is_cheap and size > _CHEAP_BYTES):
                held = None
            else:
                held.append(chunk)
            yield chunk
        self._held = held

    def _tidy(self, chunk: Chunk) -> Chunk:
        chunk = self.marks.standard(chunk)
        names = [name for name in chunk.cells if name in self._markers]
        cells = chunk.with_points().cells if names else {}
        found = ((name, self._markers.find(name, cells[name])) for name in names)
        if not (marked := {name: rows for name, rows in found if rows is not None}):
            return chunk

        def blanked(columns: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
            return {
                name: arrow.blank(each, marked[name]) if name in marked else each
                for name, each in columns.items()
            }

        return replace(chunk, cells=blanked(chunk.cells), typed=blanked(chunk.typed), marked=chunk)
