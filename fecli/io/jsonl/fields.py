"""Finds the keys and values of valid JSON lines where they lie, by array operations alone.

No value is parsed, so a number keeps its digits and a list its text, and a key may hold a number
in one line and a word in the next. Arrow's reader allows none of these.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fecli.arrays import Ints, Mask
from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.io.chunk import Bytes

MAX_DEPTH = 64
MAX_KEYS = 10_000
_QUOTE, _COLON, _COMMA, _FEED, _OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST = b'":,\n{}[]'


class PastLimit(Exception):
    """Its arguments are what is wrong, and the line of the block, from 0."""


TOO_DEEP = f"objects and lists are nested over {MAX_DEPTH} deep, which is the limit"
TOO_MANY = f"there are over {MAX_KEYS:,} different keys, which is the limit"


class _Marks(NamedTuple):
    """The braces, colons, commas and line feeds that lie outside strings and lists."""

    at: Ints
    kinds: Bytes
    depths: Ints  # of objects, just after each


@dataclass(frozen=True)
class Fields:
    """The values of a block's objects. Nested keys are joined with points."""

    data: bytes
    lines: Ints  # each object's line in the block, from 0
    columns: dict[str, Ints]  # each name's values, in the order in which the names first come
    rows: Ints  # each value's object
    bounds: Ints  # each value's start and end, less its quotes; then the end of the data
    first_bytes: Bytes  # which tell each value's type

    @classmethod
    def find(cls, data: bytes) -> "Fields | None":
        """None unless each object has a line to itself."""
        codes = np.frombuffer(data, np.uint8)
        at, kinds, depths = _find_marks(data)
        feeds = np.flatnonzero(kinds == _FEED)
        objects = np.flatnonzero((kinds == _OPEN) & (depths == 1))
        lines = np.searchsorted(feeds, objects)
        if (lines[1:] == lines[:-1]).any() or depths.take(feeds).any():
            return None
        if len(feeds) != np.count_nonzero(codes == _FEED):
            return None
        colons = np.flatnonzero(kinds == _COLON)
        counts = np.diff(np.searchsorted(colons, objects), append=len(colons))
        rows = np.repeat(np.arange(len(objects), dtype=np.int32), counts)
        starts, ends = at.take(colons) + 1, at.take(colons + 1)
        keys = arrow.stretches(data, at.take(colons - 1) + 1, starts - 1)
        is_parent = kinds.take(colons + 1) == _OPEN
        ids, names = _paths(keys, depths.take(colons), is_parent, lines.take(rows))
        if is_parent.any():
            ids, rows, starts, ends = (each[~is_parent] for each in (ids, rows, starts, ends))
        starts, ends = _skip_spaces(codes, starts, 1), _skip_spaces(codes, ends - 1, -1) + 1
        first_bytes = codes.take(starts)
        is_string = first_bytes == _QUOTE
        bounds = np.full(2 * len(ids) + 1, len(data), np.int32)
        bounds[:-1:2], bounds[1::2] = starts + is_string, ends - is_string
        return cls(data, lines, _by_name(ids, names), rows, bounds, first_bytes)

    def repeated_keys(self) -> dict[int, str]:
        """The lines that give one name two different values, each with such a name."""
        found = {}
        for name, values in self.columns.items():
            rows = self.rows.take(values)
            for at in np.flatnonzero(rows[1:] == rows[:-1]).tolist():
                if self._text(values[at]) != self._text(values[at + 1]):
                    found[int(self.lines[rows[at]])] = name
        return found

    def cells(self, name: str, rows: range) -> Texts:
        """A name's values as text. A null, an empty string and an absent key are all missing."""
        values, own = self._values(name, rows)
        is_filled = self.bounds.take(2 * values + 1) > self.bounds.take(2 * values)
        is_filled &= ~_is_null(self.first_bytes.take(values))
        cells = _spread(arrow.from_bytes(self.data, self.bounds), 2 * values, own, is_filled, rows)
        if b"\\" not in self.data:
            return cells
        is_string = np.zeros(len(rows), bool)
        is_string[own] = self.first_bytes.take(values) == _QUOTE
        return arrow.rewrite(cells, "\\", _unescape, is_string)

    def literals(self, name: str, rows: range) -> Texts:
        """A name's values as they were written."""
        values, own = self._values(name, rows)
        first_bytes = self.first_bytes.take(values)
        quotes = first_bytes == _QUOTE
        starts, ends = self.bounds.take(2 * values), self.bounds.take(2 * values + 1)
        written = arrow.stretches(self.data, starts - quotes, ends + quotes)
        return _spread(written, np.arange(len(values)), own, ~_is_null(first_bytes), rows)

    def _values(self, name: str, rows: range) -> tuple[Ints, Ints]:
        values = self.columns.get(name, self.rows[:0])
        own = self.rows.take(values)
        first, end = np.searchsorted(own, [rows.start, rows.stop])
        return values[first:end], own[first:end] - rows.start

    def _text(self, value: int) -> bytes:
        return self.data[self.bounds[2 * value] : self.bounds[2 * value + 1]]


