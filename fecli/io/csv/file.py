"""One delimited file, read as chunks of text."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fecli.data import ReadOptions, Schema, arrow
from fecli.data.arrow import Texts
from fecli.errors import DataError, listing
from fecli.io.chunk import Chunk
from fecli.io.csv.bad_lines import LineFilter, are_too_many, too_many_error
from fecli.io.csv.blocks import (
    LINE_END,
    MAX_ROW_BYTES,
    Block,
    Cutter,
    count_lines,
    row_too_long,
)
from fecli.io.csv.grid import Grid, Separators
from fecli.io.csv.hidden_rows import hidden_rows
from fecli.io.csv.records import records
from fecli.io.csv.sniff import SAMPLE_LINES, find_layout
from fecli.io.csv.totals import summed_columns
from fecli.io.delimited import read_cells
from fecli.io.infer.missing_values import missing_texts
from fecli.io.streams import READ_BYTES, Stream, encoding_error
from fecli.parallel import ordered_map

_SEPARATOR_BYTES = 64 << 20  # of separators, kept so that later passes need not find them


def block_bytes(columns: int) -> int:
    """Every column of a chunk costs some calls, so wide files get larger chunks."""
    return max(READ_BYTES // 2, min(4096 * columns, 8 << 20))


class CsvFile:
    def __init__(self, stream: Stream, options: ReadOptions, schema: Schema) -> None:
        self._stream = stream
        self._options = options
        self.name = self._stream.name
        self.size = self._stream.size
        self.rereads_quickly = self._stream.is_plain
        layout = find_layout(self._head(), self.name, options, schema)
        while not layout.sample and stream.wait_for_more():
            layout = find_layout(self._head(), self.name, options, schema)
        self._layout = layout
        self.may_have_decimal_commas = layout.dialect.sep != ","
        self._left_out: Counter[str] = Counter()
        self._separators: dict[tuple[int, int, int], Separators] = {}
        self._doubts: dict[int, str] = {}  # of quoted cells, by their block's first line
        self._markers = missing_texts(options)
        self._summed: list[int] | None = None  # where the last row has sums, once that is known
        self._filter = LineFilter(self.name, layout, options)
        empty = self._empty([name for name in layout.unnamed if name not in schema.formats])
        self.names = [name for name in layout.names if name not in empty]
        self.unnamed = [name for name in layout.unnamed if name not in empty]

    @property
    def warnings(self) -> list[str]:
        found = self._layout.warnings + [text for _, text in sorted(self._doubts.items())[:1]]
        if not (count := self.read_as().get("bad_lines")):
            return found
        rows = "1 row was" if count == 1 else f"{count:,} rows were"
        return [*found, f"{self.name}: {rows} left out by --bad-lines skip."]

    def read_as(self) -> dict[str, Any]:
        """What was worked out and what was left out, for the report."""
        layout = self._layout
        left_out = self._left_out + Counter(
            title_lines=layout.title_lines,
            rule_lines=layout.rule_lines,
            bad_lines=layout.units_rows,
            empty_columns=len(layout.names) - len(self.names),
        )
        return {"sep": layout.dialect.sep, "header": layout.header is not None, **left_out}

    def chunks(self, names: Sequence[str], last: bool = False) -> Iterator[Chunk]:
        """The named columns. There is always a chunk, if only an empty one."""
        blocks = (self._without_totals(block, last) for block in self._blocks(last))
        left_out: Counter[str] = Counter()
        wanted, rows = set(names), 0
        positions = {name: at for at, name in enumerate(self._layout.names) if name in wanted}
        for chunk, counts in ordered_map(partial(self._parse, positions, last), blocks):
            left_out += counts
            rows += chunk.rows
            yield chunk
        ragged = left_out.pop("ragged", 0)
        if are_too_many(ragged, rows + ragged):
            raise too_many_error(self.name, ragged, rows + ragged)
        self._left_out = left_out + Counter(bad_lines=int(bool(self._summed)))

    def _blocks(self, last: bool) -> Iterator[Block]:
        cutter = Cutter(self.name, self._layout.dialect, self._layout.data_line + 1)
        return cutter.blocks(self._data(last), block_bytes(len(self._layout.names)))

    def _without_totals(self, block: Block, last: bool) -> Block:
        """The last block less an unlabelled totals row, if --bad-lines allows that."""
        if not block.is_last or "Total" in self._options.keep_text:
            return block
        layout, rows = self._layout, block.data.rstrip(b"\r\n")
        start = max(rows.rfind(b"\n"), rows.rfind(b"\r")) + 1
        is_whole = block.first_line == layout.data_line + 1

        def read(positions: list[int]) -> Iterator[list[Texts]]:
            names = [layout.names[at] for at in positions]
            for each in [block] if is_whole else self._blocks(last=False):
                yield self._table(names, each)[0].columns

        if self._summed is None:
            text = rows[start:].decode(errors="replace")
            row = next(records(text, layout.dialect.sep), None)
            is_row = row and len(row.cells) == len(layout.names) and not text.count('"') % 2
            is_gone = last and self._stream.is_pipe and not is_whole
            above, markers = layout.sample[:-1], self._markers
            self._summed = (
                summed_columns(row, above, markers, read) if row and is_row and not is_gone else []
            )
        if not self._summed:
            return block
        if self._options.bad_lines == "error":
            raise DataError(
                f"{self.name} line {block.first_line + block.lines - 1}: this looks like a totals "
                f"row, with the sum of {listing([layout.names[at] for at in self._summed])}. Add "
                "--bad-lines skip to leave it out, or --keep-text Total if it is data."
            )
        return replace(block, data=block.data[:start], lines=block.lines - 1)

    def _empty(self, names: list[str]) -> set[str]:
        empty = set(names)
        for chunk in self.chunks(names) if names else ():
            empty = {name for name in empty if arrow.is_blank(chunk.cells[name])}
            if not empty:
                break
        return empty

    def _head(self) -> str:
        """Enough whole lines to work out the layout."""
        skip = self._options.skip_rows or 0
        head, ends = bytearray(), [0]

        def is_enough() -> bool:
            lines = len(ends) - 1 - skip
            return lines >= SAMPLE_LINES or (lines >= 2 and ends[-1] - ends[skip] > 1 << 19)

        for block in self._stream.blocks():
            head += block
            for end in LINE_END.finditer(head, ends[-1]):
                if end.start() - ends[-1] > MAX_ROW_BYTES:
                    break
                ends.append(end.end())
                if is_enough():
                    break
            if b"\0" in head[: ends[1] if len(ends) > 1 else None]:
                raise encoding_error(self.name, self._options.encoding)
            if is_enough():
                del head[ends[-1] :]
                break
            if len(head) - ends[-1] > MAX_ROW_BYTES:
                raise row_too_long(self.name, count_lines(head[: ends[-1]]) + 1)
        return self._decode(head, first_line=1)

    def _data(self, last: bool) -> Iterator[bytes]:
        """The bytes below the header."""
        blocks = self._stream.blocks(last)
        above = re.compile(rb"(?:[^\r\n]*+(?>\r\n|\r|\n)){%d}(?=[\s\S])" % self._layout.data_line)
        head = b""
        for block in blocks:
            head += block
            if match := above.match(head):
                yield head[match.end() :]
                break
        yield from blocks

    def _decode(self, data: bytes | bytearray, first_line: int) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            line = first_line + count_lines(data[: error.start])
            raise encoding_error(f"{self.name} line {line}", self._options.encoding) from None

    def _parse(
        self, positions: dict[str, int], last: bool, block: Block
    ) -> tuple[Chunk, Counter[str]]:
        key = (block.first_line, block.lines, block.size)
        separators = self._separators.get(key) or self._find_separators(block)
        cells: Mapping[str, Texts]
        if separators is None:
            table, left_out = self._table(list(positions), block)
            cells, rows = dict(zip(positions, table.columns, strict=False)), table.num_rows
        else:
            cells = Grid(block.data, self._layout.dialect.sep, positions, separators)
            rows, left_out = block.lines, Counter()
            if not last and len(self._separators) * separators.offsets.nbytes < _SEPARATOR_BYTES:
                self._separators[key] = separators
        quoted = separators is None and b'"' in block.data
        locate = partial(self._locate, block.first_line, None if rows == block.lines else block)
        needs_quotes = quoted or (self.may_have_decimal_commas and b"," in block.data)
        chunk = Chunk(cells, rows, locate, needs_quotes, len(block.data), pauses=block.pauses)
        return chunk, left_out + Counter(
            blank_rows=block.blank_tail, footer_lines=block.footer_lines
        )

    def _find_separators(self, block: Block) -> Separators | None:
        """Those of a block with no quotes, if all its lines are rows of data."""
        if np.frombuffer(block.data, np.uint8).max(initial=0) > 127:
            self._decode(block.data, block.first_line)
        if b'"' in block.data or not block.data:
            return None
        layout = self._layout
        separators = Separators.find(block.data, layout.dialect.sep, len(layout.names), block.lines)
        return (
            None if separators is None or self._filter.is_suspect(block, separators) else separators
        )

    def _table(self, names: list[str], block: Block) -> tuple[pa.RecordBatch, Counter[str]]:
        table = None if self._filter.is_suspect(block) else self._read(names, block.data)
        has_breaks = b'"' in block.data and (table is None or table.num_rows < block.lines)
        if has_breaks and self._options.quote is None:
            self._check_quotes(block)
        if table is not None:
            return table, Counter(blank_rows=block.blank_lines(table.num_rows))
        filtered = self._filter.keep_data(block)
        return self._read(names, filtered.data), filtered.left_out

    def _check_quotes(self, block: Block) -> None:
        """With commas, RFC 4180 settles what a quote means. Other separators have no such rule."""
        if doubt := hidden_rows(self.name, block, self._layout, self._markers):
            if self._layout.dialect.sep != ",":
                raise DataError(doubt)
            self._doubts[block.first_line] = doubt

    def _read(self, names: Sequence[str], data: bytes | bytearray) -> pa.RecordBatch | None:
        """The cells, unless a row is ragged."""
        header, sep = self._layout.names, self._layout.dialect.sep
        parsing = pyarrow.csv.ParseOptions(
            delimiter=sep, newlines_in_values=True, ignore_empty_lines=len(header) > 1
        )
        return read_cells(data, header, names, parsing)

    def _locate(self, first_line: int, irregular: Block | None, row: int) -> str:
        offset = row if irregular is None else self._filter.keep_data(irregular).lines[row]
        return f"{self.name} line {first_line + offset}"
