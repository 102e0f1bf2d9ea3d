"""No row goes unless the user asks, and then it is counted."""

import csv
import io
import random

import pytest

PEOPLE = "Bo Li,,\nAl Wu,,\nCy Ng,1,2\nDi Ma,3,4\nEd Ho,5,6\n"
AGENTS = 'host\tua\tn\na\tcurl\t1\nb\t"Mozilla\t2\nc\tcurl\t3\nd\tsqlmap"\t4\ne\tcurl\t5\n'


@pytest.mark.parametrize("flags", ["--no-header", "--names a,b,c"])
@pytest.mark.parametrize("text", [PEOPLE, PEOPLE.replace("Cy", "\nCy"), "#" + PEOPLE])
def test_rows_with_missing_values_are_no_titles(copy, flags, text):
    assert len(copy(text, flags).rows) == 1 + 5


def test_a_header_with_unnamed_columns_is_no_title(copy):
    result = copy("first name,,\nAl,Rome,x\nBo,Oslo,y\n")
    assert result.cells["first name"] == ["Al", "Bo"]
    assert "--skip-rows 1" in result.report["warnings"][0]
    text = "name,age,\nAl,unknown,x\nBo,1,y\nCy,2,z\n"
    assert copy(text, "--na unknown").cells["name"] == ["Al", "Bo", "Cy"]
    assert copy(text, "--text age").cells["name"] == ["Al", "Bo", "Cy"]


@pytest.mark.parametrize("flags", ["", "--bad-lines skip"])
@pytest.mark.parametrize(
    "text",
    [
        AGENTS,
        AGENTS.replace("\t", "|"),
        AGENTS.replace("\n", "\r\n"),
        AGENTS.replace('sqlmap"\t4', 'sqlmap\t4"'),
        AGENTS.replace('sqlmap"', "sqlmap"),
        AGENTS.replace('b\t"', '"b\t').replace('"\t4', '\t4"'),
    ],
)
def test_a_stray_quote_hides_no_row(copy, any_size, text, flags):
    error = copy(text, flags, code=1).err
    assert "line 3:" in error
    assert "--quote none" in error
    assert [host.strip('"') for host in copy(text, "--quote none").cells["host"]] == list("abcde")


def test_well_formed_csv_is_read_as_the_standard_says(copy, any_size):
    result = copy(text := AGENTS.replace("\t", ","))
    assert result.out == text
    assert "--quote none" in result.report["warnings"][0]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
@pytest.mark.parametrize("sep", [",", "\t"])
def test_cells_that_look_like_rows_are_read_back(fecli, name, sep):
    cell = 'Mozilla,2\nc,"curl",3\nd,sqlmap'.replace(",", sep)
    table = {"host": ["a", "b", "e"], "ua": ["curl", cell, "curl"], "n": ["1", "4", ""]}
    fecli(f"scale --exclude * -o {name}", table)
    assert fecli(f"scale --exclude * {name}").cells == table


def test_cells_with_line_breaks_are_still_read(copy):
    text = 'label,text\nspam,"Hello\nBest, Al"\nham,"one\ntwo\nthree"\n'
    assert copy(text).out == text
    text = 'a,b\nx,"p\nq,r"\ny,"s,t"\n'
    assert copy(text).out == text
    assert copy(AGENTS, "--quote double").cells["host"] == list("abe")


@pytest.mark.parametrize("seed", range(5))
def test_without_quoting_every_cell_keeps_its_text(copy, any_size, seed):
    draw = random.Random(seed)
    rows = [["".join(draw.choices('"""a,', k=draw.randint(1, 4))) for _ in "ab"] for _ in range(30)]
    text = "a\tb\n" + "".join("\t".join(row) + "\n" for row in rows)
    out = copy(text, "--quote none --sep tab").out
    assert list(csv.reader(io.StringIO(out)))[1:] == rows


