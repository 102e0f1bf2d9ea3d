import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits

from fecli.models import threads
from fecli.models.binned import Binned
from fecli.models.boosting import QUICK, Booster, read_trees
from fecli.models.learners import LEARNERS
from fecli.models.problem import Problem
from fecli.models.stored.ensembles import BoostedTrees
from fecli.models.stored.nodes import Nodes
from fecli.sampling.splitter import Fold

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 4)).round(1)
Y = np.exp(X[:, 0] / 2) + X[:, 1] * X[:, 2] ** 2 / 9 + 2
X[rng.random(X.shape) < 0.1] = np.nan
Y[np.isnan(X[:, 3])] += 2  # so that some forks part the missing values from all others
NEW = np.where(rng.random((700, 4)) < 0.1, np.nan, rng.normal(0, 2, (700, 4)))
ROWS = np.arange(600)
FOLDS = [Fold(ROWS[at != ROWS % 3], ROWS[at::3]) for at in range(3)]
PLAIN = {"max_features": 1.0, "l2_regularization": 1.0, "min_samples_leaf": 3}
FAST = "--param learning_rate=0.5 --param n_iter_no_change=2 --param max_leaf_nodes=8"


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def test_scikit_learn_still_keeps_its_trees_where_they_are_read():
    """`read_trees` rests on `_predictors` and `_baseline_prediction`, which are private."""
    theirs = HistGradientBoostingRegressor(max_iter=5).fit(X, Y)
    trees, intercepts, gains = read_trees(theirs, 5)
    ours = BoostedTrees(Nodes.of(trees), np.zeros(5, int), intercepts, 1.0, gains)
    np.testing.assert_allclose(ours.outputs(NEW)[:, 0], theirs.predict(NEW), atol=1e-6)


@pytest.mark.parametrize(
    ("rounds", "params"),
    [(140, {"max_leaf_nodes": 4}), (4, {"max_leaf_nodes": 32}), (4, {"max_leaf_nodes": 33})],
)
def test_classes_score_as_in_scikit_learn_in_any_batch(rounds, params):
    y = np.digitize(Y, [2.8, 3.6])
    booster = Booster(Binned.of(X), y + (y == 2), 4, params=PLAIN | params)
    model = booster.model([booster.fit_all(rounds)])
    theirs = HistGradientBoostingClassifier(max_iter=rounds, **PLAIN, **params).fit(X, y)
    ours = model.outputs(NEW)
    np.testing.assert_allclose(ours[:, [0, 1, 3]], theirs.predict_proba(NEW), atol=1e-6)
    assert not ours[:, 2].any()
    for rows in (slice(0), slice(1), slice(5, 600), slice(699, None)):
        np.testing.assert_array_equal(model.outputs(NEW[rows]), ours[rows])


def test_a_logarithmic_loss_predicts_in_the_units_of_the_target():
    params = PLAIN | {"loss": "gamma"}
    booster = Booster(Binned.of(X), Y * 1e9, 0, params=params)
    theirs = HistGradientBoostingRegressor(max_iter=5, **params).fit(X, Y).predict(X)
    ours = booster.model([booster.fit_all(5)]).outputs(X)[:, 0]
    np.testing.assert_allclose(ours, theirs * 1e9, rtol=1e-4)


def test_a_quick_booster_gives_honest_scores_and_the_same_on_any_threads(monkeypatch):
    x = np.column_stack([X, rng.normal(size=600)])
    booster = Booster(Binned.of(X) + Binned.of(x[:, 4:]), Y, 0, params=QUICK)
    scores = booster.out_of_fold(members := booster.fit_folds(FOLDS), x)
    assert r2_score(Y, scores) > 0.8
    assert booster.model(members).gains.argmax() == 3
    assert booster.model(members).gains[4] < 0.05
    monkeypatch.setattr(threads, "ordered_map", map)
    np.testing.assert_array_equal(booster.out_of_fold(booster.fit_folds(FOLDS), x), scores)
    noise = Booster(Binned.of(x), y := rng.integers(0, 2, 600), 2, params=QUICK)
    assert roc_auc_score(y, noise.out_of_fold(noise.fit_folds(FOLDS), x)[:, 1]) < 0.58


def test_a_node_holds_the_mean_of_its_training_rows():
    booster = Booster(Binned.of(X), Y, 0, params=PLAIN)
    model = booster.model([booster.fit_all(3)])
    mean = model.nodes.means()[:3].sum() * model.scale + model.intercepts[0]
    assert mean == pytest.approx(model.outputs(X).mean())


