import gzip
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fecli.data import ReadOptions, Schema
from fecli.io import lines, streams
from fecli.io.table import Table

TEXT = st.text('ab"\\{}[]:, \n/é😀\x01', max_size=5)
KEYS = st.text('ab"\\{:,é', min_size=1, max_size=2)
PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT
VALUES = st.recursive(
    PLAIN,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
STYLES = [
    {},
    {"separators": (",", ":"), "ensure_ascii": False},
    {"separators": (" " * 6 + ",\t", " :" + " " * 6)},
]


@pytest.fixture(params=["whole", "line by line"])
def any_blocks(request, monkeypatch):
    if request.param != "whole":
        monkeypatch.setattr(streams, "READ_BYTES", 16)
        monkeypatch.setattr(lines, "BLOCK_BYTES", 1)


def flat(record, prefix=""):
    found = {}
    for key, value in record.items():
        found |= (
            flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return found


@given(
    st.lists(st.dictionaries(KEYS, VALUES, max_size=4), min_size=1, max_size=4),
    st.sampled_from(STYLES),
)
def test_any_objects_are_read_as_json_reads_them(tmp_path, records, style):
    records = [{"n": at, **record} for at, record in enumerate(records)]
    path = tmp_path / "in.log"
    path.write_text("\n".join(json.dumps(each, **style) for each in records), encoding="utf-8")
    table, rows = Table([str(path)], ReadOptions()), list(map(flat, records))
    assert table.names == list(dict.fromkeys(key for row in rows for key in row))
    chunks = list(table.stream())
    for name in table.names:
        values = [row.get(name) for row in rows]
        texts = [v if v is None or isinstance(v, str) else json.dumps(v, **style) for v in values]
        assert [c for chunk in chunks for c in chunk.cells[name].to_pylist()] == [
            t or None for t in texts
        ]
        written = [cell for chunk in chunks for cell in chunk.literals[name].to_pylist()]
        assert [cell and json.loads(cell) for cell in written] == values


def test_digits_late_keys_and_mixed_types(copy, any_blocks):
    text = '{"id":123456789012345678901,"v":1.10}\r\n\n{"v":"x","id":NaN}\n{"f":{"n":[1, {"a":2}]}}'
    assert copy(text).cells == {
        "id": ["123456789012345678901", "", ""],
        "v": ["1.10", "x", ""],
        "f.n": ["", "", '[1, {"a":2}]'],
    }


def test_written_values_keep_their_types(fecli):
    text = '{"x":1,"s":"12","b":true,"l":[1],"e":""}\n{"x":3,"s":"13","b":null,"l":[],"e":"a"}\n'
    fecli("impute -m mode -c b -o out.jsonl.gz", text)
    assert gzip.decompress(Path("out.jsonl.gz").read_bytes()).decode() == text.replace(
        "null", "true"
    )
    fecli("scale -m minmax -c x -o out.parquet", text)
    assert pq.read_table("out.parquet").to_pylist()[0] == {
        "x": 0,
        "s": "12",
        "b": True,
        "l": "[1]",
        "e": None,
    }


def test_csv_as_json_lines(fecli):
    fecli("scale -m minmax -c x -o out.ndjson", 'x,n,code,t\n1,2.50,007,"a""\tb"\n2,NA,12,\n')
    assert Path("out.ndjson").read_text().splitlines() == [
        r'{"x":0,"n":2.50,"code":"007","t":"a\"\tb"}',
        '{"x":1,"n":null,"code":"12","t":null}',
    ]
    fecli("profile -o profile.jsonl", "x\n1\n2\n")
    assert json.loads(Path("profile.jsonl").read_text())["mean"] == 1.5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a":"x', "cut off"),
        ('{"a":\n3}', "cut off"),
        ('{"a":1}{"a":2}', "malformed at character 8"),
        ('{"a":007}', "malformed"),
        ("[1]", "not an object"),
        ('{"b.c":1,"b":{"c":2}}', "the key 'b.c' has two values"),
    ],
)
def test_a_bad_line(copy, write, any_blocks, line, cause):
    text, old = f'{{"a":1}}\n\n{line}\n{{"a":2}}\n', write("out.csv", "old")
    error = copy(text, "-o out.csv", code=1).err
    assert "line 3: " in error and cause in error and old.read_text() == "old"
    skipped = copy(text, "--bad-lines skip")
    assert skipped.cells == {"a": ["1", "2"]}
    assert skipped.report["input"]["read_as"]["bad_lines"] == line.count("\n") + 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a":' * 65 + "1" + "}" * 65, "line 2: objects and lists are nested over 64"),
        ('{"a":' + "[" * 100_000, "line 2: objects and lists are nested over 64"),
        ("\n".join(f'{{"k{at}":1}}' for at in range(10_000)), "line 10001: there are over 10,000"),
        ("\n".join(f'{{"k{at}":1}}' for at in range(5000)), "under the limit of 1 in 500 cells"),
        ('{"a":"\udcff"}', "line 2 is not utf-8"),
    ],
    ids=["objects", "lists", "keys", "sparse", "encoding"],
)
def test_limits(copy, text, cause):
    assert cause in copy(f'{{"a":1}}\n{text}\n'.encode(errors="surrogateescape"), code=1).err


def test_a_key_that_a_batch_or_a_file_lacks(fecli, write, any_blocks):
    write("a.json", '{"x":1,"f":{"n":4}}\n')
    write("b.json", '{"x":3}\n{"x":5,"new":"z"}\n')
    assert fecli("impute a.json b.json -c f.n --save r.json").cells["f.n"] == ["4"] * 3
    assert fecli("apply --recipe r.json", '{"x":7}\n').cells == {
        "x": ["7"],
        "f.n": ["4"],
        "new": [""],
    }
    write("c.json", '{"x":3}\n{"x":5,"late":1}\n')
    assert fecli("apply c.json --recipe r.json").cells["late"] == ["", "1"]
    write("none.jsonl", "")
    assert fecli("apply none.jsonl --recipe r.json").out == "x,f.n,new\n"


def test_replay_opens_a_pipe_without_reading_it_all(monkeypatch):
    pieces = iter([b'{"x":1}\n', b'{"x":2,"y":3}\n', b'{"z":4}\n'])
    monkeypatch.setattr(streams.Stream, "_raw", lambda self: pieces)
    table = Table(["-"], ReadOptions(), Schema(columns=["x", "y"]))
    assert pieces.__length_hint__() == 2
    assert [chunk.cells["y"].to_pylist() for chunk in table.stream()] == [[None], ["3"], [None]]
    assert "'z' are left out" in table.warnings[0]
