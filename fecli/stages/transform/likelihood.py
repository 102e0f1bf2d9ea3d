"""The power that makes a column most like a normal one."""

import math
from collections.abc import Callable

import numpy as np

from fecli.arrays import Floats
from fecli.numerics.distribution import Distribution
from fecli.stages.transform.rules import raise_logs

LIMIT = 5.0
CELLS = 2000  # more distinct values are condensed, which moves the power by about 1e-6
_GOLDEN = (math.sqrt(5) - 1) / 2


def likeliest_power(logs: Distribution, is_mirrored: bool) -> float:
    """Maximise the normal likelihood, given the logarithms that the power works on.

    If `is_mirrored`, the negative ones take 2 - power, as in Yeo and Johnson's family.
    """
    if logs.values[0] == logs.values[-1]:
        return 1.0
    if len(logs) > CELLS:
        logs = logs.condensed(CELLS)
    if is_mirrored and logs.values[-1] <= 0:
        return _least(lambda power: _misfit(logs, power - 2))
    if is_mirrored and logs.values[0] < 0:
        return _least(lambda power: _mirrored_misfit(logs, power))
    return _least(lambda power: _misfit(logs, power))


def _misfit(logs: Distribution, power: float) -> float:
    """Minus the log-likelihood, up to constants.

    It is the same in any unit, so the values are measured against one that cannot overflow.
    """
    relative = logs.values - logs.values[-1 if power > 0 else 0]
    return _log_deviation(logs, raise_logs(relative, power)) - power * logs.mean(relative)


def _mirrored_misfit(logs: Distribution, power: float) -> float:
    negative, positive = np.split(logs.values, [logs.values.searchsorted(0)])
    with np.errstate(all="ignore"):
        raised = np.append(raise_logs(negative, power - 2), raise_logs(positive, power))
        misfit = _log_deviation(logs, raised) - (power - 1) * logs.mean(logs.values)
    # Where the values overflow, the way back to safety leads towards a power of 1.
    return misfit if math.isfinite(misfit) else 1e300 * abs(power - 1)


def _log_deviation(logs: Distribution, raised: Floats) -> float:
    variance = logs.mean(np.square(raised - logs.mean(raised)))
    return math.log(variance) / 2 if variance else -math.inf


def _least(misfit: Callable[[float], float]) -> float:
    """Golden-section search, which suffices because both likelihoods have one peak."""
    near, far = -LIMIT, LIMIT
    best = near + (far - near) * (1 - _GOLDEN)
    least = misfit(best)
    while abs(far - near) > 1e-8:
        trial = near + (far - near) * _GOLDEN
        if (found := misfit(trial)) < least:
            near, best, least = best, trial, found
        else:
            near, far = trial, near
    return math.copysign(LIMIT, best) if abs(best) > LIMIT - 1e-5 else round(best, 8)
