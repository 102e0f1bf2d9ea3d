"""An input as UTF-8 bytes that can be read again: a file, a compressed file or a pipe."""

import codecs
import os
import re
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, cast

import pyarrow as pa

from fecli.errors import DataError, EncodingError
from fecli.io.pauses import PAUSE, WholeLines, bursts, has_row

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
READ_BYTES = 3 << 20
_SETTLED = 0.25  # seconds without a write, after which a last line with no line end is whole
_HEAD_BYTES = 1 << 12
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel file. Save it as .xlsx or CSV",
    rb"\x1f\x8b|BZh[1-9]1AY&SY|\x28\xb5\x2f\xfd|\xfd7zXZ": (
        "compressed. Decompress it, or give a file that ends in .gz, .bz2 or .zst"
    ),
    rb"PAR1\x15": "Parquet. Give a file that ends in .parquet",
}


def format_suffix(path: str) -> str:
    """The extension, or the one before it if that names a compression."""
    name = Path(path.lower())
    return name.with_suffix("").suffix if name.suffix in CODECS else name.suffix


def is_pipe(path: str) -> bool:
    return path == "-" or not (Path(path).is_file() or Path(path).is_dir())


def encoding_error(place: str, encoding: str) -> EncodingError:
    return EncodingError(
        f"{place} is not {encoding} text. Name its encoding with --encoding, "
        "such as gb18030, cp1252 or utf-16."
    )


def changed_error(name: str) -> DataError:
    return DataError(f"{name} changed while it was read. Run the command again.")