def test_a_tenth_of_the_rows_may_be_skipped(copy, any_size):
    good = "a,b\n" + "1,2\n" * 90
    assert len(copy(good + "3\n" * 10, "--bad-lines skip").rows) == 1 + 90
    assert "11 of 101 rows" in copy(good + "3\n" * 11, "--bad-lines skip", code=1).err
    assert len(copy("a,b\n1,2\n3\n4,5\n6\n7,8\n", "--bad-lines skip").rows) == 1 + 3
    assert len(copy("a,b\n1,2\n3,4\n" * 9, "--bad-lines skip").rows) == 1 + 18


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,2\n3,4\n" + "5,6,7\n" * 98,
        "a,b\n1,2,3\n4,5,6\n7,8,9\n",
        "a,b\nx,y,z\nx,v,w\n",
        "a,b,c\nx,y\nu,v\nr,s\n",
        "name\nSmith, John\nDoe, Jane\n",
    ],
)
def test_skipping_is_not_advised_for_most_of_a_file(copy, any_size, text):
    error = copy(text, code=1).err
    assert "--sep" in error
    assert "--bad-lines" not in error


@pytest.mark.parametrize("names", [['"7"', '"3"'], ["1", "2"], ["Fiat", "Audi"]])
def test_row_names_as_r_writes_them(fecli, names):
    text = f"mpg,cyl\n{names[0]},20,4\n{names[1]},30,6\n"
    wanted = {"column_1": [n.strip('"') for n in names], "mpg": ["0", "1"], "cyl": ["0", "1"]}
    assert fecli("scale -m minmax --save r.json", text).cells == wanted
    assert fecli("apply --recipe r.json", text).cells == wanted


def test_replay_does_not_shift_columns_for_an_extra_cell(fecli):
    fecli("scale --save r.json", "name,a\nx,1\ny,2\n")
    assert "3 cells" in fecli("apply --recipe r.json", "name,a\nx,1,7\ny,2,8\n", 1).err


def test_dashes_that_mean_missing_are_no_rule(copy):
    assert len(copy("a,b\n--,--\n1,--\n2,3\n", "--text a,b").rows) == 1 + 3
    assert len(copy("a,b\n--,--\n1,2\n2,3\n", "--na=--").rows) == 1 + 3
    assert copy("n\n---\n1\n2\n\n(2 rows affected)\n").out == "n\n1\n2\n"


def test_skipped_rows_are_told_and_can_be_checked(fecli):
    text = "a,b\n1,2\n3\n4,5\n6\n7,8\n"
    assert "2 rows were left out" in fecli("scale --bad-lines skip --save r.json", text).err
    for command in ("scale", "profile", "apply --recipe r.json"):
        failed = fecli(f"{command} --bad-lines skip --require bad_lines<=1", text, code=None)
        assert failed.code
        assert "bad_lines is 2" in failed.err
        fecli(f"{command} --require bad_lines==0", "a,b\n1,2\n4,5\n")


def test_the_recipe_remembers_that_quotes_are_text(fecli):
    fecli("scale --quote none --save r.json", AGENTS)
    assert fecli("apply --recipe r.json", AGENTS).cells["host"] == list("abcde")


def test_skipped_rows_are_counted_over_a_folder(fecli, write):
    fecli("scale --save r.json", "a,b\n1,2\n4,5\n")
    for name, more in (("a.csv", ""), ("b.csv", "3\n"), ("c.csv", "3\n")):
        write(name, f"a,b\n1,2\n{more}4,5\n")
    line = "apply a.csv b.csv c.csv --recipe r.json --into out --bad-lines skip --warn bad_lines<1"
    assert "bad_lines is 2" in fecli(line).err


def test_trailing_separators_beside_given_names_or_a_bad_line(copy):
    assert copy("1,2,\n3,4,\n", "--names a,b").out == "a,b\n1,2\n3,4\n"
    assert "3 columns" in copy("1,2,\n3,4,5\n", "--names a,b", code=1).err
    assert copy("a,b\n1,2,\n5\n3,4,\n", "--bad-lines skip").out == "a,b\n1,2\n3,4\n"
