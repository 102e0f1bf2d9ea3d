"""The type that a column gets in an output that has types. It must suit all its rows."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.io.infer.numbers import parse_numbers, without_markers
from fecli.io.typed import CAST_ERRORS, as_text, convert, from_text, is_numeric

WHOLE, FLOAT, TEXT = pa.int64(), pa.float64(), pa.string()
_PADDED = -1  # among the decimals: a cell such as 1.10 ends in a needless zero
_CODES = "|".join(
    [
        r"^\+\d+$",  # a telephone number
        r"^[-+]?0\d",
        r"^[-+]?(\d+E|\d\d+e)\d+$",  # 12E3
        r"^[-+]?0*\.?0*[1-9](\.?\d){16}\.?0*[1-9]\d*$",  # more digits than a float has
        r"[eE][-+]?(309|3[1-9]\d|[4-9]\d\d|[1-9]\d{3})",  # beyond a float's range
    ]
)


class Piece(NamedTuple):
    """Some rows of a column."""

    values: pa.Array
    # For text that may become numbers: the types that hold it unharmed, the best first.
    types: tuple[pa.DataType, ...] = ()
    decimals: frozenset[int] = frozenset()  # how many follow the points in untouched text
    categories: pa.DictionaryArray | None = None  # none of its rows, if it was a categorical


def text_piece(
    cells: Texts, markers: Texts, is_untouched: bool = False, is_excluded: bool = False
) -> Piece:
    """Text becomes numbers if only their spelling is lost. An excluded column loses nothing."""
    parsed = parse_numbers(cells, markers)
    if parsed.words or parsed.has_code:
        return Piece(cells)
    plain = without_markers(cells, markers)
    if has_codes(plain):
        return Piece(cells)
    types = []
    for kind in (WHOLE, FLOAT):  # 12% and $5 fit neither, and keep their sign
        values = from_text(plain, kind)
        if values is not None and (not is_excluded or as_text(values).equals(cells)):
            types.append(kind)
    if not types or not is_untouched or WHOLE in types:
        return Piece(cells, tuple(types))
    points = arrow.to_numpy(pc.find_substring(plain, "."), np.int32, -1)
    decimals = np.flatnonzero(np.bincount((arrow.lengths(plain) - points - 1)[points >= 0]))
    has_padding = arrow.to_numpy(pc.ends_with(plain, "0"), bool, False) & (points >= 0)
    has_padding &= arrow.lengths(plain) - points > 2
    return Piece(
        cells, tuple(types), frozenset(decimals.tolist() + [_PADDED] * bool(has_padding.any()))
    )


def has_codes(cells: Texts) -> bool:
    """Whether a cell that reads as a number says more than its value."""
    data, offsets = arrow.to_bytes(cells)
    if not len(data):
        return False
    lengths = np.diff(offsets)
    starts = offsets[:-1] + (arrow.first_bytes(cells) == ord("-"))
    suspects = (data.take(starts, mode="clip") == ord("0")) & (offsets[1:] - starts > 1)
    suspects &= data.take(starts + 1, mode="clip") != ord(".")
    suspects |= (lengths > 17) | arrow.has_any(cells, "+eE")
    return bool(arrow.matches(arrow.pick(cells, np.flatnonzero(suspects)), _CODES).any())


class ColumnType:
    """Sees a column's pieces one by one, and then chooses."""

    def __init__(self) -> None:
        self._stored: list[pa.DataType] = []  # the types of the pieces that came with one
        self._parsed: list[pa.DataType] | None = None  # those that all the pieces of text allow
        self._if_empty: pa.DataType | None = None
        self._decimals: set[int] = set()
        self._categorical: pa.DictionaryType | None = None
        self._categories: list[pa.Array] = []

    def add(self, piece: Piece) -> None:
        values = piece.values
        if piece.categories is not None:
            self._categorical = self._categorical or piece.categories.type
            if not self._categories or not self._categories[-1].equals(piece.categories.dictionary):
                self._categories.append(piece.categories.dictionary)
        if values.null_count == len(values):
            if self._if_empty in (None, pa.null()):
                self._if_empty = piece.types[0] if piece.types else values.type
        elif piece.types:
            known = piece.types if self._parsed is None else self._parsed
            self._parsed = [kind for kind in known if kind in piece.types]
            self._decimals |= piece.decimals
        elif values.type not in self._stored:
            self._stored.append(values.type)

    def choose(self, pieces: Callable[[], Iterator[pa.Array]], markers: Texts) -> pa.DataType:
        """The pieces are read again only where their types differ, or leave a doubt."""
        self._markers, stored, parsed = markers, self._stored, self._parsed
        if not stored and parsed is None:
            self._kind = self._if_empty
        elif len(stored) == 1 and parsed is None:
            self._kind = stored[0]
        elif not stored and parsed:
            may_merge = _PADDED in self._decimals and len(self._decimals) > 2
            self._kind = TEXT if may_merge and _merges(pieces(), markers) else parsed[0]
        else:
            allowed = [kind for kind in _common_types(stored) if parsed is None or kind in parsed]
            fitting = (
                kind
                for kind in allowed
                if all(self._as(each, kind) is not None for each in pieces())
            )
            self._kind = next(fitting, TEXT)
        return self._kind if self._categorical is None else self._dictionary_type(pieces())

    def convert(self, values: pa.Array, kind: pa.DataType) -> pa.Array:
        values = self._as(values, self._kind)
        if not pa.types.is_dictionary(kind):
            return values
        indices = pc.index_in(values, value_set=self._dictionary).cast(kind.index_type)
        return pa.DictionaryArray.from_arrays(indices, self._dictionary, ordered=kind.ordered)

    def _as(self, values: pa.Array, kind: pa.DataType) -> pa.Array | None:
        if values.type == TEXT and kind in (WHOLE, FLOAT):
            return without_markers(values, self._markers).cast(kind)
        return convert(values, kind)

    def _dictionary_type(self, pieces: Iterator[pa.Array]) -> pa.DataType:
        """The categories keep their order, and new ones follow. All row groups share them."""
        assert self._categorical is not None
        if self._kind not in (TEXT, pa.large_string(), self._categorical.value_type):
            return self._kind
        known = [convert(each, self._kind) for each in self._categories]
        known += [self._as(each.unique(), self._kind) for each in pieces]
        self._dictionary = pa.chunked_array(known, self._kind).unique().drop_null()
        index = self._categorical.index_type
        if len(self._dictionary) >= 2 ** (index.bit_width - 1):
            index = pa.int32()
        return pa.dictionary(index, self._kind, self._categorical.ordered)


