import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from fecli.models.linear import Gram
from fecli.models.logistic import fit_logistic


def problem(rows, width, classes, noise=1.0):
    rng = np.random.default_rng(rows + classes)
    x = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1)) + 2
    margins = (x - 2) @ rng.normal(size=(width, classes)) + noise * rng.gumbel(size=(rows, classes))
    return x, np.unique(margins.argmax(axis=1), return_inverse=True)[1], rng.random(rows) * 3


@pytest.mark.parametrize(
    "shape",
    [(300, 4, 2), (300, 6, 5), (80, 3, 2, 0.0), (90, 5, 3, 0.0), (60, 700, 2), (9000, 3, 3)],
)
@pytest.mark.parametrize("c", [0.05, 20])
def test_logistic_reaches_the_optimum(shape, c):
    x, y, weights = problem(*shape)
    oracle = LogisticRegression(C=c, solver="newton-cg", tol=1e-10).fit(x, y, weights)
    ours = fit_logistic(x, y, y.max() + 1, weights, c)
    np.testing.assert_allclose(ours.probabilities(x), oracle.predict_proba(x), atol=1e-5)


def test_a_class_with_no_rows_is_never_predicted():
    x, y, _ = problem(100, 3, 2)
    chances = fit_logistic(x, y * 2, 4).probabilities(x)
    assert not chances[:, [1, 3]].any()
    np.testing.assert_allclose(chances[:, [0, 2]], fit_logistic(x, y, 2).probabilities(x))
    assert (fit_logistic(x, np.ones(100, int), 2).probabilities(x) == [0, 1]).all()


def test_no_columns_leave_the_prior():
    x, y = np.empty((4, 0)), np.array([0, 1, 1, 1])
    np.testing.assert_allclose(fit_logistic(x, y, 2).probabilities(x)[:, 1], 0.75, atol=1e-6)
    np.testing.assert_allclose(Gram.of(x, y * 1.0, None).ridge(1.0).outputs(x), 0.75)


def test_one_gram_matrix_serves_every_subset():
    x, y, weights = problem(200, 6, 4)
    gram = Gram.of(x, y * 1.0, weights)
    for columns in ([0], [1, 4], range(6)):
        kept = np.array(columns)
        oracle = Ridge(alpha=3).fit(x[:, kept], y, weights).predict(x[:, kept])
        np.testing.assert_allclose(gram.ridge(3, kept).outputs(x[:, kept])[:, 0], oracle)


def test_no_penalty_copes_with_a_repeated_column():
    x, y, _ = problem(50, 2, 4)
    x = np.column_stack([x, x[:, 0], np.ones(50)])
    ours = Gram.of(x, y * 1.0, None).ridge(0).outputs(x)[:, 0]
    np.testing.assert_allclose(ours, LinearRegression().fit(x, y).predict(x))


def test_ridge_on_more_columns_than_rows():
    x, y, weights = problem(20, 50, 4)
    oracle = Ridge(alpha=3).fit(x, y, weights).predict(x)
    np.testing.assert_allclose(Gram.of(x, y * 1.0, weights).ridge(3).outputs(x)[:, 0], oracle)


def test_logistic_copes_with_columns_of_very_different_sizes():
    x, y, _ = problem(300, 6, 3)
    x *= 10.0 ** np.arange(-2, 10, 2)
    ours = fit_logistic(x, y, 3).probabilities(x)
    assert (ours.argmax(axis=1) == y).mean() > 0.6
