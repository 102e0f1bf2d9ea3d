"""One sheet of an .xlsx workbook. It becomes CSV text, whose reader finds its titles and header."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import partial
from typing import IO, Any

from msgspec.structs import replace
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fecli.data import NameSet, ReadOptions, Schema
from fecli.errors import DataError, UsageError, listing, quote
from fecli.io.csv.file import CsvFile
from fecli.io.streams import READ_BYTES, Stream

MAX_UNPACKED_BYTES = 256 << 20
MAX_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb""" r=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>(?!</)""")
_NUMBERED_ROW = re.compile(rb"""<row r=["'](\d{1,10})""")
_SHARED_CELL = re.compile(rb""" t=["']s["'][^<>]*>\s*<[\w:]*v>(\d{1,10})""")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")


class WorkbookFile(CsvFile):
    def __init__(self, stream: Stream, options: ReadOptions, schema: Schema) -> None:
        try:
            book = _open(stream)
            self._sheet, sheet = _choose_sheet(book, stream.name, options.sheet, schema.sheet)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, CalamineError) as error:
            raise DataError(
                f"{stream.name} cannot be read as a workbook ({error}). Save it again as .xlsx."
            ) from None
        has_commas = options.decimal == "," or options.thousands == "."
        text = _Text(f"{stream.name} sheet {quote(self._sheet)}", _as_csv(sheet, has_commas))
        super().__init__(text, replace(options, sep=",", quote="double", encoding="utf-8"), schema)

    def read_as(self) -> dict[str, Any]:
        found = {key: value for key, value in super().read_as().items() if key != "sep"}
        return {"format": "xlsx", "sheet": self._sheet, **found}


class _Text(Stream):
    """Text that is in memory."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self._data, self._pipe = name, data, None

    @property
    def size(self) -> int:
        return len(self._data)

    @property
    def is_plain(self) -> bool:
        return True

    def blocks(self, last: bool = False) -> Iterator[bytes]:
        return (self._data[at : at + READ_BYTES] for at in range(0, self.size, READ_BYTES))


def _open(stream: Stream) -> CalamineWorkbook:
    packed = io.BytesIO()
    for block in stream.blocks(last=True):
        packed.write(block)
        _refuse_size(packed.tell(), stream.name)
    with zipfile.ZipFile(packed) as archive:
        if not any("workbook." in name for name in archive.namelist()):
            raise DataError(
                f"{stream.name} is not CSV text but a ZIP file that is no Excel workbook. Unzip it."
            )
        _check_limits(archive, stream.name)
    packed.seek(0)
    return CalamineWorkbook.from_filelike(packed)


def _refuse_size(size: int, file: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise DataError(
            f"{file} is over {MAX_UNPACKED_BYTES >> 20} MB when unpacked, which is the limit for "
            "a workbook. Save the sheet as CSV."
        )


def _check_limits(archive: zipfile.ZipFile, file: str) -> None:
    """The reader holds a sheet's whole rectangle, and copies a shared text into each of its cells.

    If that does not fit it ends the process, so both are measured first.
    """
    members = archive.infolist()
    _refuse_size(sum(member.file_size for member in members), file)
    shared = [
        len(text)
        for member in members
        if member.filename.lower().endswith("sharedstrings.xml")
        for text in _SHARED_TEXT.split(archive.read(member))[1:]
    ]
    for member in members:
        height = width = text_bytes = 0
        with archive.open(member) as part:
            for xml in _pieces(part):
                if cells := _FILLED_CELL.findall(xml):
                    letters, rows = map(set, zip(*cells, strict=True))
                    width, height = max(width, *map(_column, letters)), max(height, *map(int, rows))
                elif b"</v>" in xml or b"</is>" in xml:  # the cells need not say where they are
                    width = max(width, *(row.count(b"<c") for row in xml.split(b"<row")))
                    numbered = map(int, _NUMBERED_ROW.findall(xml))
                    height = max([height + xml.count(b"<row"), *numbered])
                used = map(int, _SHARED_CELL.findall(xml))
                text_bytes += sum(shared[at] for at in used if at < len(shared))
                _refuse_size(text_bytes, file)
                if height * width > MAX_CELLS:
                    raise DataError(
                        f"{file} has a sheet that spans {height:,} rows and {width:,} columns; the "
                        f"limit is {MAX_CELLS:,} cells. Clear its stray cells, or save it as CSV."
                    )


def _pieces(part: IO[bytes]) -> Iterator[bytes]:
    """Pieces that overlap a little, so that every cell is whole in one of them."""
    tail = b""
    while piece := part.read(1 << 20):
        yield tail + piece
        tail = piece[-256:]


def _column(letters: bytes) -> int:
    return sum((code - 64) * 26**at for at, code in enumerate(letters.upper()[::-1]))


def _choose_sheet(
    book: CalamineWorkbook, file: str, wanted: str | None, learned: str | None
) -> tuple[str, Any]:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    by_position = {str(at): name for at, name in enumerate(names, 1)}

    def find(typed: str) -> str | None:
        return NameSet(names).match(typed) or by_position.get(typed)

    if (wanted := wanted or (learned and find(learned))) is None:
        shown = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        if len(shown) > 1:
            shown = [name for name in shown if load(name).start] or shown[:1]
        if len(shown) != 1:
            raise UsageError(
                f"{file} has data in the sheets {listing(shown or names, limit=50)}. "
                "Choose one with --sheet."
            )
        wanted = shown[0]
    if (name := find(wanted)) is None:
        raise UsageError(
            f"--sheet: {file} has no sheet {quote(wanted)}. It has {listing(names, limit=50)}."
        )
    return name, load(name)


def _as_csv(sheet: Any, has_commas: bool) -> bytes:
    """A line for each of the sheet's rows, from its first column that has anything."""
    rows = sheet.to_python(preserve_errors=True)
    mark = "," if has_commas else "."
    columns = [_spell_column(cells, mark) for cells in zip(*rows, strict=True)]
    text = io.StringIO()
    text.write("\r\n" * (sheet.start[0] if rows else 0))
    csv.writer(text).writerows(row if any(row) else () for row in zip(*columns, strict=True))
    return text.getvalue().encode()


def _spell_column(cells: tuple[Any, ...], mark: str) -> list[str]:
    # The reader gives a date for a time at midnight.
    midnight = " 00:00:00" if datetime in set(map(type, cells)) else ""

    def spell(cell: Any) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", mark)
        if isinstance(cell, CellError):
            return cell.value
        if isinstance(cell, bool):
            return "TRUE" if cell else "FALSE"
        if isinstance(cell, timedelta):
            hours, rest = divmod(abs(cell), timedelta(hours=1))
            return f"{'-' * (cell.days < 0)}{hours}{str(rest)[1:]}"
        return f"{cell}{midnight}" if type(cell) is date else str(cell)

    return [cell if type(cell) is str else spell(cell) for cell in cells]
