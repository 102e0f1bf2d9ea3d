import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from fecli.io import workbook

ROWS = [["n", "code"], [1, "007"], [2.5, "012"], [None, "x"]]


@pytest.fixture
def book(tmp_path):
    def save(**sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for name, rows in sheets.items():
            sheet = made.create_sheet(name)
            for row in rows:
                sheet.append(row)
        made.save(tmp_path / "in.xlsx")
        return tmp_path / "in.xlsx"

    return save


def test_titles_and_types(copy, book):
    rows = [
        ["n", "code", "day", "when", "clock", "took", "ok"],
        [
            0.1,
            "007",
            date(2024, 1, 31),
            datetime(2024, 1, 31),
            time(5, 40),
            timedelta(hours=30),
            True,
        ],
        [1234567890123, 'a,"\n', date(2024, 2, 1), datetime(2024, 2, 1, 9, 30), None, None, False],
    ]
    path = book(Data=[["Report for January"], [], *([None, *row] for row in rows)], Empty=[])
    expected = [
        rows[0],
        ["0.1", "007", "2024-01-31", "2024-01-31 00:00:00", "05:40:00", "30:00:00", "TRUE"],
        ["1234567890123", 'a,"\n', "2024-02-01", "2024-02-01 09:30:00", "", "", "FALSE"],
    ]
    assert copy(flags="in.xlsx").rows == copy(path.read_bytes()).rows == expected


def test_numbers_need_no_decimal_mark(fecli, book):
    book(Data=[["a", "b"], [1.234, "2,5"], [5.678, "3,5"]])
    assert fecli("impute in.xlsx --decimal ,").cells == {
        "a": ["1.234", "5.678"],
        "b": ["2.5", "3.5"],
    }


def test_sheets(fecli, book):
    book(Notes=[["Read me"]], Data=ROWS)
    assert "'Notes', 'Data'. Choose one with --sheet" in fecli("impute in.xlsx", code=2).err
    assert "no sheet 'x'" in fecli("impute in.xlsx --sheet x", code=2).err
    filled = fecli("impute in.xlsx --sheet data --save r.json")
    assert filled.cells == {"n": ["1", "2.5", "1.75"], "code": ["007", "012", "x"]}
    assert fecli("impute in.xlsx --sheet 2").out == filled.out
    assert fecli("apply in.xlsx --recipe r.json").out == filled.out
    book(February=ROWS)
    assert fecli("apply in.xlsx --recipe r.json").out == filled.out


def test_an_error_names_the_row(fecli, book):
    book(Data=[[], [], *ROWS])
    assert "sheet 'Data' line 6, column 'code'" in fecli("scale in.xlsx --number code", code=1).err


def test_limits(copy, book, monkeypatch):
    made = openpyxl.load_workbook(path := book(Data=ROWS))
    made.active["XFD1048576"].number_format = "0.0"
    made.save(path)
    assert len(copy(flags="in.xlsx").rows) == 4
    made.active["XFD1048576"] = 1
    made.save(path)
    assert "1,048,576 rows and 16,384 columns; the limit" in copy(flags="in.xlsx", code=1).err
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1 << 20)
    book(Data=[["a"], *[["x" * 30_000]] * 40])
    assert "over 1 MB when unpacked" in copy(flags="in.xlsx", code=1).err


def test_a_zip_file_that_is_no_workbook(copy, tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("in.csv", "a\n1\n")
    assert "Unzip it" in copy(flags="in.zip", code=1).err


def test_an_empty_row_is_no_data(copy, book):
    book(Data=[*ROWS[:2], [], *ROWS[2:]])
    assert copy(flags="in.xlsx").cells["code"] == ["007", "012", "x"]
