import numpy as np
import pytest
from scipy import stats

REPORT = "--report report.json"
TABLE = "x,t\n1.0,7\n2,1\n3.00,2\n100,3\n,4\n4,6\n5,5\n"  # its fences are -1.5 and 8.5


def whiskers(x):
    return np.quantile(x, [0.25, 0.75]) + np.array([-1.5, 1.5]) * stats.iqr(x)


FENCES = {
    "iqr": whiskers,
    "sigma": lambda x: x.mean() + np.array([-3, 3]) * x.std(ddof=1),
    "mad": lambda x: (
        np.median(x) + np.array([-3.5, 3.5]) * stats.median_abs_deviation(x, scale="normal")
    ),
    "quantile": lambda x: np.quantile(x, [0.01, 0.99]),
}


@pytest.mark.parametrize("method", FENCES)
def test_fences_match_their_definitions(fecli, method):
    x = np.random.default_rng(0).standard_t(3, 500)
    result = fecli(f"outliers -m {method} {REPORT}", {"x": x})
    lower, upper = FENCES[method](x)
    found, odd = result.step["columns"]["x"], (x < lower) | (x > upper)
    assert [found["lower"], found["upper"]] == pytest.approx([lower, upper])
    assert list(found["box"].values()) == pytest.approx(np.quantile(x, [0, 0.25, 0.5, 0.75, 1]))
    assert found["outliers"] == odd.sum() > 0
    assert (result.numbers("outlier") == odd).all()


@pytest.mark.parametrize(
    ("action", "cells"),
    [
        ("drop", []),
        ("missing", [""]),
        ("clip", ["8.5"]),
        ("keep", ["100"]),
        ("neighbors", ["3.5"]),
        ("neighbors --time t", ["4"]),
    ],
)
def test_an_action_touches_only_the_outlier(fecli, action, cells):
    result = fecli(f"outliers -m iqr -c x --action {action}", TABLE)
    assert result.rows[0] == ["x", "t"]
    assert result.cells["x"] == ["1.0", "2", "3.00", *cells, "", "4", "5"]


def test_neighbors_at_the_ends_in_runs_and_with_no_good_value(fecli):
    fecli("outliers -m iqr -c x --action neighbors --save r.json", TABLE)
    replayed = fecli("apply --recipe r.json", "x\n50\n2\n60\n70\n6\n-80\n")
    assert replayed.cells["x"] == ["2", "2", "4", "4", "6", "6"]
    assert fecli("apply --recipe r.json", "x\n50\n").cells["x"] == ["8.5"]


def test_a_value_on_the_fence_is_inside(fecli):
    fecli("outliers -m iqr -c x --save r.json", TABLE)
    assert fecli("apply --recipe r.json", "x\n8.5\n8.6\n-1.5\n").cells["outlier"] == ["0", "1", "0"]


@pytest.mark.parametrize("method", ["iqr", "mad"])
def test_a_column_with_no_spread_is_left_alone(fecli, method):
    table = {"x": [0] * 7 + [3, 4]}
    result = fecli(f"outliers -m {method} --action clip", table)
    assert result.numbers("x").tolist() == table["x"]
    assert "no spread" in result.err
    assert not fecli(f"outliers -m {method}", table).numbers("outlier").any()


def test_too_many_outliers_or_a_whole_class_warns(fecli):
    table = {"x": [*range(30), 900, 901], "y": ["normal"] * 30 + ["attack"] * 2}
    assert "'attack'" in fecli("outliers -t y", table).err
    assert not fecli("outliers", table).err
    assert "14.3% of the rows" in fecli("outliers", TABLE).err
