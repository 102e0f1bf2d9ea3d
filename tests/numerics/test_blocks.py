"""A column gives the same figures in a block as it does alone."""

import numpy as np
import pytest

from fecli.data.number_text import number_name, number_names
from fecli.numerics.counts import frequency_edges
from fecli.numerics.moments import mean_and_std, means_and_stds, present
from fecli.numerics.sorted_columns import SortedColumns


def draw(rows, has_missing=True):
    """Columns that are continuous, tied or constant, and of very different sizes."""
    random = np.random.default_rng(rows)
    block = random.normal(size=(60, rows)) * 10.0 ** random.integers(-2, 3, (60, 1))
    block[::2] = block[::2].round()
    block[:, 1:][has_missing & (random.random((60, rows - 1)) < random.random((60, 1)))] = np.nan
    return block


@pytest.mark.parametrize("rows", [1, 2, 7, 64, 333])
def test_ranks_are_those_of_a_search_in_each_column(rows):
    block = draw(rows)
    marks = np.hstack(
        [block[:, :9], block[:, :9] + 0.1, np.tile([-np.inf, np.inf, np.nan], (60, 1))]
    )
    wanted = [np.sort(values).searchsorted(own) for values, own in zip(block, marks, strict=True)]
    assert np.array_equal(SortedColumns.of(block).ranks(marks), wanted)


@pytest.mark.parametrize("rows", [1, 2, 7, 64, 333])
def test_edges_do_not_depend_on_the_neighbours(rows):
    block, bins = draw(rows), np.arange(60)[:, None] % 11 + 1
    found = SortedColumns.of(block).frequency_edges(bins)
    for values, edges, count in zip(block, found, bins.ravel(), strict=True):
        assert present(edges).tolist() == frequency_edges(values, count).tolist()


@pytest.mark.parametrize("has_missing", [False, True])
def test_moments_do_not_depend_on_the_neighbours(has_missing):
    block = draw(333, has_missing)
    found = means_and_stds(block, ddof=0)
    assert found == [mean_and_std(values, ddof=0) for values in block]
    assert np.allclose(found, np.column_stack([np.nanmean(block, 1), np.nanstd(block, 1)]))


def test_a_number_has_the_same_name_alone():
    random = np.random.default_rng(0)
    values = random.normal(size=900).round(2) * 10.0 ** random.integers(-20, 20, 900)
    values = np.append(values, [0.0, -0.0, 1e15, 1e16, 2.0**53, 5e-324, 1e308])
    assert list(map(number_name, values)) == number_names(values)
