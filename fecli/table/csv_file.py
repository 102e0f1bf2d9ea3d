"""One delimited file, read as chunks of text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from fecli.errors import DataError
from fecli.parallel import ordered_map
from fecli.table import arrow
from fecli.table.blocks import MAX_ROW_BYTES, Block, count_lines, cut_blocks
from fecli.table.chunk import Chunk
from fecli.table.layout import SAMPLE_ROWS, Record, find_layout, records
from fecli.table.options import ReadOptions
from fecli.table.streams import READ_BYTES, Stream, encoding_error


def block_bytes(columns: int) -> int:
    """Every column of a chunk costs some calls, so wide files get larger chunks."""
    return max(READ_BYTES // 2, min(4096 * columns, 24 << 20))


class CsvFile:
    def __init__(self, path: str, options: ReadOptions) -> None:
        self._stream = Stream(path, options.encoding)
        self._options = options
        self.name = self._stream.name
        self.size = self._stream.size
        self.layout = find_layout(self._head(), self.name, options)
        self.names = self.layout.names
        self._dropped: Counter[str] = Counter()

    def read_as(self) -> dict[str, Any]:
        """What was worked out and what was left out, for the report."""
        layout = self.layout
        left_out = +Counter(title_lines=layout.title_lines) + self._dropped
        return {"sep": layout.dialect.sep, "header": layout.has_header, **left_out}

    def chunks(self, names: Sequence[str], last: bool = False) -> Iterator[Chunk]:
        """The named columns. There is always a chunk, if only an empty one."""
        size = block_bytes(len(self.names))
        first_line = self.layout.data_line + 1
        blocks = cut_blocks(self._data(last), self.layout.dialect, size, self.name, first_line)
        dropped: Counter[str] = Counter()
        for chunk, left_out in ordered_map(partial(self._parse, names), blocks):
            dropped += left_out
            if chunk is not None:
                yield chunk
        self._dropped = dropped

    def _head(self) -> str:
        """Enough whole lines to work out the layout."""
        wanted = (self._options.skip_rows or 0) + 2 * SAMPLE_ROWS
        head = b""
        for block in self._stream.blocks():
            head += block
            if count_lines(head) > wanted or len(head) > MAX_ROW_BYTES:
                break
        ends = [end.end() for end in islice(re.finditer(rb"\r\n?|\n", head), wanted)]
        if len(head) > MAX_ROW_BYTES and not ends:
            raise DataError(f"{self.name} line 1: the row is over the limit of 16 MB.")
        if len(ends) == wanted or len(head) > MAX_ROW_BYTES:
            head = head[: ends[-1]]
        if b"\0" in head[: ends[0] if ends else None]:
            raise encoding_error(self.name, self._options.encoding)
        return self._decode(head, first_line=1)

    def _data(self, last: bool) -> Iterator[bytes]:
        """The bytes below the header."""
        blocks = self._stream.blocks(last)
        above = re.compile(rb"(?:[^\r\n]*+(?:\r\n|\r|\n|\Z)){%d}" % self.layout.data_line)
        head = b""
        for block in blocks:
            head += block
            if (match := above.match(head)) and match.end() < len(head):
                yield head[match.end() :]
                break
        yield from blocks

    def _decode(self, data: bytes | bytearray, first_line: int) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            line = first_line + count_lines(data[: error.start])
            raise encoding_error(f"{self.name} line {line}", self._options.encoding) from None

    def _parse(self, names: Sequence[str], block: Block) -> tuple[Chunk | None, Counter[str]]:
        if block.is_tail:
            return None, Counter(blank_rows=block.lines)
        dialect, quoted = self.layout.dialect, b'"' in block.data
        ragged = 0
        try:
            if not block.data or (dialect.spaced and quoted):
                raise pa.ArrowInvalid
            cells, rows = self._parse_quickly(names, block.data)
        except pa.ArrowInvalid:
            good, ragged = self._good_records(block)
            cells, rows = self._columns_of(good, names), len(good)
        one_line_each = rows == block.lines
        locate = partial(self._locate, block.first_line, None if one_line_each else block)
        chunk = Chunk(cells, rows, locate, quoted or dialect.sep != ",", len(block.data))
        blank = 0 if quoted else block.lines - rows - ragged
        return chunk, Counter(blank_rows=blank, bad_lines=ragged)

    def _parse_quickly(
        self, names: Sequence[str], data: bytes | bytearray
    ) -> tuple[dict[str, Any], int]:
        sep = self.layout.dialect.sep
        if self.layout.dialect.spaced:
            data = data.replace(f"{sep} ".encode(), sep.encode())
        wanted = list(names) or self.names[:1]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=self.names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=sep, newlines_in_values=True, ignore_empty_lines=len(self.names) > 1
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                null_values=[""],
                strings_can_be_null=True,
            ),
        ).combine_chunks()
        columns = zip(names, table.columns, strict=False)
        return {name: column.chunk(0) for name, column in columns}, table.num_rows

    def _good_records(self, block: Block) -> tuple[list[Record], int]:
        """The rows of the right width, and the count of those skipped."""
        width = len(self.names)
        good, ragged = [], 0
        for record in records(self._decode(block.data, block.first_line), self.layout.dialect):
            if len(record.cells) == width or (width == 1 and record.is_blank):
                good.append(record)
            elif record.is_blank:
                continue
            elif self._options.bad_lines == "skip":
                ragged += 1
            else:
                raise DataError(
                    f"{self.name} line {block.first_line + record.first_line}: the row has "
                    f"{len(record.cells)} cells, not {width}. Mend it, or add --bad-lines skip."
                )
        return good, ragged

    def _columns_of(self, rows: list[Record], names: Sequence[str]) -> dict[str, arrow.Texts]:
        position = {name: index for index, name in enumerate(self.names)}
        columns = {}
        for name in names:
            cells = arrow.texts([(row.cells or [""])[position[name]] for row in rows])
            _, offsets = arrow.to_bytes(cells)
            columns[name] = arrow.blank(cells, offsets[1:] == offsets[:-1])
        return columns

    def _locate(self, first_line: int, irregular: Block | None, row: int) -> str:
        offset = row if irregular is None else self._good_records(irregular)[0][row].first_line
        return f"{self.name} line {first_line + offset}"
