"""Rows as JSON lines. Every line has every key, and a missing value is null."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from fecli.arrays import Ints, Mask
from fecli.data import Batch, Categories, Column, ReadOptions, arrow
from fecli.data.arrow import Texts
from fecli.io.chunk import Chunk
from fecli.io.infer.missing_values import Markers
from fecli.io.typed import decoded, is_numeric
from fecli.io.write.compression import compress
from fecli.io.write.options import WriteOptions
from fecli.io.write.splicing import is_untouched, rows_in_chunk, spell_cells, splice
from fecli.parallel import ordered_map

# As JSON has them, less codes such as 12E3.
_NUMBER = r"^-?((0|[1-9]\d*)(\.\d+)?|\d(\.\d+)?e[-+]?[12]?\d?\d|\d\.\d+E[-+]?[12]?\d?\d)$"
_BOOLEANS, _INFINITE = arrow.texts(["true", "false"]), arrow.texts(["Infinity", "-Infinity"])
_QUOTE, _NOTHING = arrow.text('"'), arrow.text("")
_KINDS = {
    frozenset({"number"}): "number",
    frozenset({"number", "marker"}): "marked number",
    frozenset({"boolean"}): "boolean",
}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class JsonLinesOutput:
    def __init__(self, file: IO[bytes], path: str, options: WriteOptions) -> None:
        self._file, self._path, self._precision = file, path, options.precision
        self._kinds: dict[str, str] = {}

    def survey(self, names: list[str], chunks: Iterator[Chunk], options: ReadOptions) -> None:
        """Decide on all its rows which of a table's columns of text are numbers or booleans."""
        markers = _markers(options)
        found: dict[str, set[str]] = {name: set() for name in names}

        def look(chunk: Chunk) -> dict[str, set[str]]:
            unsure = (n for n in found if "word" not in found[n] and n not in chunk.typed)
            untyped = (n for n in unsure if n in chunk.marks or n not in chunk.literals)
            return {name: _found_in(chunk.cells[name], markers) for name in untyped}

        for sorts in ordered_map(look, chunks):
            for name, each in sorts.items():
                found[name] |= each
        self._kinds = {n: _KINDS.get(frozenset(each), "text") for n, each in found.items() if each}

    def encode(self, batch: Batch, chunk: Chunk) -> Any:
        if not len(batch):
            return b""
        rows = rows_in_chunk(batch, chunk)
        columns = [self._values(column, batch, chunk, rows) for column in batch.columns.values()]
        return self._lines(batch.names, columns)

    def encode_cells(self, columns: Sequence[Sequence[str | float | None]]) -> list[Texts]:
        def literal(cell: str | float | None) -> str:
            text = spell_cells([cell], self._precision)[0].as_py()
            return orjson.dumps(text).decode() if text and isinstance(cell, str) else text or "null"

        return [arrow.texts(list(map(literal, cells))) for cells in columns]

    def start(self, names: list[str]) -> None:
        self._names = names

    def write(self, rows: Any) -> None:
        self._file.write(self._lines(self._names, rows) if isinstance(rows, list) else rows)

    def finish(self) -> None:
        self._file.write(compress(b"", self._path))  # so that even no rows are a valid archive

    def _lines(self, names: Sequence[str], columns: Sequence[Texts]) -> Any:
        parts = []
        for at, (name, values) in enumerate(zip(names, columns, strict=True)):
            parts += [arrow.text(f"{',' if at else '{'}{orjson.dumps(name).decode()}:"), values]
        lines = pc.binary_join_element_wise(
            *parts, arrow.text("}\n"), _NOTHING, null_handling="replace", null_replacement="null"
        )
        return compress(arrow.to_bytes(lines)[0], self._path)

    def _values(self, column: Column, batch: Batch, chunk: Chunk, rows: Ints | None) -> Texts:
        cells = splice(column, chunk, rows, self._precision)
        if (origin := column.origin) is None:
            return _strings(cells) if isinstance(column.values, Categories) else cells
        written = None if origin in chunk.marks else chunk.literals.get(origin)
        if written is not None:
            written = written if rows is None else arrow.pick(written, rows)
            return _as_written(written, cells, column)
        if (typed := chunk.typed.get(origin)) is not None and is_untouched(column):
            kind = decoded(typed[:0]).type
            if pa.types.is_nested(kind):
                return _bare_if(~arrow.matches(cells, "NaN|Infinity"), cells)
            is_plain = is_numeric(kind) or kind == pa.bool_()
            return _bare_if(_is_bare(cells), cells) if is_plain else _strings(cells)
        # A live pipe has no survey, so there each cell speaks for itself.
        kind = self._kinds.get(origin)
        if batch.source.is_text(origin) or isinstance(column.values, Categories):
            is_flag = arrow.is_among(cells, _BOOLEANS) & (kind in (None, "boolean"))
            return _bare_if(is_flag, cells)
        if kind == "number":
            return cells
        if kind == "marked number" and origin not in chunk.excluded:
            return arrow.blank(cells, arrow.is_among(cells, _markers(batch.source.options)))
        if kind != "text":
            return _bare_if(_is_bare(cells), cells)
        return _strings(cells) if column.edited is None else _bare_if(column.edited, cells)


def _markers(options: ReadOptions) -> Texts:
    return Markers(options.keep_text).among_numbers


def _found_in(cells: Texts, markers: Texts) -> set[str]:
    """The sorts of cell in a column."""
    left = arrow.lengths(cells) > 0
    found = set()
    for sort, test in (
        ("number", partial(arrow.matches, cells, _NUMBER)),
        ("marker", partial(arrow.is_among, cells, markers)),
        ("boolean", partial(arrow.is_among, cells, _BOOLEANS)),
    ):
        if left.any() and (fits := test() & left).any():
            found.add(sort)
            left &= ~fits
    return found | {"word"} if left.any() else found


def _as_written(written: Texts, cells: Texts, column: Column) -> Texts:
    """The input's own literals, but for the cells that were edited or that --na has emptied."""
    is_kept = (arrow.lengths(cells) > 0) | arrow.is_among(written, arrow.texts(['""']))
    if column.edited is not None:
        is_kept &= ~column.edited
    is_infinite = arrow.is_among(written, _INFINITE)
    others = arrow.blank(cells, is_kept)
    if isinstance(column.values, Categories):
        has_strings = (arrow.first_bytes(written) == ord('"')).any()
        others = _strings(others) if has_strings else _bare_if(_is_bare(others), others)
    if is_infinite.any():
        written = _bare_if(~is_infinite, written)
    return pc.if_else(arrow.from_numpy(is_kept), written, others)


def _is_bare(cells: Texts) -> Mask:
    return arrow.is_among(cells, _BOOLEANS) | arrow.matches(cells, _NUMBER)


def _bare_if(is_bare: Mask, cells: Texts) -> Texts:
    return pc.if_else(arrow.from_numpy(is_bare), cells, _strings(cells))


def _strings(cells: Texts) -> Texts:
    for mark, escape in _ESCAPES.items():
        if arrow.has_any(cells, mark):
            cells = pc.replace_substring(cells, mark, escape)
    data = arrow.to_bytes(cells)[0]
    for code in np.unique(data[data < 32]).tolist():
        cells = pc.replace_substring(cells, chr(code), f"\\u{code:04x}")
    return pc.binary_join_element_wise(_QUOTE, cells, _QUOTE, _NOTHING)
