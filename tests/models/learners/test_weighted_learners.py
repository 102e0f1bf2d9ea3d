"""A learner takes a weight of k as k copies of the row."""

import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from fecli.data import Context, Target
from fecli.models.learners import LEARNERS
from fecli.models.learners.estimators import estimator_class
from fecli.models.learners.linear import Discriminant
from fecli.models.problem import Problem

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 3))
Y = np.digitize(X[:, 0] + X[:, 1] + RANDOM.normal(size=120), [-0.5, 1]).astype(float)
WEIGHTS = RANDOM.integers(1, 4, 120) + 3 * (Y == 2)


def test_every_estimator_takes_weights_or_its_learner_does():
    for name, learner in LEARNERS.items():
        for path in learner.classifiers + learner.regressors:
            parameters = inspect.signature(estimator_class(path).fit).parameters
            assert "sample_weight" in parameters or name in ("lda", "knn")


@pytest.mark.parametrize("name", LEARNERS)
def test_weights_are_copies_from_the_fills_to_the_scores(rows_of, name):
    table = pd.DataFrame(X, columns=list("abc")).assign(y=Y, w=WEIGHTS)
    table.loc[::9, "a"] = np.nan
    batch, _ = rows_of(table)

    def outputs(rows, **roles):
        training, context = rows_of(rows, target="y", **roles)
        problem = Problem(training, list("abc"), context, LEARNERS[name].of(context))
        with threadpool_limits(1):
            return problem.design.run(problem.fit(), batch)

    copied = outputs(table.loc[table.index.repeat(WEIGHTS)])
    assert outputs(table, weight="w") == pytest.approx(copied, abs=1e-5)


@pytest.mark.parametrize("solver", ["svd", "lsqr", "eigen"])
def test_lda_takes_fractional_weights(solver):
    context = Context(Target("y", "classification", list("012")))
    fitted = Discriminant.of(context, {"solver": solver}).fit(X, Y, WEIGHTS / 7)
    rows = np.arange(120).repeat(WEIGHTS)
    oracle = LinearDiscriminantAnalysis(solver=solver).fit(X[rows], Y[rows])
    assert fitted.outputs(X) == pytest.approx(oracle.predict_proba(X))
