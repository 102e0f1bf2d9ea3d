"""Errors and warnings as Python's users, and scikit-learn, expect them."""

from collections.abc import Iterator
from contextlib import contextmanager

from fecli.errors import FecliError


class FecliWarning(UserWarning):
    """What the command line would print as a warning."""


class InputError(FecliError, ValueError):
    """Bad data or options."""


@contextmanager
def as_value_errors() -> Iterator[None]:
    """Inside fecli its errors are no ValueError, so that none is caught for a library's."""
    try:
        yield
    except FecliError as error:
        if isinstance(error, ValueError):
            raise
        raise InputError(str(error)) from None
