"""The report: strict JSON that stays small."""

from itertools import islice
from typing import Any

import numpy as np
import orjson

from fecli import __version__

FORMAT = 1
MOST_ITEMS = 500

Json = dict[str, Any]


def new_report(command: str, body: Json, warnings: list[str]) -> Json:
    """A report of plain values, in which what is not finite is None."""
    head = {"format": FORMAT, "fecli": __version__, "command": command}
    report = _trim(head | body | {"warnings": list(dict.fromkeys(warnings))})
    plain: Json = orjson.loads(orjson.dumps(report, option=orjson.OPT_SERIALIZE_NUMPY))
    return plain


def encode_report(report: Json) -> bytes:
    return orjson.dumps(report, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


# These are keyed by column, and a table's columns are all accounted for.
_WHOLE = ("columns", "skipped", "drift")


def _trim(value: Any) -> Any:
    """Cut each long list or mapping; `KEY_total` beside it then tells how long it was."""
    if isinstance(value, np.ndarray):
        value = value[:MOST_ITEMS].tolist()
    if isinstance(value, list | tuple):
        return [_trim(item) for item in value[:MOST_ITEMS]]
    if not isinstance(value, dict):
        return value
    trimmed = {}
    for key, item in value.items():
        is_whole = key in _WHOLE and isinstance(item, dict)
        is_long = isinstance(item, list | dict | np.ndarray) and len(item) > MOST_ITEMS
        if is_long and not is_whole:
            trimmed[f"{key}_total"] = len(item)
            item = dict(islice(item.items(), MOST_ITEMS)) if isinstance(item, dict) else item
        trimmed[key] = _trim(item)
    return trimmed
