import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fecli.models.packed import Packed

rng = np.random.default_rng(0)
# A number, three categories, a number, and two categories of which one never occurs.
NUMBERS = rng.normal(size=(30, 2))
ONES = [rng.choice([1, 2, 3, 7], 30), rng.choice([5, 7], 30)]
DENSE = np.sum([np.eye(8)[ones, :7] for ones in ONES], axis=0)
DENSE[:, [0, 4]] = NUMBERS


@given(st.sets(st.integers(0, 6)))
def test_any_columns_act_as_the_dense_matrix_does(columns):
    kept = np.array(sorted(columns), int)
    packed, dense = Packed(NUMBERS, np.array([0, 4]), ONES, 7).columns(kept), DENSE[:, kept]
    by_column, by_row = rng.normal(size=(2, len(kept))), rng.normal(size=(2, 30))
    np.testing.assert_array_equal(packed.dense(), dense)
    np.testing.assert_array_equal(packed.dense(np.array([3, 1])), dense[[3, 1]])
    np.testing.assert_allclose(packed.combine(by_column), by_column @ dense.T, atol=1e-12)
    np.testing.assert_allclose(packed.totals(by_row), by_row @ dense, atol=1e-12)
    np.testing.assert_allclose(packed.variances(), dense.var(axis=0))
