"""Rows as lists of cells: slow, but with true line numbers. For heads of files and bad blocks."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from fecli.io.csv.blocks import MAX_ROW_BYTES

csv.field_size_limit(2 * MAX_ROW_BYTES)

_SIZE = r"[$€£¥]?((\d{1,3}([., \xa0\u202f]\d{3})+|\d+)([.,]\d*)?|\.\d+)([eE][-+]?\d+)?( ?[%€])?"
_NUMBER = re.compile(rf"[-+]?{_SIZE}|[$€£¥]? ?\({_SIZE}\)|{_SIZE}-")


def is_number(cell: str) -> bool:
    """In any spelling, with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(cell.strip()) is not None


@dataclass(frozen=True)
class Record:
    cells: list[str]
    first_line: int  # from 0
    end_line: int

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))

    def cell(self, index: int) -> str:
        return self.cells[index].strip() if index < len(self.cells) else ""


def records(text: str, sep: str) -> Iterator[Record]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=sep)
    line = 0
    for cells in reader:
        yield Record(cells, line, reader.line_num)
        line = reader.line_num


def number_columns(rows: Sequence[Record], markers: Collection[str]) -> list[int]:
    """Which of the first hundred columns hold only numbers and missing values."""

    def holds_numbers(index: int) -> bool:
        cells = [cell for row in rows if (cell := row.cell(index)) not in markers]
        return bool(cells) and all(map(is_number, cells))

    width = max((len(row.cells) for row in rows), default=0)
    return list(filter(holds_numbers, range(min(width, 100))))
