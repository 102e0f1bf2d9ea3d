"""Cuts a stream of bytes into blocks of whole rows, minding quotes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fecli.errors import DataError

MAX_ROW_BYTES = 16 << 20


@dataclass(frozen=True)
class Dialect:
    sep: str
    spaced: bool = False  # a space follows each separator


@dataclass(frozen=True)
class Block:
    data: bytearray
    first_line: int
    lines: int
    is_tail: bool = False  # the blank lines and bare separators that end the file


def count_lines(data: bytes | bytearray) -> int:
    """The line ends in the data, be they LF, CRLF or CR."""
    codes = np.frombuffer(data, np.uint8)
    feeds = codes == 10
    count = int(np.count_nonzero(feeds))
    if b"\r" in data:
        returns = codes == 13
        count += int(np.count_nonzero(returns[:-1] > feeds[1:])) + int(returns[-1])
    return count


def cut_blocks(
    stream: Iterable[bytes], dialect: Dialect, size: int, name: str, first_line: int
) -> Iterator[Block]:
    """Blocks of at least `size` bytes, but for the last. A row never spans two."""
    data = bytearray()
    for piece in stream:
        if len(data) >= size:
            # A CR at the very end may be half of a CRLF.
            whole = _whole_rows(data[:-1] if data.endswith(b"\r") else data, dialect)
            if len(data) - whole > MAX_ROW_BYTES:
                raise DataError(
                    f"{name} line {first_line + count_lines(data[:whole])}: the row is over the "
                    "limit of 16 MB. Look for a quote that never closes."
                )
            if end := _before_blank_rows(data, whole, dialect):
                rows, data = data, data[end:]
                del rows[end:]
                yield (block := Block(rows, first_line, count_lines(rows)))
                first_line += block.lines
        data += piece
    yield from _last_blocks(data, dialect, name, first_line)


def _last_blocks(data: bytearray, dialect: Dialect, name: str, first_line: int) -> Iterator[Block]:
    if data and not data.endswith((b"\n", b"\r")):
        data += b"\n"
    if (whole := _whole_rows(data, dialect)) < len(data):
        raise DataError(
            f"{name} line {first_line + count_lines(data[:whole])}: a quote opens and never "
            "closes. The file may be cut off; close the quote or remove it."
        )
    end = _before_blank_rows(data, whole, dialect)
    rows, tail = data[:end], data[end:]
    yield (block := Block(rows, first_line, count_lines(rows)))
    yield Block(tail, first_line + block.lines, count_lines(tail), is_tail=True)


_LINE_END = re.compile(rb"\r\n|\r|\n")


def _before_blank_rows(data: bytearray, end: int, dialect: Dialect) -> int:
    """Where the rows with any content end. What follows is dropped if nothing else comes."""
    blank = b" \t\r\n" + dialect.sep.encode()
    start = end
    while start and not (kept := data[max(start - 4096, 0) : start].rstrip(blank)):
        start = max(start - 4096, 0)
    if not start:
        return 0
    line_end = _LINE_END.search(data, max(start - 4096, 0) + len(kept))
    return line_end.end() if line_end else end


def _whole_rows(data: bytearray, dialect: Dialect) -> int:
    """The length of the longest prefix that ends where a row ends."""
    end = _after_last_line_end(data, len(data))
    if b'"' not in data:
        return end
    codes = np.frombuffer(data, np.uint8, end)
    quotes = np.flatnonzero(codes == 34)
    borders = np.zeros(256, bool)
    borders[list(b'"\r\n' + dialect.sep.encode())] = True
    # Before the first byte, index -1 finds the closing line end.
    if borders[codes[quotes[::2] - 1]].all() and borders[codes[quotes[1::2] + 1]].all():
        # Every quote opens or closes a cell, so their count tells inside from outside.
        while (before := int(np.searchsorted(quotes, end))) % 2:
            end = _after_last_line_end(data, int(quotes[before - 1]))
        return end
    rows = _rows_pattern(dialect).match(data, 0, end)
    return rows.end() if rows else 0


def _after_last_line_end(data: bytearray, end: int) -> int:
    feed = data.rfind(b"\n", 0, end)
    return max(feed, data.rfind(b"\r", feed + 1, end)) + 1


def _rows_pattern(dialect: Dialect) -> re.Pattern[bytes]:
    """Whole rows of a file in which a stray quote may stand inside a cell."""
    sep = re.escape(dialect.sep)
    lead = " *+" if dialect.spaced else ""
    quoted = rf'"(?:[^"]++|"")*+" *+(?=[{sep}\r\n])'
    # Text may follow a closing quote only on the line where it opened. Otherwise an open
    # quote would swallow the rows up to the next one.
    cell = rf'{lead}(?:{quoted}|(?:"[^"\r\n]*+"|(?!"))[^{sep}\r\n]*+)'
    return re.compile(rf"(?:{cell}(?:{sep}{cell})*+(?:\r\n|\r|\n))*+".encode())
