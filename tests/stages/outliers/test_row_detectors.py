import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.cluster import DBSCAN
from sklearn.covariance import EmpiricalCovariance
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.preprocessing import scale

from fecli.data.roles import Context

REPORT = "--report report.json"
DETECTORS = ["gaussian", "mixture", "knn", "dbscan", "kmeans", "lof", "forest"]


def frame(values):
    return pd.DataFrame(values).add_prefix("x")


@pytest.fixture
def cloud():
    return np.random.default_rng(0).normal(size=(600, 3)) * [1, 10, 100]


@pytest.fixture
def planted(cloud):
    cloud[:3] = [[9, 90, 900], [-9, 90, -900], [9, -90, -900]]
    return cloud


def blobs():
    rng = np.random.default_rng(0)
    return rng.normal(size=(600, 2)) + np.repeat([[0, 0], [20, 0], [0, 20]], 200, axis=0)


@pytest.mark.parametrize("method", DETECTORS)
def test_clean_data_has_few_outliers(fecli, cloud, method):
    assert fecli(f"outliers -m {method}", frame(cloud)).numbers("outlier").mean() <= 0.015


@pytest.mark.parametrize("method", DETECTORS)
def test_planted_rows_are_found_among_missing_values_repeats_and_constants(fecli, planted, method):
    planted[100:160] = planted[100]
    planted[200:][np.random.default_rng(1).random((400, 3)) < 0.1] = np.nan
    table = frame(planted).assign(same=5)
    result = fecli(f"outliers -m {method} --save r.json {REPORT}", table)
    odd, scores = result.numbers("outlier"), result.numbers("outlier_score")
    assert odd[:3].all() and odd.mean() < 0.03
    assert (odd == (scores > result.step["threshold"])).all()
    assert sum(result.step["score_histogram"]["counts"]) == len(table)
    assert fecli("apply --recipe r.json", table).numbers("outlier_score") == pytest.approx(scores)
    new = fecli("apply --recipe r.json", "x0,x1,x2,same,k\n0,1,2,5,1\n-20,-200,2000,5,1\n,,,,1\n")
    assert new.cells["outlier"] == ["0", "1", "0"]
    assert new.cells["outlier_score"][2] == ""


@pytest.mark.parametrize("method", [*DETECTORS, "regression --response x0"])
def test_contamination_sets_the_count(fecli, cloud, method):
    result = fecli(f"outliers -m {method} --contamination 0.05", frame(cloud))
    assert result.numbers("outlier").sum() == 30


def test_actions(fecli, planted):
    table = frame(planted).assign(word="a")
    assert len(fecli("outliers -m dbscan --eps 3 --action drop", table).frame) == 597
    blanked = fecli("outliers -m dbscan --eps 3 --action missing", table).frame
    assert blanked.isna().sum().tolist() == [3, 3, 3, 0]
    assert fecli("outliers -m dbscan --eps 3 --action keep", table).frame.equals(table)
    assert "whole rows" in fecli("outliers -m dbscan --eps 3 --action clip", table, code=2).err


@pytest.mark.parametrize(("distance", "p"), [("euclidean", 2), ("minkowski --p 3", 3)])
def test_neighbour_scores_match_scikit_learn(fecli, cloud, distance, p):
    cloud[:4] = cloud[0]
    train, new = cloud[:500], cloud[500:]
    x, asked = scale(train), (new - train.mean(axis=0)) / train.std(axis=0)
    search = NearestNeighbors(n_neighbors=20, p=p, algorithm="kd_tree").fit(x)
    factor = LocalOutlierFactor(p=p, novelty=True).fit(x)
    for method, own, others in (
        ("knn", search.kneighbors()[0].mean(axis=1), search.kneighbors(asked)[0].mean(axis=1)),
        ("lof", -factor.negative_outlier_factor_, -factor.score_samples(asked)),
    ):
        result = fecli(f"outliers -m {method} --distance {distance} --save r.json", frame(train))
        assert result.numbers("outlier_score") == pytest.approx(own)
        replayed = fecli("apply --recipe r.json", frame(new))
        assert replayed.numbers("outlier_score") == pytest.approx(others)


@pytest.mark.parametrize("seed", range(12))
def test_dbscan_noise_matches_scikit_learn(fecli, seed):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(300, 2)) * 5).round(3 * (seed % 2))
    eps, least = int(rng.integers(1, 3)), int(rng.integers(2, 9))
    distance = "manhattan" if seed % 3 else "euclidean"
    line = f"outliers -m dbscan --no-standardize --eps {eps} --min-samples {least}"
    noise = DBSCAN(eps, min_samples=least, metric=distance).fit_predict(x) < 0
    assert (fecli(f"{line} --distance {distance}", frame(x)).numbers("outlier") == noise).all()


@pytest.mark.parametrize("method", ["dbscan", "knn", "lof"])
def test_a_hundred_thousand_equal_rows(fecli, method):
    equal = "a,b\n" + "1,2\n" * 100_000
    assert not fecli(f"outliers -m {method}", equal).numbers("outlier").any()
    odd = fecli(f"outliers -m {method}", equal + "9,9\n").numbers("outlier")
    assert np.flatnonzero(odd).tolist() == [100_000]


def test_gaussian_is_fitted_without_its_outliers(fecli, planted):
    planted[0] *= 1e6
    result = fecli("outliers -m gaussian", frame(planted))
    squares = (
        EmpiricalCovariance().fit(planted[result.numbers("outlier") == 0]).mahalanobis(planted)
    )
    assert result.numbers("outlier_score") ** 2 == pytest.approx(squares)
    assert (result.numbers("outlier") == (stats.chi2.sf(squares, 3) < 0.001)).all()


