"""Works out, from the head of a file, its separator, its title lines and its column names."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from fecli.errors import DataError, quote
from fecli.table.blocks import MAX_ROW_BYTES, Dialect
from fecli.table.names import NameSet
from fecli.table.options import ReadOptions

MAX_COLUMNS = 100_000
SEPARATORS = ",;\t|"
SAMPLE_ROWS = 50
csv.field_size_limit(2 * MAX_ROW_BYTES)

_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Record:
    cells: list[str]
    first_line: int  # from 0
    end_line: int

    @property
    def is_blank(self) -> bool:
        return len(self.cells) <= 1 and not "".join(self.cells).strip()


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]
    unnamed: list[str]  # the names that fecli made up for empty header cells
    has_header: bool
    title_lines: int
    data_line: int  # the lines above the first row of data
    warnings: list[str]


def records(text: str, dialect: Dialect) -> Iterator[Record]:
    """The rows of a text with their lines: slow, but true where Arrow is not."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=dialect.sep, skipinitialspace=dialect.spaced)
    line = 0
    for cells in reader:
        yield Record(cells, line, reader.line_num)
        line = reader.line_num


def find_layout(head: str, name: str, options: ReadOptions) -> Layout:
    """The layout of a file that starts with `head`, which holds whole lines."""
    declared = re.match(r'"?sep=(.)"?[,;\t ]*[\r\n]', head, re.IGNORECASE)
    skip = options.skip_rows or int(declared is not None)
    sep = options.sep or (declared[1] if declared else _find_separator(head, skip))
    dialect = Dialect(sep, _is_spaced(head, sep, skip))
    rows = _sample(head, dialect, skip)
    if not rows:
        raise DataError(f"{name} is empty. It needs a header and at least one row.")
    first = rows[0] if options.skip_rows is not None else _first_table_row(rows)
    if len(first.cells) > MAX_COLUMNS:
        raise DataError(f"{name} has {len(first.cells):,} columns; the limit is {MAX_COLUMNS:,}.")
    has_header = not options.names if options.header is None else options.header
    if options.header is None and has_header:
        _refuse_numbers(first, name)
    if options.names and len(options.names) != len(first.cells):
        raise DataError(
            f"{name} has {len(first.cells)} columns, but --names gives {len(options.names)}."
        )
    given = options.names or (first.cells if has_header else [""] * len(first.cells))
    names, warnings = _tidy_names(given, name)
    unnamed = [new for old, new in zip(given, names, strict=True) if has_header and not old.strip()]
    data_line = first.end_line if has_header else first.first_line
    return Layout(dialect, names, unnamed, has_header, first.first_line, data_line, warnings)


def _sample(head: str, dialect: Dialect, skip: int) -> list[Record]:
    rows = (row for row in records(head, dialect) if row.first_line >= skip and not row.is_blank)
    return list(islice(rows, SAMPLE_ROWS))


def _usual_width(rows: list[Record]) -> tuple[int, int]:
    """The commonest number of cells, the later on a tie, and how many rows have it."""
    widths = Counter(len(row.cells) for row in reversed(rows))
    return widths.most_common(1)[0] if rows else (0, 0)


def _find_separator(head: str, skip: int) -> str:
    def merit(sep: str) -> tuple[bool, float, int]:
        rows = _sample(head, Dialect(sep, spaced=True), skip)
        width, count = _usual_width(rows)
        return width > 1 or sep == ",", count / max(len(rows), 1) if width > 1 else 0, width

    return max((sep for sep in SEPARATORS if sep == "," or sep in head), key=merit)


def _is_spaced(head: str, sep: str, skip: int) -> bool:
    lines = islice(io.StringIO(head, newline=""), skip, skip + SAMPLE_ROWS)
    bare = re.sub(r'"[^"]*"', "x", "".join(lines))
    escaped = re.escape(sep)
    return f"{sep} " in bare and not re.search(rf"{escaped}[^ {escaped}\r\n]", bare)


def _first_table_row(rows: list[Record]) -> Record:
    """The first row below any titles, which are narrower than the table."""
    width, _ = _usual_width(rows)
    return next(row for row in rows if len(row.cells) >= width)


def _refuse_numbers(row: Record, name: str) -> None:
    numbers = [cell.strip() for cell in row.cells if _NUMBER.fullmatch(cell)]
    years = all(re.fullmatch(r"(1[5-9]|2[01])\d\d", number) for number in numbers)
    counts = ([str(start + step) for step in range(len(numbers))] for start in (0, 1))
    if (years and len(set(numbers)) == len(numbers)) or (len(numbers) > 1 and numbers in counts):
        return
    raise DataError(
        f"{name} line {row.first_line + 1}: the first row has numbers such as {quote(numbers[0])}. "
        "If it is data, add --no-header or --names LIST; if it is the header, add --header."
    )


def _tidy_names(given: list[str], file: str) -> tuple[list[str], list[str]]:
    wanted = [cell.strip() or f"column_{index}" for index, cell in enumerate(given, 1)]
    taken, seen = NameSet(wanted), set()
    names, warnings = [], []
    for name in wanted:
        names.append(taken.claim(name) if name in seen else name)
        if name in seen:
            warnings.append(
                f"{file}: the name {quote(name)} repeats; it is now {quote(names[-1])}."
            )
        seen.add(name)
    return names, warnings
