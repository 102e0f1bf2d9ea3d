"""Cluster indices against scikit-learn or brute force."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics as sk
from sklearn.cluster import KMeans

from fecli.commands.evaluate import clusters as command
from fecli.data.categories import Categories
from fecli.metrics.clustering import Clustering, assess_clusters, pairwise
from fecli.metrics.predictions import MetricOptions


def indices(clusters, beta=None, classes=None, **known):
    known["classes"] = None if classes is None else Categories.of_numbers(np.array(classes, float))
    clustering = Clustering(Categories.of_numbers(np.array(clusters, float)), **known)
    return assess_clusters(clustering, "m", MetricOptions(beta=beta)).metrics


@pytest.fixture
def evaluate(fecli):
    return lambda flags, table=b"": fecli(f"evaluate {flags} --report report.json", table).report


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=25))
def test_agreement_with_classes(rows):
    truth, clusters = np.array(rows).T
    found = indices(clusters, beta=2, classes=truth)
    pairs = np.array([(a[0] == b[0], a[1] == b[1]) for a, b in combinations(rows, 2)])
    both, (classed, clustered) = pairs.all(axis=1).sum(), pairs.sum(axis=0)
    either = pairs.any(axis=1).sum()
    wanted = {
        "rand": sk.rand_score(truth, clusters),
        "adjusted_rand": sk.adjusted_rand_score(truth, clusters),
        "homogeneity": sk.homogeneity_score(truth, clusters),
        "completeness": sk.completeness_score(truth, clusters),
        "v_measure": sk.v_measure_score(truth, clusters, beta=2),
        "nmi": sk.normalized_mutual_info_score(truth, clusters),
        "jaccard": both / either if either else None,
        "pair_precision": both / clustered if clustered else None,
        "pair_recall": both / classed if classed else None,
        "pair_f1": 2 * both / (classed + clustered) if either else None,
        "accuracy": max((np.array(to)[clusters] == truth).mean() for to in permutations(range(4))),
    }
    assert {name: found[name] for name in wanted} == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("power", [1, 2, 3])
@pytest.mark.parametrize("count", [2, 5, 60])
def test_shape_with_copies_over_many_tiles(monkeypatch, power, count):
    monkeypatch.setattr(pairwise, "_STRIP_ROWS", 16)
    monkeypatch.setattr(pairwise, "_TILE_CELLS", 400)
    random = np.random.default_rng(count)
    clusters = random.integers(count, size=150)
    points = 1e6 + random.normal(size=(150, 3)) + clusters[:, None] % 3
    copies = random.choice([1, 1, 1, 3], size=150)
    weighted = indices(clusters, points=points, power=power, copies=copies.astype(float))
    points, clusters = np.repeat(points, copies, axis=0), np.repeat(clusters, copies)
    apart, together = cdist(points, points, "minkowski", p=power), clusters[:, None] == clusters
    wanted = {
        "silhouette": sk.silhouette_score(apart, clusters, metric="precomputed"),
        "dunn": apart[~together].min() / apart[together].max(),
        "davies_bouldin": sk.davies_bouldin_score(points - 1e6, clusters),
        "calinski_harabasz": sk.calinski_harabasz_score(points - 1e6, clusters),
    }
    assert weighted == pytest.approx(wanted, rel=1e-7)
    assert indices(clusters, points=points, power=power) == pytest.approx(weighted, rel=1e-12)


def test_clusters_that_all_but_touch_keep_their_digits():
    points = np.array([[0.0], [1000], [1000 + 2**-30], [2000]])
    assert indices([0, 0, 1, 1], points=points)["dunn"] == pytest.approx(2**-30 / 1000, abs=0)


def test_purity_and_entropy_forms_differ(evaluate):
    found = evaluate("-t y --cluster c --beta 2", "y,c\na,1\na,1\nb,1\nb,2\n")["metrics"]
    assert found["homogeneity"] == pytest.approx(0.3113, abs=1e-4)
    p, r = found["purity_homogeneity"], found["purity_completeness"]
    assert (p, r, found["purity_v_measure"]) == pytest.approx(
        (5 / 6, 0.75, 5 * p * r / (4 * p + r))
    )


def test_many_pairs_do_not_overflow():
    rows = np.arange(200_000)
    assert indices(rows // 2 % 2, classes=rows % 2)["adjusted_rand"] == -1 / 199_998


def test_four_points_on_a_line_and_noise(evaluate):
    report = evaluate("--cluster c --noise -1", "x,c\n0,A\n1,A\n10,B\n11,B\n5,-1\n")
    assert report["metrics"]["silhouette"] == pytest.approx(0.899749, abs=1e-6)
    assert (report["metrics"]["dunn"], report["left_out"]) == (9, 1)
    assert report["silhouette"]["A"]["radius"] == 0.5
    assert report["separation"][0]["center_distance"] == 10


def test_compactness_and_separation_by_hand(evaluate):
    report = evaluate("--cluster c -t y", "x,c,y\n0,A,u\n2,A,v\n10,B,v\n16,B,v\n")
    assert [each["compactness"] for each in report["silhouette"].values()] == [2, 6]
    assert report["separation"][0]["separation"] == 12
    table = {"clusters": ["A", "B"], "classes": ["v", "u"], "matrix": [[1, 1], [2, 0]]}
    assert report["contingency"] == table


@pytest.mark.parametrize("count", [3, 40])
def test_compactness_and_separation_are_mean_distances(evaluate, count):
    random = np.random.default_rng(0)
    points, labels = random.integers(30, size=(1500, 2)), random.integers(count, size=1500)
    report = evaluate("--cluster c", {"a": points[:, 0], "b": points[:, 1], "c": labels})
    for name, found in report["silhouette"].items():
        assert found["compactness"] == pytest.approx(pdist(points[labels == int(name)]).mean())
    for pair in report["separation"]:
        sides = (points[labels == int(pair[side])] for side in ("first", "second"))
        assert pair["separation"] == pytest.approx(cdist(*sides).mean())


def test_published_dunn_index_of_iris(evaluate, data):
    iris = pd.read_csv(data / "real/iris.csv")
    iris["c"] = KMeans(3, n_init=20, random_state=0).fit_predict(iris.iloc[:, :4])
    assert evaluate("--cluster c", iris)["metrics"]["dunn"] == pytest.approx(0.09880739, abs=1e-8)


@pytest.mark.parametrize("labels", ["aaa", "abc"])
def test_one_cluster_or_one_for_each_row_has_no_shape(evaluate, labels):
    report = evaluate("--cluster c", {"x": [1, 2, 4], "c": list(labels)})
    assert set(report["metrics"].values()) == {None}
    assert report["undefined"].keys() == report["metrics"].keys()


def test_a_large_unit_warns_until_it_is_standardized(evaluate):
    table = pd.DataFrame({"x": [0, 1, 5, 6], "pay": [1000, 3000, 2000, 9000], "c": list("aabb")})
    assert "'pay'" in evaluate("--cluster c", table)["warnings"][0]
    report, points = evaluate("--cluster c --standardize", table), table[["x", "pay"]]
    assert not report["warnings"]
    wanted = sk.silhouette_score(points / points.std(), table.c)
    assert report["metrics"]["silhouette"] == pytest.approx(wanted)


def test_missing_values_leave_rows_out_of_the_shape_only(evaluate):
    report = evaluate("--cluster c -t y", "x,c,y\n0,A,u\n1,A,u\n10,B,v\n11,B,v\n,B,u\n")
    assert (report["metrics"]["dunn"], report["metrics"]["accuracy"]) == (9, 0.8)
    assert "1 rows have missing values" in report["warnings"][0]


def test_many_rows_need_a_sample(fecli, evaluate, samples, monkeypatch):
    monkeypatch.setattr(command, "MOST_ROWS", 100)
    assert "--sample" in fecli("evaluate clusters.csv --cluster cluster", code=2).err
    report = evaluate("clusters.csv --cluster cluster --sample 80")
    assert sum(each["size"] for each in report["silhouette"].values()) == report["sample"] == 80


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_the_unit_does_not_matter(unit):
    points, clusters = np.array([[0.0], [1], [10], [11]]), [0, 0, 1, 1]
    assert indices(clusters, points=points * unit) == pytest.approx(
        indices(clusters, points=points)
    )


def test_a_column_with_values_in_weightless_rows_only_is_not_measured(evaluate):
    table = "x,z,c,w\n0,,A,1\n1,,A,1\n10,,B,1\n11,,B,1\n5,3,B,0\n"
    assert evaluate("--cluster c --weight w", table)["metrics"]["dunn"] == 9


def test_a_noise_label_is_matched_as_a_number(evaluate):
    report = evaluate("--cluster c --noise -1.0", "x,c\n0,0.0\n1,0.0\n10,1.0\n11,1.0\n5,-1.0\n")
    assert report["metrics"]["dunn"] == 9
