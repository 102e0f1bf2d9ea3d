"""Separators, titles, stray rows and broken rows."""

import bz2
import gzip

import pyarrow as pa
import pytest

CLEAN = "name,age,town\nAl,31,Rome\nBo,42,Oslo\nCy,53,Bern\n"
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", sep) for sep in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n")),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\n\n" + CLEAN + "\n  \n,,\n,,\n",
        CLEAN.replace("Bo", "\n   \nBo"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ", ,\n"),
        CLEAN.replace(",", ", ").replace("Rome", '"Rome"'),
        CLEAN.replace("Rome", '"Rome" '),
        HEADER + "\n" + BODY.replace("\n", ",\n"),
        HEADER + ",\n" + BODY,
        HEADER + ",,\n" + BODY.replace("\n", ",\n"),
        f"{HEADER}\n----,---,----\n{BODY}\n(3 rows affected)\n",
        f"{HEADER}\n----+---+----\n{BODY}(3 rows)\n\n".replace(",", "|"),
        f"Staff,,\n{HEADER}\n====,-,====\n{BODY}(3 row(s) affected)".replace("\n", "\r\n"),
        " name , age ,town \n" + BODY,
        "Staff\n" + CLEAN,
        "Staff list,,\n,,\n" + CLEAN,
        "Exported:,2024-01-31,\n" + CLEAN,
        "Exported by,Al\nRows,3\n\n" + CLEAN,
        "# made with a, b, c, d and e\n" + CLEAN,
        "one\ntwo\nthree\nfour\nfive\nsix\n" + CLEAN,
        "Staff, by age\n" + CLEAN.replace(",", ";"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(copy, any_size, text):
    assert copy(text).out == CLEAN


def test_what_was_left_out_is_counted(copy, any_size):
    text = 'Staff\n\na,b,\n1,"x\n\ny",\n\n2,z,\n3\n,,\n'
    assert copy(text, "--bad-lines skip").report["input"]["read_as"] == {
        "sep": ",",
        "header": True,
        "title_lines": 2,
        "blank_rows": 2,
        "bad_lines": 1,
        "empty_columns": 1,
    }


def test_an_unnamed_column_is_kept_for_a_value_in_its_last_row(copy, any_size):
    assert copy("a,\n" + "1,\n" * 150 + "2,x\n").cells["column_2"][-1] == "x"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",x\n0,5\n1,6\n", ["column_1", "x"]),
        (",x\nfoo,bar\nbaz,qux\n", ["column_1", "x"]),
        ("a,,\n1,2,3\n4,5,6\n", ["a", "column_2", "column_3"]),
        ("a,b,\nx,y,z\nu,v,w\n", ["a", "b", "column_3"]),
        ("a,a,a_2\nx,y,z\n", ["a", "a_3", "a_2"]),
        ("land,2001,2002\nx,1,2\n", ["land", "2001", "2002"]),
        ("0,1,2\n5,6,7\n", ["0", "1", "2"]),
        ("Price, EUR;Qty\n1,5;2\n2,5;3\n", ["Price, EUR", "Qty"]),
        ("tags\na|b\nc|d\n", ["tags"]),
        ("Staff list\n\nname,town\nAl,Rome\nBo,Oslo\n", ["name", "town"]),
    ],
)
def test_names(copy, text, names):
    assert copy(text).rows[0] == names


def test_a_file_without_a_header(copy):
    error = copy("1,5;2,5\n3,5;4,5\n", code=1).err
    assert all(flag in error for flag in ("--no-header", "--names", "--header"))
    assert copy("1,5;2,5\n3,5;4,5\n", "--no-header").cells["column_2"] == ["2,5", "4,5"]
    assert copy("1,,\n3,4,5\n", "--names a,b,c").out == "a,b,c\n1,,\n3,4,5\n"
    assert copy("5,7\n3,4\n", "--header").out == "5,7\n3,4\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a,b,c\n1,2\n3,4\n5,6,7\n", 2),
        ("a;b\n1,5;2,5\n3,5\n4,5;5,5\n", 3),
        ("name\nAl\nBo\nDoe, Jane\n", 4),
        ('Title\n\na,b\n1,"x\ny"\n\n' + "2,z\n" * 200 + "3\n", 207),
    ],
)
def test_a_ragged_row_is_an_error_with_its_line(copy, any_size, text, line):
    error = copy(text, code=1).err
    assert f"line {line}:" in error
    assert "--bad-lines skip" in error


