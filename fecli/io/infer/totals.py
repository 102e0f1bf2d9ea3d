"""Notices a totals row that has no label, by its numbers."""

import math
from collections.abc import Mapping

import numpy as np

from fecli.arrays import Floats
from fecli.errors import DataError, listing
from fecli.io.chunk import Text

# Fewer numbers than these add up by chance, as 1, 2, 3, 4, 10 do.
LEAST_TERMS_EACH, LEAST_TERMS_IN_ALL = 3, 8
ROUNDING = 1e-4  # a spreadsheet adds the numbers before it rounds them
EXACT = 1e-9
_BLOCK = 1 << 16


def warn_of_totals(text: Text, columns: Mapping[str, Floats]) -> list[str]:
    """A warning if the last row holds the sums of the rows above it; an error if it surely does."""
    terms = {name: terms_of_last(values) for name, values in columns.items()}
    summed = [name for name, count in terms.items() if count >= LEAST_TERMS_EACH]
    if sum(terms[name] for name in summed) < LEAST_TERMS_IN_ALL:
        return []
    place = text.place(len(columns[summed[0]]) - 1)
    found = f"{place} looks like a totals row: it holds the sum of {listing(summed)}."
    if sum(terms_of_last(columns[name], EXACT) > 0 for name in summed) > 1:
        raise DataError(f"{found} Remove it, or add --keep-text Total if it is data.")
    return [f"{found} It is read as data; remove it if it is not."]


def terms_of_last(values: Floats, tolerance: float = ROUNDING) -> int:
    """How many numbers other than 0 add up to the last, which outweighs each; else 0."""
    if not len(values):
        return 0
    above, last = values[:-1], float(values[-1])
    for rows in (above[:100], above):  # the first rows rule out nearly every column
        if not abs(last) > max(np.fmax.reduce(rows, initial=0), -np.fmin.reduce(rows, initial=0)):
            return 0
    # A rising id or time gets this far, so no copy of the whole column is made.
    share = sum(np.nansum(above[at : at + _BLOCK] / last) for at in range(0, len(above), _BLOCK))
    is_total = math.isclose(share, 1, rel_tol=tolerance)
    return int(np.count_nonzero(np.abs(above) > 0)) if is_total else 0
