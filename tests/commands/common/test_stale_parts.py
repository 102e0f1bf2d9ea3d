import os
from pathlib import Path

import pytest

SPLIT = "split flows.csv -q --into out"
pytestmark = pytest.mark.usefixtures("samples")


def tables():
    return {path.relative_to("out").as_posix() for path in Path("out").rglob("*.csv")}


def test_parts_of_the_earlier_split_go(fecli, write):
    fecli(f"{SPLIT} -m kfold --folds 3")
    fecli(f"{SPLIT} --valid-size 0.1")
    assert tables() == {"train.csv", "valid.csv", "test.csv"}
    assert not Path("out/fold-1").exists()
    write("p.yaml", "steps: [scale]\n")
    fecli("run p.yaml flows.csv --into out")
    assert tables() == {"data.csv"}


def test_a_failed_check_removes_nothing(fecli):
    fecli(f"{SPLIT} --valid-size 0.1")
    fecli(f"{SPLIT} --require 'rows<1'", code=3)
    assert "valid.csv" in tables()


def test_an_input_stays(fecli):
    fecli(SPLIT)
    fecli("split out/train.csv -m kfold --folds 2 --into out")
    assert "train.csv" in tables()


def test_a_file_of_the_user_stays_and_is_named(fecli, write):
    fecli(SPLIT)
    write("out/valid.csv", "mine\n")
    assert "valid.csv" in fecli("split flows.csv --into out").err
    assert Path("out/valid.csv").read_text() == "mine\n"


def test_a_part_that_was_edited_stays(fecli):
    fecli(f"{SPLIT} --valid-size 0.1")
    later = Path("out/report.json").stat().st_ctime + 60
    os.utime("out/valid.csv", (later, later))
    fecli(SPLIT)
    assert "valid.csv" in tables()
