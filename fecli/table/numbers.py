"""From text to numbers. Clean cells take one cast; only the others meet the tolerant parser."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fecli.arrays import Floats, Mask
from fecli.table import arrow
from fecli.table.arrow import Texts

_SIGN = r"[-+−]?"
_MONEY = r"(\p{Sc} ?)?"
_DIGITS = r"(([1-9]\d{0,2}([, ]\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
_SPELLED = rf"^({_SIGN}{_MONEY}|{_MONEY}{_SIGN}){_DIGITS}( ?[%\p{{Sc}}])?$"
_NUMBER_CHARACTERS = r"^[-+−－＋\d０-９.．,，eE%％\p{Sc}\p{Zs}]+$"
_INFINITE = r"(?i)^[-+]?(inf|infinity|∞)$"
_FLOAT = pa.float64()
_LETTERS = np.array([bytes([code]).isalpha() and code not in b"iI" for code in range(256)])


@dataclass(frozen=True)
class Parsed:
    """A run of cells as numbers, with the evidence on whether their column is one of numbers."""

    values: Floats | None  # NaN where a cell is missing or a word; None if no cell is a number
    numbers: int = 0
    words: int = 0
    first_word: tuple[int, str] | None = None  # its row and its text
    infinite: int = 0
    has_code: bool = False  # a cell like 007, or a whole number too long for a float


def parse_numbers(cells: Texts, markers: Texts) -> Parsed:
    if cells.null_count == len(cells):
        return Parsed(None)
    if (values := _cast(cells)) is not None:
        return _summarise(cells, values)
    # A cast that fails is slow, so text is told by its first cells.
    if _cast(_unmarked(cells.slice(0, 16), markers)) is not None:
        unmarked = _unmarked(cells, markers)
        if (values := _cast(unmarked)) is not None:
            return _summarise(unmarked, values)
    return _parse_distinct(cells, markers)


def _plain_words(cells: Texts, markers: Texts) -> Mask:
    """The cells that start with a letter with which no number or marker starts."""
    starts_word = _LETTERS.copy()
    starts_word[_first_bytes(markers)] = False
    return starts_word.take(_first_bytes(cells))


def _first_bytes(cells: Texts) -> NDArray[np.uint8]:
    """Each cell's first byte, or 0 if it is empty."""
    data, offsets = arrow.to_bytes(cells)
    if not len(data):
        return np.zeros(len(cells), np.uint8)
    first: NDArray[np.uint8] = data.take(offsets[:-1], mode="clip")
    first *= offsets[1:] > offsets[:-1]
    return first


def _unmarked(cells: Texts, markers: Texts) -> Texts:
    trimmed = pc.utf8_trim_whitespace(cells)
    return arrow.blank(trimmed, arrow.to_numpy(pc.is_in(trimmed, value_set=markers), bool))


def _cast(cells: Texts) -> Floats | None:
    try:
        if len(cells) > 4096:
            cells.slice(0, 16).cast(_FLOAT)
        return arrow.to_numpy(cells.cast(_FLOAT), np.float64, np.nan)
    except pa.ArrowInvalid:
        return None


def _matches(cells: Texts, pattern: str) -> Mask:
    return arrow.to_numpy(pc.match_substring_regex(cells, pattern), bool, False)


def _parse_distinct(cells: Texts, markers: Texts) -> Parsed:
    plain_words = _plain_words(cells, markers)
    if (count := int(np.count_nonzero(plain_words))) == len(cells) - cells.null_count:
        first = int(plain_words.argmax())
        return Parsed(None, words=count, first_word=(first, cells[first].as_py()))
    encoded = arrow.blank(cells, plain_words).dictionary_encode()
    distinct = pc.utf8_trim_whitespace(encoded.dictionary)
    # One more entry, at -1, stands for the empty cells.
    values = np.full(len(distinct) + 1, np.nan)
    if len(likely := np.flatnonzero(_matches(distinct, _NUMBER_CHARACTERS))):
        plain = pc.utf8_normalize(distinct.take(arrow.from_numpy(likely)), "NFKC")
        spelled = _matches(plain, _SPELLED)
        digits = pc.replace_substring(plain.filter(arrow.from_numpy(spelled)), "−", "-")
        digits = pc.replace_substring_regex(digits, r"[, %\p{Sc}]", "")
        values[likely[spelled]] = arrow.to_numpy(digits.cast(_FLOAT), np.float64)
    values[:-1][_matches(distinct, _INFINITE)] = np.inf
    marked = arrow.to_numpy(pc.is_in(distinct, value_set=markers), bool)
    codes = arrow.to_numpy(encoded.indices, np.int32, -1)
    words = (np.isnan(values) & ~np.append(marked, True)).take(codes) | plain_words
    count, first = int(np.count_nonzero(words)), int(words.argmax())
    first_word = (first, cells[first].as_py()) if count else None
    if np.isnan(values).all():
        return Parsed(None, words=count, first_word=first_word)
    return _summarise(pc.utf8_trim_whitespace(cells), values.take(codes), count, first_word)


def _summarise(
    cells: Texts, values: Floats, words: int = 0, first_word: tuple[int, str] | None = None
) -> Parsed:
    infinite, too_long = 0, False
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= 2.0**53:
        beyond = np.isinf(values)
        infinite = int(np.count_nonzero(beyond))
        too_long = _loses_digits(cells.filter(arrow.from_numpy(np.abs(values) >= 2.0**53)))
        values = np.where(beyond, np.nan, values)
    numbers = len(values) - int(np.count_nonzero(np.isnan(values)))
    has_code = too_long or _has_leading_zero(cells)
    return Parsed(values if numbers else None, numbers, words, first_word, infinite, has_code)


def _loses_digits(large: Texts) -> bool:
    whole = large.filter(arrow.from_numpy(_matches(large, r"^[-+]?\d+$"))).unique().to_pylist()
    return any(len(text.lstrip("-+")) > 16 or int(text) != float(text) for text in whole)


def _has_leading_zero(cells: Texts) -> bool:
    data, offsets = arrow.to_bytes(cells)
    zeros = np.flatnonzero(data.take(offsets[:-1], mode="clip") == ord("0"))
    seconds = offsets[zeros] + 1
    if not (data[seconds[seconds < offsets[zeros + 1]]] >= ord("0")).any():
        return False
    return bool(_matches(cells, r"^0\d+$").any())
