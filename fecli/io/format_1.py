"""Typed values as release 0.1 spelled them. Its recipes learned those categories and numbers."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from fecli.data import ColumnFormat, arrow
from fecli.data.arrow import Texts
from fecli.io.chunk import Chunk
from fecli.io.typed import CAST_ERRORS, decoded


def as_in_format_1(chunk: Chunk, formats: Mapping[str, ColumnFormat]) -> Chunk:
    """Of Parquet's columns, those that a recipe reads and that are now spelled otherwise."""
    cells = {}
    for name in formats.keys() & chunk.typed.keys():
        values = decoded(chunk.typed[name])
        kind = values.type
        if isinstance(kind, pa.BaseExtensionType) and kind.extension_name.startswith("pandas."):
            cells[name] = _as_text(values.storage)
        elif pa.types.is_binary(kind) or (
            pa.types.is_floating(kind) and formats[name].kind == "text"
        ):
            cells[name] = arrow.blank(_as_text(values), arrow.lengths(chunk.cells[name]) == 0)
    return replace(chunk, cells={**chunk.cells, **cells}) if cells else chunk


def _as_text(values: pa.Array) -> Texts:
    try:
        return values.cast(pa.string())
    except CAST_ERRORS:
        return arrow.texts([_spell(value) for value in values.to_pylist()])


def _spell(value: Any) -> str:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value.hex())
