"""From text to numbers. Clean cells take one cast; only the others meet the tolerant parser."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fecli.arrays import Floats, Mask
from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.io.chunk import CellSpans, Chunk
from fecli.io.infer.decimals import Decimals

NEARLY_ALL = 0.9  # the share of numbers from which a column is never silently text
SYMBOL = r"[%\p{Sc}]"  # percent, or a currency
SPACES = " \xa0\u202f\u2009"


def number_pattern(decimal: str, thousands: str) -> str:
    """Matches a number as people write it, with a sign, a currency or a percent sign.

    Accountants write a negative number in brackets, or with the minus behind it.
    """
    sign, money, point = "[-+−]?", rf"(\p{{Sc}}[{SPACES}]?)?", re.escape(decimal)
    marks = "".join(mark if mark in SPACES else re.escape(mark) for mark in thousands)
    whole = rf"([1-9]\d{{0,2}}([{marks}]\d{{3}})+|\d+)"
    digits = rf"({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?"
    unit = rf"([{SPACES}]?{SYMBOL})?"
    owed = rf"([1-9]\d{{0,2}}([{marks}]\d{{3}})+|[1-9]\d*|0)({point}\d+)?"  # (020) is a code
    negative = rf"{money}\({money}{owed}{unit}\){unit}|{money}{owed}-{unit}"
    return rf"^\s*(({sign}{money}|{money}{sign}){digits}{unit}|{negative})\s*$"


_WITH_POINT, _WITH_COMMA = number_pattern(".", ", '’"), number_pattern(",", ". ")
_NUMBER_CHARACTERS = r"^[-+−－＋\d０-９.．,，'’eE()%％\p{Sc}\p{Zs}]+$"
_INFINITE = r"(?i)^[-+]?(inf|infinity|∞)$"
_GLANCE = 32
_FEW_ROWS = 2048
_CELLS_AT_ONCE = 1 << 17  # with fewer, threads spend their time waiting for the GIL
_FLOAT = pa.float64()
_LETTERS = np.array([bytes([code]).isalpha() and code not in b"iI" for code in range(256)])


class Parsed(NamedTuple):
    """A run of cells as numbers, with the evidence on whether their column is one of numbers."""

    values: Floats | None  # NaN where a cell is missing or a word; None if no cell is a number
    numbers: int = 0
    words: int = 0
    first_word: tuple[int, str] | None = None  # its row and its text
    infinite: int = 0
    has_code: bool = False  # a cell like 007, or a whole number too long for a float
    commas: int = 0  # the words that would be numbers with a decimal comma
    symbols: tuple[str, ...] = ()  # such as $ and %, in the order in which they come


def parse_columns(
    chunk: Chunk, names: Sequence[str], markers: Texts, keep: Container[str] | None = None
) -> dict[str, Parsed]:
    """Columns that are not in `keep` may come with their counts alone."""
    found = _parse_together(chunk, names, markers, keep) if names and chunk.rows else {}
    return {name: found.get(name) or parse_numbers(chunk.cells[name], markers) for name in names}


def _parse_together(
    chunk: Chunk, names: Sequence[str], markers: Texts, keep: Container[str] | None
) -> dict[str, Parsed]:
    """The columns that turn out to hold only numbers and missing values, read several at a time."""
    head = chunk.cell_spans(names, _GLANCE)
    if chunk.rows < _FEW_ROWS:  # the calls for each column would cost more than any work
        is_likely = (head.data[head.starts] <= ord("9")) | (head.lengths == 0)
    else:
        is_likely = Decimals(head).is_plain
    likely = list(compress(names, is_likely.mean(axis=1) > 0.7))
    found: dict[str, Parsed] = {}
    step = max(_CELLS_AT_ONCE // chunk.rows, 1)
    for group in (likely[at : at + step] for at in range(0, len(likely), step)):
        is_kept = keep is None or any(name in keep for name in group)
        read = _parse_group(chunk.cell_spans(group, chunk.rows), markers, is_kept)
        found |= {group[at]: parsed for at, parsed in read}
    return found


def _parse_group(spans: CellSpans, markers: Texts, is_kept: bool) -> Iterator[tuple[int, Parsed]]:
    cells = Decimals(spans)
    missing, values = cells.is_empty, cells.take_values() if is_kept else None
    is_clean = np.asarray(cells.is_plain.all(axis=1))
    if not is_clean.all():
        odd = np.flatnonzero(~cells.is_plain)
        odd = odd[spans.starts.take(odd).argsort(kind="stable")]
        starts, lengths = spans.starts.take(odd), spans.lengths.take(odd)
        rest = parse_numbers(arrow.stretches(spans.data, starts, starts + lengths), markers)
        is_clean |= not (rest.words or rest.infinite or rest.has_code or rest.symbols)
        numbers = np.nan if rest.values is None else rest.values
        missing.put(odd, np.isnan(numbers))
        if values is not None:
            values.put(odd, numbers)
    counts = missing.shape[1] - np.bitwise_count(np.packbits(missing, axis=1)).sum(axis=1)
    for at in np.flatnonzero(is_clean).tolist():
        yield at, Parsed(values[at] if values is not None and counts[at] else None, int(counts[at]))


def parse_numbers(cells: Texts, markers: Texts) -> Parsed:
    if cells.null_count == len(cells):
        return Parsed(None)
    first = arrow.first_bytes(cells)
    if first.max() <= ord("9"):
        if (values := _cast(cells)) is not None:
            return _summarise(cells, values, first)
    elif (plain := _without_lettered_markers(cells, first, markers)) is not None:
        if (values := _cast(plain)) is not None:
            return _summarise(plain, values, first)
    elif (words := _plain_words(first, markers)).sum() == len(cells) - cells.null_count:
        row = int(words.argmax())
        return Parsed(None, words=int(words.sum()), first_word=(row, cells[row].as_py()))
    # A cast that fails is slow, so text is told by its first cells.
    if _cast(without_markers(cells.slice(0, 16), markers)) is not None:
        unmarked = without_markers(cells, markers)
        if (values := _cast(unmarked)) is not None and not _has_odd_nan(unmarked, values):
            return _summarise(unmarked, values, arrow.first_bytes(unmarked))
    return _parse_distinct(cells, _plain_words(first, markers), markers)


def _without_lettered_markers(
    cells: Texts, first: NDArray[np.uint8], markers: Texts
) -> Texts | None:
    """The cells with NA and its like made null, unless another cell starts with a letter."""
    lettered = first > ord("9")
    rows = np.flatnonzero(lettered)
    for tried in (rows[:8], rows) if len(rows) > 1024 else (rows,):
        if not arrow.is_among(arrow.pick(cells, tried), markers).all():
            return None
    return arrow.blank(cells, lettered)


def _plain_words(first: NDArray[np.uint8], markers: Texts) -> Mask:
    """The cells that start with a letter with which no number or marker starts."""
    starts_word = _LETTERS.copy()
    starts_word[arrow.first_bytes(markers)] = False
    return starts_word.take(first)


def without_markers(cells: Texts, markers: Texts) -> Texts:
    """The cells trimmed, with the markers made null."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return arrow.blank(trimmed, arrow.is_among(trimmed, markers))