class Stream:
    """The bytes of one input. What a pipe gives is spooled, until a read is declared the last.

    Of a live pipe, the last read gives each `PAUSE` too. The reads before it end with the first.
    """

    def __init__(self, path: str, encoding: str, is_live: bool = False) -> None:
        self.path = path
        self.name = "standard input" if path == "-" else path
        self._encoding = encoding
        self._needs_decoding = codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig")
        self._found: _Found | None = None
        self._pipe: Iterator[bytes] | None = None
        if is_pipe(path):
            self._pipe = self._read()
            from fecli.io.spool import Spool

            self._spool = Spool()
            self._lock = threading.Lock()
            weakref.finalize(self, self._spool.close)
        self.is_live = is_live and self.is_pipe and Path(path).suffix.lower() not in CODECS
        self._has_row = self._is_paused = False

    @property
    def size(self) -> int | None:
        """How many bytes a read gives, where that is known beforehand."""
        path = Path(self.path)
        return None if self._pipe or path.suffix.lower() in CODECS else path.stat().st_size

    @property
    def is_plain(self) -> bool:
        """Whether a second read needs no decompressing or decoding."""
        is_compressed = Path(self.path).suffix.lower() in CODECS
        return self._pipe is not None or not (is_compressed or self._needs_decoding)

    @property
    def is_pipe(self) -> bool:
        return self._pipe is not None

    def head(self) -> bytes:
        """The first bytes, with at least one whole line that is not blank, or else 4 KB."""
        head = b""
        for block in self.blocks():
            head += block[: _HEAD_BYTES - len(head)]
            if len(head) == _HEAD_BYTES or b"\n" in head.lstrip():
                break
        return head

    def blocks(self, last: bool = False) -> Iterator[bytes]:
        if self._pipe is None:
            yield from self._read()
            return
        position = 0
        while block := self._spooled(position):
            position += len(block)
            yield block
        if self._is_paused and self.is_live:
            yield PAUSE
            if not last:
                return
        for block in self._pipe:
            if block != PAUSE:
                if not last:
                    self._spool.write(block)
                self._has_row = self._has_row or has_row(block)
                yield block
            elif self.is_live and last:
                yield PAUSE
            elif self.is_live and self._has_row:
                self._is_paused = True
                yield PAUSE
                return

    def wait_for_more(self) -> bool:
        """Let reads go on to the next pause. False if they already have all that will come."""
        was_paused, self._is_paused = self._is_paused, False
        return was_paused

    def _spooled(self, position: int) -> bytes:
        # A worker that looks for a cell's line reads while the writer's pass does.
        with self._lock:
            self._spool.seek(position)
            return self._spool.read(READ_BYTES)

    def _read(self) -> Iterator[bytes]:
        blocks = self._raw()
        if self._needs_decoding:
            blocks = _as_utf8(blocks, self._encoding)
        try:
            blocks = chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)
            is_compressed = Path(self.path).suffix.lower() in CODECS
            if self.is_live or (self._found and self._found.ends_in_mid_line and not is_compressed):
                blocks = self._without_partial_line(blocks)
            yield from blocks
        except UnicodeError:
            raise encoding_error(self.name, self._encoding) from None
        except FileNotFoundError:
            raise DataError(f"{self.name}: no such file. Check the path.") from None
        except OSError as error:
            if error.errno is None:  # from a decompressor
                raise DataError(
                    f"{self.name} is cut off, damaged or not {Path(self.path).suffix} data "
                    f"({str(error).strip()}). Fetch or compress it again."
                ) from None
            raise DataError(f"{self.name} cannot be read: {error.strerror}.") from None

    def _without_partial_line(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """The bytes, less a last line that is still being written."""
        lines = WholeLines()
        yield from lines.of(blocks)
        if lines.rest and not (self._found and self._found.last_line_goes_on(Path(self.path))):
            yield lines.rest

    def _raw(self) -> Iterator[bytes]:
        path = Path(self.path)
        if self.path == "-" and sys.stdin is None:
            return
        with nullcontext(sys.stdin.buffer) if self.path == "-" else path.open("rb") as file:
            codec = CODECS.get(path.suffix.lower())
            blocks = bursts(file, READ_BYTES) if self.is_live else self._pieces(file, codec)
            block = next(blocks, b"")
            for signature, remedy in _OTHER_FORMATS.items():
                if re.match(signature, block):
                    raise DataError(f"{self.name} is not CSV text but {remedy}.")
            if block:
                yield block
            yield from blocks

    def _pieces(self, file: Any, codec: str | None) -> Iterator[bytes]:
        read = self._reader(file, codec)
        while block := read(READ_BYTES):
            yield block
            if len(block) < READ_BYTES and not codec:
                return  # a terminal would wait for a second end of file

    def _reader(self, file: Any, codec: str | None) -> Callable[[int], bytes]:
        if self._pipe is None:
            self._found = self._found or _Found(file, self.name)
            self._found.check(file)
        if codec:
            return cast(Callable[[int], bytes], pa.CompressedInputStream(file, codec).read)
        return partial(self._found.read if self._found else _fill, file)


class _Found:
    """A file as the first pass found it. It may grow, as a log does, but not change."""

    def __init__(self, file: Any, name: str) -> None:
        self._name = name
        self._first = os.fstat(file.fileno())
        self._end = self._old_end(file)
        self.ends_in_mid_line = self._end[-1:] not in b"\r\n"

    def last_line_goes_on(self, path: Path) -> bool:
        time.sleep(min(max(self._first.st_mtime + _SETTLED - time.time(), 0), _SETTLED))
        with path.open("rb") as file:
            file.seek(self._first.st_size)
            return file.read(1) not in b"\r\n"

    def read(self, file: Any, size: int) -> bytes:
        """About `size` bytes, and none of those that were added since."""
        start, end = file.tell(), self._first.st_size
        # A piece that ends with a line needs no copying later.
        file.seek(start + size)
        size += len(file.readline(size // 8))
        file.seek(start)
        piece: bytes = file.read(min(size, end - start) if end else size)  # /proc tells no size
        self.check(file)
        return piece

    def check(self, file: Any) -> None:
        first, now = self._first, os.fstat(file.fileno())
        if now.st_size > first.st_size:
            is_intact = self._old_end(file) == self._end
        else:
            is_intact = now.st_mtime_ns == first.st_mtime_ns and now.st_size == first.st_size
        if now.st_ino != first.st_ino or (first.st_size and not is_intact):
            raise changed_error(self._name)

    def _old_end(self, file: Any) -> bytes:
        position, size = file.tell(), min(self._first.st_size, 1 << 16)
        file.seek(self._first.st_size - size)
        end: bytes = file.read(size)
        file.seek(position)
        return end


def _as_utf8(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    for block in blocks:
        if (text := decoder.decode(block)) or block == PAUSE:
            yield text.encode()
    if text := decoder.decode(b"", final=True):
        yield text.encode()


def _fill(file: Any, size: int) -> bytes:
    """Like `file.read`, which misses a signal that comes between two pieces from a pipe."""
    pieces = []
    while size and (piece := file.read1(size)):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)
