"""The texts that stand for a missing value."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pyarrow.compute as pc

from fecli.arrays import Mask
from fecli.data import NameSet, ReadOptions, arrow
from fecli.data.arrow import Texts
from fecli.io.infer.numbers import parse_numbers

_SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
_SPREADSHEET_ERRORS += ["#SPILL!", "#CALC!", "#ERROR!", "#NV", "#WERT!"]
_EVERYWHERE = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "\\N"]
_AMONG_NUMBERS = ["None", "-", ".", "<NA>", "NAN", "-nan", "-NaN", "-NAN", "+nan"]
_AMONG_NUMBERS += ["nan(ind)", "-nan(ind)", "1.#QNAN", "-1.#QNAN", "1.#IND", "-1.#IND"]  # Windows
INFINITE = ["inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity"]
MOST_CODES = 2 * 26**2  # a column with more categories is not one of two-letter codes


def given_markers(options: ReadOptions) -> list[str]:
    """The markers of --na, for whichever column."""
    return [item.rpartition("=")[2].strip() for item in options.na]


def missing_texts(options: ReadOptions) -> set[str]:
    """Every text that may mean missing among numbers, in one column or another."""
    standard = _EVERYWHERE + _SPREADSHEET_ERRORS + _AMONG_NUMBERS + INFINITE
    return {*standard, *given_markers(options)}


def markers_by_column(items: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
    """The markers that the items of --na give to each column that has any."""
    known = NameSet(names)
    found: dict[str, list[str]] = {}
    for item in items:
        column, _, marker = item.rpartition("=")
        for name in [known.find(column, "--na")] if column else names:
            found.setdefault(name, []).append((marker if column else item).strip())
    return found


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
        categories = distinct.filter(pc.invert(pc.is_in(distinct, value_set=self._among_text)))
        if len(categories) > MOST_CODES:
            return False
        codes = sum(bool(re.fullmatch("[A-Z]{2}", category)) for category in categories.to_pylist())
        return codes >= 2 and codes >= 0.8 * len(categories)


class UserMarkers:
    """The markers of `--na`. They are blanked as the file is read, so they are written empty."""

    def __init__(self, by_column: Mapping[str, Sequence[str]], keep_text: Sequence[str]) -> None:
        standard = Markers(keep_text).among_numbers
        make = cache(lambda markers: _Matcher(markers, standard))
        self._matchers = {name: make(tuple(each)) for name, each in by_column.items() if each}
        self._standard = standard

    def __bool__(self) -> bool:
        return bool(self._matchers)

    def __contains__(self, name: str) -> bool:
        return name in self._matchers

    def among_numbers(self, name: str) -> Texts:
        """The standard markers and the user's."""
        return self._matchers[name].with_standard if name in self._matchers else self._standard

    def find(self, name: str, cells: Texts) -> Mask | None:
        """The cells that are marked, if any is."""
        return self._matchers[name].find(cells) if name in self._matchers else None


class _Matcher:
    """Looks closely only at the cells that start as a marker could."""

    def __init__(self, markers: Sequence[str], standard: Texts) -> None:
        self._texts = arrow.texts(markers)
        self.with_standard = arrow.texts([*markers, *standard.to_pylist()])
        # The cells have a decimal point by now, but a marker may still have its comma.
        pointed = [re.sub(r"^([-+]?\d+),(\d{1,2})$", r"\1.\2", marker) for marker in markers]
        values = parse_numbers(arrow.texts(pointed), arrow.texts([""])).values
        self._values = np.empty(0) if values is None else values[~np.isnan(values)]
        starts = {marker.encode(errors="surrogateescape")[:1] for marker in markers}
        for value in self._values:
            starts.add(b"-$(" if value < 0 else b"+.$0%c" % (b"%e" % value)[0] + b"-" * (not value))
        self._starts = arrow.byte_set(b" \t" + b"".join(starts) + bytes(range(0xC2, 0xF0)))

    def find(self, cells: Texts) -> Mask | None:
        suspects = self._starts.take(arrow.first_bytes(cells))
        if not len(rows := np.flatnonzero(suspects)):
            return None
        texts = pc.utf8_trim_whitespace(arrow.pick(cells, rows))
        marked = arrow.is_among(texts, self._texts)
        if len(self._values) and not marked.all():
            parsed = parse_numbers(texts, self.with_standard)
            if parsed.values is not None:
                equal = np.isin(parsed.values, self._values)
                # 007 is a code, not the number 7.
                codes = parsed.has_code and arrow.matches(texts, r"^(0\d+|\d{17,})$")
                marked = marked | (equal > codes)
        suspects[rows] = marked
        return suspects if marked.any() else None
