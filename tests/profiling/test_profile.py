import numpy as np
import pandas as pd
import pytest


def findings(fecli, table, flags=""):
    cells = fecli(f"profile {flags}", table).cells
    return dict(zip(cells["column"], cells["findings"], strict=True))


def test_statistics_match_pandas(fecli, samples):
    ours = fecli("profile houses.csv").frame.set_index("column")
    frame = pd.read_csv("houses.csv")[["area", "lot", "rooms", "price"]]
    q1, q3 = frame.quantile(0.25), frame.quantile(0.75)
    odd = (frame < q1 - 1.5 * (q3 - q1)) | (frame > q3 + 1.5 * (q3 - q1))
    wanted = frame.agg(["mean", "std", "min", "median", "max", "skew"]).T
    wanted = wanted.assign(q1=q1, q3=q3, outliers=odd.sum())
    wanted = wanted.assign(missing=frame.isna().sum(), distinct=frame.nunique())
    assert np.allclose(ours.loc[wanted.index, wanted.columns], wanted)
    assert ours.loc["town", ["kind", "distinct", "top"]].tolist() == ["text", 6, "Ashby"]


def test_link_is_the_root_of_the_adjusted_explained_variance(fecli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": rng.choice(list("abcd"), 400)})
    frame["amount"] = (frame.g == "a") + rng.normal(size=400)
    frame["label"] = (frame.amount > 0.5).astype(int)
    for target, values in {"amount": frame.amount.rank(), "label": frame.label}.items():
        within = ((values - values.groupby(frame.g).transform("mean")) ** 2).sum() / (400 - 4)
        link = fecli(f"profile -t {target}", frame).numbers("link")[0]
        assert link == pytest.approx(np.sqrt(1 - within / values.var()))


def test_each_kind_of_finding(fecli):
    rng = np.random.default_rng(0)
    label = rng.random(400) < 0.3
    table = {
        "user_id": range(400),
        "same": 7,
        "blank": "",
        "age": np.where(np.arange(400) % 40, rng.integers(18, 90, 400), 999),
        "refund": np.where(label, rng.uniform(1, 9, 400), 0),
        "day": [f"2024-01-{1 + i % 28:02}" for i in range(400)],
        "size": ["unknown", *rng.integers(0, 50, 399)],
        "noise": rng.normal(size=400),
        "label": label.astype(int),
    }
    found = {n: text.partition(":")[0] for n, text in findings(fecli, table, "-t label").items()}
    assert list(found.values()) == [
        *("identifier", "constant", "empty", "likely sentinel", "likely leak", "dates"),
        *("nearly numeric", "", "target"),
    ]


@pytest.mark.parametrize(
    ("values", "is_sentinel"),
    [
        ([*range(5, 900, 7), -200, -200], True),
        ([*range(-10, 40), -999], True),
        ([*range(30), -1, -1, -1], True),
        ([1, 2, 3, 4, 5, 99, 99], True),
        ([*range(18, 91), 99, 99], False),
        ([*range(-1, 30)] * 2, False),
        ([-1, 0, 1, 2] * 5, False),
        ([*range(-200, 200, 10), -200], False),
    ],
)
def test_sentinels(fecli, values, is_sentinel):
    assert ("sentinel" in findings(fecli, {"x": values}, "--header")["x"]) == is_sentinel


def test_repeated_rows_are_counted_and_can_be_checked(fecli):
    table = "a,b\n1,x\n1.0,x\n,y\n,y\n,y\n2,x\n"
    result = fecli("profile --report report.json", table)
    assert result.report["repeated_rows"] == 3
    assert "repeated rows: 3 of 6" in result.err
    assert fecli("profile --require 'repeated_rows==0'", table, code=3).out == ""


@pytest.mark.parametrize(
    "table", ["a,y\n1,1\n", "a,y\n,1\n,2\n", "a,y\nx,\nz,\n", "a,y\n1e308,1.5\n-1e308,2\n0,3\n"]
)
def test_degenerate_tables(fecli, table):
    result = fecli("profile -t y", table)
    assert result.cells["column"] == ["a", "y"]
    assert not {cell for row in result.rows for cell in row} & {"nan", "inf"}


def test_real_files(fecli, data):
    air = fecli(["profile", data / "real/AirQualityUCI.csv"]).cells["findings"]
    assert sum("sentinel: -200" in text for text in air) == 13
    assert "240 of 1,599" in fecli(["profile", data / "real/winequality-red.csv"]).err
    assert "leak" not in fecli(["profile", data / "real/iris.csv", "-t", "species"]).out


def test_some_columns_only_but_repeats_are_of_whole_rows(fecli):
    table = {"a1": [1, 1, 2, 2], "b": list("wxyy"), "a2": [5, 5, 6, 6], "y": [0, 0, 1, 1]}
    result = fecli("profile -c 'a*' -t y --report report.json", table)
    assert result.cells["column"] == ["a1", "a2"]
    assert result.report["repeated_rows"] == 1
    assert fecli("profile -c @text", table).cells["column"] == ["b"]
    assert "no column is left" in fecli("profile -c b --exclude b", table, code=2).err


def test_the_headline_counts_findings_in_the_target(fecli):
    table = {"x": [1, 2, 3, 4], "y": [0, 1, 1, None]}
    assert "Findings in 1 of 2 columns" in fecli("profile -t y -v", table).err
    assert "No findings" in fecli("profile -t y -v", {"x": [1, 2, 3], "y": [0, 1, 0]}).err
