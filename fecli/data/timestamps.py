"""Columns of Unix time. Every new row lies past their training range, so they are no features."""

import re

from fecli.data.batch import Batch
from fecli.data.date_numbers import is_unix
from fecli.data.dates import as_numbers

_TIME_NAME = re.compile(r"(?i)(^|[\W_])ts($|[\W_])|time|date($|[\W_])|epoch|_at$|seen$")


def looks_like_unix_time(batch: Batch, name: str) -> bool:
    """Bytes and prices can be as large, so the name must speak of time too."""
    if not _TIME_NAME.search(name) or batch.kind(name) not in ("number", "text"):
        return False
    numbers = as_numbers(batch, name)
    return numbers is not None and is_unix(numbers)


def is_timestamp(batch: Batch, name: str) -> bool:
    """Whether the whole input's column is one, so that every fold agrees on it."""
    origin = batch.columns[name].origin
    if origin is None or not _TIME_NAME.search(origin):
        return False
    return looks_like_unix_time(Batch.of(batch.source, [origin]), origin)
