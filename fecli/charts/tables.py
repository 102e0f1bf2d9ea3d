"""A report as small tables, which the page and the terminal both draw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fecli.charts.wording import is_number

_MOST_COLUMNS = 20


@dataclass(frozen=True)
class ReportTable:
    title: str
    names: Sequence[str]
    rows: Sequence[Sequence[Any]]

    @classmethod
    def of_records(cls, title: str, records: Sequence[Mapping[str, Any]]) -> "ReportTable":
        """One row a record. A key that none of them has a value for gets no column."""
        keys = dict.fromkeys(key for record in records for key in record)
        names = [key for key in keys if any(_says(record.get(key)) for record in records)]
        return cls(title, names, [[record.get(name) for name in names] for record in records])

    @classmethod
    def of_mapping(
        cls, title: str, head: str, mapping: Mapping[str, Mapping[str, Any]]
    ) -> "ReportTable":
        """One row for each key, which stands first, under `head`."""
        return cls.of_records(title, [{head: key} | dict(each) for key, each in mapping.items()])

    def turned(self) -> "ReportTable":
        """Its first rows as columns, for a table that is too wide to read."""
        names, *rows = zip(self.names, *self.rows[:_MOST_COLUMNS], strict=True)
        cut = f" (first {_MOST_COLUMNS} of {len(self.rows)})" * (len(self.rows) > _MOST_COLUMNS)
        return ReportTable(self.title + cut, names, rows)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it is aligned as numbers."""
        return [
            all(is_number(row[at]) or row[at] is None for row in self.rows)
            for at in range(len(self.names))
        ]


def tabulate(title: str, value: Any) -> Iterator[ReportTable]:
    """Tables for any part of a report, chosen by its shape."""
    if _are_records(value):
        yield ReportTable.of_records(title, value)
    elif title and _are_records(list(value.values())):
        table = ReportTable.of_mapping(title, "name", value)
        yield table if len(table.names) <= _MOST_COLUMNS else table.turned()
    else:
        nested = {key: item for key, item in value.items() if _is_nested(item)}
        rows = [[key, item] for key, item in value.items() if key not in nested and _says(item)]
        yield ReportTable(title, ["name", "value"], rows)
        for key, item in nested.items():
            yield from tabulate(f"{title}: {key}" if title else key, item)


def _says(value: Any) -> bool:
    return value not in (None, "", [], {})


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _is_nested(value: Any) -> bool:
    return _are_records(value) or isinstance(value, dict)