@pytest.mark.parametrize(
    ("text", "line"),
    [('a,b\n1,x\n2,"y\n3,z\n', 3), ('a,b\n1,"x\n2,"y"\n', 2), ('"a,b\n1,2\n', 1)],
)
def test_an_open_quote_is_always_an_error(copy, any_size, text, line):
    assert f"line {line}: a quote opens" in copy(text, "--bad-lines skip", code=1).err


def test_loose_quotes_keep_their_text(copy, any_size):
    text = 'a,b\n"Big" Joe,5" disk\n"x\n""y"", z",say "hi"\n'
    assert copy(text).rows[1:] == [['"Big" Joe', '5" disk'], ['x\n"y", z', 'say "hi"']]
    assert copy('a, b\n1, "x, ""y"", z"\n2, "Big" Joe\n').cells["b"] == ['x, "y", z', '"Big" Joe']


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{HEADER}\n,years,\n{BODY}", 2, "units row"),
        (f"{HEADER}\ntext,(a),text\n{BODY}", 2, "units row"),
        (f"{HEADER}\n-,-,\n{BODY}", 2, "units row"),
        (CLEAN.replace("Cy", f"\ufeff{HEADER}\nCy"), 4, "header row"),
        (CLEAN + "Total,126,\n", 5, "totals row"),
        (CLEAN + ",126,\n", 5, "totals row"),
        (CLEAN.replace("Cy", HEADER + "\nCy"), 4, "header row"),
        (f"{HEADER}\n{CLEAN}", 2, "header row"),
    ],
)
def test_a_row_that_is_not_data_is_named_and_can_be_skipped(copy, any_size, text, line, cause):
    error = copy(text, code=1).err
    assert f"line {line}:" in error
    assert cause in error
    assert copy(text, "--bad-lines skip").out == CLEAN


def test_total_may_be_data(copy, any_size):
    levels = "sex,n\nMale,1\nTotal,1\nMale,2\nTotal,2\n"
    assert copy(levels).out == levels
    assert copy(CLEAN + "Total,9,\n", "--keep-text Total").cells["name"][-1] == "Total"


@pytest.mark.parametrize(
    ("rows", "flags"),
    [("-,-\n1,2\n3,-\n", ""), ("-,2\n1,2\n3,4\n", ""), ("-,-\n1,2\n3,4\n", "--na -")],
)
def test_dashes_in_the_first_row_may_be_missing(fecli, rows, flags):
    assert fecli(f"impute -m mean {flags}", f"a,b\n{rows}").cells["a"] == ["2", "1", "3"]


def test_a_totals_row_without_a_label_is_named(fecli, any_size):
    text = "name,a,b\nw,1,2.5\nx,3,\ny,5,-1\nz,2,2\nv,0,4\n"
    for table in (text + ",11,7.5\n", text + "All,11,7.5\n"):
        for spelled in (table, table.replace(",", ";").replace(".", ",")):
            assert "line 7: this looks like a totals row" in fecli("scale", spelled, 1).err
            assert fecli("scale --bad-lines skip", spelled).out == fecli("scale", text).out
            assert len(fecli("scale --keep-text Total", spelled).rows) == 7
    assert fecli("scale", "a\n" + "".join(f"{2**power}\n" for power in range(20))).out
    assert not fecli("scale", text + ",12,7\n").err
    assert not fecli("scale", "a\n1\n2\n3\n4\n10\n").err


def test_one_column(copy, fecli, any_size):
    assert copy("x\n1\n\n2\n\n\n").out == 'x\n1\n""\n2\n'
    assert fecli("impute", "x\n12,5\n3\n\n1,25\n").out == "x\n12.5\n3\n3\n1.25\n"


