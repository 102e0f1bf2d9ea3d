from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fecli.stages.bin import optimal


def cut(fecli, options, values, labels=None, code=0):
    table = {"x": values, "y": "a" if labels is None else labels}
    target = "" if labels is None else "-t y"
    return fecli(f"bin {options} {target} --report report.json --save recipe.json", table, code)


def found(result):
    return result.step["columns"]["x"]


def cuttings(values, bins, least_rows=1):
    """Every row's bin, for every way to cut the values."""
    for count in range(bins):
        for edges in combinations(np.unique(values)[1:], count):
            codes = np.digitize(values, edges)
            if np.bincount(codes).min() >= least_rows:
                yield codes


def table_of(codes, labels):
    table = np.zeros((codes.max() + 1, labels.max() + 1))
    np.add.at(table, (codes, labels), 1)
    return table


def random_case(seed, classes):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 11, 90)
    chances = rng.dirichlet(np.ones(classes), 11)
    return values, np.array([rng.choice(classes, p=chances[value]) for value in values])


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(optimal, "_ENDS", 4)


def test_frequency_matches_pandas(fecli):
    values = np.random.default_rng(0).normal(size=500)
    assert (cut(fecli, "", values).numbers("x") == pd.qcut(values, 10, labels=False)).all()


@pytest.mark.parametrize(
    ("options", "values", "wanted"),
    [
        ("--bins 3", [5] * 6 + [8, 9], "0 0 0 0 0 0 1 1"),
        ("-m width", [0, 0.3, 0.6, 0.7, 1], "0 3 6 7 9"),
        ("-m width", [-0.3, 0, 0.7], "0 3 9"),
        ("-m width", [1e15, 1e15 + 3, 1e15 + 10], "0 3 9"),
        ("-m width", [1e-20, 4e-20, 11e-20], "0 3 9"),
        ("-m width", [7, 7], "0 0"),
        ("-m kmeans", [1, 1, 9], "0 0 1"),
        ("-m threshold --threshold 2", [1, 2, 2.001], "0 0 1"),
        ("-m custom --edges 3,6 --bin-names low,mid,high", [6, 3, 2], "high mid low"),
    ],
)
def test_exact_bins(fecli, options, values, wanted):
    assert cut(fecli, options, [*values, None]).cells["x"] == [*wanted.split(), ""]


def test_outer_bins_are_open_ended(fecli):
    cut(fecli, "-m custom --edges 3,6 --labels interval", [1, 4, 7])
    result = fecli("apply --recipe recipe.json", {"x": [-50, 3, 99]})
    assert result.cells["x"] == ["(-inf, 3)", "[3, 6)", "[6, inf)"]


def test_report_has_the_table_of_bins_and_woe_labels_use_it(fecli):
    values, labels = [1, 1, 1, 5, 5, 5, None, None], [0, 0, 1, 1, 1, None, 0, 1]
    result = cut(fecli, "-m threshold --threshold 2 --labels woe", values, labels)
    negative, positive = np.array([2.5, 0.5, 1.5]) / 3, np.array([1.5, 2.5, 1.5]) / 4
    woe = np.log(positive / negative)
    assert found(result) == {
        "edges": [2],
        "counts": [3, 3],
        "event_rate": pytest.approx([1 / 3, 1]),
        "woe": pytest.approx(woe[:2]),
        "iv": pytest.approx((positive - negative) @ woe),
        "missing": {"count": 2, "event_rate": 0.5, "woe": pytest.approx(woe[2])},
    }
    assert result.numbers("x")[[0, 5, 6]] == pytest.approx([*woe[:2], np.nan], nan_ok=True)


@pytest.mark.parametrize("seed", range(12))
def test_kmeans_is_the_true_optimum(fecli, small_blocks, seed):
    rng = np.random.default_rng(seed)
    values = np.append(rng.choice(rng.lognormal(size=10), 40), 1e12 * (seed % 2))

    def error(codes):
        return sum(values[codes == c].var() * (codes == c).sum() for c in np.unique(codes))

    codes = cut(fecli, "-m kmeans --bins 4", values).numbers("x")
    assert error(codes) == pytest.approx(min(map(error, cuttings(values, 4))))


