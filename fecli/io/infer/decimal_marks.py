"""Decimal commas and marks between thousands: found per file and column, and made standard."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from fecli.arrays import Mask
from fecli.data import ColumnFormat, ReadOptions, arrow
from fecli.data.arrow import Texts
from fecli.io.chunk import UNSETTLED, Chunk, RawCells
from fecli.io.infer.numbers import NEARLY_ALL, SPACES, number_pattern, parse_numbers
from fecli.parallel import ordered_map

_GLANCE = 256  # cells enough to see how a column of clean numbers is written
_PLAINLY_DECIMAL = r"^-?\d+,(\d\d?|\d{4,})$"
_ADDRESS = r"^((25[0-5]|2[0-4]\d|1?\d\d?)\.){3}(25[0-5]|2[0-4]\d|1?\d\d?)$"


@dataclass(frozen=True)
class DecimalMarks:
    decimal: str
    thousands: str  # any of these
    is_clean: bool = False  # the column's commas are all decimal, and it has no other mark

    def fits(self, cells: Texts) -> Mask:
        return arrow.matches(cells, number_pattern(self.decimal, self.thousands))

    def standard(self, cells: Texts) -> Texts:
        """The numbers with a decimal point and no thousands marks; the other cells as they are."""
        if self.is_clean:
            return arrow.swap_byte(cells, ",", ".")
        bare = cells
        for mark in self.thousands:
            if mark not in SPACES and arrow.has_any(cells, mark):
                bare = pc.replace_substring(bare, mark, "")
        if arrow.has_any(cells, SPACES):
            bare = pc.replace_substring_regex(bare, rf"(\d)[{SPACES}](\d)", r"\1\2")
        pointed = arrow.swap_byte(bare, ",", ".")
        return pc.if_else(arrow.from_numpy(self.fits(cells)), pointed, cells)


@dataclass
class FileMarks:
    """What a survey found in one file."""

    marks: dict[str, str] = field(default_factory=dict)  # a column's decimal mark, or UNSETTLED
    rewritten: dict[str, DecimalMarks] = field(default_factory=dict)
    kept: dict[str, DecimalMarks] = field(default_factory=dict)  # read so, but not rewritten
    has_points: bool = False  # some column has a decimal point

    def with_commas(self) -> list[str]:
        return [name for name, marks in self.rewritten.items() if marks.decimal == ","]

    def keep_text(self, excluded: Iterable[str], unused: Iterable[str]) -> None:
        """Unused columns are rewritten only if the file as a whole has decimal commas."""
        for name in {*excluded, *(unused if self.has_points else ())} & self.rewritten.keys():
            self.kept[name] = self.rewritten.pop(name)

    def standard(self, chunk: Chunk) -> Chunk:
        """The chunk with its numbers as standard CSV has them."""
        typed = {name: each for name, each in chunk.typed.items() if name not in self.rewritten}
        cells, kept = self._standard(chunk.cells), {n: m.standard for n, m in self.kept.items()}
        return replace(chunk, cells=cells, typed=typed, marks=self.marks, to_points=kept)

    def _standard(self, cells: Mapping[str, Texts]) -> Mapping[str, Texts]:
        if not self.rewritten:
            return cells
        is_clean = all(notation.is_clean for notation in self.rewritten.values())
        if is_clean and isinstance(cells, RawCells) and (grid := cells.with_points(self.rewritten)):
            return grid
        return {
            name: self.rewritten[name].standard(each) if name in self.rewritten else each
            for name, each in cells.items()
        }


class MarkSurvey:
    """Reads a file once to count, in each column with such marks, the cells that tell.

    Of its `numbers`, `marked` have a comma or the user's own mark, and `grouped` are like 5.000.
    `comma` and `point` can be read with only that decimal mark, as 12,5 and 1,234.5 can.
    """

    def __init__(
        self,
        options: ReadOptions,
        formats: Mapping[str, ColumnFormat],
        markers: Callable[[str], Texts],
        trusts_points: bool = False,
    ) -> None:
        thousands = options.thousands or ""
        self._given = options.decimal or {".": ",", ",": "."}.get(thousands)
        self._own_mark = thousands.strip(f".,{SPACES}")
        self._comma = DecimalMarks(",", f".{SPACES}{self._own_mark}")
        self._point = DecimalMarks(".", f",{SPACES}{self._own_mark}")
        self._formats = formats
        self._markers = markers
        self._trusts_points = trusts_points

    def of(
        self,
        chunks: Callable[[Sequence[str]], Iterator[Chunk]],
        names: Sequence[str],
        commas_are_likely: bool,
    ) -> FileMarks:
        if not (commas_are_likely and self._given != ".") and not self._is_asked():
            names = [name for name in names if self._learned(name) == "," and not self._given]
        names = [n for n in names if n not in self._formats or self._formats[n].kind != "text"]
        if not names:
            return FileMarks()
        counts, total = self._count(chunks(names), names, every=False)
        # A column that has such marks in only some chunks is decided on the others too.
        marked = [n for n in names if self._needs_choice(n, counts[n], commas_are_likely)]
        if patchy := [name for name in marked if counts[name]["chunks"] < total]:
            counts |= self._count(chunks(patchy), patchy, every=True)[0]
        numeric = {name: each for name, each in counts.items() if self._is_numeric(name, each)}
        found = self._decide(numeric, [name for name in marked if name in numeric])
        if counts[names[0]]["pauses"]:
            # Only a live pipe's first rows were seen, so later ones may have any mark of the file.
            may_have_commas = self._given or (commas_are_likely and not found.has_points)
            expected = filter(self._expects_comma, numeric) if may_have_commas else ()
            found.rewritten |= dict.fromkeys([*expected, *found.with_commas()], self._comma)
            found.marks |= dict.fromkeys(found.with_commas(), ",")
        return found

    def _is_asked(self) -> bool:
        return self._given == "," or bool(self._own_mark)

    def _learned(self, name: str) -> str | None:
        return self._formats[name].decimal if name in self._formats else None

    def _expects_comma(self, name: str) -> bool:
        return (self._given or self._learned(name)) == ","

    def _needs_choice(self, name: str, count: Counter[str], commas_are_likely: bool) -> bool:
        may_group = self._expects_comma(name) and (commas_are_likely or self._given is not None)
        return bool(count["marked"]) or (may_group and _is_grouped(count))

    def _is_numeric(self, name: str, count: Counter[str]) -> bool:
        numbers = count["numbers"]
        is_mostly = numbers >= NEARLY_ALL * (numbers + count["words"]) and not count["codes"]
        return is_mostly or name in self._formats

    def _count(
        self, chunks: Iterator[Chunk], names: Sequence[str], every: bool
    ) -> tuple[dict[str, Counter[str]], int]:
        counts: dict[str, Counter[str]] = {name: Counter() for name in names}
        total = 0
        for found in ordered_map(partial(self._count_chunk, names, every), chunks):
            total += 1
            for name, count in found.items():
                counts[name].update(count)
        return counts, total

    def _count_chunk(
        self, names: Sequence[str], every: bool, chunk: Chunk
    ) -> dict[str, Counter[str]]:
        found: dict[str, Counter[str]] = {}
        for name in names:
            cells, marks = chunk.cells[name], "," + self._own_mark + "." * self._expects_comma(name)
            if every or arrow.has_any(cells, marks):
                found[name] = self._count_cells(cells, self._markers(name)) + Counter(chunks=1)
            elif not chunk.start and arrow.has_any(head := cells.slice(0, _GLANCE), "."):
                found[name] = self._classify(head, self._markers(name))
        if chunk.pauses:
            found = {name: found.get(name, Counter()) + Counter(pauses=1) for name in names}
        return found

    def _count_cells(self, cells: Texts, markers: Texts) -> Counter[str]:
        has_marks = arrow.has_any(cells, f".{SPACES}{self._own_mark}")
        if not has_marks and (counts := self._count_at_a_glance(cells, markers)) is not None:
            return counts
        return self._classify(cells, markers) + Counter(irregular=1)

    def _count_at_a_glance(self, cells: Texts, markers: Texts) -> Counter[str] | None:
        """For cells with no mark but commas: None if the first do not tell what those are."""
        parsed = parse_numbers(arrow.swap_byte(cells, ",", "."), markers)
        counts = Counter(numbers=parsed.numbers, words=parsed.words, codes=parsed.has_code)
        if parsed.words:  # whose commas must stay
            return None if parsed.numbers else counts + Counter(irregular=1)
        head = cells.slice(0, _GLANCE)
        if arrow.matches(head, _PLAINLY_DECIMAL).any():
            return counts + Counter(comma=1, marked=1)
        glance = self._classify(head, markers)
        if glance["comma"] or not arrow.has_any(cells, ","):
            return counts + Counter(comma=glance["comma"], marked=glance["marked"])
        return None

    def _classify(self, cells: Texts, markers: Texts) -> Counter[str]:
        cells = pc.utf8_trim_whitespace(cells.drop_null())
        cells = cells.filter(pc.invert(pc.is_in(cells, value_set=markers)))
        comma, point = self._comma.fits(cells), self._point.fits(cells)
        numbers = cells.filter(arrow.from_numpy(comma | point))
        comma, point = comma[comma | point], point[comma | point]
        marked = arrow.matches(numbers, f"[,{re.escape(self._own_mark)}]")
        # $1,200 is a thousand and more.
        comma &= ~(point & arrow.matches(numbers, r"^[-+(]?[$£¥].*[.,]"))
        grouped = comma & ~marked & arrow.matches(numbers, r"\.")
        found = {
            "comma": comma & ~point & marked,
            "point": point & ~comma,
            "marked": marked,
            "grouped": grouped,
            "addresses": arrow.matches(numbers.filter(arrow.from_numpy(grouped)), _ADDRESS),
            "codes": arrow.matches(numbers, r"^0\d+$"),
        }
        counts = Counter({key: int(np.count_nonzero(mask)) for key, mask in found.items()})
        return counts + Counter(numbers=len(numbers), words=len(cells) - len(numbers))

    def _decide(self, counts: Mapping[str, Counter[str]], names: list[str]) -> FileMarks:
        in_file = "".join({mark for count in counts.values() for mark in _told(count)})
        found = FileMarks(has_points="." in in_file)
        for name in names:
            count = counts[name]
            mark = self._given or _told(count) or self._learned(name) or in_file
            if self._own_mark and not mark:
                mark = "."
            found.marks[name] = mark if len(mark) == 1 else UNSETTLED
            if mark == ",":
                found.rewritten[name] = DecimalMarks(
                    ",", self._comma.thousands, not count["irregular"]
                )
            elif mark == "." and self._own_mark:
                found.rewritten[name] = self._point
        if "," in in_file and not self._given and not self._trusts_points:
            for name in counts.keys() - names:
                if counts[name]["point"]:
                    found.marks[name] = "."  # so that the recipe settles a lone 5.125
                elif _is_grouped(counts[name]) and self._learned(name) != ".":
                    found.marks[name] = UNSETTLED
        return found


def _told(count: Counter[str]) -> str:
    """The decimal marks that some cell insists on: none, one or both."""
    return "," * bool(count["comma"]) + "." * bool(count["point"])


def _is_grouped(count: Counter[str]) -> bool:
    """Whether every point could part thousands, in cells that are not all IP addresses."""
    return count["grouped"] > count["addresses"] and not count["point"]
