"""A `split` column holds its rows out of everything that comes later in a pipe."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from fecli import Pipeline

SMALL = {"x": [1, 100, 3, None, 50, 7], "split": ["train", "test", "train", "test", "valid", None]}


@pytest.mark.parametrize("flags", ["", "--fit-sample 3"])
def test_a_stage_learns_from_train_alone(fecli, flags):
    result = fecli(f"impute -m mean {flags}", SMALL)
    assert list(result.numbers("x")) == [1, 100, 3, 2, 50, 7]
    assert result.err == ""


def test_python_learns_from_train_alone():
    filled = Pipeline([{"impute": "mean"}]).fit_transform(pd.DataFrame(SMALL))
    assert list(filled.x) == [1, 100, 3, 2, 50, 7]


def test_other_values_or_exclude_make_it_an_ordinary_column(fecli):
    assert fecli("impute -m mean --exclude split", SMALL).numbers("x")[3] == 32.2
    assert fecli("impute -m mean", SMALL | {"split": list("aabbcc")}).numbers("x")[3] == 32.2


def test_test_rows_alone_are_not_learned_from(fecli):
    assert "--exclude split" in fecli("scale", {"x": [1, 2], "split": "test"}, code=1).err


@pytest.mark.parametrize("section", ["", "split: {test_size: 0.5}\n"])
def test_run_keeps_the_marks(fecli, write, section):
    write("p.yaml", section + "steps: [{impute: mean}]")
    result = fecli("run p.yaml -", SMALL)
    assert result.out == fecli("impute -m mean", SMALL).out
    assert ("--exclude split" in result.err) == bool(section)


@pytest.mark.parametrize("flags", ["", "--folds 3"])
def test_a_model_is_fitted_on_train_and_scored_on_test(fecli, flags):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=60), "y": random.normal(size=60)})
    marked = fecli("split -t y", rows)
    train, test = (marked.frame.query(f"split == '{side}'") for side in ("train", "test"))
    expected = LinearRegression().fit(train[["x"]], train.y).predict(test[["x"]])
    line = (
        f"evaluate -t y --model ridge --param alpha=1e-9 --report report.json --save r.json {flags}"
    )
    rmse = fecli(line, marked.out).report["metrics"]["rmse"]
    assert rmse == pytest.approx(np.sqrt(np.mean((expected - test.y) ** 2)))
    predicted = fecli("apply --recipe r.json --predict", test).numbers("prediction")
    assert predicted == pytest.approx(expected)


@pytest.mark.parametrize(("flags", "is_shuffled"), [("", True), ("--time t", False)])
def test_a_lag_stops_behind_a_shuffled_split(fecli, flags, is_shuffled):
    marked = fecli(f"split {flags}", {"t": range(30), "x": range(30)}).out
    result = fecli("derive -m window --time t --lags 1", marked, code=int(is_shuffled))
    assert ("at random" in result.err) == is_shuffled
