"""Files of several blocks give what the csv module and `float` give."""

import csv
import math
import random

import pytest

from fecli.data import ReadOptions
from fecli.io import parts, streams, table
from fecli.io.csv import file as csv_file
from fecli.io.table import Table

ROWS = 5000
GAPS = ["", "NA", "?", " ", "-", "None", "-200", "-200.0"]
NUMBERS = {
    "whole": lambda draw: str(draw.randint(0, 99_999_999)),
    "short": lambda draw: f"{draw.uniform(-99, 99):.2f}",
    "long": lambda draw: repr(draw.gauss(0, 1) * 10 ** draw.randint(-8, 8)),
    "odd": lambda draw: draw.choice(["1", "2.", "-.5", "-0", "+5", " 7 ", "1e3", "0.0"]),
}


def columns_of(draw):
    def cells(spell, gaps):
        return [draw.choice(GAPS) if draw.random() < gaps else spell(draw) for _ in range(ROWS)]

    columns = {name: cells(spell, draw.choice([0, 0.001, 0.3])) for name, spell in NUMBERS.items()}
    words = draw.sample(["a", "é", "x y", "p,q", "p;q", "t\tu", 'say "x"', "l\nm", "y" * 300], 2)
    columns["words"] = draw.choices(words, k=ROWS)
    columns["codes"] = [*cells(NUMBERS["whole"], 0)[1:], "007"]
    return columns


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("sep", [",", ";", "\t"])
def test_numbers_are_read_and_other_cells_kept(fecli, tmp_path, monkeypatch, seed, end, sep):
    draw = random.Random(f"{seed}{end}{sep}")
    size = draw.choice([20_000, 150_000])
    monkeypatch.setattr(streams, "READ_BYTES", size)
    monkeypatch.setattr(csv_file, "block_bytes", lambda columns: size // 2)
    monkeypatch.setattr(table, "HOLD_BYTES", draw.choice([0, table.HOLD_BYTES]))
    monkeypatch.setattr(parts, "_CHEAP_BYTES", draw.choice([0, 1 << 23]))
    columns = columns_of(draw)
    saved = dict(columns)
    if sep == ";":
        saved["short"] = [cell.replace(".", ",") for cell in columns["short"]]
    with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
        rows = zip(*saved.values(), strict=True)
        csv.writer(file, delimiter=sep, lineterminator=end).writerows([saved, *rows])

    filled = fecli("impute in.csv --na=-200 -m constant --value 7.25 -c @number").cells
    assert filled == {
        name: ["7.25" if cell in GAPS else cell for cell in cells]
        for name, cells in columns.items()
    }
    rooted = fecli("transform in.csv --na=-200 -m sqrt -c whole").cells["whole"]
    assert [cell and float(cell) for cell in rooted] == [
        "" if cell in GAPS else math.sqrt(float(cell)) for cell in columns["whole"]
    ]


@pytest.mark.parametrize(("more", "wanted"), [("", ["2", "45"]), ("\n", ["2", "45"]), ("6", ["2"])])
def test_a_row_that_is_still_being_written_is_left_out(write, any_size, more, wanted):
    path = write("log.csv", "a,b\n1,2\n3,45")
    table = Table([str(path)], ReadOptions())
    with path.open("a") as file:
        file.write(more)
    assert [cell for chunk in table.chunks() for cell in chunk.cells["b"].to_pylist()] == wanted
