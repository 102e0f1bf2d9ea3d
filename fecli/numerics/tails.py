"""The p-value of an F statistic, which takes less time to work out than SciPy takes to import."""

import math
from itertools import count


def f_tail(statistic: float, freedom: int, residual_freedom: int) -> float:
    """The chance of a statistic this large or larger: a regularised incomplete beta function."""
    if (odds := statistic * freedom / residual_freedom) <= 0:
        return 1.0
    a, b, x = residual_freedom / 2, freedom / 2, 1 / (1 + odds)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    front = math.exp(b * math.log(odds) - (a + b) * math.log1p(odds) - log_beta)
    # The fraction converges quickly only on the near side of the mean.
    if x < (a + 1) / (a + b + 2):
        return front * _beta_fraction(a, b, x) / a
    return 1 - front * _beta_fraction(b, a, odds * x) / b


def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of Abramowitz and Stegun's 26.5.8, by Lentz's rule."""
    above, below, value = math.inf, 1.0, 1.0
    for step in count(1):
        m = step // 2
        numerator = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = numerator * x / ((a + step - 1) * (a + step))
        above, below = 1 + term / above, 1 / (1 + term * below)
        value *= above * below
        if step % 2 and abs(above * below - 1) < 1e-15:
            break
    return value
