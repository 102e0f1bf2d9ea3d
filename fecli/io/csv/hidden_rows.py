"""Notices rows that lie between two stray quotes, and so would be read as one cell."""

from collections.abc import Collection

import numpy as np

from fecli.arrays import Ints, Mask
from fecli.io.csv.blocks import Block
from fecli.io.csv.records import is_number
from fecli.io.csv.sniff import Layout

_GLANCE = 1 << 15  # bytes; in most files they settle it


class _Lines:
    """The lines of some bytes, and the rows that quotes make of them."""

    def __init__(self, data: bytes | bytearray, sep: str, width: int) -> None:
        codes = np.frombuffer(data, np.uint8)
        is_end = codes == ord("\n")
        is_end |= (codes == ord("\r")) & ~np.append(is_end[1:], False)
        self.ends = ends = np.flatnonzero(is_end)
        quotes = np.searchsorted(np.flatnonzero(codes == ord('"')), ends)
        self.lasts = lasts = np.flatnonzero(quotes % 2 == 0)  # each row's last line
        self.firsts, self.starts = np.append(0, lasts + 1)[:-1], np.append(0, ends + 1)[:-1]
        self.cells = (
            np.diff(np.searchsorted(np.flatnonzero(codes == ord(sep)), ends), prepend=0) + 1
        )
        self.full = self.count(self.cells == width)
        has_quotes = np.diff(quotes[lasts], prepend=0) > 0
        # Such a cell shows that the file's writer does quote.
        self.quotes_a_separator = bool(
            (has_quotes & (self.full == 0) & (self.cells[self.firsts] > width)).any()
        )

    def count(self, lines: Mask) -> Ints:
        """For each row, how many of its lines are marked."""
        return np.diff(np.cumsum(lines)[self.lasts], prepend=0)


def hidden_rows(file: str, block: Block, layout: Layout, markers: Collection[str]) -> str | None:
    """What to say of a quoted cell whose lines are mostly rows of the table in their own right."""
    sep, width = layout.dialect.sep, len(layout.names)
    if width == 1 or _Lines(block.data[:_GLANCE], sep, width).quotes_a_separator:
        return None
    if (lines := _Lines(block.data, sep, width)).quotes_a_separator:
        return None
    starts, ends, firsts, lasts = lines.starts, lines.ends, lines.firsts, lines.lasts
    needed = np.maximum(lines.count(ends - starts > 1) // 2 + 1, 2)

    def is_row(line: int) -> bool:
        text = block.data[starts[line] : ends[line]].decode()
        if lines.cells[line] != width or (sep == "," and ", " in text):  # as prose has
            return False
        own = [cell.strip(' "\r') for cell in text.split(sep)]
        return all(own[at] in markers or is_number(own[at]) for at in layout.numbers if at < width)

    for row in np.flatnonzero(lines.full >= needed):
        whole = block.data[starts[firsts[row]] : ends[lasts[row]]].rstrip(b"\r")
        if whole[:1] == whole[-1:] == b'"' and f'"{sep}"'.encode() in whole:
            continue  # its other cells are quoted too, which is no accident
        if sum(map(is_row, range(firsts[row], lasts[row] + 1))) >= needed[row]:
            return (
                f"{file} line {block.first_line + firsts[row]}: a quote opens here and closes on "
                f"line {block.first_line + lasts[row]}, but these lines look like rows. If quotes "
                "are plain text in this file, add --quote none; if it is one cell, --quote double."
            )
    return None
