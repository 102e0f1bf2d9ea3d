"""A Zeek log in its tab-separated layout: `#` lines that describe it, and rows without quoting."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fecli.data import ReadOptions, arrow
from fecli.data.arrow import Texts
from fecli.data.names import refuse_width, tidy_names
from fecli.errors import DataError, listing
from fecli.io.chunk import Chunk
from fecli.io.delimited import read_cells
from fecli.io.lines import Lines, LogFile, line_blocks
from fecli.io.streams import Stream
from fecli.parallel import ordered_map

_ESCAPE = re.compile(rb"\\(?:\\|x([0-9a-fA-F]{2}))")
_FIRST_ROW = re.compile(rb"(?:#.*\n)*(\d{10}\.\d{6}\t.*)")
_NO_FIELDS = "the Zeek log has no #fields line above its rows. Fetch it again with its header."


@dataclass(frozen=True)
class Header:
    """What the `#` lines so far have said. Logs that were joined each have their own."""

    separator: str = "\t"
    set_separator: str = ","
    empty_field: str = "(empty)"
    unset_field: str = "-"
    fields: tuple[str, ...] = ()
    types: tuple[str, ...] = ()

    def after(self, line: str) -> "Header":
        if line.startswith("#separator "):
            return Header(unescape(line.removeprefix("#separator ").strip(" ")))
        key, *values = line[1:].split(self.separator)
        said: dict[str, Any] = {}
        if key in ("fields", "types"):
            said[key] = tuple(values)
        elif key in ("set_separator", "empty_field", "unset_field") and values:
            said[key] = values[0]
        return replace(self, **said)

    def kept_escape(self, at: int) -> bytes:
        """In a set or vector, an escaped separator must stay apart from a real one."""
        is_container = at < len(self.types) and "[" in self.types[at]
        return self.set_separator.encode() if is_container else b""


class _Rows(NamedTuple):
    lines: Lines
    header: Header

    @property
    def size(self) -> int:
        return self.lines.size

    @property
    def pauses(self) -> bool:
        return self.lines.pauses


def is_zeek_tail(head: bytes, fields: Sequence[str]) -> bool:
    """Whether it starts with a row of a log of these fields, as `tail -f` does."""
    row = _FIRST_ROW.match(head)
    return row is not None and fields[:1] == ["ts"] and row[1].count(b"\t") + 1 == len(fields)


def unescape(text: str, kept: bytes = b"") -> str:
    """Escapes of bytes that make no text, such as `\\x00` and `\\xff`, stay as they are."""

    def byte(match: re.Match[bytes]) -> bytes:
        found = bytes.fromhex(match[1].decode()) if match[1] else b"\\"
        return match[0] if found in (b"\0", kept) else found

    return _ESCAPE.sub(byte, text.encode()).decode(errors="backslashreplace")


class ZeekFile(LogFile):
    format = "zeek"

    def __init__(self, stream: Stream, options: ReadOptions, fields: Sequence[str] = ()) -> None:
        """`fields` are those of any rows that come before a header."""
        super().__init__(stream, options)
        self._first_header = Header(fields=tuple(fields))
        self._fields = tuple(fields)
        next(self._runs(last=False))
        refuse_width(len(self._fields), self.name)
        self.names, self._warnings = tidy_names(self._fields, self.name)

    def chunks(self, names: Sequence[str], last: bool = False) -> Iterator[Chunk]:
        count = bad_lines = 0
        for chunk, left_out in ordered_map(partial(self._parse, names), self._runs(last)):
            count, bad_lines = count + chunk.rows, bad_lines + left_out
            yield chunk
        self._end_pass(count, bad_lines)

    def _runs(self, last: bool) -> Iterator[_Rows]:
        """The stretches of rows between `#` lines. There is always one, if only an empty one."""
        header, has_rows = self._first_header, False
        for block in line_blocks(self._stream, last):
            data, start, line = block.data, 0, block.first_line
            if block.pauses:
                yield _Rows(block, Header(fields=self._fields))
            while start < len(data):
                if data.startswith(b"#", start):
                    end = data.find(b"\n", start) + 1 or len(data)
                    header = self._read_header(header, Lines(data[start:end], line))
                else:
                    end = (b"#" in data and data.find(b"\n#", start) + 1) or len(data)
                    if header.fields:
                        has_rows = True
                        yield _Rows(Lines(data[start:end], line), header)
                    elif data[start:end].strip():
                        raise DataError(f"{self.name} line {line}: {_NO_FIELDS}")
                line += data.count(b"\n", start, end) if end < len(data) else 0
                start = end
        if not self._fields:
            raise DataError(f"{self.name}: {_NO_FIELDS}")
        if not has_rows:
            yield _Rows(Lines(b"", 1), Header(fields=self._fields))

    def _read_header(self, header: Header, line: Lines) -> Header:
        self._check_encoding(line)
        header = header.after(line.data.decode().rstrip("\r\n"))
        place = f"{self.name} line {line.first_line}"
        if len(header.separator.encode()) != 1 or header.separator in "\r\n":
            raise DataError(f"{place}: the separator must be one ASCII character.")
        self._fields = self._fields or header.fields
        if header.fields and sorted(header.fields) != sorted(self._fields):
            odd = sorted(set(header.fields) ^ set(self._fields)) or header.fields
            raise DataError(
                f"{place}: a log begins that differs in the fields {listing(odd)}. "
                "Logs that are joined need the same fields."
            )
        return header

    def _parse(self, names: Sequence[str], rows: _Rows) -> tuple[Chunk, int]:
        lines, header = rows
        self._check_encoding(lines)
        own = tidy_names(header.fields, self.name)[0]
        numbers: Sequence[int] = range(lines.first_line, lines.first_line + lines.size)
        table = _read(lines.data, header, own, names) if lines.data.endswith(b"\n") else None
        bad_lines = 0
        if table is None:
            kept, bad_lines = self._whole_rows(lines, header)
            numbers, table = list(kept), _read(b"".join(kept.values()), header, own, names)
            assert table is not None
        cells = {name: table[name] for name in names}
        if b"\\" in lines.data:
            cells = {n: _unescaped(cells[n], header.kept_escape(own.index(n))) for n in names}
        chunk = Chunk(
            cells, table.num_rows, lambda row: f"{self.name} line {numbers[row]}", size=lines.size
        )
        return replace(chunk, pauses=lines.pauses), bad_lines

    def _whole_rows(self, lines: Lines, header: Header) -> tuple[dict[int, bytes], int]:
        """The rows that have all their cells, by line, and how many others there are."""
        kept, bad_lines = {}, 0
        for number, line in lines.numbered():
            if not line.strip():
                continue
            cells = line.count(header.separator.encode()) + 1
            if not lines.data.endswith(b"\n"):
                fault = "the row is cut off, as no line feed ends it"
            elif cells != len(header.fields):
                fault = f"the row has {cells} cell{'s' * (cells > 1)}, not {len(header.fields)}"
            else:
                kept[number] = line.removesuffix(b"\r").replace(b"\r", rb"\x0d") + b"\n"
                continue
            self._refuse_line(number, fault)
            bad_lines += 1
        return kept, bad_lines


def _read(
    data: bytes, header: Header, own: list[str], names: Sequence[str]
) -> pa.RecordBatch | None:
    """The cells, unless some line is not one whole row."""
    parsing = pyarrow.csv.ParseOptions(delimiter=header.separator, quote_char=False)
    cells = read_cells(data, own, names, parsing, [header.unset_field, header.empty_field])
    lines = np.count_nonzero(np.frombuffer(data, np.uint8) == 10)
    return cells if cells is not None and cells.num_rows == lines else None


def _unescaped(cells: Texts, kept: bytes) -> Texts:
    return arrow.rewrite(cells, "\\", lambda texts: [unescape(text, kept) for text in texts])
