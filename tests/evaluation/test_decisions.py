"""Thresholds by rule, balance, calibration and intervals, judged on new rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from fecli import api

LINE = "evaluate -t y --save r.json --report report.json --model"


def classes(seed, rows, shift=-2.0):
    """With each row's true probability."""
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    chance = 1 / (1 + np.exp(-(2 * x + z + shift)))
    return pd.DataFrame({"x": x, "z": z, "y": (random.random(rows) < chance) * 1}), chance


def numbers(seed, rows):
    """The noise follows a column that has no bearing on the mean."""
    random = np.random.default_rng(seed)
    x, z = random.normal(size=rows), random.random(rows)
    y = 100 + 5 * x + (0.3 + 4 * z) * random.normal(size=rows)
    return pd.DataFrame({"x": x, "z": z, "y": y})


def predict(frame):
    return api.load("r.json").predict(frame)


@pytest.mark.parametrize(
    ("model", "rule", "low", "high"),
    [
        ("logistic", "fpr=0.01", 0.005, 0.015),
        ("ridge", "fpr=0.01", 0.005, 0.015),
        ("ridge --calibrate --balance", "fpr=1%", 0.005, 0.015),
        ("logistic -m holdout", "fpr=0.01", 0.005, 0.015),
        ("forest --param n_estimators=30 --folds 3", "fpr=0.01", 0.005, 0.015),
        ("logistic", "recall=0.9", 0.87, 0.93),
        ("logistic", "precision=0.9", 0.85, 0.95),
    ],
)
def test_a_rate_holds_on_new_rows(fecli, model, rule, low, high):
    report = fecli(f"{LINE} {model} --threshold {rule}", classes(0, 4000)[0]).report
    got = predict(classes(1, 30_000)[0])
    (tn, fp), (fn, tp) = metrics.confusion_matrix(got["y"], got["prediction"])
    rates = {"fpr": fp / (fp + tn), "recall": tp / (tp + fn), "precision": tp / (tp + fp)}
    assert low < rates[rule.partition("=")[0]] < high
    assert (got["prediction"] == (got["score_1"] >= report["threshold"])).all()


def test_a_cost_finds_the_threshold_of_decision_theory(fecli):
    report = fecli(f"{LINE} logistic --threshold cost=1:9", classes(0, 10_000)[0]).report
    assert report["threshold"] == pytest.approx(1 / 10, abs=0.04)


def test_no_fold_is_scored_under_a_rule_of_its_own_rows(fecli):
    rows = classes(0, 300)[0]
    report = fecli(f"{LINE} logistic --threshold f1 --predictions p.csv", rows).report
    held = pd.read_csv("p.csv")
    for number, own in held.groupby("fold"):
        others = held[held["fold"] != number]
        precision, recall, cuts = metrics.precision_recall_curve(others["y"], others["score_1"])
        best = np.nanargmax(precision * recall / (precision + recall + 1e-300))
        assert (own["prediction"] == (own["score_1"] >= cuts[best - 1 : best + 1].mean())).all()
        f1 = metrics.f1_score(own["y"], own["prediction"])
        assert report["folds"][number - 1]["metrics"]["f1"] == pytest.approx(f1)
    pooled = metrics.confusion_matrix(held["y"], held["prediction"])
    assert report["confusion"]["matrix"] == pooled.tolist()


@pytest.mark.parametrize("asked", ["--threshold f1 --calibrate", "--coverage 0.8"])
def test_rows_marked_test_settle_nothing(fecli, asked):
    rows = numbers(0, 200) if "coverage" in asked else classes(0, 200, shift=0)[0]
    rows["split"], predicted = ["train"] * 150 + ["test"] * 50, []
    for labels in (rows["y"], np.append(rows["y"][:150], rows["y"][:50])):
        fecli(f"{LINE} ridge {asked}", rows.assign(y=labels))
        predicted.append(predict(rows))
    assert predicted[0].equals(predicted[1])


@pytest.mark.parametrize(
    "folds", ["--time day", "--group day", "-m bootstrap --rounds 3", "--weight day"]
)
def test_every_kind_of_fold_settles(fecli, folds):
    days = np.arange(1500) // 10 + 1
    line = f"{LINE} logistic --threshold fpr=0.1 --calibrate {folds}"
    report = fecli(line, classes(0, 1500)[0].assign(day=days)).report
    assert report["metrics"]["fpr"] == pytest.approx(0.1, abs=0.03)
    line = f"{LINE} ridge --coverage 0.8 {folds}"
    report = fecli(line, numbers(0, 1500).assign(day=days)).report
    assert report["metrics"]["coverage"] == pytest.approx(0.8, abs=0.04)


