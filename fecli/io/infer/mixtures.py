"""A closer look at columns that may mix numbers with text, or numbers of different units."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.io.chunk import Text
from fecli.io.infer.numbers import SYMBOL, parse_numbers, without_markers

MANY_NUMBERS, FEW_WORDS = 15, 10  # distinct ones
# Beside 12%, 13 is most likely a value that was filled in, but 0.15 may be 15%.
_FRACTION = r"^\s*[-+]?0?\.\d*[1-9]\d*\s*$"


def numbers_beside_few_words(text: Text, names: Sequence[str], markers: Texts) -> dict[str, int]:
    """For the columns with only a few distinct words, their distinct numbers, or at least 100."""
    words: dict[str, set[str]] = {name: set() for name in names}
    numbers: dict[str, set[float]] = {name: set() for name in names}
    for chunk in text.chunks(names) if names else ():
        for name in list(words):
            distinct = (
                without_markers(chunk.with_points().cells[name], markers).drop_null().unique()
            )
            values = parse_numbers(distinct, markers).values
            values = np.full(len(distinct), np.nan) if values is None else values
            is_word = np.isnan(values)
            words[name].update(distinct.filter(arrow.from_numpy(is_word))[:100].to_pylist())
            numbers[name].update(values[~is_word][:100].tolist())
            if len(words[name]) > FEW_WORDS:
                del words[name]
        if not words:
            break
    return {name: len(numbers[name]) for name in words}


def other_units(text: Text, symbols: Mapping[str, str]) -> dict[str, tuple[int, str]]:
    """For each column, the first row and cell that are not in the unit of its symbol, $ or %."""
    found: dict[str, tuple[int, str]] = {}
    start = 0
    for chunk in text.chunks(list(symbols)) if symbols else ():
        for name in symbols.keys() - found.keys():
            cells = pc.utf8_normalize(chunk.with_points().cells[name], "NFKC")
            is_other = arrow.matches(cells, SYMBOL) & ~arrow.matches(cells, f"[{symbols[name]}]")
            if symbols[name] == "%":
                is_other |= arrow.matches(cells, _FRACTION)
            if is_other.any():
                row = int(is_other.argmax())
                found[name] = (start + row, cells[row].as_py())
        start += chunk.rows
    return found
