"""Works out, from the head of a file, its separator, its title lines and its column names."""

import re
from dataclasses import dataclass

from fecli.data import NameSet, ReadOptions, Schema
from fecli.data.names import refuse_width, tidy_names
from fecli.errors import DataError, quote
from fecli.io.csv.blocks import ROW_COUNT, open_quote
from fecli.io.csv.header_width import has_row_names, without_trailing_separators
from fecli.io.csv.non_data_rows import (
    count_titles,
    first_number,
    is_dashed,
    is_rule,
    repeats_header,
    unit_in,
    usual_width,
)
from fecli.io.csv.quotes import Dialect, make_strict, whole_rows
from fecli.io.csv.records import Record, is_number, number_columns, records
from fecli.io.infer.missing_values import given_markers, missing_texts
from fecli.io.infer.numbers import NEARLY_ALL

SAMPLE_LINES = 100
_SEPARATORS = "\t;,|"  # on a tie, the one least likely to be part of a text
_FOOTER = re.compile(rf"\n{ROW_COUNT} *(?![^\r\n])")
_ANY_SEPARATOR = re.compile(f"[{_SEPARATORS}]")


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]
    unnamed: list[str]  # the names that fecli made up for empty header cells
    header: Record | None
    title_lines: int
    rule_lines: int
    units_rows: int
    data_line: int  # the lines above the first row of data
    sample: list[Record]  # the first rows of data
    numbers: list[int]  # the positions at which those hold numbers
    has_numbers: bool
    warnings: list[str]


def find_layout(head: str, name: str, options: ReadOptions, schema: Schema) -> Layout:
    """The layout of a file that starts with `head`, which holds whole lines."""
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", head)
    dialect, start, (first, *below) = _find_table(lines, name, options, schema.sep or "")
    refuse_width(len(first.cells), name)
    given, has_header = _given_names(first, below, name, options, schema)
    data_line = first.end_line if has_header else start
    explained = {*given_markers(options), *options.keep_text}
    ruled = has_header and bool(below) and is_rule(below[0], below[1:])
    if ruled := ruled and explained.isdisjoint(below[0].filled):
        data_line = below.pop(0).end_line
    doubts: list[str] = []
    if has_header:
        body = [row for row in below if row.filled and not repeats_header(row, first)]
        given, doubts = _fit_to_rows(given, body, lines, schema)
        if options.skip_rows is None and _may_be_title(first, below):
            doubts.append("is read as the header. If it is a title, add --skip-rows {line}")
    names, warnings = tidy_names(given, name)
    line = first.first_line + 1
    warnings += [f"{name} line {line} {doubt.format(line=line)}." for doubt in doubts]
    rows = [row for row in below[1:] if not repeats_header(row, first)]
    numbers = number_columns(rows, missing_texts(options))
    # On replay the recipe knows the numeric columns, and its message lists every word in them.
    is_known = schema.formats.keys() & names
    is_checked = has_header and (options.bad_lines == "skip" or not is_known)
    units = is_checked and _has_units_row(below, numbers, names, name, options)
    is_named = has_header or bool(options.names)
    return Layout(
        dialect,
        names,
        unnamed=[new for old, new in zip(given, names, strict=True) if is_named and not old],
        header=first if has_header else None,
        title_lines=first.first_line if has_header else start,
        rule_lines=int(ruled),
        units_rows=int(units),
        data_line=below[0].end_line if units else data_line,
        sample=below[units:] if has_header else [first, *below],
        numbers=numbers,
        has_numbers=any(not is_number(first.cell(index)) for index in numbers),
        warnings=warnings,
    )


def _fit_to_rows(
    names: list[str], rows: list[Record], lines: list[str], schema: Schema
) -> tuple[list[str], list[str]]:
    """The header's names with one for each cell of a row, if that can be, and what is in doubt."""
    if all(len(row.cells) != len(names) for row in rows):
        width = usual_width(rows)
        rows = [row for row in rows if len(row.cells) == width]
    names = without_trailing_separators(names, rows)
    is_named = has_row_names(names, rows, lines)
    if is_named is None:
        is_named = schema.columns[0] == "column_1" if schema.columns else len(rows) > 1
    if not is_named:
        return names, []
    return ["", *names], [
        "has one name fewer than the rows have cells, so the first column is taken for row names, "
        "as R writes them. If it is not, add --skip-rows {line} and --names"
    ]


def _may_be_title(header: Record, rows: list[Record]) -> bool:
    is_padded = len(header.cells) > 1 and len(header.filled) == 1 and bool(header.cell(0))
    return is_padded and any(
        len(r.filled) > 1 and not any(map(is_number, r.filled)) for r in rows[:1]
    )


def _find_table(
    lines: list[str], name: str, options: ReadOptions, other_sep: str
) -> tuple[Dialect, int, list[Record]]:
    """The dialect, the lines that titles take, and the first rows below them."""
    declared = re.match(r'"?sep=([ -~\t])"?[,;\t ]*[\r\n]', "".join(lines[:1]), re.IGNORECASE)
    skip = options.skip_rows or int(declared is not None)
    text = _from_line(lines, skip)
    sep = options.sep or (declared and declared[1]) or _find_separator(text, options, other_sep)
    if not (rows := _sample(text, _dialect(sep, options))):
        raise DataError(f"{name} is empty. It needs a header and at least one row.")
    refuse_width(usual_width(rows), name)
    titles = 0 if options.skip_rows is not None else count_titles(rows, options)
    start = rows[titles].first_line
    text = _from_line(lines, start)
    dialect = _dialect(sep, options, _is_spaced(text, sep))
    if options.expects_header and not whole_rows(text.lstrip("\n").encode() + b"\n", dialect)[0]:
        raise open_quote(name, start + 1)
    return dialect, start if titles else skip, _sample(text, dialect)


