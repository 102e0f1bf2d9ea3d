"""Every Arrow and pandas type gives the same values on the command line and in Python."""

import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fecli import api

pytestmark = pytest.mark.filterwarnings("ignore::fecli.api.FecliWarning")

MIDNIGHTS = [datetime(2024, 1, day) for day in (1, 2, 3)]
TIMES = [datetime(2024, 1, 1), datetime(2024, 7, 1, 12, 30), datetime(1960, 1, 1, 0, 0, 0, 500_000)]
WORDS, FLOATS = ["b", "a", "é,\n"], [0.1, -999.9, 12345678848.0]
ARROW = {
    **{pa.type_for_alias(f"{u}int{bits}"): [1, 2, 100] for u in ("", "u") for bits in (8, 16, 32)},
    pa.int64(): [2**53 + 1, -5, 2**62 + 1],
    pa.uint64(): [2**64 - 1, 0, 7],
    pa.float16(): [0.1, 2.5, -3],
    pa.float32(): FLOATS,
    pa.float64(): [0.1, 1e-7, 1e22],
    pa.bool_(): [True, False],
    pa.decimal128(5, 2): [Decimal("2.50"), Decimal("-1.25")],
    **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], WORDS),
    **dict.fromkeys([pa.binary(), pa.binary_view(), pa.binary(2)], (b"ab", b"\xff\x00")),
    pa.dictionary(pa.int8(), pa.string(), ordered=True): WORDS,
    pa.date32(): [date(2024, 1, 31), date(9999, 12, 31)],
    pa.time64("us"): [time(5, 40), time(23, 59, 59, 5)],
    pa.timestamp("ms"): MIDNIGHTS,
    pa.timestamp("us"): TIMES,
    pa.timestamp("ns", "Europe/Paris"): TIMES,
    pa.duration("ms"): [timedelta(hours=1), timedelta(days=2)],
    pa.list_(pa.int64()): [[2**53 + 1, None], []],
    pa.struct({"a": pa.int8(), "b": pa.string()}): [{"a": 1, "b": "x"}, {"a": None, "b": "y"}],
    pa.map_(pa.string(), pa.int8()): [[("a", 1)], []],
}
PANDAS = {
    "Int8": [1, 2],
    "Int64": [2**53 + 1, 3],
    "float32": FLOATS,
    "Float32": FLOATS,
    "float32[pyarrow]": FLOATS,
    "int64[pyarrow]": [1, 2, 3],
    "boolean": [True, False],
    "object": [True, False],
    "str": WORDS,
    "string[python]": WORDS,
    "datetime64[ns]": MIDNIGHTS,
    "datetime64[us, UTC]": TIMES,
    "timedelta64[us]": [timedelta(hours=1), timedelta(days=2)],
    "period[M]": ["2024-01", "2024-02"],
    "interval[float64, right]": [pd.Interval(0, 1), pd.Interval(1, 2)],
    pd.CategoricalDtype(["low", "unused", "high"], ordered=True): ["high", "low"],
    pd.CategoricalDtype([3, 1, 2]): [1, 2, 3],
}


def drawn(values):
    picks = np.random.default_rng(len(str(values))).integers(-1, len(values), 30)
    return [None, *(None if at < 0 else values[at] for at in picks), *values]


def check_alike(fecli, table):
    """`in.parquet` holds the table. A recipe must not tell which of them it was learned from."""
    steps = [{"impute": {"method": "mode"}}, {"encode": {"method": "onehot", "columns": ["a"]}}]
    Path("p.yaml").write_text(json.dumps({"steps": steps}))
    expected = fecli("run p.yaml in.parquet -q --save cli.json").frame
    pipeline = api.Pipeline(steps)
    assert pipeline.fit_transform(table).to_dict("list") == expected.to_dict("list")
    pipeline.save("python.json")
    recipes = [json.loads(Path(name).read_text()) for name in ("cli.json", "python.json")]
    assert recipes[0] == recipes[1]


@pytest.mark.parametrize("kind", ARROW, ids=str)
def test_arrow_types(fecli, kind):
    table = pa.table({"a": pa.array(drawn(ARROW[kind]), kind)})
    pq.write_table(table, "in.parquet", row_group_size=7)
    check_alike(fecli, table)
    fecli("impute in.parquet -m mode -o out.parquet")
    before, after = table["a"].to_pylist(), pq.read_table("out.parquet")["a"]
    assert after.type == pq.read_schema("in.parquet").types[0] or "view" in str(kind)
    assert all(
        new in before and old in (None, new)
        for old, new in zip(before, after.to_pylist(), strict=True)
    )
    assert not after.null_count


