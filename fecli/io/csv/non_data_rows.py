"""Rows that stand in a table's way and are not data: titles, units, a header again, totals."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile

from fecli.data import ReadOptions
from fecli.io.csv.records import Record, is_number, number_columns
from fecli.io.infer.missing_values import missing_texts

TOTALS = re.compile(
    r"(grand |sub ?)?totals?|sum|summe|gesamt(summe|ergebnis)?|total général|totale|totaal|"
    r"итого|合计|总计|合計",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(1[5-9]|2[01])\d\d")
_RULE = re.compile(r"[-=+|: ]*(--|==)[-=+|: ]*")
_UNIT = re.compile(r"[(\[].+[)\]]|[%$€£°].?|[kmcµ]?[gmls](/\w+)?|k?[bB]|[MG]B|USD|EUR|years|days")


def usual_width(rows: Sequence[Record]) -> int:
    """The commonest number of cells below any one-cell lines; the later on a tie."""
    body = list(dropwhile(lambda row: len(row.cells) == 1, rows))
    if len(body) < 2 and len(body) < len(rows):
        return 1
    return Counter(len(row.cells) for row in reversed(body)).most_common(1)[0][0] if body else 1


def count_titles(rows: Sequence[Record], options: ReadOptions) -> int:
    """How many of the first rows are titles. One that may as well be the header is not."""
    width, has_header, markers = usual_width(rows), options.expects_header, missing_texts(options)
    fullest = max((len(row.filled) for row in rows if len(row.cells) == width), default=0)

    def is_misfit(row: Record) -> bool:
        filled = len(row.filled)
        is_padded = filled < fullest and (filled == 1 or all(map(str.strip, row.cells[:filled])))
        return len(row.cells) != width or is_padded

    lead = list(takewhile(is_misfit, rows))
    if not lead or len(lead) == len(rows):
        return 0
    top, *below = rows[len(lead) :]
    numbers = number_columns(below[1:] if below and is_rule(below[0], []) else below, markers)
    is_data = any(map(is_number, top.filled)) and not _heads_with_years(top, below)
    is_spread = bool(below) and top.end_line < below[0].first_line
    is_set_off = lead[-1].end_line < top.first_line and not is_spread
    if has_header and numbers and not is_data and all(top.cell(i) not in markers for i in numbers):
        # Words above numbers are the header, unless the line before has such words too.
        has_names = all(lead[-1].cell(i)[:1].isalpha() for i in numbers)
        is_rival = has_names and len(lead[-1].cells) >= width >= len(lead[-1].filled)
        is_rival &= not is_set_off
        return len(lead) - (is_rival and lead[-1].filled[0][-1] != ":")

    def is_title(row: Record) -> bool:
        text = row.filled[0]
        if is_data and has_header:
            return len(row.cells) == 1
        if len(row.cells) == width and not (has_header and is_set_off):
            return False  # it may be the header, or a row with missing values
        if len(row.filled) > 1:
            return text.startswith("#") or (is_set_off and has_header)
        is_prose = " " in text and (width > 2 or is_data)
        return not is_number(text) and (is_set_off or is_prose or text.startswith("#"))

    return len(list(takewhile(is_title, lead)))


def _are_years(numbers: Sequence[str]) -> bool:
    return len(set(numbers)) == len(numbers) and all(map(_YEAR.fullmatch, numbers))


def _heads_with_years(top: Record, below: Sequence[Record]) -> bool:
    years = [index for index, cell in enumerate(top.cells) if is_number(cell)]
    repeats = any(all(_YEAR.fullmatch(row.cell(index)) for index in years) for row in below[:1])
    return _are_years([top.cell(index) for index in years]) and not repeats


def first_number(row: Record) -> str | None:
    """A number that shows the row to be data. Distinct years or a count from 0 or 1 are names."""
    numbers = list(filter(is_number, row.filled))
    counts = ([str(start + step) for step in range(len(numbers))] for start in (0, 1))
    return None if _are_years(numbers) or (len(numbers) > 1 and numbers in counts) else numbers[0]


def unit_in(row: Record, numbers: Sequence[int], markers: Collection[str]) -> str | None:
    """A word that shows the row to hold units or more names, given where numbers stand below."""
    words = [cell for index in numbers if (cell := row.cell(index)) not in markers]
    if not words or any(map(is_number, row.filled)):
        return None
    is_alone = len(row.filled) == 1 and len(row.cells) > len(numbers)
    return words[0] if len(words) > 1 or is_alone or _UNIT.fullmatch(words[0]) else None


def is_rule(row: Record, below: Sequence[Record]) -> bool:
    """Whether it underlines the header, as a SQL shell does, with dashes that no other row has."""
    own = set(row.filled) - {"-"}
    return bool(_RULE.fullmatch("".join(own))) and all(own.isdisjoint(o.filled) for o in below)


def is_dashed(row: Record, below: Sequence[Record]) -> bool:
    """Whether it has only dashes, which mean "no unit", and no dash below means missing."""
    is_all_dashes = len(row.filled) > 1 and set(row.filled) == {"-"}
    return is_all_dashes and not any("-" in other.filled for other in below)


def repeats_header(row: Record, header: Record) -> bool:
    if not header.filled or header.filled[0] not in "".join(row.cells):
        return False
    # A byte-order mark may come along with it, and hides the quotes that follow.
    first, *others = row.cells
    bare = replace(row, cells=[first.strip('\ufeff"'), *others])
    return header.filled in (row.filled, bare.filled)


def totals_label(row: Record, others: Sequence[Record], markers: Collection[str]) -> str | None:
    """The label of a last row that holds `Total` and numbers, unless it is just a category."""
    words = [cell for cell in row.filled if cell not in markers and not is_number(cell)]
    if len(words) != 1 or not TOTALS.fullmatch(words[0].rstrip(": ")):
        return None
    index = [cell.strip() for cell in row.cells].index(words[0])
    is_category = len(others) < 2 or any(other.cell(index) == words[0] for other in others)
    return None if is_category or not any(map(is_number, row.filled)) else words[0]
