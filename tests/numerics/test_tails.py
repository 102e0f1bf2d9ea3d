import pytest
from scipy import stats

from fecli.numerics.tails import f_tail


@pytest.mark.parametrize("freedom", [1, 2, 7, 200, 20_000])
@pytest.mark.parametrize("residual", [1, 2, 30, 5000, 1_000_000])
def test_the_tail_matches_scipy(freedom, residual):
    for statistic in (0, 1e-12, 0.01, 0.5, 0.99, 1, 1.01, 2, 3, 10, 300, 1e20):
        # In SciPy 1.15, sf loses digits near 0, where cdf does not.
        below = stats.f.cdf(statistic, freedom, residual)
        expected = 1 - below if below < 0.5 else stats.f.sf(statistic, freedom, residual)
        assert f_tail(statistic, freedom, residual) == pytest.approx(expected, 1e-8, 1e-250)
