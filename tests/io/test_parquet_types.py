"""What goes into Parquet comes out again."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fecli.data import ReadOptions
from fecli.io.table import Table

NUMBER_LIKE = st.from_regex(r"[-+]?[019]{0,20}(\.[01]{0,3})?([eE]-?[13]{1,3})?", fullmatch=True)
CELLS = [NUMBER_LIKE, st.integers().map(str), st.floats().map(repr), st.text(max_size=4)]
COLUMN = st.one_of(st.lists(each | st.just("NA"), min_size=3, max_size=3) for each in CELLS)


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
@settings(max_examples=20)
@given(columns=st.lists(COLUMN, min_size=6, max_size=6))
def test_any_table_survives(copy, suffix, columns):
    table = {"id": ["1", "2", "3"]} | {f"c{at}": cells for at, cells in enumerate(columns)}
    text = pd.DataFrame(table).to_csv(index=False, quoting=1)
    copy(text, f"-o out.{suffix}")
    assert copy(flags=f"out.{suffix}").cells == table


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("+4915112345678 +4915112345679", "string"),
        ("1.10 1.2 1.3 1.4 1.5 1.6 1.1", "string"),
        ("12E3 14E2", "string"),
        ("-007 12", "string"),
        ("0.12345678901234567891 1", "string"),
        ("1e999 1", "string"),
        ("2.50 1.25 1 NA", "double"),
        ("1e-05 +1.5 1.5E+3 0.30000000000000004", "double"),
        ("0 -10 NA", "int64"),
    ],
)
def test_untouched_codes_stay_text(fecli, any_size, cells, kind):
    cells = cells.split()
    fecli("scale -c x -o out.parquet", {"x": range(len(cells)), "a": cells})
    column = pq.read_table("out.parquet")["a"]
    numbers = [None if cell == "NA" else float(cell) for cell in cells]
    assert (str(column.type), column.to_pylist()) == (kind, cells if kind == "string" else numbers)


def test_an_excluded_column_keeps_its_spelling(fecli):
    table = "x,a,b\n1,2.50,2.5\n2,1.00,1\n"
    for line in ("scale -m minmax --exclude a,b --save r.json", "apply --recipe r.json"):
        fecli(f"{line} -o out.parquet", table)
        assert pq.read_table("out.parquet").to_pylist()[0] == {"x": 0, "a": "2.50", "b": 2.5}


def joined(copy, *columns):
    for at, column in enumerate(columns):
        pq.write_table(pa.table({"a": column}), f"{at}.parquet")
    copy(flags=" ".join(f"{at}.parquet" for at in range(len(columns))) + " -o out.parquet")
    return pq.read_table("out.parquet")["a"]


def test_categoricals_with_different_categories(copy):
    parts = [[f"{letter}{at}" for at in range(100)] for letter in "ab"]
    column = joined(copy, *(pa.array(pd.Categorical(part)) for part in parts))
    assert pa.types.is_dictionary(column.type) and column.to_pylist() == parts[0] + parts[1]


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        (pa.array([2**60 + 1]), pa.nulls(1), pa.int64()),
        (pa.nulls(1, pa.float64()), pa.array([2**60 + 1]), pa.int64()),
        (pa.array([1], pa.int8()), pa.array([300], pa.int16()), pa.int16()),
        (pa.array([1]), pa.array([0.5]), pa.float64()),
        (pa.array([1], pa.timestamp("ms")), pa.array([1], pa.timestamp("us")), pa.timestamp("us")),
        (pa.array([datetime.max]), pa.array([1000], pa.timestamp("ns")), pa.timestamp("us")),
        (pa.array([Decimal("1.5")]), pa.array([Decimal("10.25")]), pa.decimal128(4, 2)),
    ],
)
def test_files_of_different_types(copy, first, second, kind):
    column = joined(copy, first, second)
    assert (column.type, column.to_pylist()) == (kind, first.to_pylist() + second.to_pylist())


def test_types_that_nothing_holds_become_text(copy):
    assert joined(copy, [2**60 + 1], [0.5]).to_pylist() == [str(2**60 + 1), "0.5"]
    assert joined(copy, [date(2024, 1, 31)], [1]).to_pylist() == ["2024-01-31", "1"]


def test_pandas_gets_back_its_index_and_dtypes(fecli):
    size = pd.Categorical(["high", None, "high", "low"], ["low", "mid", "high"], ordered=True)
    count, flag = pd.array([1, None, 1, 2], "Int32"), pd.array([True, None, True, False])
    index = pd.Index(list("wxyz"), name="key")
    frame = pd.DataFrame({"size": size, "count": count, "flag": flag}, index)
    frame.to_parquet("in.parquet", row_group_size=2)
    fecli("impute in.parquet -m mode -o out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame.ffill())
    fecli("scale in.parquet -m minmax -c count -o out.parquet")
    assert pd.read_parquet("out.parquet")["count"].dropna().to_dict() == {"w": 0, "y": 0, "z": 1}
    fecli("scale in.parquet -c count -o out.parquet")
    assert pd.read_parquet("out.parquet")["count"]["z"] == pytest.approx(2 / 3**0.5)


@pytest.mark.parametrize("fill", [1e300, 1e-300, 16777217])
def test_a_fill_that_float32_cannot_hold(fecli, fill):
    pq.write_table(pa.table({"a": pa.array([0.1, None], pa.float32())}), "in.parquet")
    fecli(f"impute in.parquet -m constant --value {fill} -o out.parquet")
    assert pq.read_table("out.parquet")["a"].to_pylist() == [0.1, fill]


def test_int96(copy):
    far, fine = pa.array([datetime(9999, 12, 31)]), pa.array([1], pa.timestamp("ns"))
    for times, text in ((far, "9999-12-31 00:00:00"), (fine, "1970-01-01 00:00:00.000000001")):
        table = pa.table({"t": times})
        pq.write_table(
            table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False
        )
        assert copy(flags="in.parquet").cells["t"] == [text]
        copy(flags="in.parquet -o out.parquet")
        assert pq.read_table("out.parquet")["t"].chunk(0) == times


def test_bytes_have_one_spelling(fecli, copy):
    pq.write_table(pa.table({"a": [b"ab", None, b"ab", b"\xff"]}), "in.parquet")
    assert copy(flags="in.parquet").cells["a"] == ["ab", "", "ab", "ff"]
    fecli("impute in.parquet -m mode -o out.parquet")
    assert pq.read_table("out.parquet")["a"].to_pylist() == [b"ab"] * 3 + [b"\xff"]


@pytest.mark.parametrize("repeats", [True, False])
def test_long_texts_come_in_small_chunks(tmp_path, repeats):
    texts = [f"{0 if repeats else at:2000}" for at in range(6000)]
    pq.write_table(pa.table({"a": texts}), tmp_path / "in.parquet")
    chunks = list(Table([str(tmp_path / "in.parquet")], ReadOptions()).stream())
    assert sum(chunk.rows for chunk in chunks) == 6000
    assert max(chunk.cells["a"].nbytes for chunk in chunks) < 5 << 20


def test_a_partitioned_folder(fecli, copy):
    table = {"x": [1, 2, 3], "year": [9, 10, 10], "site": ["007", "a/b c", None]}
    pq.write_to_dataset(pa.table(table), "data", partition_cols=["year", "site"])
    Path("data/_SUCCESS").touch()
    copy(flags="data -o out.parquet")
    assert pq.read_table("out.parquet").sort_by("x").to_pydict() == table
    assert copy(flags="data/").cells["year"] == ["9", "10", "10"]
    Path("data/_delta_log").mkdir()
    assert "Delta" in copy(flags="data", code=1).err
    Path("empty").mkdir()
    assert "no Parquet files" in copy(flags="empty", code=1).err
