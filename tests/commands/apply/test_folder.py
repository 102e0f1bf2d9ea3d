import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

INTO = "apply --recipe r.json --into out"


@pytest.fixture(autouse=True)
def days(fecli, write, samples):
    fecli("impute flows.csv -t attack --na -1 --save r.json")
    header, *rows = Path("flows.csv").read_text().splitlines(keepends=True)
    write("a.csv", "".join([header, *rows[:300]]))
    write("b.csv.gz", gzip.compress("".join([header, *rows[300:]]).encode()))
    write("bad.csv", "".join([header, *rows[:5], "cut,off\n"]))


def listed():
    return sorted(path.name for path in Path("out").iterdir())


def report():
    return json.loads(Path("out/report.json").read_text())


def test_each_input_gets_an_output_and_the_counts_add_up(fecli):
    fecli(f"{INTO} a.csv b.csv.gz")
    assert listed() == ["a.csv", "b.csv.gz", "report.json"]
    assert Path("out/a.csv").read_text() == fecli("apply a.csv --recipe r.json").out
    unzipped = gzip.decompress(Path("out/b.csv.gz").read_bytes()).decode()
    assert unzipped == fecli("apply b.csv.gz --recipe r.json").out
    whole = fecli("apply flows.csv --recipe r.json --report report.json").report
    assert (report()["steps"], report()["drift"]) == (whole["steps"], whole["drift"])
    assert report()["input"]["rows"] == 1200
    assert [each["rows"] for each in report()["files"]] == [300, 900]


def test_bad_files_are_named_and_good_ones_land(fecli):
    errors = fecli(f"{INTO} bad.csv a.csv absent.csv", code=1).err.splitlines()
    assert "bad.csv line 7" in errors[0]
    assert "absent.csv" in errors[1]
    assert listed() == ["a.csv", "report.json"]
    assert [each["input"] for each in report()["failed"]] == ["bad.csv", "absent.csv"]
    assert report()["steps"][0]["rows_in"] == 300


def test_skip_existing_resumes(fecli):
    Path("out").mkdir()
    Path("out/a.csv").write_text("done")
    fecli(f"{INTO} a.csv b.csv.gz --skip-existing")
    assert Path("out/a.csv").read_text() == "done"
    assert (report()["existing"], report()["input"]["rows"]) == (["a.csv"], 900)
    fecli(f"{INTO} a.csv b.csv.gz --skip-existing")
    assert report()["existing"] == ["a.csv", "b.csv.gz"]


def test_a_failed_requirement_holds_every_file_back(fecli):
    fecli(f"{INTO} a.csv b.csv.gz --require 'rows>1200'", code=3)
    assert listed() == ["report.json"]
    fecli(f"{INTO} a.csv b.csv.gz --require 'rows==1200'")
    assert listed() == ["a.csv", "b.csv.gz", "report.json"]


def test_links_and_modes_survive(fecli, write):
    Path("out").mkdir()
    write("elsewhere.csv", "old").chmod(0o600)
    Path("out/a.csv").symlink_to("../elsewhere.csv")
    fecli(f"{INTO} a.csv")
    assert Path("out/a.csv").is_symlink()
    assert Path("elsewhere.csv").read_text().startswith("flow_id")
    assert Path("elsewhere.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("rest", "named"),
    [
        ("a.csv other/a.csv --into out", "both go to"),
        ("a.csv --into .", "replace the input"),
        ("report.json --into out", "the report"),
        ("--into out", "Give files"),
        ("a.csv --into out -o x.csv", "Keep one"),
    ],
)
def test_clashes_are_refused(fecli, rest, named):
    assert named in fecli(f"apply --recipe r.json {rest}", code=2).err
    assert not Path("out").exists()


def test_checks_are_quiet_when_nothing_is_left_to_do(fecli):
    fecli(f"{INTO} a.csv")
    assert fecli(f"{INTO} a.csv --skip-existing --warn 'psi<=0.25' --require 'rows>0'").err == ""


def test_one_drifted_file_among_clean_ones_is_named(fecli, write):
    write("odd.csv", pd.read_csv("a.csv").head(50).assign(ttl=1))
    result = fecli(f"{INTO} a.csv b.csv.gz odd.csv --warn 'psi<=1'")
    assert max(each["psi"] for each in report()["drift"].values()) < 1
    assert "for 'odd.csv'" in result.err
