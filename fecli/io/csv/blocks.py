"""Cuts a stream of bytes into blocks of whole rows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fecli.errors import DataError
from fecli.io.csv.quotes import Dialect, make_strict, whole_rows
from fecli.io.pauses import PAUSE

MAX_ROW_BYTES = 16 << 20
ROW_COUNT = r"\(\d+ (?:rows?|row\(s\))(?: affected)?\)"  # with which a SQL shell ends a table
_FOOTER = re.compile(rf"[\r\n]{ROW_COUNT}\s*(Completion time: [^\r\n]*\s*)?\Z".encode())
LINE_END = re.compile(rb"\r\n?|\n")


@dataclass(frozen=True)
class Block:
    data: bytes  # strict CSV
    first_line: int
    lines: int
    is_last: bool = False
    blank_tail: int = 0  # the blank lines and bare separators that end the file after it
    footer_lines: int = 0
    pauses: bool = False

    @property
    def size(self) -> int:
        return len(self.data)

    def blank_lines(self, rows: int) -> int:
        """The empty lines between its rows. The other surplus lines lie in quoted cells."""
        if rows == self.lines or b'"' not in self.data:
            return self.lines - rows
        codes = np.frombuffer(self.data, np.uint8)
        ends = np.flatnonzero(codes <= 13)
        here, before = codes[ends], codes[ends - 1]
        is_blank = np.isin(here, (10, 13)) & ((before == 10) | (before == 13) & (here == 13))
        if len(blanks := ends[is_blank]) in (0, self.lines - rows):
            return len(blanks)
        return int(np.count_nonzero(np.searchsorted(np.flatnonzero(codes == 34), blanks) % 2 == 0))


def count_lines(data: bytes | bytearray) -> int:
    """The line ends in the data, be they LF, CRLF or CR."""
    codes = np.frombuffer(data, np.uint8)
    feeds = codes == 10
    count = int(np.count_nonzero(feeds))
    if b"\r" in data:
        returns = codes == 13
        count += int(np.count_nonzero(returns[:-1] > feeds[1:])) + int(returns[-1])
    return count


def row_too_long(name: str, line: int) -> DataError:
    return DataError(
        f"{name} line {line}: the row is over the limit of 16 MB. "
        "Look for a quote that never closes, or add --quote none."
    )


def open_quote(name: str, line: int) -> DataError:
    return DataError(
        f"{name} line {line}: a quote opens and never closes. "
        "The file may be cut off. If its quotes are plain text, add --quote none."
    )


class Cutter:
    """Makes one pass over a file's rows. A row never spans two blocks."""

    def __init__(self, name: str, dialect: Dialect, first_line: int) -> None:
        self._name = name
        self._dialect = dialect
        self._line = first_line
        self._blank = b" \t\r\n" + dialect.sep.encode()
        self._data = b""

    def blocks(self, stream: Iterable[bytes], size: int) -> Iterator[Block]:
        """Blocks of about `size` bytes. The last has the file's last row, if there is any."""
        content = re.compile(b"[^%s]" % re.escape(self._blank))
        for piece in stream:
            pauses = piece == PAUSE
            if pauses or (len(self._data) >= size and content.search(piece)):
                # A CR at the very end may be half of a CRLF.
                half = self._data.endswith(b"\r")
                whole, strict = self._whole_rows(self._data[:-1] if half else self._data)
                if (end := self._before_blank_rows(whole)) or pauses:
                    yield Block(*self._take(end, strict), pauses=pauses)
            self._data += piece  # no copy, if the piece before it ended with a row
        footer = _FOOTER.search(b"\n" + self._data[-256:])
        if footer:
            self._data = self._data[: 1 - len(footer[0])]
        if self._data and not self._data.endswith((b"\n", b"\r")):
            self._data += b"\n"
        whole, strict = self._whole_rows(self._data)
        if whole < len(self._data):
            raise open_quote(self._name, self._line + count_lines(self._data[:whole]))
        last = self._take(self._before_blank_rows(whole), strict)
        yield Block(*last, True, count_lines(self._data), footer_lines=int(bool(footer)))

    def _whole_rows(self, data: bytes) -> tuple[int, bool]:
        start = 0
        while len(data) - start > MAX_ROW_BYTES:
            step, _ = whole_rows(data[start : start + MAX_ROW_BYTES + 1], self._dialect)
            if not step:
                raise row_too_long(self._name, self._line + count_lines(data[:start]))
            start += step
        return whole_rows(data, self._dialect)

    def _take(self, end: int, strict: bool) -> tuple[bytes, int, int]:
        rows, self._data = self._data[:end], self._data[end:]
        first_line, lines = self._line, count_lines(rows)
        self._line += lines
        sep, spaced = self._dialect.sep.encode(), self._dialect.spaced
        if not strict or (spaced and b'"' in rows):
            return make_strict(rows, self._dialect), first_line, lines
        return rows.replace(sep + b" ", sep) if spaced else rows, first_line, lines

    def _before_blank_rows(self, end: int) -> int:
        """Where the rows with any content end. What follows is dropped if nothing else comes."""
        for stop in range(end, 0, -4096):
            start = max(stop - 4096, 0)
            if kept := self._data[start:stop].rstrip(self._blank):
                line_end = LINE_END.search(self._data, start + len(kept))
                return line_end.end() if line_end else end
        return 0
