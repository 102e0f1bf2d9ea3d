from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import RFE, SequentialFeatureSelector
from sklearn.linear_model import Lasso, LogisticRegression, MultiTaskLasso, Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from fecli.stages.select.validation import Validation

RIDGE = make_pipeline(StandardScaler(), Ridge())
RMSE = "neg_root_mean_squared_error"
BY_GROUP = "-t y --group g --folds 3"


@pytest.fixture
def tangled():
    """Correlated features, and three groups, which make the folds known to the oracle."""
    rng = np.random.default_rng(3)
    values = rng.normal(size=(90, 6)) @ (np.eye(6) + rng.normal(0, 0.5, (6, 6)))
    x = pd.DataFrame(values * [1, 10, 1, 0.1, 1, 5], columns=list("abcdef"))
    y, groups = values @ [1, -0.6, 0.3, 0.8, 0, 0] + rng.normal(size=90), np.arange(90) % 3
    return x, y, x.assign(y=y, g=groups), list(LeaveOneGroupOut().split(x, y, groups))


def test_rfe_ranks_as_scikit_learn_does(select, tangled):
    x, y, table, _ = tangled
    wanted = RFE(Ridge(), n_features_to_select=1).fit(scale(x), y).ranking_
    assert list(select(f"-m rfe {BY_GROUP}", table).found["rank"][x.columns]) == list(wanted)
    wanted = RFE(LogisticRegression(), n_features_to_select=2, step=2).fit(scale(x), y > 0)
    result = select("-m rfe -t y --model logistic --top 2 --step 2", x.assign(y=(y > 0) * 1))
    assert result.kept == set(x.columns[wanted.support_])


def test_rfe_eliminates_inside_each_fold(select, tangled):
    x, y, table, folds = tangled
    for step in select(f"-m rfe {BY_GROUP}", table).step["path"]:
        oracle = make_pipeline(StandardScaler(), RFE(Ridge(), n_features_to_select=step["size"]))
        wanted = cross_val_score(oracle, x, y, cv=folds, scoring=RMSE).mean()
        assert step["score"] == pytest.approx(-wanted)


def test_rfe_does_not_mistake_many_categories_for_an_effect(select):
    rng = np.random.default_rng(0)
    weak, code = rng.normal(size=500), [f"k{level}" for level in rng.integers(0, 50, 500)]
    table = {"weak": weak, "code": code, "y": 0.25 * weak + rng.normal(size=500)}
    assert select("-m rfe -t y --top 1", table).kept == {"weak"}


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_greedy_searches_match_scikit_learn(select, tangled, direction):
    x, y, table, folds = tangled
    result = select(f"-m {direction} {BY_GROUP} --top 3", table)
    oracle = SequentialFeatureSelector(
        RIDGE, n_features_to_select=3, direction=direction, cv=folds, scoring=RMSE
    )
    assert result.kept == set(oracle.fit(x, y).get_feature_names_out())
    wanted = cross_val_score(RIDGE, x[list(result.kept)], y, cv=folds, scoring=RMSE).mean()
    assert result.step["score"] == result.step["path"][-1]["score"] == pytest.approx(-wanted)


@pytest.mark.parametrize("method", ["exhaustive", "lvw"])
def test_the_best_pair_is_that_of_brute_force(select, tangled, method):
    x, y, table, folds = tangled
    scores = {
        pair: cross_val_score(RIDGE, x[list(pair)], y, cv=folds, scoring="r2").mean()
        for pair in combinations(x, 2)
    }
    result = select(f"-m {method} {BY_GROUP} --top 2 --metric r2", table)
    assert result.kept == set(max(scores, key=scores.get))
    assert result.step["score"] == pytest.approx(max(scores.values()))


def test_lvw_takes_fewer_features_for_the_same_error(select):
    table = {"a": [0, 1] * 20, "b": [3] * 40, "c": [7] * 40, "y": [0, 1] * 20}
    result = select("-m lvw -t y --metric accuracy", table)
    assert result.kept == {"a"}
    assert [step["score"] for step in result.step["path"]] == [1] * len(result.step["path"])


@pytest.mark.parametrize("method", ["lvw", "forward", "backward", "exhaustive"])
def test_no_subset_is_scored_twice(select, tangled, method, monkeypatch):
    scored, losses = [], Validation.losses

    def spy(self, subsets, metric):
        scored.extend(subsets)
        return losses(self, subsets, metric)

    monkeypatch.setattr(Validation, "losses", spy)
    result = select(f"-m {method} {BY_GROUP}", tangled[2])
    assert len(Counter(scored)) == len(scored) == result.step["subsets_scored"]


def test_another_model_finds_what_ridge_cannot(select):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (120, 4)), columns=list("abcd"))
    flags = "-m exhaustive -t y --model tree --param max_depth=3 --folds 2"
    assert select(flags, table.assign(y=table.b ^ table.d)).kept == {"b", "d"}


def test_folds_without_the_rare_class_are_left_out(select):
    table = {"a": range(30), "b": [1, 2, 3] * 10, "y": [0] * 27 + [1] * 3}
    assert select("-m forward -t y", table).kept == {"a"}


def test_what_cannot_be_searched_is_refused(fecli, planted):
    wide = pd.DataFrame(np.eye(17)).add_prefix("x")
    assert "up to 15" in fecli("select -m exhaustive -t x0", wide, code=2).err
    table = planted("two classes", rows=50)
    assert "--metric" in fecli("select -m rfe -t y --metric rmse --top 1", table, code=2).err
    assert "undefined" in fecli("select -m forward -t y --metric log_loss", table, code=1).err


def test_lasso_matches_scikit_learn(select, tangled):
    x, y, table, folds = tangled
    result = select(f"-m lasso {BY_GROUP}", table)
    oracle = make_pipeline(StandardScaler(), Lasso(result.step["strength"], tol=1e-12))
    assert np.allclose(result.found.score[x.columns], abs(oracle.fit(x, y)[1].coef_), atol=1e-6)
    assert result.kept == set(x.columns[oracle[1].coef_ != 0])
    wanted = cross_val_score(oracle, x, y, cv=folds, scoring=RMSE).mean()
    assert result.step["score"] == pytest.approx(-wanted, rel=1e-3)


def test_lasso_on_classes_matches_the_multi_task_lasso(select, tangled):
    x, y, *_ = tangled
    labels = pd.qcut(y, 3, list("pqr"))
    oracle = MultiTaskLasso(0.1, tol=1e-12).fit(scale(x), pd.get_dummies(labels) * 2 - 1)
    scores = select("-m lasso -t y --strength 0.1", x.assign(y=labels)).found.score
    assert np.allclose(scores[x.columns], np.linalg.norm(oracle.coef_, axis=0), atol=1e-6)


def test_lasso_treats_two_categories_like_a_number(select, tangled):
    x, y, *_ = tangled
    flags = "-m lasso -t y --strength 0.05"
    as_number = select(flags, x.assign(a=(x.a > 1) * 1, y=y)).found.score
    as_text = select(flags, x.assign(a=np.where(x.a > 1, "high", "low"), y=y)).found.score
    assert as_text.to_dict() == pytest.approx(as_number.to_dict(), abs=1e-6)


@pytest.mark.parametrize("has_classes", [True, False])
def test_forward_does_not_take_the_luckiest_of_much_noise(select, has_classes):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(300, 150))).add_prefix("x")
    y = x.x0 + x.x1 + rng.normal(size=300)
    result = select("-m forward -t y --folds 3", x.assign(y=y > 0 if has_classes else y))
    assert result.kept == {"x0", "x1"}
    assert set(result.found.index) == set(x)
