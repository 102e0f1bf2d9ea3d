"""What the chunks of one column add up to: its numbers, and the counts that tell its kind."""

import re
from collections import Counter

import numpy as np

from fecli.arrays import Floats
from fecli.data import Kind
from fecli.data.arrow import Texts
from fecli.io.chunk import Chunk
from fecli.io.infer.mixtures import FEW_WORDS, MANY_NUMBERS
from fecli.io.infer.numbers import NEARLY_ALL, Parsed

_WITH_UNIT = re.compile(r"\s*[-+]?(\d[\d.,]*) ?((?:[^\W\d]|°)(?:[^\W\d]|[/²³])*)\s*")
_NO_VALUES: Floats = np.empty(0)


class TypeCounts:
    def __init__(self, keeps_values: bool) -> None:
        self.keeps_values = keeps_values
        self.rows = self.numbers = self.words = self.commas = self.infinite = 0
        self.has_code = False
        self.has_enough = False  # its later cells need not be parsed
        self.has_late_numbers = False  # a glance at those has shown numbers all the same
        self.first_word: tuple[int, str] | None = None
        self.unit: str | None = None  # what follows the number in its words, such as kg
        self.decimal: str | None = None
        self.symbols: dict[str, None] = {}  # such as $ and %, in the order in which they come
        self.other_unit: tuple[int, str] | None = None  # a cell with another than the first
        self.distinct_numbers = 0  # counted only beside a few distinct words, or a unit
        self.may_turn_numeric = False  # so far it has only a few words, such as "unknown"
        self._values: Floats = _NO_VALUES
        self._filled = 0

    def add(self, parsed: Parsed | None, chunk: Chunk, name: str, expected_rows: int) -> None:
        if parsed is None or self.has_enough:
            self.rows += chunk.rows
            return
        if parsed.values is not None and self.keeps_values:
            self._store(parsed.values, expected_rows)
        if parsed.first_word and not self.first_word:
            row, word = parsed.first_word
            self.first_word = (self.rows + row, word)
            if _WITH_UNIT.fullmatch(word):
                self.unit, self.distinct_numbers = _unit_of(chunk.cells[name].slice(row, 200))
            elif not word[0].isdigit():
                self.may_turn_numeric = len(chunk.cells[name].slice(row, 200).unique()) <= FEW_WORDS
        self.rows += chunk.rows
        self.numbers += parsed.numbers
        self.words += parsed.words
        self.commas += parsed.commas
        self.infinite += parsed.infinite
        self.has_code |= parsed.has_code
        if parsed.symbols:
            self.symbols |= dict.fromkeys(parsed.symbols)

    def stop_if_text(self, expected_rows: int) -> None:
        """Words in over a tenth of all rows, and no number so far, make text."""
        is_plain = not self.numbers and not self.commas
        self.has_enough |= is_plain and self.words > 1.2 * (1 - NEARLY_ALL) * expected_rows > 0

    def is_conclusive(self) -> bool:
        """False if it stopped, and then came numbers, or far more rows than were expected."""
        if self.has_enough and self.has_late_numbers:
            return False
        return not self.has_enough or self.rows - self.words < NEARLY_ALL * self.rows

    def kind(self, commas_count: bool) -> Kind:
        """With `commas_count`, a word like 12,5 is a sign of numbers."""
        like_numbers = self.numbers + self.commas * commas_count
        if not self.has_code and self.distinct_numbers >= MANY_NUMBERS:
            return "mixed"
        if self.has_code or like_numbers < NEARLY_ALL * (self.numbers + self.words):
            return "text"
        return "mixed" if self.words or self.other_unit else "number" if self.numbers else "empty"

    def has_few_values(self) -> bool:
        """Whether a few numbers and words come again and again, as 1, 2 and 3+ do."""
        is_few = 0 < self.distinct_numbers < min(MANY_NUMBERS, self.numbers / 2)
        return is_few and not self.other_unit

    def take_values(self) -> Floats:
        if self._filled < self.rows:
            self._store(_NO_VALUES, self.rows)
        values = self._values[: self.rows]
        values.flags.writeable = False
        return values

    def drop_values(self) -> None:
        self._values = _NO_VALUES

    def _store(self, piece: Floats, expected_rows: int) -> None:
        """Copy the piece into one array, as joining pieces at the end would double the memory."""
        end = self.rows + len(piece)
        if not self._filled and len(piece) == end == expected_rows:
            self._values = piece
        else:
            if end > len(self._values):
                self._grow(expected_rows if end <= expected_rows else end + end // 8)
            if self._filled < self.rows:
                self._values[self._filled : self.rows] = np.nan
            self._values[self.rows : end] = piece
        self._filled = end

    def _grow(self, size: int) -> None:
        if self._filled and self._values.flags.owndata:
            self._values.resize(size, refcheck=False)
        else:
            old, self._values = self._values, np.empty(size)
            self._values[: self._filled] = old[: self._filled]


def _unit_of(cells: Texts) -> tuple[str | None, int]:
    """The unit that most cells have, and their distinct numbers. 3G and 4G are categories."""
    texts = cells.drop_null().to_pylist()
    found = [match for text in texts if (match := _WITH_UNIT.fullmatch(text))]
    unit, count = Counter(match[2] for match in found).most_common(1)[0]
    numbers = len({match[1] for match in found})
    is_varied = numbers >= 10 or (numbers >= 3 and numbers >= len(found) / 2)
    return (str(unit), numbers) if is_varied and count >= len(texts) / 2 else (None, 0)
