import numpy as np
import pandas as pd
import pytest


def test_the_target_is_read_at_strictly_earlier_times(fecli):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"t": random.integers(0, 15, 80), "g": random.choice(list("ab"), 80)})
    rows["y"] = random.normal(size=80).round(3)
    frame = fecli("derive -m window -t y -c y --by g --time t --lags 2 --window 3", rows).frame
    for row in frame.itertuples():
        past = rows[(rows.g == row.g) & (rows.t < row.t)].sort_values("t", kind="stable").y
        expected = [past.iloc[-2] if len(past) > 1 else np.nan, past.tail(3).mean()]
        assert [row.y_lag_2_by_g, row.y_mean_3_by_g] == pytest.approx(expected, nan_ok=True)


def test_other_columns_are_read_in_the_same_moment(fecli):
    rows = {"t": [1, 1, 2], "x": [5, 6, 7], "y": [0, 1, 0]}
    assert fecli("derive -m window -t y --time t --lags 1", rows).cells["x_lag_1"] == ["", "5", "6"]


def test_without_times_a_repeat_is_not_its_own_past(fecli):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=list("abcy"))
    result = fecli("derive -m window -t y -c y --lags 1", rows.loc[rows.index.repeat(2)], code=1)
    assert "--time" in result.err


def test_the_default_split_is_in_order(fecli, write):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=list("xy"))
    steps = "target: y\nsteps: [{derive: {method: window, columns: [y], lags: [1]}}]\n"
    write("p.yaml", steps + "split: {test_size: 0.25}\nevaluate: {model: ridge}")
    result = fecli("run p.yaml - --report report.json", rows)
    assert result.cells["split"] == ["train"] * 45 + ["test"] * 15
    folds = result.report["cross_validation"]["folds"]
    assert [fold["train_rows"] for fold in folds] == [10, 17, 24, 31, 38]
    assert "leak" not in result.err
