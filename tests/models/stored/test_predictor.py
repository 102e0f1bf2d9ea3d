import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

rng = np.random.default_rng(2)
X = pd.DataFrame(rng.normal(size=(300, 4)).round(1) * [1, 10, 0.1, 1], columns=list("abcd"))
AMOUNT = 2 * X.a + 0.1 * X.b + rng.normal(size=300)
TARGETS = {
    "amount": AMOUNT,
    "flag": pd.Series(np.where(AMOUNT > 0, "yes", "no")),
    "grade": pd.qcut(AMOUNT, 3, labels=["low", "mid", "high"]).astype(str),
}


def scaled(*steps):
    return make_pipeline(StandardScaler(), *steps)


@pytest.mark.parametrize(
    ("flags", "target", "oracle"),
    [
        ("logistic", "flag", scaled(LogisticRegression(solver="newton-cg", tol=1e-10))),
        ("logistic", "grade", scaled(LogisticRegression(solver="newton-cg", tol=1e-10))),
        ("logistic --param tol=0.01", "flag", scaled(LogisticRegression(tol=0.01))),
        ("logistic --param tol=0.01", "grade", scaled(LogisticRegression(tol=0.01))),
        ("ridge", "amount", scaled(Ridge())),
        ("ridge", "grade", scaled(RidgeClassifier())),
        ("ridge --param positive=true", "amount", scaled(Ridge(positive=True))),
        ("ridge --param solver=svd", "flag", scaled(RidgeClassifier())),
        ("polynomial", "amount", scaled(PolynomialFeatures(2), LinearRegression())),
        (
            "polynomial --param degree=3 --param C=0.1",
            "grade",
            scaled(PolynomialFeatures(3), StandardScaler(), LogisticRegression(C=0.1)),
        ),
        ("naive-bayes", "grade", scaled(GaussianNB())),
        ("knn", "grade", scaled(KNeighborsClassifier())),
        (
            "knn --param weights=distance --param p=1",
            "amount",
            scaled(KNeighborsRegressor(weights="distance", p=1)),
        ),
        ("knn --param metric=cosine", "flag", scaled(KNeighborsClassifier(metric="cosine"))),
        ("baseline --param strategy=median", "amount", DummyRegressor(strategy="median")),
        (
            "baseline --param strategy=most_frequent",
            "grade",
            DummyClassifier(strategy="most_frequent"),
        ),
        (
            "boosting --param n_estimators=9 --param subsample=0.5",
            "grade",
            GradientBoostingClassifier(n_estimators=9, subsample=0.5, random_state=0),
        ),
        (
            "boosting --param n_estimators=9 --param loss=exponential",
            "flag",
            GradientBoostingClassifier(n_estimators=9, loss="exponential", random_state=0),
        ),
        (
            "boosting --param n_estimators=9 --param max_depth=8",
            "amount",
            GradientBoostingRegressor(n_estimators=9, max_depth=8, random_state=0),
        ),
        ("lda", "flag", LinearDiscriminantAnalysis()),
        ("lda", "grade", LinearDiscriminantAnalysis()),
        ("tree", "grade", DecisionTreeClassifier(random_state=0)),
        (
            "tree --param max_leaf_nodes=9",
            "amount",
            DecisionTreeRegressor(max_leaf_nodes=9, random_state=0),
        ),
        ("tree --param ccp_alpha=99", "flag", DecisionTreeClassifier(ccp_alpha=99)),
        ("forest --param n_estimators=9", "flag", RandomForestClassifier(9, random_state=0)),
        ("forest --param n_estimators=9", "amount", RandomForestRegressor(9, random_state=0)),
    ],
)
def test_a_recipe_predicts_what_scikit_learn_does(fecli, flags, target, oracle):
    # Midway values land on the trees' thresholds.
    old, new = X[:200], pd.concat([X[200:], X[200:] + np.array([0.05, 0.5, 0.005, 0.05])])
    y = TARGETS[target][:200]
    fecli(f"evaluate -t y --model {flags} --folds 2 --save r.json", old.assign(y=y))
    ours = fecli("apply --recipe r.json --predict", new).frame
    theirs = oracle.fit(old, y).predict(new)
    if target == "amount":
        np.testing.assert_allclose(ours.prediction, theirs, atol=1e-9)
        return
    assert list(ours.prediction) == list(theirs)
    if hasattr(oracle, "predict_proba"):
        scores = ours[[f"score_{name}" for name in oracle.classes_]]
        np.testing.assert_allclose(scores, oracle.predict_proba(new), atol=1e-6)


