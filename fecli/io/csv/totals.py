"""Notices a last row that holds the sums of the others, though it is not labelled Total."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from fecli.arrays import Floats
from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.io.csv.non_data_rows import TOTALS
from fecli.io.csv.records import Record, is_number
from fecli.io.infer.decimal_marks import DecimalMarks
from fecli.io.infer.numbers import SPACES, parse_numbers
from fecli.io.infer.totals import LEAST_TERMS_EACH, LEAST_TERMS_IN_ALL, ROUNDING, terms_of_last

_MOST_COLUMNS, _MOST_SUMMED = 100, 8
_WITH_COMMAS = DecimalMarks(",", f".{SPACES}")


def summed_columns(
    last: Record,
    above: Sequence[Record],
    markers: Collection[str],
    read: Callable[[list[int]], Iterable[Sequence[Texts]]],
) -> list[int]:
    """The positions at which the last row holds sums, if they show it to be a totals row.

    Some of the rows `above` rule out nearly every file. Only then are whole columns `read`.
    """
    cells = [cell.strip() for cell in last.cells[:_MOST_COLUMNS]]
    numbers = [at for at, cell in enumerate(cells) if is_number(cell)]
    words = [cell for cell in cells if cell not in markers and not is_number(cell)]
    if len(above) < LEAST_TERMS_EACH or any(TOTALS.fullmatch(w.rstrip(": ")) for w in words):
        return []
    is_bare = not words and any(
        cell in markers and all(row.cell(at) not in markers for row in above)
        for at, cell in enumerate(cells)
    )
    large = [at for at in numbers if _outweighs(cells[at], (row.cell(at) for row in above))]
    if not large or not (is_bare or 2 * len(large) >= len(numbers)):
        return []
    tried = large[:_MOST_SUMMED]
    # A row that looks like any other must add up exactly, or 1, 2, 4, 8... would.
    tolerance = ROUNDING if is_bare else 1e-9
    terms = {
        at: max(terms_of_last(values, tolerance) for values in _readings(pieces))
        for at, pieces in zip(tried, zip(*read(tried), strict=True), strict=True)
    }
    summed = [at for at in tried if terms[at] >= LEAST_TERMS_EACH]
    are_most = 2 * len(summed) >= min(len(numbers), _MOST_SUMMED)
    are_long = sum(terms[at] for at in summed) >= LEAST_TERMS_IN_ALL
    return summed if is_bare + are_most + are_long >= 2 else []


def _outweighs(cell: str, others: Iterable[str]) -> bool:
    """Whether it is beyond each of the others and their sum, as a rising id is not."""
    size, total = abs(_roughly(cell)), 0.0
    for value in map(_roughly, filter(is_number, others)):
        if abs(value) >= size:
            return False
        total = total + value if value >= 0 else -np.inf  # with negatives, a part tells nothing
    return size > 0 and total <= 1.01 * size


def _roughly(cell: str) -> float:
    """A number in any notation. A last mark with three digits behind it may part thousands."""
    try:
        return float(cell)
    except ValueError:
        found = re.search(r"[.,](\d\d?|\d{4,})\D*$", cell)
        whole = re.sub(r"\D", "", cell[: found.start()] if found else cell)
        size = float(f"0{whole}.{found[1] if found else 0}")
        return -size if "-" in cell or "(" in cell else size


def _readings(pieces: Sequence[Texts]) -> Iterable[Floats]:
    """The column's numbers, with a decimal point and with a decimal comma."""
    for texts in (pieces, map(_WITH_COMMAS.standard, pieces)):
        parsed = ((parse_numbers(each, arrow.texts([""])).values, len(each)) for each in texts)
        filled = (np.full(rows, np.nan) if values is None else values for values, rows in parsed)
        yield np.concatenate(list(filled))
