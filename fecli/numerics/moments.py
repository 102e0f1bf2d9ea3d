"""Statistics of one column, with its missing values left out."""

import math
from collections.abc import Iterator, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Counts, Floats, Ints

BLOCK = 1 << 16  # temporaries of this size stay in the cache, and no column is ever copied whole
_ROUNDING = 2.0**-49  # some 8 to 16 steps from one float to the next


def present(values: Floats) -> Floats:
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def without_infinities(values: NDArray[Any]) -> NDArray[Any]:
    """The values, with NaN for each that has overflowed."""
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def bounds(values: Floats) -> tuple[float, float]:
    """The least and the greatest value."""
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))


def distance(low: float, high: float) -> float:
    """high - low, or 0 if only rounding parts them, as it does 0.3 and 0.1 + 0.2."""
    is_noise = high - low <= _ROUNDING * abs(high) and (low % 1 or high % 1)
    return 0.0 if is_noise else high - low


def mean_and_std(
    values: Floats, ddof: int = 1, weights: Counts | None = None
) -> tuple[float, float]:
    """Exact for a constant column, and safe from overflow and underflow."""
    return means_and_stds([values], ddof, weights)[0]


def means_and_stds(
    columns: Sequence[Floats], ddof: int = 1, weights: Counts | None = None
) -> list[tuple[float, float]]:
    """Of a block of columns. A column's figures do not depend on its neighbours."""
    block = columns[0][None] if len(columns) == 1 else np.array(columns)
    if len(block) > 1 and (weights is not None or np.isnan(block).any()):
        return [mean_and_std(values, ddof, weights) for values in block]
    lows, highs = np.fmin.reduce(block, axis=1).tolist(), np.fmax.reduce(block, axis=1).tolist()
    if not any(varies := list(map(distance, lows, highs))):
        return [(low, 0.0) for low in lows]
    units = list(map(unit_of, lows, highs))
    if weights is None:
        found = _means_and_variances(block, np.array(units)[:, None], ddof)
    else:
        known = ~np.isnan(block[0])
        found = [_weighted_mean_and_variance(block[0][known] / units[0], weights[known], ddof)]
    return [
        (mean * unit, math.sqrt(variance) * unit) if spread else (low, 0.0)
        for (mean, variance), unit, spread, low in zip(found, units, varies, lows, strict=True)
    ]


def _means_and_variances(block: Floats, units: Floats, ddof: int) -> list[tuple[float, float]]:
    """A block of several columns has no missing value, and is overwritten."""

    def pieces() -> Iterator[Floats]:
        for at in range(0, block.shape[1], BLOCK):
            piece = block[:, at : at + BLOCK]
            yield (
                np.divide(piece, units, out=piece) if len(block) > 1 else present(piece[0]) / units
            )

    held = list(pieces()) if len(block) > 1 or block.shape[1] <= BLOCK else None
    sizes, sums = zip(
        *((p.shape[1], p.sum(axis=1).tolist()) for p in held or pieces()), strict=True
    )
    count = sum(sizes)
    means = [math.fsum(own) / count for own in zip(*sums, strict=True)]
    centers, squares = np.array(means)[:, None], np.zeros(len(block))
    for piece in held or pieces():
        piece -= centers
        squares += np.square(piece, out=piece).sum(axis=1)
    return list(zip(means, (squares / max(count - ddof, 1)).tolist(), strict=True))


def _weighted_mean_and_variance(values: Floats, weights: Counts, ddof: int) -> tuple[float, float]:
    total = float(weights.sum())
    mean = float((values * weights).sum()) / total
    squares = float((np.square(values - mean) * weights).sum())
    return mean, squares / max(total - ddof, min(total, 1))


class Shape(NamedTuple):
    mean: float
    std: float = 0.0  # of a sample
    skew: float = 0.0  # the adjusted form of pandas and SPSS


