"""One file of JSON lines, read as chunks of text."""

import codecs
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import msgspec

from fecli.data import NameSet, ReadOptions, Schema
from fecli.errors import DataError, listing, quote
from fecli.io.chunk import Chunk, LazyColumns
from fecli.io.jsonl.fields import MAX_KEYS, TOO_DEEP, TOO_MANY, Fields, PastLimit
from fecli.io.lines import Lines, LogFile, line_blocks
from fecli.io.streams import Stream
from fecli.parallel import ordered_map

JSON_LINES = (".jsonl", ".ndjson")
_HOLD_BYTES = 128 << 20  # the pass that finds the keys is kept, for a file up to this size
# Keys that are really values, such as addresses, make a vast and empty table of a small file.
_SPARSE_CELLS, _SPARSE_RATIO = 20_000_000, 500
_CHUNK_CELLS = 1 << 21  # short lines with many different keys make far more cells than bytes


class _AnyObject(msgspec.Struct, gc=False):
    """Decoding it checks the syntax, and builds no value."""


_check_syntax: Callable[[bytes], object] = msgspec.json.Decoder(_AnyObject).decode_lines


class _Parsed(NamedTuple):
    fields: Fields
    first_line: int
    bad_lines: int
    pauses: bool = False


class JsonLinesFile(LogFile):
    format = "jsonl"

    def __init__(self, stream: Stream, options: ReadOptions, schema: Schema) -> None:
        super().__init__(stream, options)
        self._held: list[_Parsed] | None = None
        if schema.columns and stream.is_pipe:
            # Rows are replayed as they come, so the recipe and the first of them give the columns.
            keys = self._find_keys(map(self._parse, islice(line_blocks(stream, False), 1)), -1)
        else:
            room = _HOLD_BYTES // 4 if schema.columns else _HOLD_BYTES
            keys = self._find_keys(self._blocks(last=False), room)
        own = NameSet(keys)
        self.names = list(dict.fromkeys([*(own.match(n) or n for n in schema.columns), *keys]))
        if not self.names:
            raise DataError(f"{self.name} is empty. It needs a line with an object and a key.")

    def chunks(self, names: Sequence[str], last: bool = False) -> Iterator[Chunk]:
        known, step = set(self.names), max(_CHUNK_CELLS // len(self.names), 1)
        late: dict[str, None] = {}
        count = bad_lines = 0
        for parsed in self._held or self._blocks(last):
            bad_lines += parsed.bad_lines
            if len(late) < MAX_KEYS:
                late |= {name: None for name in parsed.fields.columns if name not in known}
            rows = range(len(parsed.fields.lines))
            for start in rows[::step]:
                yield self._chunk(parsed, names, rows[start : start + step])
            if parsed.pauses:
                yield replace(self._chunk(parsed, names, rows), pauses=True)
            count += len(rows)
        if not count:
            yield self._chunk(self._parse(Lines(b"\n", 1)), names, range(0))
        self._end_pass(count, bad_lines)
        if late:
            self._warnings = [
                f"{self.name}: the keys {listing(list(late))} are left out, as the recipe lacks "
                "them and they came after the first rows were written. Give a file to keep them."
            ]

    def _find_keys(self, blocks: Iterable[_Parsed], room: int) -> list[str]:
        keys: dict[str, None] = {}
        held, rows, values = [], 0, 0
        for parsed in blocks:
            fields = parsed.fields
            keys |= dict.fromkeys(fields.columns)
            if len(keys) > MAX_KEYS:
                row = fields.rows[fields.columns[list(keys)[MAX_KEYS]][0]]
                raise self._past_limit(TOO_MANY, parsed.first_line + fields.lines[row])
            rows, values = rows + len(fields.lines), values + len(fields.rows)
            if rows * len(keys) > max(_SPARSE_CELLS, _SPARSE_RATIO * values):
                fault = f"{len(keys):,} keys fill under the limit of 1 in {_SPARSE_RATIO} cells"
                raise self._past_limit(fault, parsed.first_line + fields.lines[-1])
            if (room := room - len(fields.data)) >= 0:
                held.append(parsed)
        self._held = held if room >= 0 else None
        return list(keys)

    def _blocks(self, last: bool) -> Iterator[_Parsed]:
        return ordered_map(self._parse, line_blocks(self._stream, last))

    def _chunk(self, parsed: _Parsed, names: Sequence[str], rows: range) -> Chunk:
        fields = parsed.fields
        return Chunk(
            LazyColumns(names, partial(fields.cells, rows=rows)),
            len(rows),
            lambda row: f"{self.name} line {parsed.first_line + fields.lines[rows[row]]}",
            size=len(fields.data) * len(rows) // max(len(fields.lines), 1),
            literals=LazyColumns(names, partial(fields.literals, rows=rows)),
        )

    def _parse(self, lines: Lines) -> _Parsed:
        if lines.pauses:
            return self._parse(Lines(b"\n", lines.first_line))._replace(pauses=True)
        self._check_encoding(lines)
        try:
            return self._parse_valid(lines)
        except PastLimit as error:
            raise self._past_limit(error.args[0], lines.first_line + error.args[1]) from None

    def _parse_valid(self, lines: Lines) -> _Parsed:
        """Bad lines are emptied, so that the others keep their numbers."""
        with suppress(msgspec.MsgspecError, RecursionError):
            _check_syntax(lines.data)
            if (fields := Fields.find(lines.data)) and not fields.repeated_keys():
                return _Parsed(fields, lines.first_line, 0)
        # Files that were joined may each start with a byte-order mark.
        texts = [line.removeprefix(codecs.BOM_UTF8) for _, line in lines.numbered()]
        faults = {at: fault for at, text in enumerate(texts) if (fault := _fault(text, at))}

        def find() -> Fields:
            for at in sorted(faults):
                self._refuse_line(lines.first_line + at, faults[at])
                texts[at] = b""
            found = Fields.find(b"\n".join(texts) + b"\n")
            assert found is not None
            return found

        if repeated := (fields := find()).repeated_keys():
            faults |= {at: f"the key {quote(key)} has two values" for at, key in repeated.items()}
            fields = find()
        return _Parsed(fields, lines.first_line, len(faults))

    def _past_limit(self, fault: str, line: int) -> DataError:
        return DataError(f"{self.name} line {line}: {fault}. Pick the keys you need with jq.")


def _fault(line: bytes, at: int) -> str:
    """What keeps a line from being one object."""
    if not line.strip(b" \t\r"):
        return ""
    try:
        value = json.loads(line.decode(), parse_int=str, parse_float=str)
    except RecursionError:
        raise PastLimit(TOO_DEEP, at) from None
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            return "the JSON is cut off, or goes on in the next line (jq -c joins such lines)"
        return f"the JSON is malformed at character {error.pos + 1}"
    return "" if isinstance(value, dict) else "the JSON is not an object"
