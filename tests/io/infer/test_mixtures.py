"""Numbers beside words, other units and other decimal marks."""

import json
import zlib

import msgspec
import pytest


def table(cells, sep=","):
    return f"x{sep}y\n" + "".join(f'"{cell}"{sep}{at % 2}\n' for at, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("(50)", -50), ("(1,200.00)", -1200), ("50-", -50), ("1,200.5-", -1200.5)],
        *[("($1,200)", -1200), ("$ (0.5)", -0.5), ("(12%)", -12)],
    ],
)
def test_negative_numbers_as_accountants_write_them(fecli, cell, value):
    filled = fecli("impute -m mean -c x", table([cell, ""])).cells["x"]
    assert (filled[0], float(filled[1])) == (cell, value)


@pytest.mark.parametrize("cell", ["(020)", "(5", "5)", "(-5)", "-5-", "1-2", "()"])
def test_other_brackets_and_dashes_are_text(fecli, cell):
    fecli("scale -c x", table([cell, 1]), 1)


@pytest.mark.parametrize("every", [1000, 8])
@pytest.mark.parametrize(
    "command", ["scale", "encode", "scale -c @number", "evaluate -t y --model logistic"]
)
def test_a_few_words_among_many_numbers_stop(fecli, command, every):
    cells = [at * 7 % 61 if at % every else "unknown" for at in range(1, 1001)]
    error = fecli(command, table(cells), 1).err
    assert all(flag in error for flag in ("--na unknown", "--text x", "--exclude x"))


def test_each_flag_settles_them_and_profile_reports_them(fecli, write):
    text = table([at * 7 % 61 if at % 8 else "unknown" for at in range(200)])
    for flags in ("--na unknown", "--text x", "--exclude x", "-c y"):
        fecli(f"scale {flags}", text)
    assert "unknown" in fecli("profile", text).out
    write("t.csv", text)
    assert "x=unknown" in fecli("suggest t.csv -t y").out


def test_one_word_stops_a_short_column_too(fecli):
    assert "--na oops" in fecli("scale", table([*range(10), "oops"]), 1).err


def test_many_numbers_with_a_unit_are_not_taken_for_categories(fecli):
    text = table([f"{at % 30} kg" for at in range(90)])
    assert "unit 'kg'" in fecli("evaluate -t y --model logistic", text, 1).err
    fecli("encode --text x", text)


def test_a_few_numbers_and_a_word_are_categories(fecli):
    assert "x_5more" in fecli("encode -c x", table([2, 3, 4, "5more"] * 30)).cells


@pytest.mark.parametrize(
    "cells", [["$12", "€15", "¥1500"], ["12%", "0.15"], ["$5", "5%"], ["1"] * 9 + ["£2", "＄3"]]
)
def test_numbers_in_several_units_stop(fecli, any_size, cells):
    assert "--number x" in fecli("scale", table(cells), 1).err
    assert fecli("scale -c y", table(cells)).cells["x"] == cells
    fecli("scale --number x --save r.json", table(cells))
    fecli("apply --recipe r.json", table(cells))


def test_one_unit_is_read_and_the_recipe_holds_new_rows_to_it(fecli):
    for cells, other in ([("$12", "15", ""), "€3"], [("12%", "0", "", "30%"), "0.15"]):
        filled = fecli("impute --save r.json", table(cells)).out
        fecli("scale", filled)
        fecli("apply --recipe r.json", filled)
        assert "line 2, column 'x'" in fecli("apply --recipe r.json", table([other]), 1).err


PORTS = ["12,5", "7,10", "0,33"]
TABS = "ports\tscore\n12,5\t30.5\n7,10\t1.5\n0,33\t\n"


@pytest.mark.parametrize("flags", ["--exclude ports", "-c score", "-c score --fit-sample 2"])
def test_commas_in_a_column_that_is_not_used_stay(fecli, any_size, flags):
    assert fecli(f"impute {flags} --save r.json", TABS).cells["ports"] == PORTS
    assert fecli("apply --recipe r.json", TABS).cells["ports"] == PORTS


def test_in_a_file_of_decimal_commas_only_excluded_columns_keep_them(fecli, any_size):
    text = TABS.replace(".", ",")
    assert fecli("scale -c score", text).cells["ports"] == ["12.5", "7.10", "0.33"]
    for flags in ("", "--decimal ,"):
        assert fecli(f"scale --exclude ports --save r.json {flags}", text).cells["ports"] == PORTS
        assert fecli("apply --recipe r.json", text).cells["ports"] == PORTS


def test_a_column_that_keeps_its_commas_is_still_read_as_numbers(fecli):
    added = fecli(["derive", "-m", "formula", "--set", "twice=2*ports"], TABS)
    assert added.cells["twice"] == ["25", "14.2", "0.66"]


def test_a_format_1_recipe_still_reads_points_as_it_learned_them(fecli, tmp_path):
    fecli("scale -m minmax --save r.json", "a;b\n1,5;5\n2,5;12\n")
    body = json.loads((tmp_path / "r.json").read_text()) | {"format": 1}
    del body["checksum"]
    body["checksum"] = f"{zlib.crc32(msgspec.json.encode(body)):08x}"
    (tmp_path / "r.json").write_text(json.dumps(body))
    replayed = fecli("apply --recipe r.json", "a;b\n1,5;5.000\n2,5;12.000\n")
    assert replayed.cells["b"] == ["0", "1"]