def _has_odd_nan(cells: Texts, values: Floats) -> bool:
    """Arrow reads Nan in any letter case, but only the markers mean missing."""
    return int(np.count_nonzero(np.isnan(values))) > int(cells.null_count)


def _cast(cells: Texts) -> Floats | None:
    try:
        if len(cells) > 4096:
            cells.slice(0, 16).cast(_FLOAT)
        return arrow.to_numpy(cells.cast(_FLOAT), np.float64, np.nan)
    except pa.ArrowInvalid:
        return None


def _parse_distinct(cells: Texts, plain_words: Mask, markers: Texts) -> Parsed:
    encoded = arrow.blank(cells, plain_words).dictionary_encode()
    distinct = pc.utf8_trim_whitespace(encoded.dictionary)
    # One more entry, at -1, stands for the empty cells.
    values = np.full(len(distinct) + 1, np.nan)
    has_comma, symbols = np.zeros(len(values), bool), []
    if len(likely := np.flatnonzero(arrow.matches(distinct, _NUMBER_CHARACTERS))):
        plain = arrow.pick(distinct, likely)
        if arrow.to_bytes(plain)[0].max() > 127:
            plain = pc.utf8_normalize(plain, "NFKC")
        spelled = arrow.matches(plain, _WITH_POINT)
        digits = pc.replace_substring(plain.filter(arrow.from_numpy(spelled)), "−", "-")
        marked = digits.filter(arrow.from_numpy(arrow.matches(digits, SYMBOL)))
        symbols = (
            pc.replace_substring_regex(marked, rf".*?({SYMBOL}).*", r"\1").unique().to_pylist()
        )
        digits = pc.replace_substring_regex(digits, r"[, '’%\p{Sc}]", "")
        if arrow.has_any(digits, "(-"):
            digits = pc.replace_substring_regex(digits, r"^\(?([\d.]+)[)-]$", r"-\1")
        values[likely[spelled]] = arrow.to_numpy(digits.cast(_FLOAT), np.float64)
        if arrow.has_any(plain, ","):
            has_comma[likely] = arrow.matches(plain, _WITH_COMMA) & ~spelled
    if arrow.has_any(distinct, "fF∞"):
        values[:-1][arrow.matches(distinct, _INFINITE)] = np.inf
    codes = arrow.to_numpy(encoded.indices, np.int32, -1)
    is_word = np.isnan(values) & ~np.append(arrow.is_among(distinct, markers), True)
    words = is_word.take(codes) | plain_words
    count, first = int(np.count_nonzero(words)), int(words.argmax())
    first_word = (first, cells[first].as_py()) if count else None
    parsed = Parsed(None)
    if not np.isnan(values).all():
        trimmed = pc.utf8_trim_whitespace(cells)
        parsed = _summarise(trimmed, values.take(codes), arrow.first_bytes(trimmed))
    commas = int(np.count_nonzero(has_comma.take(codes))) if has_comma.any() else 0
    return parsed._replace(
        words=count, first_word=first_word, commas=commas, symbols=tuple(symbols)
    )


