from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

REPORT = "--report report.json"


@pytest.fixture
def grouped():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "g": rng.choice(list("abcdefghijklmnop"), 120),
            "h": rng.integers(0, 2, 120),
            "x": rng.integers(0, 9, 120),
            "word": rng.choice(["u", "v", "w"], 120),
        }
    )
    return frame.mask(rng.random(frame.shape) < [0.05, 0, 0.4, 0.4])


def smallest_mode(column):
    return column.mode().min()


@pytest.mark.parametrize("by", [[], ["g"], ["g", "h"]])
@pytest.mark.parametrize("method", ["median", "mean", "mode"])
def test_statistics_match_pandas(fecli, grouped, method, by):
    flags = f"--by {','.join(by)}" if by else ""
    got = fecli(f"impute -m {method} -c x,word {flags}", grouped).frame
    for name, how in ("x", smallest_mode if method == "mode" else method), ("word", smallest_mode):
        column = grouped[name]
        overall = how(column) if callable(how) else column.agg(how)
        local = column.fillna(grouped.groupby(by)[name].transform(how)) if by else column
        pd.testing.assert_series_equal(got[name], local.fillna(overall), check_dtype=False)


def test_an_unknown_group_gets_the_overall_value(fecli):
    fecli("impute -m mean --by g --save r.json", "g,x\na,1\na,3\nb,8\n")
    assert fecli("apply --recipe r.json", "g,x\na,\nz,\n").cells["x"] == ["2", "4"]


def test_auto_invents_no_facts_where_missing_values_are_common(fecli):
    table = {"rare": ["b"] * 19 + [""], "common": ["b"] * 18 + [""] * 2, "x": [*range(19), ""]}
    assert fecli("impute", table | {"k": 1}).rows[-1] == ["b", "missing", "9", "1"]


def test_only_missing_values_are_rewritten(fecli):
    result = fecli(f"impute {REPORT}", "a,b\n2.50,x\n,x\n1e3,x\n+4,x\n")
    assert result.cells["a"] == ["2.50", "4", "1e3", "+4"]
    wanted = {"missing": 1, "missing_share": 0.25, "fill": 4, "filled": 1}
    assert result.step["columns"]["a"] == wanted


def test_words_that_look_like_markers_are_kept(fecli):
    result = fecli("impute", "land,wall,n\nNA,None,1\nFR,Brick,2\nDE,Stone,3\n,,4\n")
    assert result.cells["land"] == ["NA", "FR", "DE", "missing"]
    assert result.cells["wall"] == ["None", "Brick", "Stone", "missing"]


def test_a_marker_matches_by_value(fecli, data):
    line = f"impute {data}/real/AirQualityUCI.csv --na -200 -m mean -c C6H6(GT) {REPORT}"
    assert fecli(line).step["columns"]["C6H6(GT)"]["fill"] == pytest.approx(10.08, abs=0.005)


def test_columns_without_missing_values_are_learned_and_empty_ones_are_named(fecli):
    assert "b" in fecli(f"impute --save r.json {REPORT}", "a,b\n1,\n3,\n").step["skipped"]
    assert fecli("apply --recipe r.json", "a,b\n,8\n").rows[1] == ["2", "8"]


def test_indicators_follow_their_column_and_overwrite_nothing(fecli):
    result = fecli("impute --indicator", "a,b,a_missing\n1,5,7\n,6,7\n")
    assert result.rows[0] == ["a", "a_missing_2", "b", "a_missing"]
    assert result.cells["a_missing_2"] == ["0", "1"]


def test_a_mostly_empty_column_warns(fecli):
    assert "'a' is 67% empty" in fecli("impute", "a,b\n1,1\n,2\n,3\n").err


def test_constant(fecli):
    table = "n,word,empty,k\n1,x,,1\n,,,2\n"
    assert fecli("impute -m constant --value 0", table).rows[2] == ["0", "0", "0", "2"]
    result = fecli("impute -m constant --value none", table)
    assert result.rows[2] == ["", "none", "none", "2"]
    assert "'n'" in result.err
    assert "--text" in fecli("impute -m constant --value none -c n", table, code=1).err


@pytest.mark.parametrize("flags", ["-m mean --by y", "-m knn --using y", "-m ffill --by y"])
def test_the_target_may_not_help_to_fill(fecli, flags):
    assert "leak" in fecli(f"impute -t y {flags}", "x,y\n1,0\n,1\n", code=2).err


def test_dropped_rows_are_kept_on_replay(fecli):
    table = "a,b,c\n1,2,\n,3,4\n5,6,7\n"
    assert fecli("impute -m drop-rows -c a,b --save r.json", table).cells["b"] == ["2", "6"]
    assert fecli("apply --recipe r.json", table).out == table


