"""A live pipe pauses, and then whatever it has given must go through without waiting for more.

The pause travels down the readers: as empty bytes, then as a block and a chunk that say `pauses`.
"""

import io
import re
import select
import time
from collections.abc import Iterable, Iterator
from typing import Any

PAUSE = b""
PATIENCE = 0.25  # the seconds that bytes may wait for more, in all
_BRISK = 30e6  # bytes a second: such a pipe fills its blocks soon enough, and never pauses
_LONGEST_HELD = 1 << 20
_ROW = re.compile(rb"(?:^|[\r\n])[ \t]*[^#\s]")


def bursts(file: Any, size: int) -> Iterator[bytes]:
    """Pieces of `size` bytes, and smaller ones before each `PAUSE`."""
    pieces: list[bytes] = []
    room, patience, is_idle = size, PATIENCE, True
    while True:
        started = time.monotonic()
        if not is_idle and not (patience > 0 and _has_bytes(file, patience)):
            yield from [b"".join(pieces), PAUSE] if pieces else [PAUSE]
            pieces, room, patience, is_idle = [], size, PATIENCE, True
            continue
        patience -= time.monotonic() - started
        if not (piece := file.read1(room)):
            break
        pieces.append(piece)
        room, is_idle = room - len(piece), False
        if not room:
            yield b"".join(pieces)
            pieces, room, patience = [], size, min(patience + size / _BRISK, PATIENCE)
    if pieces:
        yield b"".join(pieces)


def _has_bytes(file: Any, seconds: float) -> bool:
    try:
        return bool(select.select([file], [], [], seconds)[0])
    except io.UnsupportedOperation:  # it is in memory
        return True


class WholeLines:
    """Ends each piece with a line. What is left of the last piece stays in `rest`."""

    def __init__(self) -> None:
        self.rest = b""

    def of(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            if piece == PAUSE:
                yield PAUSE
                continue
            held = self.rest + piece
            end = held.rfind(b"\n") + 1
            end = held.rfind(b"\r", end) + 1 or end
            end = len(held) if len(held) - end > _LONGEST_HELD else end
            self.rest = held[end:]
            if end:
                yield held[:end]


def has_row(piece: bytes) -> bool:
    """Whether it holds more than blank lines and comments, such as a Zeek log starts with."""
    return _ROW.search(piece) is not None
