"""A log as blocks of whole lines, each given as soon as the stream has it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fecli.data import ReadOptions
from fecli.errors import DataError
from fecli.io.csv.bad_lines import are_too_many
from fecli.io.csv.blocks import MAX_ROW_BYTES
from fecli.io.pauses import PAUSE
from fecli.io.streams import Stream, encoding_error

BLOCK_BYTES = 7 << 18  # two to each of the stream's pieces


@dataclass(frozen=True)
class Lines:
    data: bytes  # ends with a line feed, unless it is a last line that has none
    first_line: int
    pauses: bool = False

    @property
    def size(self) -> int:
        return len(self.data)

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        return enumerate(self.data.removesuffix(b"\n").split(b"\n"), self.first_line)


def line_blocks(stream: Stream, last: bool) -> Iterator[Lines]:
    rest, line = b"", 1
    for piece in stream.blocks(last):
        if piece == PAUSE and stream.is_live:
            yield Lines(b"", line, pauses=True)
        data, start = rest + piece, 0
        while end := (
            data.rfind(b"\n", start, start + BLOCK_BYTES) + 1
            or data.find(b"\n", start, start + MAX_ROW_BYTES + 1) + 1
        ):
            block = data[start:end]
            yield Lines(block, line)
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10))
            start = end
        if len(rest := data[start:]) > MAX_ROW_BYTES:
            raise DataError(
                f"{stream.name} line {line}: the line is over the limit of 16 MB. "
                "Each record needs a line of its own."
            )
    if rest:
        yield Lines(rest, line)


class LogFile:
    """What the files that have one record a line share."""

    format: str
    may_have_decimal_commas = False
    rereads_quickly = False

    def __init__(self, stream: Stream, options: ReadOptions) -> None:
        self._stream, self._options = stream, options
        self.name, self.size = stream.name, stream.size
        self.unnamed: list[str] = []
        self._warnings: list[str] = []
        self._bad_lines = 0

    @property
    def warnings(self) -> list[str]:
        if not (count := self._bad_lines):
            return self._warnings
        lines = "1 line was" if count == 1 else f"{count:,} lines were"
        return [*self._warnings, f"{self.name}: {lines} left out by --bad-lines skip."]

    def read_as(self) -> dict[str, Any]:
        return {"format": self.format} | ({"bad_lines": self._bad_lines} if self._bad_lines else {})

    def _check_encoding(self, lines: Lines) -> None:
        try:
            if not lines.data.isascii():
                lines.data.decode()
        except UnicodeDecodeError as error:
            line = lines.first_line + lines.data.count(b"\n", 0, error.start)
            raise encoding_error(f"{self.name} line {line}", self._options.encoding) from None

    def _refuse_line(self, line: int, fault: str) -> None:
        """It returns only if bad lines are to be left out."""
        if self._options.bad_lines != "skip":
            raise DataError(f"{self.name} line {line}: {fault}. Fix it, or add --bad-lines skip.")

    def _end_pass(self, rows: int, bad_lines: int) -> None:
        if are_too_many(bad_lines, rows + bad_lines):
            raise DataError(
                f"{self.name}: {bad_lines:,} of {rows + bad_lines:,} lines are malformed, and "
                "--bad-lines skip leaves out a tenth at most. Leave it out to see the first bad "
                "line."
            )
        self._bad_lines = bad_lines
