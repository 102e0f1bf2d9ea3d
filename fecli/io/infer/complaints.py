"""The messages about text in numeric columns."""

import re
from collections.abc import Mapping

from fecli.errors import DataError, quote
from fecli.io.chunk import Text
from fecli.io.infer.type_counts import TypeCounts

HEXADECIMAL = re.compile(r"0x0*[0-9a-f]{1,13}", re.IGNORECASE)  # a float holds so many digits


class NotNumbers(DataError):
    """Text in columns that must hold numbers. `found` has each column's first complaint."""

    def __init__(self, found: Mapping[str, str]) -> None:
        super().__init__(found)
        self.found = dict(found)

    def __str__(self) -> str:
        first, *others = self.found.values()
        also = "; ".join(other.partition(" is not a number")[0] for other in others)
        return f"{first}\nAlso: {also}." if others else first


def complain(
    text: Text, name: str, found: TypeCounts, is_settled: bool, commas_count: bool
) -> str | None:
    """The message on the first word in a column that has numbers, or is settled to have them."""
    if found.other_unit and not found.first_word:
        row, cell = found.other_unit
        return (
            f"{text.place(row)}, column {quote(name)}: {quote(cell)} is not a number in "
            f"{next(iter(found.symbols))}, as the others are. Convert it, or add --number "
            f"{_argument(name)} to ignore the units{'' if is_settled else _other_ways(name)}."
        )
    if not found.first_word:
        return None
    row, word = found.first_word
    if found.commas and commas_count:
        remedy = "If its comma is decimal, add --decimal ','"
    elif HEXADECIMAL.fullmatch(word.strip()):
        remedy = f"If it is hexadecimal, add --number {_argument(name)}"
    elif found.unit:
        remedy = f"If it is a quantity, remove the unit {quote(found.unit)} from the cells"
    elif found.numbers or is_settled:
        remedy = f"If it means missing, add --na {_argument(word.strip())}"
    else:
        return None
    if not is_settled:
        remedy += _other_ways(name)
    return f"{text.place(row)}, column {quote(name)}: {quote(word)} is not a number. {remedy}."


def _other_ways(name: str) -> str:
    column = _argument(name)
    return f"; if the column is text, add --text {column}; to leave it alone, --exclude {column}"


def _argument(text: str) -> str:
    """A text as it would be typed after a flag."""
    return text if text.replace("_", "").isalnum() and len(text) < 60 else quote(text)