def test_predicting_imports_no_scikit_learn_and_takes_odd_rows(fecli, samples, write):
    fecli("evaluate houses.csv -t price --model forest --param n_estimators=3 --save r.json")
    head = "id,sold,town,postcode,area,lot,rooms,built,condition,garage,notes,prediction\n"
    write("new.csv", head + "1,,Nowhere,,1e300,,,,,,,kept\n")
    script = (
        "import sys; from fecli.cli import run; "
        "run('apply new.csv --recipe r.json --predict -o out.csv'.split()); "
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    row = pd.read_csv("out.csv").iloc[0]
    assert row.prediction == "kept"
    assert 50_000 < row.prediction_2 < 2_000_000
    assert fecli("apply --recipe r.json --predict", head).rows[0][-1] == "prediction_2"


def test_a_recipe_holds_the_clusters_of_kmeans(fecli, write):
    write("p.yaml", "target: y\nsteps:\n  - transform: {method: log, columns: [y]}\n")
    rows = {"x": np.repeat([0, 10], 20) + np.arange(40) / 100, "y": np.arange(40) + 0.5}
    fecli("evaluate --config p.yaml --model kmeans --param n_clusters=2 --save r.json", rows)
    found = list(fecli("apply --recipe r.json --predict", rows).frame.cluster)
    assert found in ([0] * 20 + [1] * 20, [1] * 20 + [0] * 20)


def test_clusters_saved_over_a_model_stop_the_job_that_predicted_with_it(fecli):
    rows = {"x": np.arange(40) % 7, "y": np.arange(40) + 0.5}
    train, predict = "evaluate -t y --model ridge --save r.json", "apply --recipe r.json --predict"
    fecli(train, rows)
    for _ in range(2):
        saving = fecli("evaluate --model kmeans --param n_clusters=2 --save r.json", rows)
        assert "r.json held a model of 'y'" in saving.err
        assert "'y' was replaced by clusters" in fecli(predict, rows, code=2).err
    fecli("apply --recipe r.json", rows)
    fecli(train, rows)
    assert "prediction" in fecli(predict, rows).frame


def test_a_prediction_does_not_depend_on_the_rows_beside_it(fecli):
    wide = pd.DataFrame(rng.normal(size=(203, 23))).add_prefix("x")
    fecli("evaluate -t y --model logistic --save r.json", wide.assign(y=np.arange(203) % 11))
    whole = fecli("apply --recipe r.json --predict", wide).rows
    for start, stop in [(0, 1), (202, 203), (5, 12), (1, 203)]:
        part = fecli("apply --recipe r.json --predict", wide[start:stop]).rows
        assert part[1:] == whole[start + 1 : stop + 1]


@pytest.mark.parametrize("x", [np.arange(60) * 1e-12, np.arange(60) + 1.7e9, np.arange(60) * 1e200])
def test_trees_see_numbers_that_single_precision_cannot_hold(fecli, x):
    rows = {"x": x, "y": np.arange(60) // 30}
    fecli("evaluate -t y --model tree --save r.json", rows)
    assert list(fecli("apply --recipe r.json --predict", rows).frame.prediction) == list(rows["y"])


def test_a_prediction_is_not_undone_twice(fecli, write):
    write("p.yaml", "target: price\nsteps:\n  - transform: {method: log, columns: [price]}\n")
    table = {"x": np.arange(30), "price": 1e5 * 1.05 ** np.arange(30)}
    fecli("evaluate --config p.yaml --model ridge --save r.json", table)
    predicted = fecli("apply --recipe r.json --predict", table)
    undo = "apply --recipe r.json --inverse --as"
    again = fecli(f"{undo} prediction=price", predicted.out)
    assert again.cells["prediction"] == predicted.cells["prediction"]
    assert "already" in again.err
    own = fecli(f"{undo} prediction=price", {"x": [0], "prediction": [np.log(9e4)]})
    assert own.numbers("prediction") == pytest.approx([9e4])
    assert "already" in fecli(f"{undo} prediction=price", "prediction\n90000\n", code=2).err
    assert "line 2" in fecli(f"{undo} p=price", "p\n90000\n", code=1).err


def test_the_report_of_many_classes_stays_small(fecli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 60))).add_prefix("x")
    table["y"] = [f"k{each % 40}" for each in range(2000)]
    report = fecli("evaluate -t y --model logistic --report report.json", table).report
    assert report["model"]["coefficients_total"] == 60
    assert sum(map(len, report["model"]["coefficients"].values())) == 1000
    assert sum(len(curve["fpr"]) for curve in report["curves"]["roc"].values()) <= 400
