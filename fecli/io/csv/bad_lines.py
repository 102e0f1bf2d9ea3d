"""Finds the rows of a block that are not data: blank, ragged, the header again, totals."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from fecli.data import ReadOptions, arrow
from fecli.errors import DataError, quote
from fecli.io.csv.blocks import Block
from fecli.io.csv.grid import Grid, Separators
from fecli.io.csv.non_data_rows import TOTALS, repeats_header, totals_label
from fecli.io.csv.records import Record, records
from fecli.io.csv.sniff import Layout
from fecli.io.infer.missing_values import missing_texts

_FEW = 3
_OTHER_CAUSES = "Check that it is a CSV file, and its --sep, --skip-rows and --quote."


def are_too_many(ragged: int, rows: int) -> bool:
    """Whether so many of the rows are ragged that the file is being read in the wrong way."""
    return ragged > max(_FEW, rows / 10)


def too_many_error(file: str, ragged: int, rows: int) -> DataError:
    return DataError(
        f"{file}: {ragged:,} of {rows:,} rows have too few or too many cells, and --bad-lines "
        f"skip leaves out a tenth at most. {_OTHER_CAUSES}"
    )


@dataclass(frozen=True)
class Filtered:
    data: bytes  # the rows that are data
    lines: list[int]  # where each of them starts in the block
    left_out: Counter[str]


class LineFilter:
    """Finding bad lines is slow, so quick checks of a block's bytes tell if it is needed."""

    def __init__(self, file: str, layout: Layout, options: ReadOptions) -> None:
        self._file = file
        self._layout = layout
        self._options = options
        self._sep = layout.dialect.sep
        # Files that were joined end to end repeat their header.
        is_telling = layout.has_numbers and layout.header and len(layout.header.filled) > 1
        self._header = layout.header if is_telling else None

    def is_suspect(self, block: Block, separators: Separators | None = None) -> bool:
        """False only if the block has no header or totals row. Its separators make that quicker."""
        return self._may_have_totals(block) or self._may_have_header(block, separators)

    def keep_data(self, block: Block) -> Filtered:
        """Leave out the rows that are not data, or refuse the first that --bad-lines must allow."""
        rows = list(records(block.data.decode(), self._sep))
        lines = block.data.splitlines(keepends=True)
        kept: list[Record] = []
        left_out: Counter[str] = Counter()
        for row in rows:
            if not self._fits(row) and not row.filled:
                left_out["blank_rows"] += 1
                continue
            totals = self._totals(row, block, kept) if block.is_last and row is rows[-1] else ""
            if not (fault := totals or self._repeated(row) or self._ragged(row)):
                kept.append(row)
            elif self._options.bad_lines == "skip":
                left_out.update(bad_lines=1, ragged=int(fault == self._ragged(row)))
            else:
                line = block.first_line + row.first_line
                advice = self._advice(row, line, rows) if fault == self._ragged(row) else ""
                raise DataError(f"{self._file} line {line}: {fault}{advice}")
        data = b"".join(line for row in kept for line in lines[row.first_line : row.end_line])
        return Filtered(data, [row.first_line for row in kept], left_out)

    def _may_have_totals(self, block: Block) -> bool:
        if not block.is_last:
            return False
        rows = block.data.rstrip(b"\r\n")
        last_line = rows[max(rows.rfind(b"\n"), rows.rfind(b"\r")) + 1 :]
        return TOTALS.search(last_line[:4096].decode(errors="ignore")) is not None

    def _may_have_header(self, block: Block, separators: Separators | None) -> bool:
        if (header := self._header) is None:
            return False
        if separators is not None and codecs.BOM_UTF8[:1] not in block.data:
            at = next(at for at, cell in enumerate(header.cells) if cell.strip())
            return Grid(block.data, self._sep, {}, separators).has_cell(at, header.cells[at])
        pattern = f'[ "{re.escape(self._sep)}]+'.join(map(re.escape, header.filled[:3]))
        # Unlike `re`, Arrow lets other threads work meanwhile.
        text = arrow.from_bytes(block.data, np.array([0, block.size]))
        return bool(arrow.matches(text, pattern)[0])

    def _fits(self, row: Record) -> bool:
        return max(len(row.cells), 1) == len(self._layout.names)

    def _totals(self, row: Record, block: Block, above: list[Record]) -> str:
        is_whole_file = block.first_line == self._layout.data_line + 1
        others = above if is_whole_file else self._layout.sample[:-1] + above
        label = totals_label(row, others, missing_texts(self._options))
        if not label or label in self._options.keep_text:
            return ""
        return (
            f"{quote(label)} looks like a totals row. Add --bad-lines skip to leave it "
            f"out, or --keep-text {quote(label)} if it is data."
        )

    def _ragged(self, row: Record) -> str:
        if self._fits(row):
            return ""
        cells = len(row.cells)
        return f"the row has {cells} cell{'s' * (cells > 1)}, not {len(self._layout.names)}."

    def _advice(self, row: Record, line: int, near: list[Record]) -> str:
        """Leaving rows out is the remedy only if few are ragged."""
        rows = [each for each in max(self._layout.sample, near, key=len) if each.filled]
        ragged = sum(not self._fits(each) for each in rows)
        if are_too_many(ragged, len(rows)) or ragged == len(rows) > 1:
            advice = f" Many rows are like it. {_OTHER_CAUSES}"
        elif len(row.cells) < len(self._layout.names) and self._sep in "".join(row.cells):
            advice = " If its quotes are plain text, add --quote none; if not, --bad-lines skip."
        else:
            advice = " Fix it, or add --bad-lines skip."
        above = self._layout.data_line
        is_first = line == above + 1 > 1
        if is_first:
            advice += f" If line {above} is a title, add --skip-rows {above}"
            advice += "; if it lacks a name, --names too." if ragged > 1 else "."
        return advice

    def _repeated(self, row: Record) -> str:
        if self._header is None or not repeats_header(row, self._header):
            return ""
        return "the header row comes again. Add --bad-lines skip to leave it out."
