"""Functions that SQL lacks, or has with other results outside their range.

Arguments are guarded rather than calls, since an engine may compute a branch that it does not take.
"""

import math
import sys
from collections.abc import Sequence

from fecli.export.terms import Like, Term, case, term

_BATCH = 100  # terms in one sum: engines stop at an expression depth of about 1,000
_LARGEST_EXPONENT = math.log(sys.float_info.max)
_SMALLEST_EXPONENT = -300.0  # PostgreSQL stops at an underflow, so less than this gives 0


def total(terms: Sequence[Term], hint: str = "sum") -> Term:
    """Many terms are added in batches, side by side, which may change the last digits."""
    if len(terms) <= _BATCH:
        return Term("+", *terms) if terms else term(0)
    batches = (total(terms[at : at + _BATCH]) for at in range(0, len(terms), _BATCH))
    return total([each.named(hint) for each in batches], hint).inexact()


def finite(x: Term) -> Term:
    """The engines rank NaN above all numbers."""
    x = x.named()
    return x.only_if(abs(x) <= sys.float_info.max)


def clip(x: Term, low: Like, high: Like) -> Term:
    x = x.named()
    bounds = [(x < low, low)] * (low is not None) + [(x > high, high)] * (high is not None)
    return case(bounds, x)


def floor(x: Term) -> Term:
    """Spark's gives a 64-bit integer, and large doubles are whole anyway."""
    x = x.named()
    return case([(abs(x) < 2.0**53, Term("floor", x))], x)


def sqrt(x: Term) -> Term:
    x = x.named()
    return Term("sqrt", x.only_if(x >= 0))


def log(x: Term) -> Term:
    x = x.named()
    return Term("ln", x.only_if(x > 0), is_exact=False)


def exp(x: Term) -> Term:
    x = x.named()
    in_range = (x >= _SMALLEST_EXPONENT) & (x <= _LARGEST_EXPONENT)
    return case([(x < _SMALLEST_EXPONENT, 0)], Term("exp", x.only_if(in_range), is_exact=False))


def log1p(x: Term) -> Term:
    """Kahan's way: the quotient makes up for the digits that 1 + x loses."""
    x = x.named()
    logged = Term("ln", (x + 1).only_if(x > -1), is_exact=False)
    return case([((x + 1).equals(1), x)], logged * (x / (x + 1 - 1)))


def expm1(x: Term) -> Term:
    x = x.named()
    raised = exp(x).named()
    return case([(abs(x) > 0.5, raised - 1), (raised.equals(1), x)], (raised - 1) * x / log(raised))


def power(base: Term, exponent: Term) -> Term:
    a, b = base.named(), exponent.named()
    size = (b * log(abs(a))).only_if((a > 0) | b.equals(floor(b))).named()
    safe = a.only_if((size >= -700) & (size <= _LARGEST_EXPONENT))
    of_zero = case([(b > 0, 0), (b.equals(0), 1)])
    return case([(a.equals(0), of_zero), (size < -700, 0)], Term("power", safe, b, is_exact=False))


def divide(dividend: Term, divisor: Term) -> tuple[Term, Term]:
    """Python's `divmod`. PostgreSQL has no remainder of doubles, hence Dekker's exact product."""
    a, b = dividend.named(), divisor.named()
    guess = floor(a / b).named("quotient")
    (p, q), (r, s) = _halves(guess), _halves(b)
    rest = (a - guess * b - (p * r - guess * b + p * s + q * r + q * s)).named("remainder")
    is_over = Term("sign", rest) * Term("sign", b) < 0
    return case([(is_over, guess - 1)], guess), case([(is_over, rest + b)], rest)


def _halves(x: Term) -> tuple[Term, Term]:
    wide = x * (2.0**27 + 1)
    high = (wide - (wide - x)).named()
    return high, x - high


def largest(terms: Sequence[Term]) -> Term:
    """Of terms that are missing together or not at all."""
    return Term("greatest", *terms) if terms[1:] else terms[0]


def softmax(margins: Sequence[Term]) -> list[Term]:
    margins = [each.named("margin") for each in margins]
    top = largest(margins).named("top")
    odds = [exp(each - top).named("odds") for each in margins]
    whole = total(odds).named("all_odds")
    return [each / whole for each in odds]


def slack(x: Term, limits: Sequence[float]) -> float:
    """How far an inexact value may lie from a learned limit that it equals in `apply`.

    Limits are often training values, so without this whole runs of equal rows would change sides.
    """
    return 0.0 if x.is_exact else 1e-13 * max(filter(math.isfinite, map(abs, limits)), default=0)
