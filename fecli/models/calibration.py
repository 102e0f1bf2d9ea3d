"""Learns a calibration: Platt's scaling, with as many bends as the rows can support."""

import math

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.models.logistic import fit_logistic
from fecli.models.stored.calibration import Calibration, Curve, log_odds, segments

_SEGMENTS = (1, 2, 4, 8)
_BINS = 128  # for the rows of a class, and as many for the others
_LEAST_FLOOR = 1e-12
_LEAST_RISE = 1e-3  # in log odds over all scores, so that rows keep their order


def fit_calibration(
    scores: Floats, truth: Floats, weights: Floats | None, are_margins: bool
) -> Calibration:
    """The scores must be of rows that the model did not learn from."""
    weights = np.ones(len(truth)) if weights is None else weights / weights.mean()
    least = float(scores.min(where=scores > 0, initial=1))
    floor = None if are_margins else max(least / 2, _LEAST_FLOOR)
    classes = [1] if scores.shape[1] == 2 else range(scores.shape[1])
    curves = [_fit_curve(log_odds(scores[:, at], floor), truth == at, weights) for at in classes]
    return Calibration(curves, floor)


def _fit_curve(x: Floats, is_positive: Mask, weights: Floats) -> Curve:
    """The number of segments goes by the Bayesian information criterion."""
    marks = np.linspace(0, 1, _BINS + 1)
    sides = (x[side] for side in (is_positive, ~is_positive) if side.any())
    edges = np.sort(np.concatenate([np.quantile(side, marks) for side in sides]))
    bins = np.searchsorted(edges, x)
    sizes, hits, sums = (
        np.bincount(bins, weights * each).astype(np.float64) for each in (1, is_positive, x)
    )
    sizes, hits, centers = sizes[sizes > 0], hits[sizes > 0], sums[sizes > 0] / sizes[sizes > 0]
    # Platt's targets: no number of rows proves a probability of 0 or 1.
    positives, negatives = hits.sum(), (sizes - hits).sum()
    hits = hits * (positives + 1) / (positives + 2) + (sizes - hits) / (negatives + 2)

    def cost(curve: Curve) -> float:
        margins = curve.at(centers)
        loss = float(sizes @ np.logaddexp(0, margins) - hits @ margins)
        return 2 * loss + len(curve.slopes) * math.log(len(x))

    knots = (np.unique(np.quantile(edges, np.arange(1, count) / count)) for count in _SEGMENTS)
    return min((_rising(centers, hits, sizes, each.tolist()) for each in knots), key=cost)


def _rising(x: Floats, hits: Floats, sizes: Floats, knots: list[float]) -> Curve:
    """Logistic regression on the segments. A falling one is made almost flat instead."""
    columns = np.column_stack(segments(x, knots))
    starts, spans = columns.min(axis=0), np.ptp(columns, axis=0)
    codes, weights = np.repeat([1, 0], len(x)), np.append(hits, sizes - hits)
    is_free = spans > 1e-9
    while True:
        scaled = ((columns - starts) / np.where(is_free, spans, np.inf))[:, is_free]
        linear = fit_logistic(np.vstack([scaled, scaled]), codes, 2, weights, c=1e4)
        if (rises := linear.coefficients[:, 1]).min(initial=0) >= 0:
            break
        is_free[np.flatnonzero(is_free)[rises.argmin()]] = False
    slopes = np.full(len(spans), _LEAST_RISE / max(spans.sum(), 1))
    slopes[is_free] += rises / spans[is_free]
    return Curve(float(linear.intercepts[1] - slopes @ starts), slopes.tolist(), knots)
