"""On arrays: a linear model that takes what boosting takes, and the weights of a blend."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.linear import Gram, Linear
from fecli.models.logistic import fit_logistic
from fecli.models.stored.blend import RampLinear, Ramps
from fecli.models.stored.ensembles import outputs_of
from fecli.models.target_scale import TargetScale
from fecli.parallel import single_blas
from fecli.sampling.splitter import Fold

SHALLOW = {"max_leaf_nodes": 6, "l2_regularization": 5.0}  # the second booster of a blend
_PARTS = 20
_KNOTS = [0.01, 0.2, 0.4, 0.6, 0.8, 0.99]
_BEND = 0.3  # the scale of a piece of a broken line beside the whole, so bends are penalised more
_PENALTIES = [1000.0, 60.0, 4.0, 0.25]
_MOST_BENT, _MOST_COLUMNS = 24, 200
_MOST_ROWS = 20_000
_MOST_LOSS = 15.0  # of a row whose class a fold has never seen


@dataclass(frozen=True)
class Labels:
    """The target as a model sees it: numbers, or positions among the classes."""

    y: Floats
    classes: int
    weights: Floats

    @classmethod
    def of(cls, y: Floats, classes: int, weights: Floats | None) -> "Labels":
        weights = np.ones(len(y)) if weights is None else weights / weights[weights > 0].mean()
        return cls(y, classes, weights)

    def take(self, rows: Ints) -> "Labels":
        return Labels(self.y[rows], self.classes, self.weights[rows])

    def losses(self, outputs: Floats) -> Floats:
        """Each row's log loss or squared error, times its weight."""
        if not self.classes:
            losses: Floats = np.square(outputs[:, 0] - self.y)
        else:
            chances = outputs[np.arange(len(self.y)), self.y.astype(np.intp)]
            losses = -np.log(np.maximum(chances, np.exp(-_MOST_LOSS)))
        return losses * self.weights


@single_blas
def fit_linear(
    x: Floats, labels: Labels, folds: Sequence[Fold], gains: Floats, is_log: bool = False
) -> tuple[RampLinear, Floats]:
    """The mean of the folds' models, and their raw scores on held-out rows, NaN for the others.

    The columns of the greatest `gains` may bend. The last fold chooses the penalty.
    """
    ramps, center, spread = _ramps(x[_thinned(np.arange(len(x)))], gains)

    def fit(fold: Fold, penalty: float) -> RampLinear:
        rows = _thinned(fold.train[labels.weights[fold.train] > 0])
        terms = (ramps.terms(x[rows]) - center) / spread
        fitted = _solve(terms, labels.take(rows), penalty, is_log)
        variances = np.square(fitted.coefficients).sum(axis=1) * terms.var(axis=0)
        shares = np.bincount(ramps.columns, variances / (variances.sum() or 1), x.shape[1]).astype(
            np.float64
        )
        slopes = fitted.coefficients / spread[:, None]
        return RampLinear(ramps, Linear(slopes, fitted.intercepts - center @ slopes), shares)

    last, held = folds[-1], _thinned(folds[-1].test)
    tried: list[tuple[float, float, RampLinear]] = []
    for penalty in _PENALTIES:
        model = fit(last, penalty)
        loss = labels.take(held).losses(outputs_of(model.raw_scores(x[held]), is_log)).sum()
        if tried and loss >= tried[-1][0]:
            break
        tried.append((loss, penalty, model))
    _, penalty, model = tried[-1]
    models = [*(fit(fold, penalty) for fold in folds[:-1]), model]
    scores = np.full((len(x), labels.classes or 1), np.nan)
    for fold, each in zip(folds, models, strict=True):
        scores[fold.test] = each.raw_scores(x[fold.test])
    # A class that a fold lacks has a vast negative intercept there, which no mean may take in.
    slopes = np.mean([each.linear.coefficients for each in models], axis=0)
    intercepts = np.array([each.linear.intercepts for each in models])
    if labels.classes:
        intercepts = np.where(intercepts < -1e20, intercepts.max(axis=0), intercepts)
    linear = Linear(slopes, intercepts.mean(axis=0))
    return RampLinear(ramps, linear, model.gains, center.tolist()), scores


def blend_weights(scores: Sequence[Floats], labels: Labels, is_log: bool = False) -> list[float]:
    """Each model's share, in twentieths, by its raw scores on the rows that all have held out."""
    rows = _thinned(np.flatnonzero(~np.isnan(sum(each[:, 0] for each in scores))))
    stack, labels = np.array([each[rows] for each in scores]), labels.take(rows)

    def loss(parts: Ints) -> float:
        raw = np.einsum("m,mrk->rk", parts / _PARTS, stack)
        return float(labels.losses(outputs_of(raw, is_log)).sum())

    # The loss is convex, so moving one part at a time from model to model finds its least.
    units = np.eye(len(scores), dtype=np.intp)
    parts = units[0] * _PARTS
    while True:
        moves = [parts - units[a] + units[b] for a, b in permutations(range(len(units)), 2)]
        moved = min([parts, *(each for each in moves if each.min() >= 0)], key=loss)
        if moved is parts:
            return [count / _PARTS for count in parts.tolist()]
        parts = moved


def _thinned(rows: Ints) -> Ints:
    if len(rows) <= _MOST_ROWS:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))


def _ramps(x: Floats, gains: Floats) -> tuple[Ramps, Floats, Floats]:
    """The ramps, and each one's centre and spread."""
    found: list[tuple[int, float, float, float, float]] = [(0, 0.0, 0.0, 0.0, 1.0)]  # never empty
    for rank, column in enumerate(np.argsort(-gains, kind="stable")[:_MOST_COLUMNS].tolist()):
        values = x[~np.isnan(x[:, column]), column].clip(-1e100, 1e100)
        if len(values) < len(x):
            found.append((column, 0.0, 0.0, 1.0, 1.0))
        if not len(values) or not np.ptp(values):
            continue
        knots, middle = np.unique(np.quantile(values, _KNOTS)), float(np.median(values))
        low, high = (knots[0], knots[-1]) if len(knots) > 1 else (values.min(), values.max())
        found.append((column, low - (high - low) / 2, high + (high - low) / 2, middle, 1.0))
        if rank < _MOST_BENT and len(knots) > 2:
            found += [(column, a, b, min(max(middle, a), b), _BEND) for a, b in pairwise(knots)]
    columns, low, high, missing, scales = np.array(found[len(found) > 1 :]).T.copy()
    ramps = Ramps(columns.astype(np.int32), low, high, missing)
    terms = ramps.terms(x)
    # Standardising a rare 0/1 column would free it of the penalty.
    spread = np.maximum(terms.std(axis=0), np.ptp(terms, axis=0) / 5)
    return ramps, terms.mean(axis=0), np.where(spread > 0, spread, 1) / scales


def _solve(x: Floats, labels: Labels, penalty: float, is_log: bool) -> Linear:
    y, weights = labels.y, labels.weights
    if labels.classes:
        return fit_logistic(x, y.astype(np.intp), labels.classes, weights, 4 / penalty)
    if not is_log:
        return Gram.of(x, y, weights).ridge(penalty)
    # Poisson regression, by reweighted least squares.
    unit = TargetScale.of(y, keeps_sign=True).spread
    means = (y / unit + 1) / 2
    for _ in range(4):
        linear = Gram.of(x, np.log(means) + y / unit / means - 1, weights * means).ridge(penalty)
        means = np.exp(linear.outputs(x)[:, 0].clip(-20, 20))
    return Linear(linear.coefficients, linear.intercepts + np.log(unit))