def test_mixture_scores_are_log_densities(fecli):
    result = fecli(f"outliers -m mixture {REPORT}", frame(blobs()))
    wanted = -GaussianMixture(3, random_state=0).fit(scale(blobs())).score_samples(scale(blobs()))
    assert result.numbers("outlier_score") == pytest.approx(wanted, abs=1e-4)


def test_kmeans_scores_are_distances_to_centres(fecli):
    groups = blobs().reshape(3, 200, 2)
    wanted = np.linalg.norm(groups - groups.mean(axis=1, keepdims=True), axis=2).ravel()
    result = fecli("outliers -m kmeans --clusters 3 --no-standardize", frame(blobs()))
    assert result.numbers("outlier_score") == pytest.approx(wanted)


@pytest.mark.parametrize("method", ["kmeans", "mixture"])
def test_outliers_cannot_hide_in_a_cluster_of_their_own(fecli, method):
    x = blobs()
    x[:6] += 100
    assert fecli(f"outliers -m {method}", frame(x)).numbers("outlier")[:6].all()


def test_forest_arrays_score_as_scikit_learn_does(fecli, planted):
    seed = Context().random("outliers", "forest").integers(2**32)
    wanted = -IsolationForest(random_state=seed).fit(scale(planted)).score_samples(scale(planted))
    result = fecli("outliers -m forest", frame(planted))
    assert result.numbers("outlier_score") == pytest.approx(wanted)


@pytest.fixture
def line():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 2))
    return frame(x).assign(y=x @ [3, -2] + rng.uniform(-1, 1, 30) + 5 * (np.arange(30) == 4))


def test_studentised_residuals_match_refitting_without_each_row(fecli, line):
    x, y = np.column_stack([np.ones(30), line.x0, line.x1]), line.y.to_numpy()
    wanted = []
    for row, rest in enumerate(~np.eye(30, dtype=bool)):
        slopes, (squares,), *_ = np.linalg.lstsq(x[rest], y[rest])
        leverage = x[row] @ np.linalg.solve(x[rest].T @ x[rest], x[row])
        wanted.append(abs(y[row] - x[row] @ slopes) / np.sqrt(squares / 26 * (1 + leverage)))
    result = fecli("outliers -m regression --response y", line)
    assert result.numbers("outlier_score") == pytest.approx(wanted)
    assert np.flatnonzero(result.numbers("outlier")).tolist() == [4]


def test_regression_on_the_target_drops_and_adds_nothing(fecli, line):
    result = fecli("outliers -m regression -t y --save r.json", line)
    assert result.frame.equals(line.drop(4).reset_index(drop=True))
    assert fecli("apply --recipe r.json", line[["x0", "x1"]]).frame.equals(line[["x0", "x1"]])
    assert "leak" in fecli("outliers -m regression -t y --action flag", line).err
    assert "target" in fecli("outliers -m regression -t y --action missing", line, code=2).err


def test_regression_is_not_misled_by_missing_values_or_an_exact_fit(fecli, line):
    line.loc[(line.x0 - 1.3).abs().idxmin(), "x0"] = line.loc[0, "y"] = np.nan
    result = fecli("outliers -m regression --response y --action missing", line)
    assert np.flatnonzero(result.frame.y.isna()).tolist() == [0, 4]
    exact = {"x": np.arange(50) / 7, "y": np.arange(50) / 3}
    assert not fecli("outliers -m regression --response y", exact).numbers("outlier").any()


# scikit-learn's: EmpiricalCovariance, GaussianMixture(5), NearestNeighbors, KMeans,
# LocalOutlierFactor and IsolationForest, on standardised columns.
@pytest.mark.parametrize(
    ("method", "auc"),
    [
        ("gaussian", 0.860),
        ("mixture", 0.819),
        ("knn", 0.847),
        ("kmeans", 0.783),
        ("lof", 0.720),
        ("forest", 0.864),
    ],
)
def test_real_anomalies_rank_as_high_as_in_scikit_learn(fecli, data, method, auc):
    got = fecli(f"outliers -m {method} {data}/real/mammography.csv --no-header -t column_7").frame
    assert roc_auc_score(got.column_7 == "'1'", got.outlier_score) > auc - 0.02


@pytest.mark.parametrize("method", DETECTORS)
def test_real_flows_with_constants_repeats_and_infinities(fecli, data, method):
    lines = (data / "real/cicids2017_friday_head.csv").read_bytes().splitlines(keepends=True)
    table = b"".join(lines[:1000] + [line for line in lines[1000:] if b"Infinity" in line])
    assert np.isfinite(fecli(f"outliers -m {method}", table).numbers("outlier_score")).all()


def test_kmeans_on_fewer_rows_than_clusters_still_ranks_them(fecli):
    scores = fecli("outliers -m kmeans", {"x": [1, 2, 3, 4, 100]}).numbers("outlier_score")
    assert scores[-1] > 10 * scores[:-1].max()


@pytest.mark.parametrize("method", ["knn", "dbscan", "lof", "kmeans", "mixture", "forest"])
def test_a_kind_of_row_that_always_lacks_a_field_is_not_odd(fecli, method):
    x = np.random.default_rng(0).normal(size=(1000, 3))
    x[700:] += [9, 9, np.nan]
    x[0] = [-9, 20, 0]
    found = fecli(f"outliers -m {method}", dict(zip("abc", x.T, strict=True)))
    assert found.numbers("outlier")[700:].mean() < 0.03
    assert found.numbers("outlier_score")[0] > np.quantile(found.numbers("outlier_score"), 0.99)