def test_dropping_every_row_is_an_error(fecli):
    assert "every row" in fecli("impute -m drop-rows", "a,b\n1,\n,2\n", code=1).err


def test_drop_columns_goes_by_the_share(fecli):
    table = "half,most,all,none\n1,1,,1\n2,,,2\n,,,3\n,,,4\n"
    assert fecli("impute -m drop-columns", table).rows[0] == ["half", "none"]
    assert fecli("impute -m drop-columns --max-missing 0", table).rows[0] == ["none"]


def test_reweight_by_group(fecli):
    table = "g,x\na,1\na,\na,\nb,2\nb,3\n"
    result = fecli("impute -m reweight --by g --save r.json", table)
    assert result.numbers("sample_weight") == pytest.approx([3, 1, 1])
    assert fecli("apply --recipe r.json", table).cells["sample_weight"] == ["1"] * 5


def test_reweight_matches_logistic_regression(fecli):
    rng = np.random.default_rng(0)
    age = rng.normal(40, 10, (500, 1))
    complete = rng.logistic(size=500) < (50 - age[:, 0]) / 10
    result = fecli("impute -m reweight", {"age": age[:, 0], "pay": np.where(complete, 1, np.nan)})
    model = LogisticRegression(tol=1e-10).fit(scale(age), complete)
    weights = 1 / model.predict_proba(scale(age))[complete, 1]
    assert result.numbers("sample_weight") == pytest.approx(weights * 500 / weights.sum(), 1e-4)


def test_random_fills_keep_the_spread_the_range_and_the_shares(fecli):
    rng = np.random.default_rng(0)
    known = pd.DataFrame({"x": rng.normal(50, 5, 2000), "word": ["a", "a", "a", "b"] * 500})
    table = known.reindex(range(4000)).assign(k=1)
    fills = fecli("impute -m random", table).frame[2000:]
    assert [fills.x.mean(), fills.x.std()] == pytest.approx([50, 5], abs=0.4)
    assert fills.x.between(known.x.min(), known.x.max()).all()
    assert (fills.word == "a").mean() == pytest.approx(0.75, abs=0.03)
    assert not fills.x.equals(fecli("impute -m random --seed 1", table).frame.x[2000:])


def test_ffill_matches_pandas(fecli, grouped):
    grouped["t"] = np.random.default_rng(1).permutation(len(grouped))
    got = fecli("impute -m ffill -c x,word --by h --time t --max-gap 2", grouped).frame
    wanted = grouped.sort_values("t").groupby("h")[["x", "word"]].ffill(limit=2).sort_index()
    pd.testing.assert_frame_equal(got[["x", "word"]], wanted)


def test_interpolate_matches_pandas(fecli, grouped):
    grouped["t"] = np.random.default_rng(1).random(len(grouped))
    got = fecli("impute -m interpolate -c x --by h --time t", grouped).numbers("x")
    groups = grouped.set_index("t").sort_index().groupby("h").x
    wanted = groups.transform(lambda x: x.interpolate("index", limit_area="inside"))
    np.testing.assert_allclose(got, wanted[grouped.t])


def test_interpolate_leaves_the_ends_and_long_runs_and_says_so(fecli):
    table = {"x": ["", 1, "", "", 4, "", "", "", 8, ""], "k": 1}
    result = fecli(f"impute -m interpolate --max-gap 2 {REPORT}", table)
    assert result.cells["x"] == ["", "1", "2", "3", "4", "", "", "", "8", ""]
    assert result.step["columns"]["x"]["unfilled"] == 5
    assert "'x'" in result.err


@pytest.mark.parametrize("flags", ["-m interpolate", "-m mean --by k", "-m median --by k"])
def test_the_middle_of_two_extremes_does_not_overflow(fecli, flags):
    assert fecli(f"impute {flags}", "x,k\n1e308,1\n,1\n-1e308,1\n").cells["x"][1] == "0"


@pytest.mark.parametrize("method", ["median", "mean", "mode"])
def test_no_row_that_is_left_has_a_group(fecli, method):
    Path("p.yaml").write_text(
        f"steps: [impute: {{method: drop-rows, columns: k}}, impute: {{method: {method}, by: g}}]"
    )
    result = fecli("run p.yaml -", "x,word,g,k\n2,a,,1\n,,,1\n9,b,u,\n")
    assert result.rows[2] == ["2", "a", "", "1"]


def test_group_means_are_exact_beside_a_group_of_another_size(fecli):
    table = {"x": [1, 2, 6, "", 1e308, "", *[0.1] * 3, ""], "g": list("aaaabbcccc")}
    assert fecli("impute -m mean --by g", table).numbers("x")[[3, 5, 9]].tolist() == [3, 1e308, 0.1]
