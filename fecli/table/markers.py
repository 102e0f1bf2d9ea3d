"""The texts that stand for a missing value."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from fecli.table import arrow
from fecli.table.arrow import Texts
from fecli.table.names import NameSet
from fecli.table.numbers import parse_numbers

_SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
_EVERYWHERE = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "\\N"]
_AMONG_NUMBERS = ["None", "-"]


class Markers:
    """The standard markers, less those that the user keeps as text."""

    def __init__(self, keep_text: Sequence[str]) -> None:
        among_text = [m for m in _EVERYWHERE + _SPREADSHEET_ERRORS if m not in keep_text]
        self.among_numbers = arrow.texts(
            among_text + [marker for marker in _AMONG_NUMBERS if marker not in keep_text]
        )
        self._among_text = arrow.texts(among_text)
        self._among_codes = arrow.texts([marker for marker in among_text if marker != "NA"])

    def among_text(self, na_is_value: bool) -> Texts:
        return self._among_codes if na_is_value else self._among_text

    def reads_na_as_code(self, distinct: Texts) -> bool:
        """Whether the values are mostly two-letter codes, among which NA is Namibia."""
        levels = distinct.filter(pc.invert(pc.is_in(distinct, value_set=self._among_text)))
        if len(levels) > 2 * 26**2:
            return False
        codes = sum(bool(re.fullmatch("[A-Z]{2}", level)) for level in levels.to_pylist())
        return codes >= 2 and codes >= 0.8 * len(levels)


class UserMarkers:
    """The markers of `--na`. They are blanked as the file is read, so they are written empty."""

    def __init__(self, items: Sequence[str], names: Sequence[str]) -> None:
        known = NameSet(names)
        self._everywhere: list[str] = []
        self._by_column: dict[str, list[str]] = {}
        for item in items:
            column, equals, marker = item.rpartition("=")
            if equals and column:
                self._by_column.setdefault(known.find(column, "--na"), []).append(marker.strip())
            else:
                self._everywhere.append(item.strip())

    def blank(self, name: str, cells: Texts) -> Texts:
        if not (markers := self._everywhere + self._by_column.get(name, [])):
            return cells
        spelled = arrow.texts(markers)
        marked = arrow.to_numpy(pc.is_in(pc.utf8_trim_whitespace(cells), value_set=spelled), bool)
        wanted = parse_numbers(spelled, arrow.texts([""])).values
        if wanted is not None and (values := parse_numbers(cells, spelled).values) is not None:
            marked = marked | np.isin(values, wanted)
        return arrow.blank(cells, marked) if marked.any() else cells
