"""What `events` and `lookup` share: a second table, and the keys that join it to the rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Annotated, Any, Protocol

import msgspec

from fecli.data import Batch, Change, ColumnFormat, Context, NameSet, ReadOptions
from fecli.errors import DataError, FecliError, UsageError, listing, quote
from fecli.io.second_table import Given, SecondTable, open_second_table
from fecli.options import Setting, build, column_list, fields, keyword, option, refuse_unknown
from fecli.stages.method import Fit, Learned, Method

# Of the input's reading flags, those that speak of values and not of one file's layout.
_SHARED_READING = ("encoding", "keep_text", "timezone", "year_cutoff", "bad_lines")
_READING_HINT = " Flags for reading it go in --table-read, as in --table-read sep=';'."


class Index(Protocol):
    """A second table, arranged for one step."""

    def apply(self, batch: Batch) -> Change: ...


class Joined(Learned, frozen=True):
    """It knows how to read a second table, but holds none of its rows and opens no file unasked."""

    reads_verbatim = True

    table: str  # as it was named when the step learned
    reading: ReadOptions
    formats: dict[str, ColumnFormat]  # the columns that it needs there
    key: list[str]
    table_key: list[str]

    def arrange(self, rows: Batch, table: SecondTable) -> Index:
        raise NotImplementedError

    def times(self) -> list[str]:
        """The table's columns of times."""
        return []

    def given(self, table: Given, rows: Batch | None = None) -> "Joined":
        """A copy that reads this table, whose `rows` may be at hand."""
        copy = _naming(type(self), msgspec.structs.astuple(self), table)
        vars(copy)["_index"] = copy._arranged(rows)  # now, so that any error comes before output
        return copy

    def apply(self, batch: Batch) -> Change:
        return self._index.apply(batch)

    @cached_property
    def _index(self) -> Index:
        return self._arranged(None)

    def _arranged(self, rows: Batch | None) -> Index:
        if (given := vars(self).get("_given")) is None:
            raise UsageError(
                f"the recipe learned with {self.table}, and opens no file by itself. "
                "Give the current rows with --table, or in Python with use_table."
            )
        table = _opened(given, self.reading)

        def arrange() -> Index:
            with _about(table.name):
                return self.arrange(self._rows_of(table) if rows is None else rows, table)

        return table.once(msgspec.json.encode(self), arrange)

    def _rows_of(self, table: SecondTable) -> Batch:
        own = NameSet(table.names)
        names = {found: name for name in self.formats if (found := own.match(name))}
        if absent := [name for name in self.formats if name not in names.values()]:
            raise DataError(
                f"it lacks columns that {self.table} had: {listing(absent)}. "
                "Check that it is the right --table."
            )
        # A key is matched by its text, so it may be numbers one night and words the next.
        formats = {
            found: self.formats[name]
            for found, name in names.items()
            if self.formats[name].kind in ("number", "text") and name not in self.table_key
        }
        times = [found for found, name in names.items() if name in self.times()]
        rows = table.rows([found for found in names if found not in times], times, formats)
        return rows.with_columns({found: rows.columns[found] for found in names}).rename(names)

    def __reduce__(self) -> tuple[Any, ...]:
        """The path that was given goes with it to a cluster's worker, which reads it there."""
        return _naming, (type(self), msgspec.structs.astuple(self), vars(self).get("_given"))


def _naming(kind: type[Joined], values: tuple[Any, ...], table: "Given | None") -> Joined:
    learned = kind(*values)
    vars(learned)["_given"] = table
    return learned


