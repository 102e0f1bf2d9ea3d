"""The rows of each value of a column, to see where a model fails."""

from itertools import pairwise

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Categories, NameSet
from fecli.data.number_text import number_name
from fecli.numerics.picks import largest_positions

MOST_SEGMENTS = 200
_MOST_NUMBERS = 100  # a column of more distinct numbers is cut into ranges
_MOST_FRACTIONS = 20  # the same, if some are not whole, and so are no codes
_RANGES = 10


def segment_rows(batch: Batch, name: str) -> dict[str, Ints]:
    """Every row is in one segment: the rarest of many values share one, as missing values do."""
    categories = batch.categories(name)
    if batch.kind(name) == "number":
        values = batch.numbers(name)
        if len(categories.names) > (_MOST_FRACTIONS if (values % 1 > 0).any() else _MOST_NUMBERS):
            categories = _ranges(values)
    kept = largest_positions(categories.counts, MOST_SEGMENTS)
    names = [categories.names[at] for at in kept]
    claim = NameSet(names).claim
    names += [claim(f"({len(categories.names) - len(kept):,} others)"), claim("(missing)")]
    places = np.full(len(categories.names) + 1, len(kept))
    places[kept], places[-1] = np.arange(len(kept)), len(kept) + 1
    codes = places.take(categories.codes)
    ends = np.bincount(codes, minlength=len(names)).cumsum()
    parts = np.split(codes.argsort(kind="stable"), ends[:-1])
    return {each: rows for each, rows in zip(names, parts, strict=True) if len(rows)}


def _ranges(values: Floats) -> Categories:
    """Of about equal counts, each named by the least and the greatest value in it."""
    ordered = np.sort(values[~np.isnan(values)])
    starts = np.unique(ordered[np.arange(_RANGES) * len(ordered) // _RANGES])
    names = [
        " to ".join(dict.fromkeys(map(number_name, ordered[[first, end - 1]].tolist())))
        for first, end in pairwise([*ordered.searchsorted(starts), len(ordered)])
    ]
    return Categories(
        np.where(np.isnan(values), -1, starts.searchsorted(values, "right") - 1), names
    )
