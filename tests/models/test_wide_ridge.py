import numpy as np
import pytest
from sklearn.linear_model import Ridge

from fecli.models.linear import Gram


@pytest.mark.parametrize("count", [0, 5, 30, 70])
def test_ridge_on_some_columns_of_a_wide_table_matches_scikit_learn(count):
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(30, 90)), rng.normal(size=(30, 2)), rng.random(30)
    ours = Gram.of(x, y, weights).ridge(2.0, np.arange(count))
    theirs = Ridge(2.0).fit(x * (np.arange(90) < count), y, weights)
    assert np.allclose(ours.coefficients, theirs.coef_.T[:count])
    assert np.allclose(ours.intercepts, theirs.intercept_)
