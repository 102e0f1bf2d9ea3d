import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fecli.numerics import counts


def test_frequency_edges_are_the_quantiles():
    values = np.random.default_rng(0).normal(size=1000)
    wanted = np.quantile(values, [0.25, 0.5, 0.75])
    assert counts.frequency_edges(np.append(values, np.nan), 4) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("values", "bins", "edges"),
    [
        ([5] * 6 + [8, 9], 3, [8]),
        ([1, 2], 10, [1.5]),
        ([4, 4], 3, []),
        (range(11), 10, range(1, 10)),
    ],
)
def test_frequency_edges_leave_no_bin_empty(values, bins, edges):
    assert counts.frequency_edges(np.array(values, float), bins).tolist() == list(edges)


@pytest.mark.parametrize("size", [0, 9, 100, 300])
def test_bin_codes_match_digitize(size):
    values = np.random.default_rng(0).integers(-5, 400, 70_000).astype(float)
    edges = np.arange(size, dtype=float)
    codes = counts.bin_codes(np.append(values, np.nan), edges)
    assert codes.tolist() == [*np.digitize(values, edges), -1]


def test_contingency_has_missing_values_last_and_leaves_out_unlabelled_rows():
    rng = np.random.default_rng(0)
    codes, classes = rng.integers(-1, 100, 70_000).astype(np.int8), rng.integers(-1, 3, 70_000)
    wanted = pd.crosstab(codes, classes).loc[[*range(100), -1], [0, 1, 2]]
    assert (counts.contingency(codes, 100, classes, 3) == wanted.to_numpy()).all()


def test_weight_of_evidence_adds_half_a_row():
    table = np.array([[30, 0], [10, 20], [0, 0]])
    negative, positive = np.array([30.5, 10.5]) / 40, np.array([0.5, 20.5]) / 20
    weights = np.log(positive / negative)
    assert counts.weight_of_evidence(table) == pytest.approx([*weights, 0])
    assert counts.information_value(table) == pytest.approx((positive - negative) @ weights)


def test_chi_square_matches_scipy():
    table = np.array([[12, 5, 9], [3, 14, 8]])
    wanted = stats.chi2_contingency(table, correction=False)
    assert counts.chi_square(np.pad(table, 1)) == pytest.approx((wanted.statistic, wanted.dof))
