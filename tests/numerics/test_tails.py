import numpy as np
import pytest
from scipy import stats

from fecli.numerics.tails import chi_square_critical, chi_square_log_tail, f_tail


@pytest.mark.parametrize("freedom", [1, 2, 7, 200, 20_000])
@pytest.mark.parametrize("residual", [1, 2, 30, 5000, 1_000_000])
def test_the_tail_matches_scipy(freedom, residual):
    for statistic in (0, 1e-12, 0.01, 0.5, 0.99, 1, 1.01, 2, 3, 10, 300, 1e20):
        # In SciPy 1.15, sf loses digits near 0, where cdf does not.
        below = stats.f.cdf(statistic, freedom, residual)
        expected = 1 - below if below < 0.5 else stats.f.sf(statistic, freedom, residual)
        assert f_tail(statistic, freedom, residual) == pytest.approx(expected, 1e-8, 1e-250)


@pytest.mark.parametrize("freedom", [1, 2, 7, 100, 20_000])
def test_chi_square_tail_and_critical_value_match_scipy(freedom):
    for alpha in (0.999, 0.5, 0.05, 1e-200):
        statistic = stats.chi2.isf(alpha, freedom)
        assert chi_square_log_tail(statistic, freedom) == pytest.approx(np.log(alpha))
        assert chi_square_critical(alpha, freedom) == pytest.approx(statistic)


def test_chi_square_tail_does_not_underflow():
    assert chi_square_log_tail(1e6, 2) == pytest.approx(-5e5)