def _dialect(sep: str, options: ReadOptions, spaced: bool = True) -> Dialect:
    return Dialect(sep, spaced, quoted=options.quote != "none")


def _from_line(lines: list[str], start: int) -> str:
    """The text with the lines above `start` emptied, so that the others keep their numbers."""
    return "\n" * min(start, len(lines)) + "".join(lines[start:])


def _given_names(
    first: Record, below: list[Record], file: str, options: ReadOptions, schema: Schema
) -> tuple[list[str], bool]:
    """The names, which may be empty or repeat, and whether the first row is a header."""
    given, has_header, width = options.names, options.expects_header, len(first.cells)
    if schema.names and not given and not options.header:
        given = schema.names(first.cells) or []
        has_header &= not given
        is_renamed = not all(map(NameSet(schema.header_names).match, first.cells))
        if has_header and is_renamed and len(schema.header_names) == width:
            given = list(schema.header_names)
    elif options.header is None and has_header and (number := first_number(first)):
        raise DataError(
            f"{file} line {first.first_line + 1}: the first row has numbers such as "
            f"{quote(number)}. If it is data, add --no-header or --names LIST; if it is the "
            "header, add --header."
        )
    if options.names and not has_header:
        given = without_trailing_separators(given, [first, *below])
    if given and len(given) != width:
        if options.names:
            raise DataError(f"{file} has {width} columns, but --names gives {len(given)}.")
        raise DataError(
            f"{file} has {width} columns and no header, but the recipe was learned on "
            f"{len(given)}. Say which they are with --names."
        )
    own = first.cells if has_header else [""] * width
    return [cell.strip() for cell in given or own], has_header


def _sample(text: str, dialect: Dialect) -> list[Record]:
    if '"' in text:
        text = make_strict(text.encode(), dialect).decode()
    rows = records(_FOOTER.split(text)[0], dialect.sep)
    return [row for row in rows if any(map(str.strip, row.cells))]


def _find_separator(text: str, options: ReadOptions, other: str) -> str:
    present = [sep for sep in other + _SEPARATORS if sep in text]
    samples = {sep: _sample(text, _dialect(sep, options)) for sep in present}
    fitting = [sep for sep, rows in samples.items() if rows and _is_table(rows)]
    best = max(fitting, key=lambda sep: _merit(samples[sep]), default=",")
    if _is_one_number_column(text, options):
        return ";" if "," in text or options.decimal == "," else ","
    if best != ",":
        rows = samples[best]
        if len(rows[count_titles(rows, options)].cells) == 1 and options.expects_header:
            return ","  # one column, whose cells hold lists
    return best


def _is_table(rows: list[Record]) -> bool:
    return usual_width(rows) > 1 or len(rows[0].cells) > 1


def _merit(rows: list[Record]) -> float:
    """High if the rows are equally wide, and if few cells are left with a separator in them."""
    width = usual_width(rows) if usual_width(rows) > 1 else len(rows[0].cells)
    even = sum(len(row.cells) == width for row in rows) / len(rows)
    cells = [cell for row in rows for cell in row.cells[:20]]
    split = sum(not _ANY_SEPARATOR.search(cell) or is_number(cell) for cell in cells) / len(cells)
    return even + split / 2


def _is_one_number_column(text: str, options: ReadOptions) -> bool:
    """Whether numbers, which may hold commas, stand one to a line."""
    top, *lines = [line for line in map(str.strip, text.splitlines()) if line] or [""]
    markers = missing_texts(options)
    cells = [line for line in lines if line not in markers]
    words = [cell for cell in cells if not is_number(cell)]
    is_name = options.expects_header and not _ANY_SEPARATOR.search(re.sub('"[^"]*"', "", top))
    is_single = (is_name and bool(cells)) or (options.decimal == "," and is_number(top))
    is_numeric = len(cells) - len(words) >= NEARLY_ALL * len(cells)
    return is_single and is_numeric and not _ANY_SEPARATOR.search("".join(words))


def _is_spaced(text: str, sep: str) -> bool:
    bare = re.sub(r'"[^"]*"', "", text)
    escaped = re.escape(sep)
    return sep != " " and f"{sep} " in bare and not re.search(rf"{escaped}[^ {escaped}\r\n]", bare)


def _has_units_row(
    rows: list[Record], numbers: list[int], names: list[str], file: str, options: ReadOptions
) -> bool:
    """Whether the first row holds units or more names, and may be left out."""
    numbers = [i for i in numbers if i < len(names) and names[i] not in options.text]
    if len(rows) < 3 or len(rows[0].cells) != len(names):
        return False
    unit = unit_in(rows[0], numbers, {*missing_texts(options), *options.keep_text})
    is_explained = "-" in [*given_markers(options), *options.keep_text]
    if numbers and not is_explained and is_dashed(rows[0], rows[1:]):
        unit = "-"
    if unit is not None and options.bad_lines == "error":
        raise DataError(
            f"{file} line {rows[0].first_line + 1}: {quote(unit)} stands above numbers, so this "
            "looks like a units row or a second header row. Add --bad-lines skip to leave it "
            "out, --skip-rows if it is the real header, or --na if it means missing."
        )
    return unit is not None