@pytest.mark.parametrize("dtype", PANDAS, ids=str)
def test_pandas_types(fecli, dtype):
    frame = pd.DataFrame({"a": pd.Series(drawn(PANDAS[dtype]), dtype=dtype)})
    frame.to_parquet("in.parquet")
    check_alike(fecli, frame)
    filled = api.Pipeline([{"impute": "mode"}]).fit_transform(frame)
    assert filled["a"].dtype == dtype or dtype == "object"
    assert filled["a"][frame["a"].notna()].tolist() == frame["a"].dropna().tolist()
    fecli("impute in.parquet -m mode -o out.parquet")
    assert pd.read_parquet("out.parquet")["a"].tolist() == filled["a"].tolist()


def test_a_float32_marker():
    frame = pd.DataFrame({"a": np.float32([0.1, -999.9, 0.1])})
    filled = api.Pipeline([{"impute": "mode"}], na=["-999.9"]).fit_transform(frame)
    assert filled["a"].tolist() == [np.float32(0.1)] * 3


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame])
def test_long_identifiers_beside_nulls(make):
    table = make({"id": [2**53 + 1, None, 2**62 + 1], "x": [1.0, 2.0, 3.0]})
    ids = api.Pipeline(["scale"]).fit_transform(table)["id"]
    assert ids.dropna().tolist() == [2**53 + 1, 2**62 + 1]


def test_long_identifiers_beside_a_marker():
    frame = pd.DataFrame({"id": [2**53 + 1, -1], "x": [1.0, 2.0]})
    assert api.Pipeline(["scale"], na=["-1"]).fit_transform(frame)["id"][0] == 2**53 + 1


def test_text_that_is_not_utf8(fecli):
    table = pa.table({"a": pa.array([b"x", b"\xff"]).view(pa.string())})
    pq.write_table(table, "in.parquet")
    assert "column 'a': the text is not valid UTF-8" in fecli("encode in.parquet", code=1).err
    for each in (table, pd.DataFrame({"a": pd.Series(["x", "\udcff"], dtype=object)})):
        with pytest.raises(api.FecliError, match="not valid UTF-8"):
            api.Pipeline(["encode"]).fit(each)


def test_an_unknown_time_zone(fecli):
    table = pa.table({"t": pa.array([0]).cast(pa.timestamp("ms", "Mars/Olympus")), "x": [1]})
    pq.write_table(table, "in.parquet")
    assert fecli("scale in.parquet").cells["t"] == ["1970-01-01 00:00:00+0000"]
    assert api.Pipeline(["scale"]).fit_transform(table)["t"].dtype == pd.ArrowDtype(table["t"].type)


def test_too_much_distinct_text(fecli, monkeypatch):
    monkeypatch.setattr("fecli.io.infer.categories._MOST_TEXT_BYTES", 8)
    assert "'a' has over 2 GB of distinct text" in fecli("encode", "a\nxx\nyy\n", code=1).err


def test_columns_that_parquet_has_no_type_for():
    days = pd.Series([date(2024, 1, 1), datetime(2024, 1, 1, 5), None], dtype=object)
    frame = pd.DataFrame({"a": pd.arrays.SparseArray(np.float32([0.1, 0.1, np.nan])), "b": days})
    fill = {"impute": {"method": "mode", "columns": ["a", "b"]}}
    filled = api.Pipeline([fill]).fit_transform(frame)
    assert filled["a"].tolist() == [0.1] * 3 and filled["b"][1] == "2024-01-01 05:00:00"


def test_a_day_that_was_learned_matches_its_midnight():
    steps = [{"encode": {"method": "onehot", "columns": ["a"]}}]
    pipeline = api.Pipeline(steps).fit(pd.DataFrame({"a": ["2024-01-01", "2024-01-02"]}))
    assert pipeline.transform(pd.DataFrame({"a": MIDNIGHTS})).to_numpy().tolist() == [
        [1, 0],
        [0, 1],
        [0, 0],
    ]
