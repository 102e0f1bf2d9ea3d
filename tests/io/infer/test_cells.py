"""Markers, spellings of numbers and kinds of column."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fecli.data.batch import Batch
from fecli.data.read_options import ReadOptions
from fecli.errors import DataError
from fecli.io.columns import ColumnReader, formats_from_flags
from fecli.io.table import Table

GAP = np.nan


@pytest.fixture
def column(write, any_size):
    """The batch of a file whose column x has these cells."""

    def read(cells, sep=",", **flags):
        rows = [f'{index}{sep}"{cell}"\n' for index, cell in enumerate(cells)]
        options = ReadOptions(**flags)
        table = Table([str(write("in.csv", f"row{sep}x\n" + "".join(rows)))], options)
        formats = formats_from_flags(table.names, options)
        return Batch.of(ColumnReader(table, options, formats), table.names)

    return read


@pytest.mark.parametrize(
    "marker",
    [
        *["", " ", "\xa0", "\u3000", "?", " ?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL"],
        *["\\N", "#N/A", "#DIV/0!", "None", "-", "inf", "-Infinity"],
        *[".", " .", "<NA>", "-nan", "-NaN", "NAN", "-nan(ind)", "1.#QNAN"],
    ],
)
def test_markers_among_numbers(column, marker):
    assert_array_equal(column([1, marker, 3]).numbers("x"), [1, GAP, 3])


def test_markers_among_text(column):
    assert column(["None", "-", "NA", "?", "Brick"]).categories("x").names == ["-", "Brick", "None"]
    assert column(["NA", "FR", "DE", ""]).categories("x").names == ["DE", "FR", "NA"]
    assert column(["NA", "FR", "DE"], text=["x"]).categories("x").names == ["DE", "FR", "NA"]
    assert column(["NA", "FR", ""]).categories("x").names == ["FR"]
    assert column(["NA", "?", "x"], keep_text=["?"]).categories("x").names == ["?", "x"]
    assert column(["Nan", "nan", "NAN"]).categories("x").names == ["NAN", "Nan"]


def test_spellings_of_numbers(column):
    cells = ["1e3", " 12 ", "+5", "1,234.5", "１２", "$1,200", "12", "−3", "1,234", "-$2"]
    assert_array_equal(column(cells).numbers("x"), [1e3, 12, 5, 1234.5, 12, 1200, 12, -3, 1234, -2])


@pytest.mark.parametrize("odd", ["007", "9007199254740993", "12345678901234567890"])
def test_one_code_makes_text(column, odd):
    assert column([*range(30), odd]).kind("x") == "text"


def test_nearly_numeric(column, fecli):
    assert column([*range(9), "0x10"]).kind("x") == "mixed"
    assert column([*range(8), "oops"]).kind("x") == "text"
    text = "a,b\n" + "1,2\n3,4\n" * 10 + "5,oops\n"
    message = "line 22, column 'b': 'oops' is not a number. If it means missing, add --na oops"
    for flags, code in [("", 0), ("-c b", 1), ("-t b", 1), ("--number b", 1)]:
        assert message in fecli(f"scale {flags}", text, code).err
    assert fecli("scale --na oops", text).cells["b"][-1] == ""


def test_numbers_with_units_get_a_message(fecli):
    text = "a,b,c\n1,12 kg,3G\n2,7.5 kg,4G\n3,9 kg,4G\n"
    warning = fecli("scale", text).err
    assert "line 2, column 'b'" in warning
    assert "unit 'kg'" in warning
    assert "'c'" not in warning
    assert "unit 'kg'" in fecli("scale -c b", text, 1).err


def test_categories_that_look_alike(column):
    assert column([" é", "e\u0301 ", "é"]).categories("x").names == ["é"]
    assert column(["1", "1.0", "2"]).categories("x").names == ["1", "2"]
    batch = column(["red", "Red", "blue"])
    assert len(batch.categories("x").names) == 3
    assert "'Red', 'red'" in batch.source.warnings[0]


def test_na_matches_numbers_by_value_and_is_written_empty(copy, any_size):
    text = "a;b;c\n-200;-200,0;k.A.\n1;2,5;1,5\n -2e2;9;9\n007;7,0;k.A.\n"
    assert copy(text, "--na=-200,k.A.,b=9,7").out == 'a,b,c\n,,\n1,"2,5","1,5"\n,,9\n007,,\n'


@pytest.mark.parametrize(
    ("cells", "flags", "numbers"),
    [
        (["12,5", "3", "NA", "-0,25"], {}, [12.5, 3, GAP, -0.25]),
        (["1.234", "7", "1.234,5", "1 234,5", "1\xa0234,5"], {}, [1234, 7, *[1234.5] * 3]),
        (["1,234", "2,345", "1", "2", "0,5"], {}, [1.234, 2.345, 1, 2, 0.5]),
        (["1,234", "1", "2", "3", "1.5"], {}, [1234, 1, 2, 3, 1.5]),
        (["1,234", "1,234,567"], {}, [1234, 1234567]),
        (["$1,200", "$900"], {}, [1200, 900]),
        (["12,5 %", "3,5 %"], {}, [12.5, 3.5]),
        (["(12,5)", "1.234,5- €", "3 €"], {}, [-12.5, -1234.5, 3]),
        (["1.234", "5.000"], {}, [1.234, 5]),
        (["1.234", "5.000"], {"decimal": ","}, [1234, 5000]),
        (["1.234", "5.5"], {"decimal": ","}, [1.234, 5.5]),
        (["1.234", "5.000"], {"thousands": "."}, [1234, 5000]),
        (["1,234", "5"], {"decimal": ","}, [1.234, 5]),
        (["1,234", "5"], {"decimal": "."}, [1234, 5]),
        (["1,234", "5"], {"thousands": ","}, [1234, 5]),
        (["1_234.5", "5"], {"thousands": "_"}, [1234.5, 5]),
    ],
)
def test_decimal_marks(column, cells, flags, numbers):
    assert_array_equal(column(cells, ";", **flags).numbers("x"), numbers)


@pytest.mark.parametrize(
    ("cells", "sep"), [(["1,234", "5"], ";"), (["1,5", "2.5"], ";"), (["12,5", "3"], ",")]
)
def test_an_unsettled_comma_names_the_flag(column, cells, sep):
    with pytest.raises(DataError, match=r"line 2, column 'x'.*--decimal"):
        column(cells, sep).numbers("x")
    assert column(cells, sep, decimal=",").kind("x") == "number"


def test_an_unsettled_column_passes_through_if_it_is_not_used(fecli):
    assert fecli("scale -c a", "a;b\n1;1,234\n2;5\n").cells["b"] == ["1,234", "5"]
    assert "--decimal" in fecli("scale", "a\n1,234\n5\n", 1).err


def test_other_columns_settle_a_comma(fecli):
    assert fecli("impute", "a;b\n1,234;0,5\n").cells["a"] == ["1.234"]
    assert fecli("impute", "a\tb\n1,234\t0.5\n\t1\n").cells["a"] == ["1,234", "1234"]


def test_text_with_commas_is_not_rewritten(copy, any_size):
    text = "a;b;c;d\n1,2;1,2;1,2;192.168.100.200\n" + "x;3;3;192.168.100.201\n" * 3
    text += "x;007;3;192.168.100.202\n"
    for flags in ("", "--decimal ,"):
        assert copy(text, f"--text c {flags}").rows[1] == ["1,2"] * 3 + ["192.168.100.200"]


def test_points_beside_decimal_commas_stop(fecli):
    text = "a;b\n1,5;950\n2,5;5.000\n3,5;12.000\n"
    assert "line 3, column 'b'" in fecli("scale", text, 1).err
    assert fecli("impute --decimal ,", text).cells["b"] == ["950", "5000", "12000"]
    assert fecli("scale -c a", text).cells["b"] == ["950", "5.000", "12.000"]
    fecli("scale --save recipe.json", "a,b\n1.5,5000\n2.5,12000\n")
    assert "--decimal" in fecli("apply --recipe recipe.json", "a;b\n1,5;5.000\n", 1).err
    assert fecli("scale -m minmax --save r.json", "a;b\n1,5;0.5\n2,5;1.500\n").err == ""
    assert fecli("apply --recipe r.json", "a;b\n1,5;1.500\n").cells["b"] == ["1"]


@pytest.mark.parametrize(("cell", "value"), [("1,234", "1.234"), ("1.234", "1234")])
def test_the_recipe_settles_a_file_of_one_row(fecli, cell, value):
    fecli("impute --save recipe.json", "a;b\n1,5;1\n2.000,5;2\n")
    assert fecli("apply --recipe recipe.json", f"a;b\n{cell};1\n").cells["a"] == [value]
    assert fecli("apply --recipe recipe.json", "a,b\n1.234,1\n").cells["a"] == ["1.234"]


def test_a_sample_is_read_as_the_whole_was(write, any_size):
    rows = ["1,NA,1\n", "2,FR,2\n", "007,DE,3\n", *["4,FR,4\n"] * 9, "5,FR,oops\n"]
    table = Table([str(write("in.csv", "a,b,c\n" + "".join(rows)))], ReadOptions())
    whole = ColumnReader(table, table.options, {})
    whole.decide(table.names)
    batch = Batch.of(whole.sample(table.gather(np.array([0, 3]))), table.names)
    assert [batch.kind(name) for name in "abc"] == ["text", "text", "mixed"]
    assert batch.categories("b").names == ["FR", "NA"]
    assert "line 5," in batch.place(1, "a")
    assert "line 14," in batch.why_not_numbers("c")


def test_words_at_the_top_do_not_decide_a_kind(column):
    assert column(["x" * 400] * 3 + list(range(40))).kind("x") == "mixed"
    assert column(["x"] * 50 + list(range(40))).kind("x") == "mixed"
    assert column([f"x{n}" for n in range(20)] + list(range(40))).kind("x") == "text"
