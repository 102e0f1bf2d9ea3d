"""`Pipeline` with a model, as a scikit-learn estimator."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import fecli as api

pytestmark = pytest.mark.filterwarnings("ignore::fecli.api.FecliWarning")

EXCEPTIONS = {
    "check_classifiers_regression_target": "its refusal has other words, and task overrules it",
}
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(240, 5)).round(3), columns=list("abcde"))
AMOUNT = X.a + X.b + X.c + RANDOM.normal(size=240)
Y = (AMOUNT > 0.8).astype(int)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "pipeline",
    [
        api.Pipeline(["impute", "scale"]),
        api.Pipeline(["scale"], model="logistic"),
        api.Pipeline(["scale"], model="ridge", task="regression"),
        api.Pipeline(model="tree"),
    ],
    ids=repr,
)
def test_the_checks_of_scikit_learn(pipeline):
    check_estimator(pipeline, expected_failed_checks=EXCEPTIONS)


@pytest.mark.parametrize(
    "labels",
    [Y, Y == 1, Y.map({0: "2", 1: "1"}), Y.map({0: "z", 1: "a"}).astype("category"), 10 - Y * 8],
    ids=lambda labels: str(labels.dtype),
)
def test_classes_and_probabilities_are_those_of_scikit_learn(labels, tmp_path):
    ours = api.Pipeline(model="logistic").fit(X, labels)
    theirs = LogisticRegression().fit(X, labels)
    ours.save(tmp_path / "r.json")
    loaded = api.load(tmp_path / "r.json")
    for each in (ours, loaded):
        assert each.classes_.tolist() == theirs.classes_.tolist()
        assert each.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=0.02)
    assert ours.predict(X).tolist() == loaded.predict(X)["prediction"].tolist()
    assert ours.score(X, labels) == (ours.predict(X) == labels).mean() > 0.8
    assert ours.predict_table(X)["prediction"].dtype == labels.dtype


def test_a_grid_search_sets_the_options_of_steps_and_of_the_model():
    pipeline = api.Pipeline(["impute", {"select": {"method": "anova", "top": 2}}], model="logistic")
    assert pipeline.get_params()["select__top"] == 2
    grid = {"select__top": [1, 3], "model__C": [0.01, 1.0]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=3).fit(X, Y)
    assert search.best_params_ == {"select__top": 3, "model__C": 1.0}
    steps = ["impute", {"select": {"method": "anova", "top": 3}}]
    alone = cross_val_score(api.Pipeline(steps, "logistic"), X, Y, scoring="neg_log_loss", cv=3)
    assert search.best_score_ == pytest.approx(alone.mean())
    same = clone(pipeline).set_params(**pipeline.get_params())
    assert (same.fit(X, Y).predict_proba(X) == pipeline.fit(X, Y).predict_proba(X)).all()
    with pytest.raises(ValueError, match="no option 'tpo'"):
        pipeline.set_params(select__tpo=1).fit(X, Y)


@pytest.mark.parametrize(
    ("y", "keys"),
    [
        (Y, {"model": "logistic", "threshold": "recall=0.9", "balance": True, "calibrate": True}),
        (Y, {"model": "boosting", "threshold": 0.3, "param": {"max_iter": 5}}),
        (
            AMOUNT,
            {"model": "ridge", "coverage": 0.9, "sweep": {"scale.method": ["zscore", "robust"]}},
        ),
    ],
)
def test_it_learns_what_run_does(fecli, write, y, keys):
    write("in.csv", X.assign(y=y))
    Path("p.yaml").write_text(json.dumps({"target": "y", "steps": ["scale"], "evaluate": keys}))
    fecli("run p.yaml in.csv --into out")
    wanted = fecli("apply --recipe out/recipe.json --predict", X).frame
    found = api.Pipeline(["scale"], **keys).fit(X, y).predict_table(X)
    pd.testing.assert_frame_equal(found, wanted, check_dtype=False)


def test_methods_are_there_only_if_they_can_work():
    assert not hasattr(api.Pipeline(["scale"]), "predict")
    assert not hasattr(api.Pipeline(model="tree").fit(X, AMOUNT), "predict_proba")
    margins = api.Pipeline(model="ridge").fit(X, Y)
    assert not hasattr(margins, "predict_proba")
    assert roc_auc_score(Y, margins.decision_function(X)) > 0.85
    with pytest.raises(api.FecliError, match="is for a model"):
        api.Pipeline(["scale"], balance=True).fit(X, Y)


def test_set_output():
    polars = pytest.importorskip("polars")
    pipeline = clone(api.Pipeline(["scale"]).set_output(transform="polars"))
    assert isinstance(pipeline.fit_transform(X), polars.DataFrame)
    assert pipeline.transform(X).columns == list(pipeline.get_feature_names_out())
    assert isinstance(pipeline.set_output(transform="pandas").transform(X), pd.DataFrame)
