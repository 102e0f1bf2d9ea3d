"""Tells where quoted cells begin and end, also in files that use quotes loosely."""

import re
from dataclasses import dataclass

import numpy as np

from fecli.data.arrow import byte_set

_QUOTED = r'"(?:[^"]++|"")*+"'


@dataclass(frozen=True)
class Dialect:
    sep: str
    spaced: bool = False  # a space follows each separator
    quoted: bool = True  # if not, a quote is text like any other


def whole_rows(data: bytes | bytearray, dialect: Dialect) -> tuple[int, bool]:
    """The length of the longest prefix that ends where a row ends, and if its quotes are strict."""
    end = _after_last_line_end(data, len(data))
    if data.find(b'"', 0, end) < 0:
        return end, True
    if not dialect.quoted:
        return end, False
    codes = np.frombuffer(data, np.uint8, end)
    quotes = np.flatnonzero(codes == ord('"'))
    borders = byte_set(b'"\r\n' + dialect.sep.encode())
    # Before the first byte, index -1 finds the closing line end.
    outside = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]))
    if borders.take(outside).all():
        # Every quote opens or closes a cell, so their count tells inside from outside.
        while (before := int(np.searchsorted(quotes, end))) % 2:
            end = _after_last_line_end(data, int(quotes[before - 1]))
        return end, True
    starts, quoted, loose = _patterns(dialect)
    row = rf'(?:[^"\r\n]++|{starts}(?:{quoted}|{loose})|(?!{starts})")*+(?:\r\n|\r|\n)'
    rows = re.compile(f"(?:{row})*+".encode()).match(data, 0, end)
    return rows.end() if rows else 0, False


def make_strict(data: bytes | bytearray, dialect: Dialect) -> bytes:
    """The same cells on the same lines, as any CSV parser reads them: `"Big" Joe` is quoted."""
    if not dialect.quoted:
        return _enclose_quotes(data, dialect)
    starts, quoted, loose = _patterns(dialect)

    def mend(found: re.Match[bytes]) -> bytes:
        if found["loose"]:
            return b'"' + found["loose"].replace(b'"', b'""') + b'"'
        return found[0].rstrip(b" ")

    cells = rf'(?="){starts}(?:{quoted}|(?P<loose>{loose}))'
    mended = re.sub(cells.encode(), mend, data)
    if not dialect.spaced:
        return mended
    return re.sub(f"({starts}{_QUOTED})|({re.escape(dialect.sep)}) ".encode(), rb"\1\2", mended)


def _enclose_quotes(data: bytes | bytearray, dialect: Dialect) -> bytes:
    sep = dialect.sep.encode()
    data = data.replace(sep + b" ", sep) if dialect.spaced else data
    codes = np.frombuffer(data, np.uint8)
    borders = np.r_[-1, np.flatnonzero(byte_set(b"\r\n" + sep).take(codes)), len(data)]
    quotes = np.flatnonzero(codes == ord('"'))
    cells = np.unique(np.searchsorted(borders, quotes))
    places = np.concatenate([quotes, borders[cells - 1] + 1, borders[cells]])
    return np.insert(codes, places, ord('"')).tobytes()


def _patterns(dialect: Dialect) -> tuple[str, str, str]:
    """For the start of a cell, a quoted cell, and a cell that only begins with a quoted word."""
    sep = re.escape(dialect.sep)
    starts = rf"(?<![^{sep}\r\n])"
    padding = "" if dialect.sep == " " else " *+"
    # Text may follow a closing quote only on the line where it opened. Otherwise an open
    # quote would swallow the rows up to the next one.
    return (
        f"(?:{starts}|(?<={sep} ))" if dialect.spaced else starts,
        rf"{_QUOTED}{padding}(?![^{sep}\r\n])",
        rf'"(?:[^"\r\n]++|"")*+"[^{sep}\r\n]++',
    )


def _after_last_line_end(data: bytes | bytearray, end: int) -> int:
    feed = data.rfind(b"\n", 0, end)
    return max(feed, data.rfind(b"\r", feed + 1, end)) + 1