def test_a_row_of_empty_cells_is_quoted_only_at_the_end(copy, any_size):
    text = 'a,b\n1,2\n,\n3,4\n,\n"",\n'
    assert copy(text).out == text


def test_nothing_to_learn_from(copy):
    assert "is empty" in copy("", code=1).err
    assert "no rows" in copy("a,b", code=1).err
    assert "no rows" in copy("a,b\r\n", code=1).err


def test_limits(copy):
    assert "100,000" in copy("a," * 100_000 + "b\n", code=1).err
    longest = "1," + "x" * ((16 << 20) - 2)
    assert copy(f"a,b\n{longest}\r\n2,y\n").cells["a"] == ["1", "2"]
    for before in (0, 200):
        text = "a,b\n" + "2,y\n" * before + f"{longest}x\n2,y\n"
        assert f"line {before + 2}: the row is over the limit of 16 MB" in copy(text, code=1).err


def test_encodings(copy):
    text = "名,b\n企鹅,2\n"
    for encoding in ("gb18030", "utf-16"):
        assert "--encoding" in copy(text.encode(encoding), code=1).err
        assert copy(text.encode(encoding), f"--encoding {encoding}").out == text
    assert "--encoding" in copy("a,b\n1,2\n".encode("utf-16-le"), code=1).err
    assert "line 302 " in copy(b"a,b\n" + b"1,x\n" * 300 + b"2,\xe9\n", code=1).err
    assert "--encoding" in copy(CLEAN, "--encoding hex", code=2).err


COMPRESSORS = {
    "gz": gzip.compress,
    "BZ2": bz2.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files(copy, write, any_size, suffix):
    packed = COMPRESSORS[suffix](CLEAN.encode())
    write(f"in.csv.{suffix}", packed)
    copy(flags=f"in.csv.{suffix} -o out.tsv.{suffix}")
    again = copy(flags=f"out.tsv.{suffix}")
    assert (again.out, again.report["input"]["read_as"]["sep"]) == (CLEAN, "\t")
    for damaged in (packed[:-6], CLEAN.encode()):
        write(f"bad.{suffix}", damaged)
        assert f"bad.{suffix} is cut off, damaged" in copy(flags=f"bad.{suffix}", code=1).err
    assert "compressed" in copy(packed, code=1).err


def test_a_workbook_gets_a_clear_message(copy, write):
    write("book.xlsx", b"PK\x03\x04\x14\x00\x06\x00")
    assert "Save it" in copy(flags="book.xlsx", code=1).err


def test_many_files_are_one_table(copy, fecli, write, any_size):
    write("a.csv", "x,y\n1.5,p\n")
    write("b.csv", "Title\n\nY;X\nq;2,5\n" + "r;3\n" * 9 + "s;oops\n")
    assert copy(flags="a.csv b.csv").out.startswith('x,y\n1.5,p\n"2,5",q\n3,r\n')
    assert "b.csv line 14, column 'x'" in fecli("scale a.csv b.csv -c x", code=1).err
    write("c.csv", "x,z\n1,p\n")
    assert "'y', 'z'" in copy(flags="a.csv c.csv", code=1).err


def test_a_title_over_two_whole_number_columns_is_no_column_of_decimals(copy):
    table = "a,b\n" + "1,5\n" * 30
    assert copy("Title\n" + table).out == table


def test_replay_names_a_second_header_row_and_lists_words_in_the_first_row(fecli):
    fecli("scale --save recipe.json", "a,b\n1,2\n3,4\n")
    replay = "apply --recipe recipe.json"
    assert "second header row" in fecli(replay, "x,y\na,b\n1,2\n3,4\n", 1).err
    error = fecli(replay, "a,b\noops,bad\n1,2\n3,4\n", 1).err
    assert "'oops'" in error
    assert "'bad'" in error


def test_replay_renames_a_header_unless_it_has_the_new_names(fecli):
    fecli("scale -m minmax --header --names a,b --save recipe.json", "x,y\n0,0\n10,100\n")
    for text in ("x,y\n10,50\n", "b,a\n50,10\n"):
        assert fecli("apply --recipe recipe.json", text).cells == {"a": ["1"], "b": ["0.5"]}
