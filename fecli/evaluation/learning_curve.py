"""Error against the number of training rows."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from fecli.arrays import Ints
from fecli.data import Batch, Context
from fecli.errors import DataError
from fecli.evaluation.candidate import Candidate, Result
from fecli.evaluation.search import Criterion
from fecli.models.cross_validation import Executor, FoldRows, cross_validate
from fecli.pipeline.report import Json
from fecli.sampling.splitter import Fold

SHARES = (0.1, 0.25, 0.5, 0.75)


def learning_curve(
    candidate: Candidate,
    rows: Batch,
    context: Context,
    folds: Sequence[Fold],
    executor: Executor,
    whole: Sequence[Result],
    criterion: Criterion,
) -> Json:
    """`whole` are the results on all of each fold. A share too small in some fold is left out."""
    orders = [fold.train[_stratified_order(rows, context, fold.train)] for fold in folds]
    smaller = [
        Fold(np.sort(order[: math.ceil(share * len(order))]), fold.test)
        for share in SHARES
        for fold, order in zip(folds, orders, strict=True)
    ]
    attempt = partial(_attempt, candidate)
    found = list(cross_validate([attempt], rows, context, smaller, executor, "Learning curve"))
    by_share = {
        share: [result for [result] in found[at * len(folds) : (at + 1) * len(folds)] if result]
        for at, share in enumerate(SHARES)
    }
    points = [
        {"share": share, "rows": round(np.mean([math.ceil(share * len(o)) for o in orders]))}
        | criterion.errors(results)
        for share, results in (by_share | {1.0: list(whole)}).items()
        if len(results) == len(folds)
    ]
    return criterion.describe() | {"points": points}


def _attempt(candidate: Candidate, fold: FoldRows) -> Result | None:
    try:
        return candidate(fold)
    except DataError:
        return None


def _stratified_order(batch: Batch, context: Context, rows: Ints) -> Ints:
    """A random order, any start of which has the classes in proportion."""
    order = context.random("learning curve").permutation(len(rows))
    if (target := context.target) is None or not target.classes:
        return order
    classes = target.values(batch)[rows[order]].astype(np.intp)
    counts = np.bincount(classes)
    starts = np.cumsum(counts) - counts
    ranks = np.argsort(np.argsort(classes, kind="stable")) - starts[classes]  # within its class
    return order[np.argsort(ranks / counts[classes], kind="stable")]
