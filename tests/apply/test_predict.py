"""What is scored is what is deployed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from fecli import api
from fecli.models.learners import LEARNERS

ROWS = 160
LEARNED = [
    (name, target)
    for name, learner in LEARNERS.items()
    if not learner.makes_clusters
    for target in ["two", "three", "price"][: 3 if learner.regressors else 2]
]


def table():
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, ROWS)).round(2)
    grade = random.choice(["good", "poor"], ROWS).astype(object)
    signal = x + (grade == "good") + random.normal(size=ROWS)
    z[::9] = -999
    return pd.DataFrame(
        {"id": np.arange(ROWS) + 1, "x": x, "z": z, "grade": grade}
        | {"two": (signal > 1) * 1, "three": np.digitize(signal, [0, 1]), "price": np.exp(signal)}
    )


def run(fecli, target, evaluate, frame=None, steps="impute, scale"):
    others = [name for name in ("two", "three", "price") if name != target]
    (table() if frame is None else frame).drop(columns=others).to_csv("in.csv", index=False)
    if target == "price":
        steps += ", {transform: {method: log, columns: [price]}}"
    Path("p.yaml").write_text(
        f"{{input: in.csv, target: {target}, na: [-999], split: {{method: holdout}}, "
        f"steps: [{steps}], evaluate: {{folds: 2, {evaluate}}}}}"
    )
    result = fecli("run p.yaml -o out.csv --save r.json --report report.json")
    return result.report, (pd.read_csv("out.csv")["split"] == "test").to_numpy()


def assert_reproduced(fecli, target, report, is_test):
    rows = pd.read_csv("in.csv", dtype=str)[is_test]
    got = fecli("apply --recipe r.json --predict", rows)
    assert {name: got.cells[name] for name in rows} == rows.to_dict("list")
    truth, predicted = got.frame[target], got.frame["prediction"]
    if target == "price":
        rmse = metrics.root_mean_squared_error(truth, predicted)
        assert report["metrics"]["rmse"] == pytest.approx(rmse)
        return
    assert report["confusion"]["matrix"] == metrics.confusion_matrix(truth, predicted).tolist()
    if target == "two":
        auc = metrics.roc_auc_score(truth, got.frame["score_1"])
        assert report["metrics"]["auc"] == pytest.approx(auc)


@pytest.mark.parametrize(("model", "target"), LEARNED)
def test_apply_on_the_test_rows_reproduces_the_report(fecli, model, target):
    fewer = {"forest": ", param: {n_estimators: 4}", "boosting": ", param: {max_iter: 5}"}
    report, is_test = run(fecli, target, f"model: {model}{fewer.get(model, '')}")
    assert_reproduced(fecli, target, report, is_test)


@pytest.mark.parametrize(("model", "threshold"), [("logistic", 0.2), ("ridge", -0.5)])
def test_the_threshold_decides_everywhere(fecli, model, threshold):
    asked = f"model: {model}, threshold: {threshold}, predictions: folds.csv"
    report, is_test = run(fecli, "two", asked)
    assert report["threshold"] == threshold
    assert_reproduced(fecli, "two", report, is_test)
    applied, folds = fecli("apply in.csv --recipe r.json --predict").frame, pd.read_csv("folds.csv")
    for scored in (applied, folds):
        assert (scored["prediction"] == (scored["score_1"] >= threshold)).all()
    pooled = metrics.confusion_matrix(folds["two"], folds["prediction"]).tolist()
    assert report["cross_validation"]["confusion"]["matrix"] == pooled


@pytest.mark.parametrize(
    ("target", "asked"),
    [
        ("two", "model: logistic, threshold: fpr=0.2"),
        ("two", "model: [ridge, lda], threshold: 'cost=1:5', metric: f1"),
        ("two", "model: ridge, calibrate: true"),
        ("two", "model: knn, balance: true, calibrate: true, threshold: f1"),
        ("three", "model: tree, balance: true, calibrate: true"),
        ("price", "model: ridge, coverage: 0.8"),
    ],
)
def test_what_is_settled_is_deployed(fecli, target, asked):
    report, is_test = run(fecli, target, asked)
    assert_reproduced(fecli, target, report, is_test)
    fecli("run p.yaml --into out")
    applied = fecli("apply --recipe r.json --predict", pd.read_csv("in.csv", dtype=str)[is_test])
    got = applied.frame
    assert Path("out/predictions.csv").read_text() == applied.out
    if "calibrate" in asked:
        loss = metrics.log_loss(got[target], got.filter(like="score_"))
        assert report["metrics"]["log_loss"] == pytest.approx(loss)
    if "coverage" in asked:
        low, high = got["prediction_low"], got["prediction_high"]
        assert report["metrics"]["coverage"] == got[target].between(low, high).mean()
        assert report["metrics"]["interval_width"] == pytest.approx((high - low).mean())
        assert got["prediction"].between(low, high).all() and low.min() >= 0


def test_a_refit_keeps_the_threshold_that_was_scored(fecli):
    report, _ = run(fecli, "two", "model: logistic, threshold: recall=0.9, refit: true")
    got = fecli("apply in.csv --recipe r.json --predict").frame
    assert (got["prediction"] == (got["score_1"] >= report["threshold"])).all()
    assert report["refit"] == {"rows": ROWS}


def test_apply_overrides_the_threshold(fecli):
    run(fecli, "two", "model: logistic, threshold: f1")
    line = "apply in.csv --recipe r.json --threshold 0.8"
    got = fecli(f"{line} --predict").frame
    assert (got["prediction"] == (got["score_1"] >= 0.8)).all()
    assert "--predict" in fecli(line, code=2).err
    run(fecli, "three", "model: logistic")
    assert "two classes" in fecli(f"{line} --predict", code=2).err


def test_a_tie_is_positive_as_it_is_for_a_column_of_scores(fecli):
    rows = {"x": [0, 0, 1, 1] * 5, "y": [0, 1, 1, 1] * 5}
    fecli("evaluate -t y --model tree --save r.json", rows)
    got = fecli("apply --recipe r.json --predict", {"x": [0]}).cells
    assert (got["score_1"], got["prediction"]) == (["0.5"], ["1"])


def test_a_spelling_that_only_test_rows_have_is_scored_as_it_is_applied(fecli):
    report, is_test = run(fecli, "two", "model: logistic")
    frame = table()
    frame.loc[is_test, "grade"] = frame["grade"].str.upper()
    shouted, _ = run(fecli, "two", "model: logistic", frame)
    assert shouted["metrics"] == report["metrics"]
    assert_reproduced(fecli, "two", shouted, is_test)


def test_features_and_columns_choose_what_stands_beside_the_predictions(fecli):
    run(fecli, "price", "model: ridge")
    line = "apply in.csv --recipe r.json"
    own, plain = fecli(f"{line} --predict").frame, fecli(line).frame
    features = fecli(f"{line} --predict --features").frame
    assert features.equals(plain.assign(prediction=own["prediction"]))
    assert fecli(f"{line} --predict -c id").frame.equals(own[["id", "prediction"]])
    assert "--predict" in fecli(f"{line} -c id", code=2).err
    assert "'nope'" in fecli(f"{line} --predict -c nope", code=2).err
    assert fecli("apply --recipe r.json --inverse --as prediction=price", own).frame.equals(own)
    frame = pd.read_csv("in.csv")
    assert api.load("r.json").predict(frame).drop(columns="prediction").equals(frame)


def test_dropped_rows_take_their_own_cells_with_them(fecli):
    run(fecli, "two", "model: logistic", steps="{impute: {method: drop-rows}}, scale")
    every = fecli("apply in.csv --recipe r.json --predict").frame
    kept = fecli("apply in.csv --recipe r.json --predict --drop-rows").frame
    assert kept.equals(every[every["z"] != -999].reset_index(drop=True))


@pytest.mark.parametrize("models", ["tree, logistic", "logistic, tree"])
def test_the_best_model_is_saved(fecli, models):
    report, is_test = run(fecli, "two", f"model: [{models}]")
    compared = report["cross_validation"]["comparison"]
    auc = {name: each["metrics"]["auc"] for name, each in compared["models"].items()}
    assert report["model"]["name"] == compared["best"] == max(auc, key=auc.get) == "logistic"
    assert_reproduced(fecli, "two", report, is_test)


def test_two_models_cannot_both_predict(fecli):
    run(fecli, "two", "model: logistic")
    error = fecli("apply in.csv --recipe r.json --recipe r.json --predict", code=2).err
    assert "only one can predict" in error


@pytest.mark.parametrize("step", ["--lags 1", "--window 3"])
def test_a_look_back_at_the_target_needs_labels(fecli, step):
    rows = pd.DataFrame({"x": np.arange(40) % 7, "y": np.arange(40) // 10 * 1.5})
    fecli(f"derive -m window -t y -c y {step} --save r.json", rows)
    blanked = [rows.assign(y=rows["y"].where(rows.index < labels)) for labels in (0, 20, 39)]
    for blind in (rows[["x"]], *blanked[:2]):
        assert "earlier values of the target 'y'" in fecli("apply --recipe r.json", blind, 1).err
    assert fecli("apply --recipe r.json", blanked[2]).rows[-1][-1] == "4.5"


@pytest.mark.parametrize("labels", [[0, 1], [-1, 2, 10], [False, True], ["007", "008"], ["a", "b"]])
def test_python_predicts_in_the_type_of_the_target(fecli, labels):
    frame = pd.DataFrame({"x": list(range(len(labels))) * 10, "y": labels * 10})
    fecli("evaluate -t y --model tree --save r.json", frame)
    predicted = api.load("r.json").predict(frame[["x"]])["prediction"]
    assert predicted.tolist() == labels * 10
    assert predicted.dtype.kind == frame["y"].dtype.kind


def test_whole_classes_are_predicted_as_integers_in_parquet(fecli):
    run(fecli, "three", "model: logistic")
    fecli("apply in.csv --recipe r.json --predict -o out.parquet")
    written = pd.read_parquet("out.parquet")
    assert written["prediction"].dtype == written["three"].dtype == np.int64


def test_given_y_python_gives_only_features():
    frame = table().assign(day=pd.date_range("2024-01-01", periods=ROWS))
    roles = {"exclude": ["two", "three"], "time": "day", "target": "price"}
    pipeline = api.Pipeline(["scale", "encode"], **roles)
    features = ["x", "z", "grade_good", "grade_poor"]
    assert list(pipeline.fit_transform(frame, frame["price"])) == features
    assert list(pipeline.transform(frame.assign(extra=1).iloc[:, ::-1])) == features
    assert list(pipeline.get_feature_names_out()) == features
    assert "two" in pipeline.fit_transform(frame) and "two" in pipeline.transform(frame)


@pytest.mark.parametrize("calibrate", [False, True])
def test_inverse_leaves_the_input_cells_beside_class_scores(fecli, calibrate):
    run(fecli, "two", f"model: logistic, calibrate: {calibrate}")
    scored = fecli("apply in.csv --recipe r.json --predict")
    undone = fecli("apply --recipe r.json --inverse", scored.out)
    assert undone.cells["x"] == scored.cells["x"]
    assert "already" in undone.err