def _find_marks(data: bytes) -> _Marks:
    if b"\\" in data:  # an escaped quote ends no string
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(data, np.uint8)
    folded = codes | 32  # brackets become braces
    is_mark = (folded == _OPEN) | (folded == _CLOSE)
    for code in (_COLON, _COMMA, _FEED):
        is_mark |= codes == code
    at = np.flatnonzero(is_mark > _after_odd_count(codes == _QUOTE)).astype(np.int32)
    kinds = codes.take(at)
    depths = _depths(kinds, _OPEN, _CLOSE)
    lists = _depths(kinds, _OPEN_LIST, _CLOSE_LIST) if b"[" in data else None
    if (too_deep := (depths if lists is None else depths + lists) > MAX_DEPTH).any():
        raise PastLimit(TOO_DEEP, data.count(b"\n", 0, at[too_deep.argmax()]))
    if lists is None:
        return _Marks(at, kinds, depths)
    outside = (lists == 0) & (kinds != _CLOSE_LIST)
    return _Marks(at[outside], kinds[outside], depths[outside])


def _after_odd_count(flags: Mask) -> Mask:
    """A running exclusive or, 64 flags at a time, as in simdjson."""
    bits = np.packbits(flags, bitorder="little")
    words = np.append(bits, np.zeros(-len(bits) % 8, np.uint8)).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> 63)
    return np.unpackbits(words.view(np.uint8), count=len(flags), bitorder="little").view(np.bool_)


def _depths(kinds: Bytes, opening: int, closing: int) -> Ints:
    steps = (kinds == opening).view(np.int8) - (kinds == closing).view(np.int8)
    return np.cumsum(steps, dtype=np.int8)  # it wraps round only far past the limit


def _paths(keys: Texts, depths: Ints, is_parent: Mask, lines: Ints) -> tuple[Ints, list[str]]:
    """Each key's whole name, as a position in a list of distinct names."""
    encoded = keys.dictionary_encode()
    codes = arrow.to_numpy(encoded.indices, np.int32)
    spelled = _valid_text(json.loads(f"[{','.join(encoded.dictionary.to_pylist())}]"))
    known: dict[str, int] = {}
    ids = np.zeros(len(codes), np.int32)
    for depth in range(1, int(depths.max(initial=0)) + 1):
        own = np.flatnonzero(depths == depth)
        prefixes, pairs = [""], codes.take(own).astype(np.int64)
        if depth > 1:
            parents = np.flatnonzero(is_parent & (depths == depth - 1))
            above = ids.take(parents.take(np.searchsorted(parents, own) - 1))
            prefixes = [f"{name}." for name in known]
            pairs += above.astype(np.int64) * len(spelled)
        distinct = arrow.from_numpy(pairs).dictionary_encode()
        ranks = arrow.to_numpy(distinct.indices, np.int32)
        if len(known) + len(distinct.dictionary) > 2 * MAX_KEYS:  # parents count here too
            past = own[(ranks >= 2 * MAX_KEYS - len(known)).argmax()]
            raise PastLimit(TOO_MANY, int(lines[past]))
        split = (divmod(pair, len(spelled)) for pair in distinct.dictionary.to_pylist())
        found = [known.setdefault(prefixes[a] + spelled[b], len(known)) for a, b in split]
        ids[own] = np.array(found, np.int32).take(ranks)
    return ids, list(known)


def _by_name(ids: Ints, names: list[str]) -> dict[str, Ints]:
    order = np.argsort(ids.astype(np.uint16), kind="stable").astype(np.int32)
    groups = np.split(order, np.cumsum(np.bincount(ids, minlength=len(names)))[:-1])
    used = [(name, values) for name, values in zip(names, groups, strict=False) if len(values)]
    return dict(sorted(used, key=lambda each: each[1][0]))


def _skip_spaces(codes: Bytes, at: Ints, step: int) -> Ints:
    moving = np.flatnonzero(codes.take(at) <= 32)
    for _ in range(4):
        at[moving] += step
        moving = moving[codes.take(at.take(moving)) <= 32]
    if len(moving):
        filled = np.flatnonzero(codes > 32)
        side = np.searchsorted(filled, at.take(moving), "left" if step > 0 else "right")
        at[moving] = filled.take(side - (step < 0))
    return at


def _is_null(first_bytes: Bytes) -> Mask:
    """Python writes NaN where it should write null."""
    found: Mask = (first_bytes | 32) == ord("n")
    return found


def _spread(texts: Texts, picks: Ints, own: Ints, is_filled: Mask, rows: range) -> pa.Array:
    """The picked texts in their own rows, and null in the others."""
    positions, valid = np.zeros(len(rows), np.int32), np.zeros(len(rows), bool)
    positions[own], valid[own] = picks, is_filled
    return texts.take(arrow.from_numpy(positions, None if valid.all() else valid))


def _unescape(texts: Sequence[str]) -> list[str]:
    return _valid_text(json.loads('["' + '","'.join(texts) + '"]'))


def _valid_text(texts: list[str]) -> list[str]:
    """Half of a surrogate pair is no character, so it keeps its escape."""
    return [t if t.isascii() else t.encode(errors="backslashreplace").decode() for t in texts]