def _common_types(stored: list[pa.DataType]) -> list[pa.DataType]:
    """The types that might hold all of these, the best first."""
    found: list[pa.DataType] = []
    with suppress(*CAST_ERRORS):
        schemas = [pa.schema({"column": kind}) for kind in stored]
        found = pa.unify_schemas(schemas, promote_options="permissive").types if stored else []
    if all(pa.types.is_timestamp(kind) or pa.types.is_date(kind) for kind in stored):
        zones = {getattr(kind, "tz", None) for kind in stored}
        if len(zones) == 1 or None not in zones:
            zone = zones.pop() if len(zones) == 1 else "UTC"
            found += [pa.timestamp(unit, zone) for unit in ("us", "ns", "ms")]
    if all(is_numeric(kind) and not pa.types.is_duration(kind) for kind in stored):
        is_whole = all(map(pa.types.is_integer, stored))
        found += [WHOLE, pa.uint64(), FLOAT] if is_whole else [FLOAT]
    return found


def _merges(pieces: Iterator[pa.Array], markers: Texts) -> bool:
    """Whether two cells, such as the versions 1.1 and 1.10, would become one number."""
    distinct = [without_markers(each.unique(), markers) for each in pieces if each.type == TEXT]
    texts = pa.chunked_array(distinct, TEXT).unique().drop_null()
    texts = texts.filter(pc.match_substring(texts, "."))
    return len(texts.cast(FLOAT).unique()) < len(texts)
