"""Tells rows that were written more than once from rows that agree by chance.

A model that meets a test row's copy in training is scored on its memory, so copies stay together.
Rows that agree because the columns have few values must be divided, or nothing could be learned.
"""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Context, distinct_codes
from fecli.data.identifiers import is_identifier, is_named_like_id
from fecli.data.selectors import reserved
from fecli.sampling.duplicates import find_duplicates

_TOO_COMMON = 0.1  # of the rows: a larger set would unbalance whichever part took it
_UNLIKELY = 0.05  # of a row's copies are expected by chance
_FEW_A_SET = 5  # rows, on average; a table with more has few values
_LONG = 20_000  # rows; in fewer, parsing a few more columns costs nothing
_GLANCED_COLUMNS, _GLANCED_ROWS = 24, 500
_NUMBER = re.compile(r"[-+.\deE]+")


@dataclass(frozen=True)
class Repeats:
    sets: Ints  # for each row a number that the rows with its features share, or 0 if none has
    are_copies: Mask  # for each set

    @classmethod
    def find(cls, batch: Batch, context: Context) -> "Repeats | None":
        """By the features as they were read, so that no step can hide or make a repeat."""
        batch = batch.as_read()
        roles = reserved(batch, context)
        names = _telling_first(batch, [name for name in batch.names if name not in roles])
        is_feature = cache(lambda name: not is_identifier(batch, name))
        if (sets := find_duplicates(batch, names, is_feature)) is None:
            return None
        labels = None if context.target is None else context.target.values(batch)
        return cls(sets, _are_copies(batch, list(filter(is_feature, names)), sets, labels))

    def units(self) -> Ints:
        """For each row the first of the rows that it stays with."""
        rows = np.arange(len(self.sets))
        fits = np.bincount(self.sets) <= max(_TOO_COMMON * len(rows), 2)
        return np.where(
            (self.are_copies & fits)[self.sets], _first_rows(self.sets)[self.sets], rows
        )


def _telling_first(batch: Batch, names: list[str]) -> list[str]:
    """Numbers that seldom agree go first, to be all that is parsed; likely identifiers go last."""
    names, source = sorted(names, key=lambda name: is_named_like_id(batch, name)), batch.source
    if len(batch) < _LONG:
        return names
    origins = {
        name: batch.columns[name].origin or name
        for name in names[:_GLANCED_COLUMNS]
        if not is_named_like_id(batch, name)
    }
    unread = {name: origin for name, origin in origins.items() if not source.is_loaded(origin)}
    variety = {n: _GLANCED_ROWS for n in origins if n not in unread and batch.kind(n) == "number"}
    heads = source.head(list(unread.values()), _GLANCED_ROWS) if unread else []
    for name, cells in zip(unread, heads, strict=True):
        if _NUMBER.fullmatch(cells[0] or ""):
            variety[name] = max(len(set(cells)) - cells.count(None) - cells.count(""), 0)
    return sorted(names, key=lambda name: -variety.get(name, 0))


def _are_copies(batch: Batch, names: list[str], sets: Ints, labels: Floats | None) -> Mask:
    """For each set. Chance is what independent columns with the same values would give."""
    sizes, firsts, rows = np.bincount(sets), _first_rows(sets), len(batch)
    others = np.full(len(sizes), rows - 1.0)  # the other rows that chance makes equal to a set's
    expected = rows * (rows - 1.0) / 2  # the pairs of equal rows
    for name in names:
        codes = batch.codes(name)
        shares = ((counts := np.bincount(codes)) - 1) / (rows - 1)
        others *= shares[codes[firsts]]
        expected *= float(counts @ shares) / rows
        if others[1:].max() < _UNLIKELY:
            break
    unlikely, repeated = others < _UNLIKELY * (sizes - 1), np.arange(len(sizes)) > 0
    # With few columns no one pair is unlikely, but there may be too many pairs, or too alike.
    if rows <= _FEW_A_SET * (sizes[0] + len(sizes) - 1):
        pairs = float(sizes[1:] @ (sizes[1:] - 1)) / 2
        conflicts, by_chance = _conflicts(sets, labels)
        unlikely |= pairs > 1.5 * expected + 4 * expected**0.5 + 4 or conflicts < by_chance / 10 - 1
    # Columns that depend on each other, as a city and its postcode, agree often; but not on labels.
    conflicts, by_chance = _conflicts(sets * unlikely[sets], labels)
    copies: Mask = unlikely & repeated & (conflicts <= by_chance / 2 + 1)
    return copies


def _conflicts(sets: Ints, labels: Floats | None) -> tuple[int, float]:
    """How many sets end with another label than they begin with, and how many would by chance."""
    if labels is None:
        return 0, 0.0
    codes, used = distinct_codes(labels)[1] + 1, np.flatnonzero(np.bincount(sets)[1:]) + 1
    first, last = codes[_first_rows(sets)[used]], codes[::-1][_first_rows(sets[::-1])[used]]
    by_chance = float((1 - np.bincount(codes)[first] / len(codes)).sum())
    return int(np.count_nonzero(first != last)), by_chance


def _first_rows(sets: Ints) -> Ints:
    firsts = np.full(sets.max() + 1, len(sets) - 1)
    np.minimum.at(firsts, sets, np.arange(len(sets)))
    return firsts