@pytest.mark.parametrize(
    "model",
    [
        "tree",
        "forest --param n_estimators=5",
        f"boosting {FAST}",
        "boosting --param n_estimators=40",
    ],
)
@pytest.mark.parametrize(("slope", "offset"), [(1e-9, 0), (100, 1.7e9), (1e100, 0)])
def test_trees_learn_a_target_of_any_scale(fecli, model, slope, offset):
    x = np.random.default_rng(0).random(200)
    rows = {"x": x, "y": slope * x + offset}
    command = f"evaluate -t y --model {model} -m holdout --save r.json --report report.json"
    assert fecli(command, rows).report["metrics"]["r2"] > 0.99
    predicted = fecli("apply --recipe r.json --predict", rows).frame.prediction
    assert r2_score(x, (predicted - offset) / slope) > 0.99


def test_a_class_of_one_row_is_no_obstacle(rows_of):
    x = np.random.default_rng(0).normal(size=13_000)
    y = np.where(np.arange(13_000) == 7, 2.0, x > 0)
    batch, context = rows_of({"x": x, "y": y}, target="y")
    learner = LEARNERS["boosting"].of(context, {"max_iter": "5", "early_stopping": "true"})
    scores = Problem(batch, ["x"], context, learner).fit().outputs(x[:, None])
    assert (scores.argmax(axis=1) == y).mean() > 0.99


def test_many_categories_are_learned_and_do_not_leak(fecli):
    random = np.random.default_rng(1)
    codes, effects = random.integers(0, 300, 3000), random.normal(size=300)
    rows = pd.DataFrame({"useful": codes, "noise": random.integers(0, 1500, 3000)}).map(
        "c{}".format
    )
    rows["y"] = effects[codes] + random.normal(0, 0.3, 3000)
    command = f"evaluate -t y --model boosting {FAST} -m holdout --save r.json --report report.json"
    report = fecli(command, rows).report
    assert report["metrics"]["r2"] > 0.8
    assert report["model"]["importances"]["noise"] < 0.03
    new = fecli("apply --recipe r.json --predict", "useful,noise\nnew,new\n").frame
    assert abs(new.prediction[0]) < 0.6


def test_stopping_honours_groups_and_time(rows_of):
    random = np.random.default_rng(2)
    group = np.repeat(np.arange(40.0), 10)
    table = {"g": group, "x": random.normal(size=40).repeat(10) + random.normal(0, 1e-3, 400)}
    table["y"] = random.normal(size=40).repeat(10)

    def fit(**roles):
        batch, context = rows_of(table, target="y", **roles)
        learner = LEARNERS["boosting"].of(context, {"max_iter": "30", "early_stopping": "true"})
        return Problem(batch, ["x"], context, learner).fit()

    assert fit(group="g").nodes.count < fit().nodes.count / 2
    nodes = fit(time="g").nodes
    assert (nodes.totals(nodes.weights.expand())[: nodes.count] == 400).all()  # the latest too


def test_a_constant_target_with_missing_features(fecli):
    rows = {"x": X[:40, 0], "z": X[:40, 1] * np.nan, "y": np.full(40, 2.5)}
    fecli("evaluate -t y --task regression --model boosting --folds 2 --save r.json", rows)
    assert set(fecli("apply --recipe r.json --predict", rows).frame.prediction) == {2.5}


def test_bins_stand_in_for_the_values_in_every_tree():
    x = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    booster = Booster(binned := Binned.of(x, 16), Y, 0, params=PLAIN)
    model = booster.model([booster.fit_all(20)])
    assert np.array_equal(model.outputs(binned.dense(slice(None))), model.outputs(x))


@pytest.mark.parametrize("rare_rows", [0, 2])
def test_columns_that_cannot_be_split_change_nothing(rare_rows):
    def model(x):
        booster = Booster(Binned.of(x), Y, 0, params={"min_samples_leaf": 3})
        return booster.model([booster.fit_all(5)])

    rare = np.where(rare_rows > ROWS, 1.0, np.nan)[:, None]
    wide, narrow = model(np.hstack([rare, X, rare])), model(X)
    assert (wide.outputs(np.pad(NEW, [(0, 0), (1, 1)])) == narrow.outputs(NEW)).all()
    np.testing.assert_allclose(wide.gains, np.pad(narrow.gains, 1))
    np.testing.assert_allclose(model(rare).outputs(rare), Y.mean(), rtol=1e-6)