@pytest.mark.parametrize("seed", range(12))
def test_entropy_is_the_true_optimum(fecli, small_blocks, seed):
    values, labels = random_case(seed, classes=2 + seed % 3)
    least_rows = [1, 15][seed % 2]

    def entropy(codes):
        table = table_of(codes, labels)
        return table.sum(axis=1) @ stats.entropy(table, axis=1)

    result = cut(fecli, f"-m entropy --bins 4 --min-size {least_rows}", values, labels)
    best = min(map(entropy, cuttings(values, 4, least_rows)))
    assert entropy(result.numbers("x").astype(int)) == pytest.approx(best)
    assert min(found(result)["counts"]) >= least_rows


@pytest.mark.parametrize("seed", range(24))
def test_monotonic_is_the_true_optimum(fecli, seed):
    values, labels = random_case(seed, classes=2)
    least_rows, bins = [1, 12][seed % 2], [2, 3, 11][seed % 3]

    def value(codes):
        table = table_of(codes, labels)
        steps = np.diff(table[:, 1] / table.sum(axis=1))
        negative, positive = ((table + 0.5) / table.sum(axis=0)).T
        is_monotonic = (steps > 0).all() or (steps < 0).all()
        return (positive - negative) @ np.log(positive / negative) if is_monotonic else -1

    result = cut(fecli, f"-m monotonic --bins {bins} --min-size {least_rows}", values, labels)
    best = max(map(value, cuttings(values, bins, least_rows)))
    assert value(result.numbers("x").astype(int)) == pytest.approx(best)
    assert found(result)["iv"] == pytest.approx(best)


@pytest.mark.parametrize(
    ("method", "edges"),
    [
        ("chimerge", [[5.45, 5.75, 7.05], [2.95, 3.35], [2.45, 4.75, 5.15], [0.8, 1.75]]),
        ("mdlp", [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]]),
    ],
)
def test_published_cuts_on_iris(fecli, data, method, edges):
    result = fecli(f"bin -m {method} {data}/real/iris.csv -t species --report report.json")
    assert [column["edges"] for column in result.step["columns"].values()] == edges


@pytest.mark.parametrize("method", ["chimerge", "entropy", "mdlp", "monotonic"])
class TestSupervised:
    def test_bins_and_min_size_hold_together(self, fecli, method):
        rng = np.random.default_rng(0)
        values = rng.normal(size=1500).round(2)
        labels = (values + rng.normal(size=1500) / 2 > 0).astype(int)
        counts = found(cut(fecli, f"-m {method} --bins 3 --min-size 0.2", values, labels))["counts"]
        assert 2 <= len(counts) <= 3
        assert min(counts) >= 300

    def test_pre_bins_find_a_step_and_say_so(self, fecli, method):
        values = np.random.default_rng(0).random(20_000)
        result = cut(fecli, f"-m {method} --bins 2", values, (values > 0.371).astype(int))
        assert found(result)["edges"] == pytest.approx([0.371], abs=0.004)
        assert found(result)["approximate"]

    def test_a_common_value_is_a_pre_bin_of_its_own(self, fecli, method):
        values = np.append(np.zeros(9000), np.arange(1, 3001))
        result = cut(fecli, f"-m {method}", values, (values > 0).astype(int))
        assert found(result)["edges"][0] == 0.5

    def test_it_needs_a_target_other_than_the_column(self, fecli, method):
        assert "--target" in cut(fecli, f"-m {method}", [1, 2], code=2).err
        assert "leak" in cut(fecli, f"-m {method} -c y", [1, 2], [0, 1], code=2).err
        assert "'y'" in cut(fecli, f"-m {method}", [1, 2], [None, None], code=1).err

    def test_a_target_of_one_class_warns(self, fecli, method):
        result = cut(fecli, f"-m {method}", [1, 2, 3], [0, 0, None])
        assert found(result)["edges"] == []
        assert "one class only" in result.err


def test_entropy_makes_no_cut_that_gains_nothing(fecli):
    assert found(cut(fecli, "-m entropy", range(40), [0] * 20 + [1] * 20))["edges"] == [19.5]


def test_kmeans_on_many_values_finds_a_small_far_cluster(fecli):
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.normal(0, 1, 9000), rng.normal(20, 1, 9000), [900, 901]])
    assert found(cut(fecli, "-m kmeans --bins 3", values))["counts"] == [9000, 9000, 2]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("-m custom", "--edges"),
        ("-m custom --edges 5,3", "--edges"),
        ("-m custom --edges 3,5 --bin-names a,b", "3 names"),
        ("--labels woe", "--target"),
    ],
)
def test_bad_options_are_refused(fecli, options, named):
    assert named in cut(fecli, options, [1, 2], code=2).err
