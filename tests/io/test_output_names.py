"""A file holds what its name promises, and a composed table holds no formula."""

import json
import os
from pathlib import Path

import pyarrow as pa
import pytest

TABLE = "a\n1\n2\n3\n"


@pytest.mark.parametrize(
    "flags",
    [
        *["-o x.xlsx", "-o x.csv.xz", "-o x.ZIP", "-o x.parquet.gz", "-o x.tar.gz", "-o x.feather"],
        *["--save r.json.gz", "--report r.html"],
    ],
)
def test_a_format_that_is_not_written_is_refused(fecli, flags):
    assert "cannot be written as" in fecli(f"scale {flags}", TABLE, code=2).err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["x.txt", "x", "x.2024.log", "x.xlsx.csv"])
def test_any_other_name_gets_csv(fecli, name):
    fecli(f"scale -o {name}", TABLE)
    assert Path(name).read_text() == "a\n-1\n0\n1\n"


def test_no_flipped_bit_changes_a_zstd_file_unnoticed(fecli):
    fecli("scale -o x.csv.zst", {"a": range(40)})
    data = Path("x.csv.zst").read_bytes()

    def unpack(packed):
        try:
            return pa.CompressedInputStream(pa.BufferReader(packed), "zstd").read()
        except OSError:
            return None

    flipped = (data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :] for at in range(len(data)))
    assert unpack(data)
    assert set(map(unpack, flipped)) <= {None, unpack(data)}


def test_composed_tables_hold_no_formula(fecli):
    table = {"=1+1": ["@SUM(A1)"] * 2, "-2+3": ["-5"] * 2, "+x": ["-", "-"], "n": [-1, -2]}
    cells = fecli("profile --text -2+3", table).cells
    assert cells["column"] == ["'=1+1", "'-2+3", "'+x", "n"]
    assert (cells["top"][:2], cells["mean"][3]) == (["'@SUM(A1)", "-5"], "-1.5")
    kept = fecli("scale -c n", table).cells
    assert kept["=1+1"] == table["=1+1"]


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_a_name_that_is_not_utf8(fecli, extension):
    name = os.fsdecode(b"caf\xe9.") + extension
    fecli(f"scale --save r.json -o {name}", TABLE)
    fecli(f"apply {name} --recipe r.json --into out")
    assert Path("out", name).is_file()
    assert json.loads(Path("out/report.json").read_text())["files"][0]["rows"] == 3


def test_outputs_that_are_named_after_inputs_hold_their_format(fecli, write):
    fecli("scale --save r.json", TABLE)
    write("eve.json", '{"a": 3}\n')
    fecli("apply eve.json --recipe r.json --into out")
    assert json.loads(Path("out/eve.json").read_text()) == {"a": 1}


def test_a_split_names_what_an_earlier_run_left(fecli, write, samples):
    write("p.yaml", "input: flows.csv\ntarget: attack\nsteps: [scale]\n")
    fecli("run p.yaml --into out")
    told = fecli("split flows.csv --into out").err
    assert "recipe.json" in told
    assert "report.html" in told
    assert "earlier run" not in fecli("split flows.csv --into new").err