class Joining(Method, frozen=True, kw_only=True):
    stage = "derive"
    weighting = "needless"

    table: Annotated[str, option("The second table, in any format.", metavar="FILE", path=True)]
    key: Annotated[list[str], column_list("The columns that match a row to the table's rows.")]
    table_key: Annotated[
        list[str], column_list("The table's names for the --key columns, if they differ.")
    ] = []
    columns: Annotated[
        list[str], column_list("Columns of the table. By default, all of a suitable type.", "-c")
    ] = []
    prefix: Annotated[str, option("Text to put before each new name.", metavar="TEXT")] = ""
    table_read: Annotated[
        dict[str, str],
        option(
            "An option for reading the table, such as sheet=2.", metavar="FLAG=VALUE", split=False
        ),
    ] = {}

    def __post_init__(self) -> None:
        if not self.key:
            raise UsageError(f"{self.title()} needs --key, the column that both tables have.")
        self._reading(ReadOptions())

    def takes_columns(self) -> bool:
        return True

    def join(self, batch: Batch, context: Context, join: "Join") -> tuple[Joined, Fit]:
        """What is learned, with no table given yet, and a fit with the findings on it."""
        raise NotImplementedError

    @contextmanager
    def opened(self, batch: Batch, context: Context) -> Iterator["Join"]:
        """The table and the keys. An error in the block is said to be about the table."""
        key = list(batch.name_set().expand(self.key, "--key", batch.of_kind))
        context.refuse_target("--key", key)
        reading = self._reading(batch.source.options)
        table = _opened(self.table, reading)
        with _about(table.name):
            names = NameSet(table.names)
            table_key = [*names.expand(self.table_key, "--table-key")] or [
                _same_name(names, name) for name in key
            ]
            if len(table_key) != len(key):
                raise UsageError("--table-key needs one column for each of --key.")
            yield Join(self, table, reading, key, table_key)

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        with self.opened(batch, context) as join:
            learned, fit = self.join(batch, context, join)
        fit.learned = learned.given(self.table, join.rows)
        fit.findings["table_rows"] = len(join.rows)
        fit.warnings += join.warnings()
        if all(_matches_none(fit.learned, rows) for rows in (batch.take(slice(100)), batch)):
            fit.warnings.append(
                f"no row's {listing(join.key)} is in {self.table}. Check how both spell their keys."
            )
        return fit

    def _reading(self, of_input: ReadOptions) -> ReadOptions:
        settings = {keyword(key): Setting(value) for key, value in self.table_read.items()}
        with _about("--table-read"):
            refuse_unknown(settings, list(fields(ReadOptions)))
            own = build(ReadOptions, settings)
        shared = {key: getattr(of_input, key) for key in _SHARED_READING}
        shared["na"] = [marker for marker in of_input.na if "=" not in marker]
        return msgspec.structs.replace(
            own, **{k: v for k, v in shared.items() if k not in settings}
        )


class Join:
    """A second table while a step learns."""

    rows: Batch

    def __init__(
        self,
        method: Joining,
        table: SecondTable,
        reading: ReadOptions,
        key: list[str],
        table_key: list[str],
    ) -> None:
        self._method, self._table, self._reading = method, table, reading
        self.names, self.key, self.table_key = NameSet(table.names), key, table_key
        self.once, self.warnings = table.once, table.warnings

    def read(self, context: Context, times: Sequence[str] = ()) -> dict[str, bool]:
        """Parse what is needed. It gives the columns of -c, each with whether it was named."""
        table, patterns = self._table, self._method.columns or ["*"]
        asked = self.names.expand(patterns, "--columns", lambda kind: table.rows([]).of_kind(kind))
        # A column named like the target or like an excluded one is likely to be the same thing.
        roles = NameSet(n for n, role in context.roles().items() if role in ("target", "excluded"))
        spared = {*self.table_key, *times, *filter(roles.match, table.names)}
        asked = {name: named for name, named in asked.items() if named or name not in spared}
        if not self._method.takes_columns():
            asked = {}
        self.rows = table.rows(list(dict.fromkeys([*self.table_key, *asked])), times)
        return asked

    def stored(
        self, columns: Sequence[str]
    ) -> tuple[str, ReadOptions, dict[str, ColumnFormat], list[str], list[str]]:
        """The fields of a `Joined` that reads these columns besides its keys."""
        formats = {name: self.rows.source.format(name) for name in [*self.table_key, *columns]}
        return self._method.table, self._reading, formats, self.key, self.table_key


def refuse_labels(context: Context, columns: Sequence[str], remedy: str) -> None:
    if context.target and (name := NameSet(columns).match(context.target.name)):
        raise UsageError(
            f"--columns: {quote(name)} is named like the target, so a row's own label could leak "
            f"into the result. {remedy}"
        )


def _matches_none(learned: Learned, rows: Batch) -> bool:
    return learned.apply(rows).totals["unmatched"] == len(rows)


def _same_name(names: NameSet, key: str) -> str:
    if (found := names.match(key)) is None:
        raise UsageError(f"there is no column {quote(key)}. Name its key with --table-key.")
    return found


def _opened(given: Given, reading: ReadOptions) -> SecondTable:
    with _about(given if isinstance(given, str) else "the second table"):
        return open_second_table(given, reading)


@contextmanager
def _about(table: str) -> Iterator[None]:
    """An error must not seem to be about the input, nor a flag that it offers to be the input's."""
    try:
        yield
    except FecliError as error:
        text = str(error) if table in str(error) else f"{table}: {error}"
        offers_flag = any(f" --{key.replace('_', '-')}" in text for key in fields(ReadOptions))
        kind = UsageError if isinstance(error, UsageError) else DataError
        raise kind(text + _READING_HINT * offers_flag) from None
