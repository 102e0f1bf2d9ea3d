"""A log as blocks of whole lines, each given as soon as the stream has it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fecli.data import ReadOptions
from fecli.errors import DataError
from fecli.io.csv.blocks import MAX_ROW_BYTES
from fecli.io.streams import Stream, encoding_error

BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Lines:
    data: bytes  # ends with a line feed, unless it is a last line that has none
    first_line: int

    @property
    def size(self) -> int:
        return len(self.data)

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        return enumerate(self.data.removesuffix(b"\n").split(b"\n"), self.first_line)


def line_blocks(stream: Stream, last: bool) -> Iterator[Lines]:
    rest, line = b"", 1
    for piece in stream.blocks(last):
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


def check_encoding(lines: Lines, file: str, options: ReadOptions) -> None:
    try:
        if not lines.data.isascii():
            lines.data.decode()
    except UnicodeDecodeError as error:
        line = lines.first_line + lines.data.count(b"\n", 0, error.start)
        raise encoding_error(f"{file} line {line}", options.encoding) from None


def refuse_line(fault: str, file: str, line: int, options: ReadOptions) -> None:
    """It returns only if bad lines are to be left out."""
    if options.bad_lines != "skip":
        raise DataError(f"{file} line {line}: {fault}. Mend it, or add --bad-lines skip.")
