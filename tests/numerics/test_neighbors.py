import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fecli.numerics import neighbors, neighbors_tree
from fecli.numerics.copies import Copies
from fecli.numerics.neighbors import Neighbors


def all_distances(points, queries, power, nominal):
    terms = np.abs(queries[:, None] - points) ** power
    terms[..., nominal] = 2 * (queries[:, None] != points)[..., nominal]
    for column in np.flatnonzero(np.isnan(points).any(axis=0) & ~nominal):
        stored = points[:, column]
        unknown = np.abs(queries[:, [column]] - np.nanmean(stored)) ** power
        terms[:, np.isnan(stored), column] = unknown + np.nanstd(stored) ** power
    return np.where(np.isnan(queries)[:, None], 0, terms).sum(axis=2) ** (1 / power)


def assert_nearest(points, queries, k, power=2.0, nominal=None):
    nominal = np.zeros(points.shape[1], bool) if nominal is None else nominal
    wanted = all_distances(points, queries, power, nominal)
    search = Neighbors(points, power, nominal)
    distances, rows = search.query(queries, k)
    np.testing.assert_allclose(distances, np.sort(wanted, axis=1)[:, :k], rtol=1e-9)
    np.testing.assert_allclose(distances, np.take_along_axis(wanted, rows, axis=1), rtol=1e-9)
    assert (np.diff(np.sort(rows, axis=1)) > 0).all()
    assert (search.query(queries[-1:], k)[1] == rows[-1:]).all()


@given(
    st.integers(0, 10**6),
    st.sampled_from([1.0, 2.0, 3.5]),
    st.integers(1, 12),
    st.sampled_from([0, 8]),
    st.booleans(),
    st.booleans(),
)
def test_search_matches_brute_force(seed, power, width, decimals, has_gaps, has_categories):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(rng.integers(45, 700), width)).round(decimals)
    nominal = rng.random(width) < 0.4 * has_categories
    table[:, nominal] = rng.integers(0, 3, (len(table), nominal.sum()))
    table[:-1][rng.random(table[:-1].shape) < 0.2 * has_gaps] = np.nan
    assert_nearest(table[40:], table[:60], rng.integers(1, 25), power, nominal)


@pytest.mark.parametrize("power", [1.0, 2.0, 3.0])
@pytest.mark.parametrize("decimals", [0, 8])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_trees_match_brute_force(monkeypatch, power, decimals, gaps):
    monkeypatch.setattr(neighbors, "_FEWEST_FOR_TREE", 0)
    rng = np.random.default_rng(0)
    points, queries = (rng.normal(size=(rows, 3)).round(decimals) for rows in (2000, 200))
    points[rng.random(len(points)) < gaps, 1] = np.nan
    queries[rng.random(queries.shape) < 0.3] = np.nan
    assert_nearest(points, queries, 7, power)


@pytest.mark.parametrize("power", [1.0, 2.0])
def test_trees_cope_with_lopsided_columns(monkeypatch, power):
    monkeypatch.setattr(neighbors, "_FEWEST_FOR_TREE", 0)
    monkeypatch.setattr(neighbors_tree, "_MOST_UNSORTED", 0)
    rng = np.random.default_rng(0)
    mostly_zero = rng.lognormal(0, 3, 4000) * (rng.random(4000) < 0.3)
    flags, doubling = rng.integers(0, 2, 4000), 2.0 ** rng.uniform(-60, 60, 4000)
    points = np.column_stack([mostly_zero, np.ones(4000), flags, doubling])
    assert_nearest(points, points[:200], 6, power)


@pytest.mark.parametrize("unit", [1e-30, 1.0, 1e30])
@pytest.mark.parametrize("power", [1.0, 2.0, 3.0])
def test_tight_clusters_far_apart_are_told_apart_exactly(unit, power):
    rng = np.random.default_rng(0)
    points = (rng.integers(0, 2, (2000, 1)) * 1e4 + rng.normal(size=(2000, 8)) * 1e-3) * unit
    assert_nearest(points, points[:50], 5, power)


def test_a_stored_row_is_not_its_own_neighbour_but_its_copies_are():
    search = Neighbors(np.array([[0.0], [0.0], [3.0], [7.0]]))
    distances, _ = search.others(np.array([[0.0], [3.0], [6.0]]), 2)
    assert distances.tolist() == [[0, 3], [3, 3], [1, 3]]


def test_no_queries_give_no_answers():
    distances, rows = Neighbors(np.eye(3)).query(np.empty((0, 3)), 2)
    assert distances.shape == rows.shape == (0, 2)


def test_copies():
    copies = Copies.find(np.array([[1, np.nan], [0, 2], [1, np.nan], [-0.0, 2], [2, 0]]))
    assert copies.first.tolist() == [0, 1, 4]
    assert copies.sets.tolist() == [0, 1, 0, 1, 2]
    assert copies.ranks().tolist() == [0, 0, 1, 1, 0]
