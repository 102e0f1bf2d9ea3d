"""A table that steps read beside the input. A process reads each version of a file once."""

import os
import stat
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from fecli.data import Batch, ColumnFormat, ReadOptions
from fecli.errors import UsageError
from fecli.io.columns import ColumnReader, ReadPlan, formats_from_flags
from fecli.io.infer.missing_values import markers_by_column
from fecli.io.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")
Given: TypeAlias = "str | DataFrame"
Formats = Mapping[str, ColumnFormat]

_FILES_KEPT = 16
_opening = threading.Lock()
_folder = ContextVar("folder", default="")


class SecondTable:
    """Its rows, and what steps have worked out from them. Folds and threads share it."""

    def __init__(
        self,
        name: str,
        names: Sequence[str],
        read: Callable[[Sequence[str], Sequence[str], Formats], Batch],
        warnings: Callable[[], list[str]] = list,
    ) -> None:
        self.name, self.names, self.warnings = name, names, warnings
        self._read = read
        self._made: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def rows(
        self, used: Sequence[str], times: Sequence[str] = (), formats: Formats | None = None
    ) -> Batch:
        """All columns, with the `used` ones parsed in one pass, by a recipe's `formats` if any.

        Times are spared from becoming categories, of which nearly every cell would be one.
        """
        with self._lock:
            return self._read(used, times, formats or {})

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
            return cast(T, self._made[key])


@contextmanager
def tables_from(folder: str) -> Iterator[None]:
    """For a cluster's worker, whose current folder is not the one that paths were typed in."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


def open_second_table(given: Given, options: ReadOptions) -> SecondTable:
    if not isinstance(given, str):
        return _of_frame(given, options)
    if given == "-":
        raise UsageError("--table cannot be standard input. Name a file.")
    path = os.path.join(_folder.get(), given)  # noqa: PTH118
    with _opening:
        versions, version = _versions(os.path.realpath(path), repr(options)), _version(path)
        if version not in versions:
            versions.clear()
            versions[version] = _open(path, options)
        return versions[version]


@lru_cache(maxsize=_FILES_KEPT)
def _versions(path: str, options: str) -> dict[Hashable, SecondTable]:
    """The place for the latest version of a file."""
    return {}


def _version(path: str) -> Hashable:
    try:
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return None  # opening it gives the usual error
    if not stat.S_ISREG(found.st_mode):
        return path, found.st_ino  # a pipe's times move as it fills
    return path, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _open(path: str, options: ReadOptions) -> SecondTable:
    table = Table([path], options)
    flagged = formats_from_flags(table.names, options)
    readers: dict[Hashable, ColumnReader] = {}

    def read(used: Sequence[str], times: Sequence[str], formats: Formats) -> Batch:
        fresh = ColumnReader(table, options, {**formats, **flagged})
        reader = readers.setdefault(tuple(formats.items()), fresh)
        reader.read(ReadPlan([*used, *times], categories=used))
        reader.load(used)
        return Batch.of(reader, table.names)

    return SecondTable(table.name, table.names, read, lambda: table.warnings)


def _of_frame(frame: "DataFrame", options: ReadOptions) -> SecondTable:
    from fecli.io import frames

    source = frames.Frame(frame)
    markers = markers_by_column(options.na, source.names)
    return SecondTable(
        "the second table",
        source.names,
        lambda _, __, formats: source.batch(options, formats, markers),
    )
