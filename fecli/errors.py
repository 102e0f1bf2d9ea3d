"""Errors for users: the place, the value and the remedy, in one or two lines."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class FecliError(Exception):
    """A problem that the user can fix."""

    exit_code = 1


class DataError(FecliError):
    """Bad data, or a file that cannot be read or written."""


class EncodingError(DataError):
    """Bytes that are not text in the encoding that they were read with."""


class UsageError(FecliError):
    """Bad flags or YAML."""

    exit_code = 2


class ConfigError(UsageError):
    """Bad YAML, of which the message already names the file and the line."""


def readable(typed: str) -> str:
    """Under an ASCII locale, what the user typed comes as escaped bytes of UTF-8."""
    return typed.encode(errors="surrogateescape").decode(errors="replace")


def quote(text: str, limit: int = 60) -> str:
    """A user's text, made short and safe to show on one line."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def listing(texts: Sequence[str], limit: int = 8) -> str:
    shown = ", ".join(quote(text) for text in texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit} more"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), spellings, n=1):
        return f"Did you mean {quote(spellings[close[0]])}?"
    return f"Choose from {listing(list(spellings.values()), limit=17)}."


@contextmanager
def placed(place: str) -> Iterator[None]:
    """Start the message of any error with the place."""
    try:
        yield
    except FecliError as error:
        kind = UsageError if isinstance(error, UsageError) else DataError
        raise kind(f"{place}{error}") from None
