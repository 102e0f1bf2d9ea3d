"""Error against the number of training rows."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from fecli.arrays import Ints
from fecli.data import Batch, Context
from fecli.errors import DataError
from fecli.evaluation.candidate import Candidate, Result
from fecli.evaluation.decisions import Settled
from fecli.evaluation.folds import FoldResults
from fecli.evaluation.search import Criterion
from fecli.evaluation.settling import settle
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
    candidate = replace(candidate, settled=Settled())  # each share settles its own rule
    attempt = partial(_attempt, candidate)
    found = list(cross_validate([attempt], rows, context, smaller, executor, "Learning curve"))
    by_share: dict[float, Sequence[Result]] = {}
    for at, share in enumerate(SHARES):
        own = slice(at * len(folds), (at + 1) * len(folds))
        if len(results := [result for [result] in found[own] if result]) == len(folds):
            with suppress(DataError):
                trial = FoldResults(candidate, rows, context, smaller[own], results)
                by_share[share] = settle(trial, executor).results
    points = [
        {"share": share, "rows": round(np.mean([math.ceil(share * len(o)) for o in orders]))}
        | criterion.errors(results)
        for share, results in (by_share | {1.0: whole}).items()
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