def test_each_share_of_a_learning_curve_settles_its_own_rule(fecli):
    line = f"{LINE} ridge --threshold fpr=0.2 --metric fpr --learning-curve"
    points = fecli(line, classes(0, 1000)[0]).report["learning_curve"]["points"]
    assert [each["test_error"] for each in points] == pytest.approx([0.2] * 5, abs=0.05)


def test_intervals_go_back_through_an_earlier_recipe(fecli):
    rows = numbers(0, 300)
    logs = fecli("transform -m log -t y -c y --save first.json", rows).out
    fecli(f"{LINE} ridge --coverage 0.9", logs)
    got = fecli("apply --recipe first.json --recipe r.json --predict", rows).frame
    is_covered = got["y"].between(got["prediction_low"], got["prediction_high"])
    assert is_covered.mean() == pytest.approx(0.9, abs=0.05)


def test_balance_is_that_of_scikit_learn(fecli):
    rows = classes(0, 500, shift=-4)[0]
    fecli(f"{LINE} logistic --balance", rows)
    x = scale(rows[["x", "z"]])
    oracle = LogisticRegression(class_weight="balanced", tol=1e-10).fit(x, rows["y"])
    assert np.allclose(predict(rows)["score_1"], oracle.predict_proba(x)[:, 1], atol=1e-5)


@pytest.mark.parametrize("model", ["ridge", "logistic --balance", "naive-bayes"])
def test_calibration_finds_the_true_probabilities_and_keeps_the_order(fecli, model):
    (train, _), (new, chance) = classes(0, 3000), classes(1, 3000)
    scores = []
    for flag in ("", "--calibrate"):
        fecli(f"{LINE} {model} {flag}", train.assign(a=train["x"], b=train["z"]))
        scores.append(predict(new.assign(a=new["x"], b=new["z"]))["score_1"])
    raw, calibrated = (np.abs(each - chance).mean() for each in scores)
    assert calibrated < 0.7 * raw
    assert calibrated < 0.025
    assert (np.diff(scores[1][scores[0].argsort()]) >= 0).all()


def test_many_classes_are_calibrated(fecli):
    train, new = (numbers(s, 2000).assign(y=lambda t: np.digitize(t.y, [97, 106])) for s in (0, 1))
    losses = []
    for model in ("logistic", "logistic --balance --calibrate", "logistic --balance"):
        fecli(f"{LINE} {model}", train)
        scores = predict(new).filter(like="score_")
        assert np.allclose(scores.sum(axis=1), 1)
        losses.append(metrics.log_loss(new["y"], scores))
    assert losses[1] < 1.03 * losses[0] < losses[2]


@pytest.mark.parametrize(
    "steps",
    ["", "{transform: {method: log, columns: [y]}}", "{outliers: {columns: [y], action: drop}}"],
)
def test_intervals_cover_quiet_and_noisy_rows_alike(fecli, write, steps):
    write("p.yaml", f"steps: [{steps}]")
    report = fecli(f"{LINE} ridge --coverage 0.9 --config p.yaml", numbers(0, 3000)).report
    got = predict(numbers(1, 20_000))
    is_covered = got["y"].between(got["prediction_low"], got["prediction_high"])
    assert 0.88 < is_covered.mean() < 0.93
    assert 0.88 < report["metrics"]["coverage"] < 0.93
    thirds = got["z"] // (1 / 3)
    assert is_covered.groupby(thirds).mean().between(0.85, 0.96).all()
    widths = (got["prediction_high"] - got["prediction_low"]).groupby(thirds).mean()
    assert widths.iloc[2] > 2.5 * widths.iloc[0]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--model logistic --threshold fpr=2", "from 0 to 1"),
        ("--model logistic --threshold cost=1", "cost=1:20"),
        ("--model logistic --coverage 0.9", "numeric target"),
        ("--model ridge --task regression --calibrate", "classes"),
        ("--model kmeans --balance", "classes"),
        ("--score x --threshold f1", "same rows"),
    ],
)
def test_what_cannot_apply_is_refused(fecli, flags, words):
    assert words in fecli(f"evaluate -t y {flags}", classes(0, 50)[0], code=2).err


def test_what_the_rows_cannot_give_is_said(fecli):
    rows = classes(0, 100)[0]
    assert "out of reach" in fecli(f"{LINE} baseline --threshold precision=0.9", rows, 1).err
    assert "too few" in fecli(f"{LINE} logistic --threshold fpr=0.01", rows).err
    assert "needs 199" in fecli(f"{LINE} ridge --coverage 0.99", numbers(0, 100), 1).err
