import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fecli.data import ReadOptions
from fecli.io.table import Table


def log(*rows, fields="n\ttext", unset="-"):
    head = ["#separator \\x09", "#set_separator\t,", "#empty_field\t(empty)"]
    head += [f"#unset_field\t{unset}", f"#fields\t{fields}", "#types\tcount\tstring"]
    return "\n".join([*head, *rows, "#close\t2024-01-31-00-00-00\n"])


@given(st.lists(st.text('ax2"\\\t\n\r#-,é', min_size=1, max_size=6), min_size=1, max_size=5))
def test_any_text_is_read_back(tmp_path, texts):
    def escaped(text):
        codes = text.replace("\\", "\\\\").encode()
        is_plain = [31 < code < 127 and text != "-" for code in codes]
        return "".join(
            chr(c) if ok else f"\\x{c:02x}" for c, ok in zip(codes, is_plain, strict=True)
        )

    (tmp_path / "in.csv").write_text(log(*(f"1\t{escaped(text)}" for text in texts)))
    (chunk,) = Table([str(tmp_path / "in.csv")], ReadOptions()).stream()
    assert chunk.cells["text"].to_pylist() == texts


def test_markers_quotes_and_bytes(copy, any_size):
    rows = ['1\t"Mozilla', "-\t(empty)", '3\tsqlmap"', "4\t\\xff\\x00"]
    assert copy(log(*rows)).cells == {
        "n": ["1", "", "3", "4"],
        "text": ['"Mozilla', "", 'sqlmap"', "\\xff\\x00"],
    }
    in_a_set = log("1\ta\\x2cb,c").replace("string", "set[string]")
    assert copy(in_a_set).cells["text"] == ["a\\x2cb,c"]


def test_joined_logs(copy, write, any_size):
    logs = [log("1\t-"), log(), log("-\tnil", fields="text\tn", unset="nil")]
    write("all.gz", b"".join(gzip.compress(each.encode()) for each in logs))
    assert copy(flags="all.gz").cells == {"n": ["1", ""], "text": ["", "-"]}
    error = copy(log("1\ta") + log("1\ta", fields="n\tother"), code=1).err
    assert "line 13: a log begins that differs in the fields 'other', 'text'" in error


def test_bad_lines(copy, fecli, any_size):
    assert "line 8: the row has 1 cell, not 2" in copy(log("1\ta", "2", "3\tc"), code=1).err
    cut = log("1\ta", "2\tbcd").partition("cd")[0]
    assert "line 8: the row is cut off" in copy(cut, code=1).err
    skipped = copy(cut, "--bad-lines skip")
    assert skipped.cells["n"] == ["1"] and "1 line was left out" in skipped.report["warnings"][0]
    assert "a tenth at most" in copy(log("1\ta", *"12345"), "--bad-lines skip", code=1).err
    assert "line 9, column 'n'" in fecli("scale --number n", log("1\ta", "", "x\tb"), code=1).err
    assert "no #fields" in copy("#separator \\x09\n1\t2\n", code=1).err


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("zeek_conn.log", 360),
        ("zeek_http.log", 150),
        ("zeek_conn_json.log", 50),
        ("suricata_eve.json.gz", 5000),
    ],
)
def test_real_logs(fecli, data, name, rows):
    path = data / "logs" / name
    assert fecli(["profile", path, "--report", "report.json"]).report["input"]["rows"] == rows
    filled = fecli(["impute", path, "--save", "recipe.json"])
    assert len(filled.rows) == rows + 1
    assert fecli(["apply", path, "--recipe", "recipe.json"]).out == filled.out
