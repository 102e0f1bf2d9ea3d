"""Between Arrow's types and text. Parquet and DataFrames share it, so they give the same values."""

import json
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fecli.arrays import Mask
from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.data.number_text import format_numbers
from fecli.errors import DataError, quote

CAST_ERRORS = (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError)
_TEXT, _FLOAT = pa.string(), pa.float64()
_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def checked(values: pa.Array, name: str, table: str) -> pa.Array:
    """The column in a form that every kernel takes, once its text is known to be UTF-8."""
    try:
        values.validate(full=True)
    except pa.ArrowInvalid:
        raise bad_text(name, table) from None
    return values.cast(_VIEWS[values.type]) if values.type in _VIEWS else values


def bad_text(name: str, table: str) -> DataError:
    return DataError(
        f"{table}, column {quote(name)}: the text is not valid UTF-8. Store it as bytes instead."
    )


def decoded(values: pa.Array) -> pa.Array:
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def is_numeric(kind: pa.DataType) -> bool:
    """Whether its text is a number. A duration's is its count of units."""
    types = pa.types
    tests = (types.is_integer, types.is_floating, types.is_decimal, types.is_duration)
    return any(test(kind) for test in tests)


def has_unknown_zone(kind: pa.DataType) -> bool:
    epoch = arrow.from_numpy(np.zeros(1, np.int64))
    return pa.types.is_timestamp(kind) and _cast(epoch.cast(kind), _TEXT) is None


def as_text(values: pa.Array) -> Texts:
    """A cell's text never depends on the others.

    Lists and records become JSON, and bytes that are not UTF-8 become hexadecimal.
    """
    values = decoded(values)
    kind = values.type
    if isinstance(kind, pa.BaseExtensionType):
        is_pandas = kind.extension_name.startswith("pandas.")
        cells = arrow.texts(_as_pandas(values) if is_pandas else _as_python(values))
    elif pa.types.is_timestamp(kind):
        cells = _times(values)
    elif pa.types.is_floating(kind):
        cells = _floats(values)
    elif (cells := _cast(values, _TEXT)) is None:
        cells = arrow.texts(_as_python(values))
    return arrow.blank(cells, arrow.lengths(cells) == 0)


def widened(values: pa.Array) -> pa.Array:
    """Floats as 64 bits, by their text: the float32 0.1 is 0.1, not 0.10000000149."""
    return values if values.type == _FLOAT else values.cast(_TEXT).cast(_FLOAT)


def from_text(cells: Texts, kind: pa.DataType) -> pa.Array | None:
    """The cells as that type, unless it cannot hold their values."""
    types = pa.types
    with suppress(*CAST_ERRORS, ValueError, OverflowError):
        if types.is_nested(kind):
            return pa.array([text and json.loads(text) for text in cells.to_pylist()], kind)
        if types.is_time(kind):
            dated = pc.binary_join_element_wise(arrow.text("1970-01-01"), cells, arrow.text(" "))
            return dated.cast(pa.timestamp(kind.unit)).cast(kind)
        if types.is_duration(kind):
            return cells.cast(pa.int64()).cast(kind)
        values = _cast(cells, kind)
        if values is not None and types.is_floating(kind) and kind != _FLOAT:
            return values if widened(values).equals(cells.cast(_FLOAT)) else None
        return values
    return None


def with_edits(values: pa.Array, edited: Mask, edits: Texts) -> pa.Array | None:
    """The values with new text in some rows, unless their type cannot hold it."""
    values, new = decoded(values), None
    kind = values.type
    if not is_numeric(kind) and kind not in (_TEXT, pa.large_string()):
        # A fill is mostly one of the column's own values, and some types have no parser.
        found = pc.index_in(edits, value_set=as_text(values))
        new = values.take(found) if not found.null_count else None
    if new is None and (new := from_text(edits, kind)) is None:
        return None
    picks = np.arange(len(values), dtype=np.int32)
    picks[edited] = np.arange(len(values), len(values) + len(new))
    return arrow.pick(pa.concat_arrays([values, new]), picks)


def convert(values: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """The values as another type, unless one of them would change."""
    if values.type == kind:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if kind == _TEXT:
        return as_text(values)
    if pa.types.is_floating(values.type) or pa.types.is_floating(kind):
        is_whole = pa.types.is_integer(values.type)  # the cast then checks that no digit is lost
        return _cast(values, kind) if is_whole else from_text(as_text(values), kind)
    if (cast := _cast(values, kind)) is None or (back := _cast(cast, values.type)) is None:
        return None
    return cast if back.equals(values) else None


def _cast(values: pa.Array, kind: pa.DataType) -> pa.Array | None:
    with suppress(*CAST_ERRORS):
        values.slice(0, 16).cast(kind)  # a cast that fails is slow
        return values.cast(kind)
    return None


def _floats(values: pa.Array) -> Texts:
    """As fecli writes numbers. Arrow would spell a long whole number as 1.2345678901e+10."""
    cells = values.cast(_TEXT)
    if arrow.has_any(cells, "e"):
        numbers = arrow.to_numpy(cells.cast(_FLOAT), np.float64, np.nan)
        cells = pc.coalesce(format_numbers(numbers), cells)
    return arrow.blank(cells, arrow.is_among(cells, arrow.texts(["nan"])))


def _times(values: pa.Array) -> Texts:
    if has_unknown_zone(values.type):  # the instant is still known
        values = values.cast(pa.timestamp(values.type.unit, "+00:00"))
    return pc.replace_substring_regex(values.cast(_TEXT), r"\.0+($|[Z+-])", r"\1")


def _as_pandas(values: pa.Array) -> list[str]:
    """Periods and intervals."""
    return list(values.to_pandas().astype("str").fillna(""))


def _as_python(values: pa.Array) -> list[str]:
    try:
        return [_spell(value) for value in values.to_pylist()]
    except (ValueError, OverflowError, KeyError) as error:
        raise DataError(f"values of the type {values.type} cannot be read: {error}") from None


def _spell(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_spell)
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
        return value.hex()
    return "" if value is None else str(value)
