"""Notices rows that lie between two stray quotes, and so would be read as one cell."""

from collections.abc import Collection

import numpy as np

from fecli.io.csv.blocks import Block
from fecli.io.csv.records import is_number
from fecli.io.csv.sniff import Layout


def hidden_rows(file: str, block: Block, layout: Layout, markers: Collection[str]) -> str | None:
    """What to say of a quoted cell whose lines are mostly rows of the table in their own right."""
    sep, width = layout.dialect.sep, len(layout.names)
    if width == 1:
        return None
    codes = np.frombuffer(block.data, np.uint8)
    is_end = codes == ord("\n")
    is_end |= (codes == ord("\r")) & ~np.append(is_end[1:], False)
    ends = np.flatnonzero(is_end)
    quotes = np.searchsorted(np.flatnonzero(codes == ord('"')), ends)
    lasts = np.flatnonzero(quotes % 2 == 0)  # each row's last line
    firsts, starts = np.append(0, lasts[:-1] + 1), np.append(0, ends[:-1] + 1)
    cells = np.diff(np.searchsorted(np.flatnonzero(codes == ord(sep)), ends), prepend=0) + 1
    is_filled = ends - starts > 1
    full = np.add.reduceat(cells == width, firsts, dtype=np.int64)
    needed = np.maximum(np.add.reduceat(is_filled, firsts, dtype=np.int64) // 2 + 1, 2)
    has_quotes = np.diff(quotes[lasts], prepend=0) > 0
    if (has_quotes & (full == 0) & (cells[firsts] > width)).any():
        return None  # a cell holds the separator, so the file's writer does quote

    def is_row(line: int) -> bool:
        text = block.data[starts[line] : ends[line]].decode()
        if cells[line] != width or (sep == "," and ", " in text):  # as prose has
            return False
        own = [cell.strip(' "\r') for cell in text.split(sep)]
        return all(own[at] in markers or is_number(own[at]) for at in layout.numbers if at < width)

    for row in np.flatnonzero(full >= needed):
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
