import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier


def noise(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")


def by_the_book(x, y, k, distance):
    """ReliefF, or RReliefF, one row at a time."""
    points = ((x - x.mean()) / x.std(ddof=0)).to_numpy()
    nearest = cdist(points, points, distance).argsort(axis=1)[:, 1:]
    differences = np.minimum(abs(points[:, None] - points) / 2, 1)
    if y.dtype == float:
        pairs = np.arange(len(y)).repeat(k), nearest[:, :k].ravel()
        misses = np.minimum(abs(y[pairs[0]] - y[pairs[1]]) / (2 * y.std()), 1)
        hit, miss = (np.average(differences[pairs], 0, w) for w in (1 - misses, misses))
        return miss - hit
    weights, priors = np.zeros(x.shape[1]), np.bincount(y) / len(y)
    for row, near in enumerate(nearest):
        for label, prior in enumerate(priors):
            factor = -1 if label == y[row] else prior / (1 - priors[y[row]])
            weights += factor * differences[row, near[y[near] == label][:k]].mean(axis=0)
    return weights / len(y)


@pytest.mark.parametrize(("ours", "theirs"), [("euclidean",) * 2, ("manhattan", "cityblock")])
@pytest.mark.parametrize("has_classes", [True, False])
def test_relief_follows_its_definition(select, ours, theirs, has_classes):
    x = noise(60, 4) * [1, 100, 0.1, 1]
    y = (x.x0 + x.x3**2).to_numpy()
    y = np.digitize(y, [0, np.sort(y)[-3]]) if has_classes else y
    found = select(f"-m relief -t y --neighbors 4 --distance {ours}", x.assign(y=y)).found
    assert np.allclose(found.score[x.columns], by_the_book(x, y, 4, theirs))


def test_relief_finds_an_exclusive_or_of_a_number_and_a_text(select):
    table = noise(600, 10)
    table["y"] = ((table.x3 > 0) ^ (table.x7 > 0)) * 1
    table["x7"] = np.where(table.x7 > 0, "on", "off")
    result = select("-m relief -t y --samples 300", table)
    assert result.kept == {"x3", "x7"}
    assert result.step["samples"] == 300


def test_a_rare_class_does_not_lift_noise_over_the_cut(select):
    table = noise(1500, 8)
    assert select("-m relief -t y", table.assign(y=(table.x0 > 1.7) * 1)).kept == {"x0"}


def test_tree_is_close_to_a_plain_forest(select):
    x = noise(800, 5)
    y = (3 * x.x0 - 2 * x.x1 + x.x2 > 0) * 1
    wanted = (
        RandomForestClassifier(min_samples_leaf=3, random_state=0).fit(x, y).feature_importances_
    )
    assert np.allclose(
        select("-m tree -t y", x.assign(y=y)).found.score[x.columns], wanted, atol=0.05
    )


@pytest.mark.parametrize("flags", ["--no-standardize", "--max-rows 500"])
def test_relief_finds_an_exclusive_or_in_small_units_and_in_a_sample(select, flags):
    x = noise(800, 6) / 1000
    assert select(f"-m relief -t y {flags}", x.assign(y=x.x1 * x.x4 > 0)).kept == {"x1", "x4"}
