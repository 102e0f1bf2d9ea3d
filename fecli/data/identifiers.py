"""Columns that name or number rows, and so tell nothing of a new row."""

import re

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data.batch import Batch
from fecli.data.categories import Categories

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|unnamed: \d+)|.*[a-z\d](Id|ID)", re.DOTALL
)
_INDEX_NAME = re.compile(r"__index_level_\d+__")
_MADE_UP = re.compile(r"column_[\d_]+")
_FEW_ROWS = 50  # so many may be distinct, or rise evenly, by chance


def is_identifier(batch: Batch, name: str) -> bool:
    return names_rows(batch, name) or is_counter(batch, name)


def is_named_like_id(batch: Batch, name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name)) or batch.columns[name].origin in batch.source.text.unnamed


def names_rows(batch: Batch, name: str) -> bool:
    """A DataFrame's index, named like an id and 90% distinct, or distinct text in over 50 rows."""
    if (origin := batch.columns[name].origin) is None:
        return False
    # Of the unnamed columns, those of a header with an empty cell have made-up names.
    is_index = origin in batch.source.text.unnamed and not _MADE_UP.fullmatch(origin)
    if is_index or _INDEX_NAME.fullmatch(origin):
        return True
    if not ((like_id := is_named_like_id(batch, name)) or batch.kind(name) == "text"):
        return False
    # The copies in a bootstrap sample do not make an id repeat.
    if not isinstance(batch.rows, range) and (np.diff(np.sort(batch.rows)) == 0).any():
        batch = batch.take(np.unique(batch.rows, return_index=True)[1])
    values = batch.values(name)
    if isinstance(values, Categories):
        distinct, present = len(values.names), int(values.counts.sum())
    elif (values[1:] > values[:-1]).all():
        distinct = present = len(values)
    else:
        known = np.sort(values[~np.isnan(values)])
        distinct, present = int(np.count_nonzero(np.diff(known))) + 1, len(known)
    return distinct >= 0.9 * present > 0 if like_id else distinct == present > _FEW_ROWS


def is_counter(batch: Batch, name: str) -> bool:
    """Whether it rises or falls evenly down the whole input, so that every fold agrees on it."""
    origin, source = batch.columns[name].origin, batch.source
    if origin is None or source.format(origin).kind != "number":
        return False
    values = np.asarray(source.values(origin))
    if len(values) <= _FEW_ROWS or not values[0].is_integer() or values[0] == values[1]:
        return False
    values = _upwards(values)
    # The first rows clear nearly every column.
    return _rises(values[:_FEW_ROWS]) and _rises_evenly(values)


def counts_along(sample: Batch, name: str, positions: Ints) -> bool:
    """Whether a counter of the whole input would give the column's values at these rows of it."""
    if len(sample) <= _FEW_ROWS or sample.kind(name) != "number":
        return False
    values = sample.numbers(name)
    return _rises(_upwards(values)) and np.ptp(np.diff(values) / np.diff(positions)) == 0


def _upwards(values: Floats) -> Floats:
    return values[::-1] if values[0] > values[-1] else values


def _rises(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all() and (np.rint(values) == values).all())


def _rises_evenly(values: Floats) -> bool:
    """Rows may have been taken out, as for a training part, so some steps may be longer."""
    steps = np.diff(values)
    return _rises(values) and 2 * int(np.count_nonzero(steps == steps.min())) > len(steps)
