"""Blocks without quotes are read and written as stretches of bytes."""

import csv
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fecli.data import arrow
from fecli.data.read_options import ReadOptions
from fecli.errors import DataError
from fecli.io import parts
from fecli.io.csv.grid import Grid, Separators
from fecli.io.table import Table

CELLS = st.text("ab1 é", max_size=3)


@given(st.data(), st.integers(1, 4), st.sampled_from(["\n", "\r\n"]))
def test_spans_match_the_joined_cells(data, width, end):
    table = data.draw(st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1))
    text = "".join(",".join(row) + end for row in table).encode()
    separators = Separators.find(text, ",", width, len(table))
    grid = Grid(text, ",", {str(at): at for at in range(width)}, separators)
    assert [grid[str(at)].to_pylist() for at in range(width)] == [
        [cell or None for cell in column] for column in zip(*table, strict=True)
    ]
    rows = sorted(data.draw(st.sets(st.integers(0, len(table) - 1), min_size=1)))
    first = data.draw(st.integers(0, width - 1))
    wanted, edits = [list(table[row]) for row in rows], []
    for at in range(first, width):
        new = data.draw(st.dictionaries(st.integers(0, len(rows) - 1), CELLS))
        for rank, cell in new.items():
            wanted[rank][at] = cell
        ranks = sorted(new)
        edits += [(at, np.array(ranks), arrow.texts([new[r] for r in ranks]))] if new else []
    got = grid.span(first, width - 1, np.array(rows), edits).to_pylist()
    assert [line or "" for line in got] == [",".join(row[first:]) for row in wanted]


@pytest.mark.parametrize("text", [b"1,2,3\n4\n", b"1,2\n\n3,\n", b"1,2\r\n3,4\n", b"1,2\r3,4\r"])
def test_irregular_lines_make_no_grid(text):
    assert Separators.find(text, ",", 2, len(text.splitlines())) is None


@pytest.mark.parametrize("length", [252, 253, 254, 255, 65_532, 65_533, 65_534, 70_000])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_fences_fit_the_longest_row(length, end):
    cells = ["x", "y" * length, "zz", "w" * length]
    text = "".join(f"{cell},{end}" for cell in cells).encode()
    grid = Grid(text, ",", {"a": 0, "b": 1}, Separators.find(text, ",", 2, len(cells)))
    assert grid["a"].to_pylist() == cells
    assert grid["b"].null_count == len(cells)
    assert grid.cell_spans(["a", "b"], 4).lengths.tolist() == [
        list(map(len, cells)),
        [0] * len(cells),
    ]


def test_a_file_is_read_as_it_was_found(write, monkeypatch):
    monkeypatch.setattr(parts, "_CHEAP_BYTES", 0)
    path = write("log.csv", "a,b\n1,2\n")
    table = Table([str(path)], ReadOptions())
    assert sum(chunk.rows for chunk in table.chunks()) == 1
    with path.open("a") as log:
        log.write("3,4\n")
    assert sum(chunk.rows for chunk in table.chunks()) == 1
    write("new.csv", "a,b\n5,6\n").replace(path)
    with pytest.raises(DataError, match="changed while it was read"):
        list(table.chunks())


@pytest.mark.parametrize("text", ["x", "x,y", "x\ty"])
@pytest.mark.parametrize("output", ["out.csv", "out.tsv"])
def test_decimal_commas_become_points_and_other_commas_stay(fecli, write, text, output):
    path = write("in.csv", f"a;t;b;n\n1,5;{text};2,25;1\n;z;3,5;3\n")
    fecli(f"select -m drop -c n {path} -o {path.with_name(output)}")
    with path.with_name(output).open(newline="") as file:
        rows = list(csv.reader(file, delimiter="\t" if "tsv" in output else ","))
    assert rows == [["a", "t", "b"], ["1.5", text, "2.25"], ["", "z", "3.5"]]


@pytest.mark.parametrize("new", ["a,b\n1,234\n", "a,b\n1,2345678\n", "a,b\n1,2\n"])
def test_a_file_that_is_rewritten_in_place_is_refused(write, monkeypatch, new):
    monkeypatch.setattr(parts, "_CHEAP_BYTES", 0)
    path = write("in.csv", "a,b\n123,4\n")
    os.utime(path, (0, 0))
    table = Table([str(path)], ReadOptions())
    assert sum(chunk.rows for chunk in table.chunks()) == 1
    path.write_text(new)
    with pytest.raises(DataError, match="changed while it was read"):
        list(table.chunks())


def test_a_word_among_decimal_commas_keeps_its_comma(fecli, any_size):
    text = "a;b\n" + "1,5;1\n" * 60 + "see,the_note_on_this_row;1\n" * 2
    assert fecli("scale -c b", text).cells["a"] == ["1.5"] * 60 + ["see,the_note_on_this_row"] * 2
