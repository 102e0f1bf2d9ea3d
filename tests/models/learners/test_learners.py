"""What every learner must do."""

import numpy as np
import pytest

from fecli.models.learners import LEARNERS, estimators

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 3))
Y = (X[:, 0] + 0.3 * rng.normal(size=200) > 0) * 1.0


@pytest.mark.parametrize("name", [n for n, each in LEARNERS.items() if not each.makes_clusters])
def test_it_learns_and_its_stored_form_agrees(rows_of, name):
    learner = LEARNERS[name].of(rows_of({"y": Y}, target="y")[1])
    outputs = (fitted := learner.fit(X, Y)).outputs(X)
    assert ((outputs.argmax(axis=1) == Y).mean() > 0.8) == learner.needs_features
    np.testing.assert_allclose(learner.stored(fitted).outputs(X), outputs, atol=1e-12)


def test_scikit_learn_still_checks_parameters_without_fitting():
    """`complaint` rests on `_validate_params`, which is private."""
    assert estimators.complaint("tree.DecisionTreeRegressor", {"max_depth": 2}) is None
    assert "max_depth" in estimators.complaint("tree.DecisionTreeRegressor", {"max_depth": -1})
