import sqlite3
from pathlib import Path

import pytest

EXPORT = "export --recipe recipe.json --dialect sqlite"


@pytest.fixture(autouse=True)
def recipe(fecli):
    fecli("scale -m minmax --save recipe.json", "x\n0\n4\n")


@pytest.mark.parametrize(
    ("typed", "created"),
    [
        ("flows", "flows"),
        ("main.flows", "flows"),
        ('"a.b"', '"a.b"'),
        ("my table", '"my table"'),
        ("t; DROP TABLE t", '"t; DROP TABLE t"'),
        ("t -- c", '"t -- c"'),
        ("order", '"order"'),
        ("Inputs", "inputs"),
        ("source", "source"),
    ],
)
def test_from_is_always_a_name(fecli, typed, created):
    connection = sqlite3.connect(":memory:")
    connection.execute(f"CREATE TABLE {created} AS SELECT 1 AS x")
    query = fecli([*EXPORT.split(), "--from", typed]).out
    assert connection.execute(query).fetchall() == [(0.25,)]


def test_each_step_has_a_named_and_commented_part(fecli):
    query = fecli(f"{EXPORT} --from t").out
    assert "step_1_scale_minmax AS (" in query
    assert "/* Step 1: scale minmax */" in query


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("", 2, "--from"),
        ("--from t --predict", 2, "holds no model"),
        ("--from t -o recipe.json", 2, "would be lost"),
        ("--from t -o out.parquet", 2, ".sql"),
        ("--from t --recipe other.json", 2, "one --recipe"),
        ("--from t rows.csv", 2, "reads no file"),
        ("--from t --names y", 1, "lacks columns"),
    ],
)
def test_mistakes(fecli, flags, code, message):
    assert message in fecli(f"{EXPORT} {flags}", code=code).err


@pytest.mark.parametrize(
    ("step", "remedy"),
    [
        ("derive -m formula --set \"m = matches(c, 'a')\"", "Use contains"),
        ("outliers -m iqr --action neighbors", "--action clip"),
    ],
)
def test_a_refusal_leaves_the_last_query_in_place(fecli, write, step, remedy):
    write("query.sql", "earlier")
    fecli(f"{step} --save recipe.json", "c,x\na,1\nb,2\na,4\n")
    assert remedy in fecli(f"{EXPORT} --from t -o query.sql", code=1).err
    assert Path("query.sql").read_text() == "earlier"


def test_methods_says_which_can_be_exported(fecli):
    cells = fecli("methods encode").cells
    listed = dict(zip(cells["method"], cells["sql"], strict=True))
    assert (listed["onehot"], listed["hash"]) == ("yes", "no")