def _summarise(cells: Texts, values: Floats, first: NDArray[np.uint8]) -> Parsed:
    infinite, too_long = 0, False
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= 2.0**53:
        beyond = np.isinf(values)
        infinite = int(np.count_nonzero(beyond))
        too_long = _loses_digits(cells.filter(arrow.from_numpy(np.abs(values) >= 2.0**53)))
        values = np.where(beyond, np.nan, values)
    numbers = len(values) - int(np.count_nonzero(np.isnan(values)))
    has_code = too_long or _has_leading_zero(cells, first)
    return Parsed(values if numbers else None, numbers, infinite=infinite, has_code=has_code)


def _loses_digits(large: Texts) -> bool:
    whole = large.filter(arrow.from_numpy(arrow.matches(large, r"^[-+]?\d+$"))).unique()
    return any(
        len(text.lstrip("-+")) > 16 or int(text) != float(text) for text in whole.to_pylist()
    )


def _has_leading_zero(cells: Texts, first: NDArray[np.uint8]) -> bool:
    if not len(zeros := (first == ord("0")).nonzero()[0]):
        return False
    data, offsets = arrow.to_bytes(cells)
    seconds = offsets.take(zeros) + 1
    is_digit = data.take(seconds, mode="clip") >= ord("0")
    if not (is_digit & (seconds < offsets.take(zeros + 1))).any():
        return False
    return bool(arrow.matches(cells, r"^0\d+$").any())
