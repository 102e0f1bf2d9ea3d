"""The report: strict JSON that stays small."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Self

import numpy as np
import orjson

from fecli.errors import readable
from fecli.version import __version__

FORMAT = 2
MOST_ITEMS = 500

Json = dict[str, Any]


@dataclass
class Report:
    """What a command tells of its work. A part that is None is left out."""

    input: Json
    output: Json | None = None
    files: list[Json] | None = None
    steps: list[Json] | None = None
    results: Json = field(default_factory=dict)  # the command's own keys, such as `metrics`
    warnings: list[str] = field(default_factory=list)

    def warn(self, *warnings: Iterable[str]) -> Self:
        self.warnings += chain(*warnings)
        return self

    def as_json(self, command: str) -> Json:
        """Plain values, in which what is not finite is None. No warning stands twice."""
        head = {"format": FORMAT, "fecli": __version__, "command": command, "input": self.input}
        parts = {"output": self.output, "files": self.files, "steps": self.steps}
        body = head | {key: part for key, part in parts.items() if part is not None} | self.results
        report = _trim(body | {"warnings": list(dict.fromkeys(self.warnings))})
        plain: Json = orjson.loads(orjson.dumps(report, option=orjson.OPT_SERIALIZE_NUMPY))
        return plain


def encode_report(report: Json) -> bytes:
    return orjson.dumps(report, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


# These are keyed by column, and a table's columns are all accounted for.
_WHOLE = ("columns", "skipped", "drift")


def _trim(value: Any) -> Any:
    """Cut each long list or mapping; `KEY_total` beside it then tells how long it was."""
    if isinstance(value, str):
        return readable(value)  # a file's name need not be UTF-8
    if isinstance(value, np.ndarray):
        value = value[:MOST_ITEMS].tolist()
    if isinstance(value, list | tuple):
        return [_trim(item) for item in value[:MOST_ITEMS]]
    if not isinstance(value, dict):
        return value
    trimmed = {}
    for key, item in value.items():
        if item is None or type(item) in (int, float):  # as most of a wide table's report is
            trimmed[key] = item
            continue
        is_whole = key in _WHOLE and isinstance(item, dict)
        is_long = isinstance(item, list | dict | np.ndarray) and len(item) > MOST_ITEMS
        if is_long and not is_whole:
            trimmed[f"{key}_total"] = len(item)
            item = dict(islice(item.items(), MOST_ITEMS)) if isinstance(item, dict) else item
        trimmed[key] = _trim(item)
    return trimmed


def swept_values(sweep: Json, value: Any) -> Json:
    """A value of the report's `sweep`, by parameter."""
    return value if isinstance(value, dict) else {sweep["parameter"]: value}
