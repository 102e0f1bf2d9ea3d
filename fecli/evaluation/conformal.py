"""Conformal prediction intervals, from out-of-fold errors divided by their expected size."""

import math

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Change, interleave
from fecli.errors import DataError
from fecli.evaluation.decisions import OutOfFoldOutputs
from fecli.evaluation.model import Prepared
from fecli.models.binned import Binned
from fecli.models.boosting import Booster
from fecli.models.stored.intervals import Intervals
from fecli.models.tree_design import tree_design
from fecli.sampling.folds import inner_folds

_FOLDS = 5
_MOST_ROWS = 50_000
_SPREAD = {
    "loss": "poisson",  # its predictions are over 0
    "learning_rate": 0.15,
    "max_iter": 60,
    "n_iter_no_change": 6,
    "max_leaf_nodes": 8,
    "min_samples_leaf": 30,
    "max_features": 1.0,
}


class Conformal:
    """A small booster learns the size of errors. Its own outputs are out of fold too."""

    def __init__(self, prepared: Prepared, held: OutOfFoldOutputs, coverage: float) -> None:
        context, self._coverage = prepared.context, coverage
        ids, firsts = np.unique(held.positions, return_index=True)
        drawn = np.sort(context.random("intervals").permutation(len(ids))[:_MOST_ROWS])
        self._ids, predictions = ids[drawn], held.outputs[firsts[drawn], 0]
        self._refuse_few(len(self._ids))
        rows = rows_by_id(prepared, self._ids)
        truth = context.need_target("--coverage").values(rows.original())
        self._weights, errors = context.weights(rows.original()), truth - predictions
        name = rows.name_set().claim("prediction")
        rows = rows.patch(Change(added={name: predictions}))
        folds = inner_folds(rows, context, _FOLDS, "intervals")
        # No spread may come to 0, and no one wild error may set that of its neighbours.
        sizes = np.minimum(np.abs(errors), np.quantile(np.abs(errors), 0.995))
        sizes += 0.01 * sizes.mean() or 1.0
        features = [*prepared.features.columns, name]
        design, packed = tree_design(rows, features, sizes, [], self._weights, folds)
        x = packed.dense()
        booster = Booster(Binned.of(x), sizes, 0, self._weights, _SPREAD, context.seed)
        members = booster.fit_folds(folds)
        # The members' mean would be steadier than the spreads that set the ends, and overcover.
        whole = booster.fit_all(int(np.median([each.rounds for each in members] or [1])))
        self._unscaled = Intervals(design, booster.model([whole]), -1, 1, bool(truth.min() >= 0))
        spreads = np.exp(booster.out_of_fold(members, x)[:, 0])
        self._spreads = np.where(np.isnan(spreads), self._unscaled.spread.outputs(x)[:, 0], spreads)
        self._scores = errors / self._spreads

    def intervals(self, among: Mask | slice = slice(None)) -> Intervals:
        """Each tail gets half of the misses, at the rank that allows for the number of rows."""
        scores = self._scores[among]
        self._refuse_few(len(scores))
        weights = np.ones(len(scores)) if self._weights is None else self._weights[among]
        rank = math.ceil((len(scores) + 1) * (1 + self._coverage) / 2 - 1e-9)
        below, above = (
            float(np.quantile(s, (rank - 1e-6) / len(s), method="inverted_cdf", weights=weights))
            for s in (-scores, scores)
        )
        return msgspec.structs.replace(self._unscaled, low=min(-below, 0.0), high=max(above, 0.0))

    def held_out(self, rows: Batch, predictions: Floats) -> Floats:
        """As `Intervals.apply` for a fold's test rows, whose own errors then have no say."""
        places = np.searchsorted(self._ids, rows.row_ids).clip(max=len(self._ids) - 1)
        is_known = self._ids[places] == rows.row_ids
        intervals = self.intervals(~np.isin(self._ids, rows.row_ids))
        spreads = np.where(is_known, self._spreads[places], intervals.spreads(rows, predictions))
        return intervals.around(predictions, spreads)

    def _refuse_few(self, rows: int) -> None:
        if rows < (least := math.ceil((1 + self._coverage) / (1 - self._coverage) - 1e-9)):
            raise DataError(
                f"--coverage {self._coverage:g} needs {least} out-of-fold predictions, and has "
                f"{rows}. Give more rows, or lower it."
            )


def rows_by_id(prepared: Prepared, ids: Ints) -> Batch:
    """Training rows as the steps leave them. Those that a step dropped count, as new ones would."""
    rows, read = prepared.rows, prepared.pipeline.input
    rows = rows.take(np.intersect1d(rows.row_ids, ids, return_indices=True)[1])
    if len(rows) == len(ids):
        return rows
    dropped = read.take(np.isin(read.row_ids, np.setdiff1d(ids, rows.row_ids)))
    return interleave([rows, prepared.replay.apply(dropped)])
