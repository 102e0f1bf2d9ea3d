"""Roles come from steps and flags, and not from a column's name alone."""

import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(0)
X, GRAMS = RANDOM.normal(size=200), RANDOM.uniform(1, 50, 200)
EVALUATE = "evaluate -t y --model ridge --report report.json"


def table(name):
    return pd.DataFrame({"x": X, name: GRAMS, "y": 3 * GRAMS + X})


@pytest.mark.parametrize("line", [EVALUATE, f"{EVALUATE} -c x", "scale -t y"])
def test_a_sample_weight_from_a_file_stops(fecli, line):
    error = fecli(line, table("sample_weight"), code=2).err
    assert all(flag in error for flag in ("--weight", "--feature", "--exclude"))


@pytest.mark.parametrize(
    ("flags", "features", "weights"),
    [
        ("--feature sample_weight", ["x", "sample_weight"], []),
        ("-c x,sample_weight", ["x", "sample_weight"], []),
        ("--weight sample_weight", ["x"], ["sample_weight"]),
        ("--exclude sample_weight", ["x"], []),
    ],
)
def test_a_flag_settles_it(fecli, flags, features, weights):
    model = fecli(f"{EVALUATE} {flags}", table("sample_weight")).report["model"]
    assert (model["features"], model["weights"]) == (features, weights)


@pytest.mark.parametrize("name", ["fold", "outlier", "outlier_score", "fold_2"])
def test_a_users_own_column_is_a_feature(fecli, name):
    assert fecli(EVALUATE, table(name)).report["metrics"]["r2"] > 0.99


@pytest.mark.parametrize(
    "first", ["outliers -m quantile", "outliers -m knn", "split -m kfold --repeats 2"]
)
def test_what_an_earlier_command_wrote_is_left_alone(fecli, first):
    before = fecli(first, table("grams"))
    after = fecli("scale", before.out).cells
    assert len(added := list(before.cells)[3:]) > 0
    assert all(after[name] == before.cells[name] for name in added)
    assert fecli(f"scale --feature {added[0]}", before.out).cells != after


def test_steps_say_what_their_columns_are(fecli, write):
    formula = "{derive: {method: formula, set: ['sample_weight = x * x', 'fold = 1 + (x > 0)']}}"
    write("p.yaml", f"steps: [{{outliers: {{method: knn}}}}, {formula}, scale]")
    model = fecli(f"{EVALUATE} --config p.yaml", table("outlier")).report["model"]
    assert model["features"] == ["x", "outlier", "sample_weight", "fold"]
    assert model["weights"] == []
