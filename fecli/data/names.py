"""Column names: matching what users type, and making new ones that overwrite nothing."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from fecli.errors import DataError, UsageError, quote, readable, suggestion

MAX_COLUMNS = 100_000


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", readable(name)).strip().casefold()


class NameSet:
    """The names of a table's columns."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._counts: dict[str, int] = {}  # so that a name claimed many times is found at once

    def claim(self, wanted: str) -> str:
        """Take the name, or the first of `name_2`, `name_3`... that is free."""
        name, count = wanted, self._counts.get(wanted, 1)
        while name in self._names:
            count += 1
            name = f"{wanted}_{count}"
        self._names[name], self._counts[wanted] = None, count
        return name

    @cached_property
    def _by_fold(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self._names:
            groups.setdefault(_fold(name), []).append(name)
        return groups

    def match(self, typed: str) -> str | None:
        """The column of that name, or the only one that differs just in case or outer spaces."""
        if typed in self._names:
            return typed
        alike = self._by_fold.get(_fold(typed), [])
        return alike[0] if len(alike) == 1 else None

    def find(self, typed: str, flag: str) -> str:
        if (name := self.match(typed)) is None:
            offer = suggestion(typed, self._names)
            raise UsageError(f"{flag}: there is no column {quote(typed)}. {offer}")
        return name

    def expand(
        self,
        patterns: Sequence[str],
        flag: str,
        of_kind: Callable[[str], Collection[str]] | None = None,
    ) -> dict[str, bool]:
        """The columns that a list means, in its order, each with whether it was named outright.

        An item is a name, a glob, `@number` or `@text`, or several of them between commas.
        """
        found: dict[str, bool] = {}
        for pattern in patterns:
            for part in [pattern] if self.match(pattern) else pattern.split(","):
                if not self.match(part) and (many := self._many(part.strip(), of_kind)) is not None:
                    found |= {name: found.get(name, False) for name in many}
                elif part.strip() or not pattern.strip():
                    found[self.find(part, flag)] = True
        return found

    def _many(
        self, pattern: str, of_kind: Callable[[str], Collection[str]] | None
    ) -> Collection[str] | None:
        if of_kind and pattern in ("@number", "@text"):
            return of_kind(pattern[1:])
        exact = [name for name in self._names if fnmatchcase(name, pattern)]
        return exact or [n for n in self._names if fnmatchcase(_fold(n), _fold(pattern))] or None


def tidy_names(given: Sequence[str], file: str) -> tuple[list[str], list[str]]:
    """A header's names, trimmed and made distinct, with a warning for each that repeats."""
    wanted = [cell.strip() or f"column_{index}" for index, cell in enumerate(given, 1)]
    taken, seen = NameSet(wanted), set()
    names, warnings = [], []
    for name in wanted:
        names.append(taken.claim(name) if name in seen else name)
        if name in seen:
            warnings.append(
                f"{file}: the name {quote(name)} repeats; it is now {quote(names[-1])}."
            )
        seen.add(name)
    return names, warnings


def refuse_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"{name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
