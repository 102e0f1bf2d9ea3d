"""From text to categories."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fecli.data import MISSING, Categories, arrow
from fecli.errors import DataError, listing, quote
from fecli.io.chunk import Chunk
from fecli.io.infer.missing_values import MOST_CODES, Markers
from fecli.parallel import map_columns, ordered_map

Pieces = list[pa.DictionaryArray]  # a column, encoded chunk by chunk

_MOST_TEXT_BYTES = 2**31  # Arrow's offsets have 32 bits
# Beyond this a column is free text, where near-duplicates are not typos.
_MOST_CATEGORIES_COMPARED = 10_000


def encode_words(chunks: Iterable[Chunk], names: Sequence[str]) -> dict[str, Pieces]:
    def encode(chunk: Chunk) -> Pieces:
        return [chunk.cells[name].dictionary_encode() for name in names]

    by_column = zip(*ordered_map(encode, chunks), strict=True)
    return dict(zip(names, map(list, by_column), strict=True))


def read_categories(
    pieces: dict[str, Pieces], markers: Markers, settled: Mapping[str, bool | None]
) -> dict[str, tuple[Categories, bool]]:
    """Each column's categories, and whether NA is one of them. `settled` may already say."""
    names = list(pieces)
    for name in names:
        if sum(piece.dictionary.nbytes for piece in pieces[name]) >= _MOST_TEXT_BYTES:
            raise DataError(
                f"column {quote(name)} has over 2 GB of distinct text, which is the limit for "
                "categories. Add --exclude for it, or learn from fewer rows with --fit-sample."
            )
    rows = sum(map(len, pieces[names[0]]))
    found = map_columns(lambda name: _unify(pieces.pop(name), markers, settled[name]), names, rows)
    return dict(zip(names, found, strict=True))


def na_columns(chunks: Iterable[Chunk], names: Sequence[str], markers: Markers) -> list[str]:
    """The columns in which NA is a code, found without holding their categories."""
    distinct = dict.fromkeys(names, arrow.texts([]))
    for chunk in chunks:
        for name, seen in list(distinct.items()):
            new = pc.utf8_trim_whitespace(chunk.cells[name].unique().drop_null())
            distinct[name] = pa.concat_arrays([seen, new]).unique()
            if len(distinct[name]) > 2 * MOST_CODES:
                del distinct[name]
    return [name for name, seen in distinct.items() if markers.reads_na_as_code(seen)]


def _unify(
    pieces: Sequence[pa.DictionaryArray], markers: Markers, na_is_value: bool | None
) -> tuple[Categories, bool]:
    spelled = pc.utf8_trim_whitespace(pa.concat_arrays([piece.dictionary for piece in pieces]))
    if arrow.to_bytes(spelled)[0].max(initial=0) > 127:
        spelled = arrow.texts([unicodedata.normalize("NFC", text) for text in spelled.to_pylist()])
    merged = spelled.dictionary_encode()
    distinct = merged.dictionary
    if na_is_value is None:
        na_is_value = markers.reads_na_as_code(distinct)
    marked = arrow.is_among(distinct, markers.among_text(na_is_value))
    order = arrow.to_numpy(pc.sort_indices(distinct), np.int64)
    order = order[~marked[order]]
    rank = np.full(len(distinct), MISSING, np.int32)
    rank[order] = np.arange(len(order))
    ranks = rank.take(arrow.to_numpy(merged.indices, np.int32))
    bounds = np.cumsum([len(piece.dictionary) for piece in pieces])[:-1]
    codes = [
        np.append(own, np.int32(MISSING)).take(arrow.to_numpy(piece.indices, np.int32, MISSING))
        for piece, own in zip(pieces, np.split(ranks, bounds), strict=True)
    ]
    names = distinct.take(arrow.from_numpy(order)).to_pylist()
    return Categories(np.concatenate(codes), names), na_is_value


def warn_of_twins(column: str, categories: Categories) -> list[str]:
    """A warning if categories differ only in case, width or a final period."""
    if len(categories.names) > _MOST_CATEGORIES_COMPARED:
        return []
    groups: dict[str, list[str]] = {}
    for name in categories.names:
        plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
        groups.setdefault(plain, []).append(name)
    if not (twins := [name for group in groups.values() if len(group) > 1 for name in group]):
        return []
    return [
        f"column {quote(column)}: the categories {listing(twins)} differ only in case, width or a "
        "final period. They count as different categories; spell them alike to merge them."
    ]