def shape_of(values: Floats, counts: Counts | None = None) -> Shape:
    """Of values without missing values, each of which may stand for several rows."""
    rows = len(values) if counts is None else counts.sum().item()
    low, high = bounds(values)
    if low == high:
        return Shape(low)
    unit = unit_of(low, high)

    def moments(center: float, highest: int) -> Floats:
        sums = np.zeros(highest)
        for at in range(0, len(values), BLOCK):
            deviations = values[at : at + BLOCK] / unit - center
            terms = deviations if counts is None else deviations * counts[at : at + BLOCK]
            sums[0] += terms.sum()
            for power in range(1, highest):
                terms = terms * deviations
                sums[power] += terms.sum()
        return sums / rows

    mean = float(moments(0, 1)[0])
    _, second, third = moments(mean, 3).tolist()
    skew = third / second**1.5 * math.sqrt(rows * (rows - 1)) / (rows - 2) if rows > 2 else 0.0
    return Shape(mean * unit, math.sqrt(second * rows / max(rows - 1, min(rows, 1))) * unit, skew)


def quantiles(
    values: Floats, shares: Sequence[float] | Floats, weights: Floats | None = None
) -> Floats:
    """Linearly interpolated. One vectorised sort beats NumPy's selection of several ranks."""
    ordered, weights = sorted_with_weights(values, weights)
    return sorted_quantiles(ordered, shares, weights)


def sorted_with_weights(values: Floats, weights: Floats | None) -> tuple[Floats, Floats | None]:
    if weights is None:
        return sorted_present(values), None
    order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
    return values[order], weights[order]


def sorted_present(values: Floats) -> Floats:
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def sorted_quantiles(
    ordered: Floats, shares: Sequence[float] | Floats, weights: Counts | None = None
) -> Floats:
    last = max(count_rows(ordered, weights) - 1, 0)
    return at_ranks(ordered, np.asarray(shares) * last, weights=weights)


def count_rows(values: Sized, weights: Counts | None) -> float:
    return len(values) if weights is None else weights.sum().item()


def weighed(values: Floats, weights: Counts | None) -> Floats:
    """Each value, as often as its row counts."""
    return values if weights is None else values * weights


def at_ranks(
    ordered: Floats, ranks: Counts, parts: Ints | int = 1, weights: Counts | None = None
) -> Floats:
    """The values at these positions, which may lie between two.

    Positions that are counted in whole `parts` of a rank lose no digits, however large they are.
    """
    whole, rest = np.divmod(ranks, parts)
    if weights is not None:
        return _unit_means(ordered, weights.cumsum(), whole, rest / parts)
    below, above = ordered[whole.astype(int)], ordered[whole.astype(int) + (rest > 0)]
    between: Floats = below + (above / 2 - below / 2) * (rest / parts) * 2
    return between


def _unit_means(ordered: Floats, ends: Counts, whole: Counts, rest: Floats) -> Floats:
    """The mean of the one unit of weight that begins at each rank, `whole + rest`.

    For whole weights that is the interpolation between two copies.
    """
    starts, last = whole + rest, len(ordered) - 1
    first = ends.searchsorted(starts, "right").clip(max=last)
    final = ends.searchsorted(starts + 1).clip(first, last)
    below, above = ordered[first], ordered[final]
    means: Floats = below + (above / 2 - below / 2) * (whole + 1 - ends[first] + rest) * 2
    for at in np.flatnonzero((final > first + 1) & (above > below) | (starts + 1 > ends[-1])):
        span = slice(first[at], final[at] + 1)
        held = np.diff(ends[span].clip(max=starts[at] + 1), prepend=starts[at])
        mean = ordered[span] @ (held / held.sum()) if held.sum() > 0 else above[at]
        means[at] = np.clip(mean, below[at], above[at])
    return means


def unit_of(low: float, high: float) -> float:
    """A divisor that brings such values near 1. It is a power of two, so no digit is lost."""
    return math.ldexp(0.5, math.frexp(max(-low, high))[1])
