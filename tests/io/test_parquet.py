from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fecli.io import parquet

TYPED = pa.table(
    {
        "small": pa.array([1, None, 3], pa.int8()),
        "single": pa.array([0.1, None, 2.5], pa.float32()),
        "long": [9007199254740993, None, 1],
        "digits": ["1", "", "2"],
        "flag": [True, None, True],
        "day": [date(2024, 1, 31), None, date(2024, 2, 1)],
        "time": [datetime(2024, 1, 31, 12), None, datetime(2024, 1, 31, 12, 0, 0, 500_000)],
        "money": [Decimal("2.50"), None, Decimal("1.00")],
        "level": pa.array(["a", None, "a"]).dictionary_encode(),
        "list": [[1, 2], None, []],
        "bytes": [b"\xff", None, b"\xfe"],
    }
)


@pytest.fixture
def typed(tmp_path, monkeypatch):
    pq.write_table(TYPED, tmp_path / "in.PARQUET", row_group_size=2)
    monkeypatch.setattr(parquet, "_CHUNK_CELLS", 1)


def test_parquet_as_text(copy, typed):
    assert copy(flags="in.PARQUET").rows[1:3] == [
        [
            *["1", "0.1", "9007199254740993", "1", "true", "2024-01-31", "2024-01-31 12:00:00"],
            *["2.50", "a", "[1, 2]", "ff"],
        ],
        [""] * 11,
    ]


def test_parquet_to_parquet_keeps_types(copy, fecli, typed):
    copy(flags="in.PARQUET -o out.parquet")
    assert pq.read_table("out.parquet").to_pydict() == TYPED.to_pydict()
    assert pq.read_schema("out.parquet").types == pq.read_schema("in.PARQUET").types
    fecli("impute in.PARQUET -m mode -c small,single,flag,level --na money=1 -o out.parquet")
    filled = pq.read_table("out.parquet")
    assert filled.schema.types == pq.read_schema("in.PARQUET").types
    assert filled.select(["small", "flag", "level"]).to_pylist()[1] == {
        "small": 1,
        "flag": True,
        "level": "a",
    }
    assert filled["money"].null_count == 2


def test_types_are_decided_on_whole_columns(fecli, any_size):
    rows = ["1,1,1,1,1,1,NA\n"] * 5 + ["2,NA,2.50,007,12%,2,FR\n"]
    fecli("scale -c a --text f -o out.parquet", "a,b,c,d,e,f,g\n" + "".join(rows))
    table = pq.read_table("out.parquet")
    assert list(map(str, table.schema.types)) == ["double", "int64", "double", *["string"] * 4]
    assert list(table.to_pylist()[-1].values())[1:] == [None, 2.5, "007", "12%", "2", "FR"]
    assert table["g"][0].as_py() == "NA"


def test_no_rows(fecli, copy):
    fecli("scale --save recipe.json", "a,b\n1,x\n2,y\n")
    fecli("apply --recipe recipe.json -o out.parquet", "a,b\n")
    assert fecli("apply out.parquet --recipe recipe.json").out == "a,b\n"


def test_a_damaged_file_and_a_bad_cell(copy, fecli, write, typed):
    write("bad.parquet", b"PAR1 and no more")
    assert "bad.parquet cannot be read as Parquet" in copy(flags="bad.parquet", code=1).err
    assert "row 1, column 'level'" in fecli("scale in.PARQUET --number level", code=1).err


def test_a_totals_row_stops(fecli):
    columns = {"a": [1, 3, 5, 2, 7, 18], "b": [2.5, 1, 4, 2, 4, 13.5]}
    pq.write_table(pa.table(columns), "in.parquet")
    assert "row 6 looks like a totals row" in fecli("scale in.parquet", code=1).err
    assert len(fecli("scale in.parquet --keep-text Total").rows) == 7
