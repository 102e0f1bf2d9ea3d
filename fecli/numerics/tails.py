"""The tails of the F and chi-square distributions. SciPy is imported only when one is needed."""

import math


def f_tail(statistic: float, freedom: int, residual_freedom: float) -> float:
    from scipy.special import fdtrc

    return float(fdtrc(freedom, residual_freedom, statistic))


def chi_square_log_tail(statistic: float, freedom: int) -> float:
    """The natural logarithm of the p-value, which goes on far past where that underflows."""
    from scipy.special import chdtrc

    if statistic <= 0 or freedom <= 0:
        return 0.0
    if (tail := chdtrc(freedom, statistic)) > 1e-300:
        return math.log(tail)
    # So far out, two terms of the incomplete gamma function's continued fraction are enough.
    a, x = freedom / 2, statistic / 2
    return a * math.log(x) - x - math.lgamma(a) - math.log(x + 1 - a + (a - 1) / (x + 3 - a))


def chi_square_critical(alpha: float, freedom: int) -> float:
    """The statistic whose p-value is `alpha`."""
    from scipy.special import chdtri

    return float(chdtri(freedom, alpha))
