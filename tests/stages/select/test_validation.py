import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fecli.commands.common.command import Request
from fecli.commands.common.inputs import Input
from fecli.metrics.scoring import find_metric
from fecli.models.learners import LEARNERS
from fecli.models.problem import Problem
from fecli.options import Setting
from fecli.sampling.folds import inner_folds
from fecli.stages.select.validation import Validation

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(rng.normal(size=(150, 3)) * [1, 10, 100], columns=list("abc"))
TABLE["town"] = rng.choice(list("pqr"), 150)
TABLE["amount"] = 3 * TABLE.a + 0.1 * TABLE.b + 4 * (TABLE.town == "p") + rng.normal(size=150)
TABLE["grade"] = pd.qcut(TABLE.amount, 3, labels=list("xyz")).astype(str)
FEATURES = ["a", "b", "c", "town"]


def opened(write, target):
    return Input.open(
        Request("evaluate", [str(write("t.csv", TABLE))], {"target": Setting(target)})
    )


@pytest.mark.parametrize(
    ("model", "target", "metric", "oracle"),
    [
        ("ridge", "amount", "r2", Ridge()),
        ("ridge", "grade", "accuracy", RidgeClassifier()),
        ("logistic", "grade", "accuracy", LogisticRegression()),
        ("knn", "amount", "r2", KNeighborsRegressor()),
    ],
)
def test_subsets_score_as_in_scikit_learn(write, model, target, metric, oracle):
    data = opened(write, target)
    folds = inner_folds(data.batch, data.context, 3)
    learner = LEARNERS[model].of(data.context)
    validation = Validation(data.batch, FEATURES, data.context, folds, learner)
    pairs = [(fold.train, fold.test) for fold in folds]
    for subset in (["a"], ["b", "c"]):
        pipeline = make_pipeline(StandardScaler(), oracle)
        theirs = cross_val_score(pipeline, TABLE[subset], TABLE[target], cv=pairs, scoring=metric)
        [ours] = validation.losses([subset], find_metric(metric, data.context.target))
        np.testing.assert_allclose(-ours, theirs)
    assert (-validation.losses([[]], find_metric(metric, data.context.target)) < 0.4).all()


@pytest.mark.parametrize("model", ["ridge", "logistic", "lda", "forest", "knn", "naive-bayes"])
def test_importances_rank_the_users_columns(write, model):
    data = opened(write, "grade")
    problem = Problem(data.batch, FEATURES, data.context, LEARNERS[model].of(data.context))
    found = problem.importances_of(problem.fit())
    assert min(found["a"], found["town"]) > found["c"]
    assert problem.importances_of(problem.fit(["b", "town"]))["a"] == 0
