"""Any table that is written and read back is unchanged, at any chunk size."""

import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fecli.data.number_text import format_numbers, format_rows
from fecli.io import streams
from fecli.io.csv import file as csv_file

CELLS = st.text('ab0 ,;|\t"\n\r.é企', max_size=6)
TABLES = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=8)
)


@settings(max_examples=120)
@given(TABLES, st.integers(4, 60), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_table_survives(copy, monkeypatch, rows, size, sep, line_end):
    monkeypatch.setattr(streams, "READ_BYTES", size)
    monkeypatch.setattr(csv_file, "block_bytes", lambda columns: size)
    rows = [list("wxyz"[: len(rows[0])]), *rows]
    text = io.StringIO()
    csv.writer(text, delimiter=sep, quoting=csv.QUOTE_ALL, lineterminator=line_end).writerows(rows)
    once = copy(text.getvalue(), "--text *")
    assert once.rows == rows
    assert copy(once.out, "--text *").out == once.out


@given(st.lists(st.floats() | st.integers(-9, 9).map(float), min_size=1, max_size=9))
def test_numbers_read_back_exactly(numbers):
    values = np.array(numbers)
    texts = [text or "" for text in format_numbers(values).to_pylist()]
    wanted = np.where(np.isfinite(values), values, np.nan)
    np.testing.assert_array_equal([float(text or "nan") for text in texts], wanted)
    assert not any(text.endswith(".0") or text == "-0" for text in texts)
    assert format_rows([values, values]).to_pylist() == [f"{text},{text}" for text in texts]


def test_precision_bom_and_tabs(fecli, tmp_path):
    fecli(
        "scale -m minmax -c a,b --precision 2 --bom -o x.tsv", "a,b,c\n0,0,2.505\n1,,\n3,1,x\ty\n"
    )
    wanted = '\ufeffa\tb\tc\n0\t0\t2.505\n0.33\t\t\n1\t1\t"x\ty"\n'
    assert (tmp_path / "x.tsv").read_bytes() == wanted.encode()


def test_csv_spectrum(copy, data):
    files = sorted((data / "csv-spectrum/csvs").glob("*.csv"))
    assert len(files) == 11
    for path in files:
        names, *rows = copy(path.read_bytes()).rows
        wanted = json.loads((data / f"csv-spectrum/json/{path.stem}.json").read_bytes())
        assert [dict(zip(names, row, strict=True)) for row in rows] == wanted


# A file's flags, its rows and columns, and how many of those hold text.
REAL = {
    "titanic.csv": ("", 891, 12, 5),
    "penguins.csv": ("", 344, 8, 3),
    "ames_train.csv": ("", 1460, 81, 43),
    "adult.csv": ("--no-header", 32561, 15, 9),
    "winequality-red.csv": ("", 1599, 12, 0),
    "AirQualityUCI.csv": ("--na=-200", 9357, 15, 2),
    "nsl_kdd_test21.txt": ("--no-header", 11850, 43, 4),
    "cicids2017_friday_head.csv": ("", 9998, 79, 1),
    "worldbank_population.csv": ("", 264, 62, 4),
    "penguins_chinese_gbk.csv": ("--encoding gb18030", 344, 8, 3),
    "country-codes.csv": ("", 249, 56, 47),
    "iris.csv": ("", 150, 5, 1),
    "california_housing.csv": ("", 20640, 10, 1),
    "mammography.csv": ("--no-header", 11183, 7, 1),
}


@pytest.mark.parametrize("name", REAL)
def test_real_files(fecli, data, name):
    flags, rows, columns, texts = REAL[name]
    for stage in ("impute", "scale"):
        result = fecli([stage, data / "real" / name, *flags.split(), "--report", "report.json"])
        assert (len(result.rows), len(result.rows[0])) == (rows + 1, columns)
    assert list(result.step["skipped"].values()).count("text") == texts


def test_a_marker_matches_by_value_in_a_real_file(fecli, data):
    flags = ["--na=-200", "-m", "mean", "-c", "C6H6(GT)"]
    filled = fecli(["impute", data / "real/AirQualityUCI.csv", *flags])
    assert filled.numbers("C6H6(GT)").mean() == pytest.approx(10.08, abs=0.005)
