"""Encodings that learn from the target."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Counts, Floats, Ints
from fecli.data import Batch, Context, Target
from fecli.numerics.counts import class_codes, contingency, information_value, weight_of_evidence
from fecli.numerics.moments import count_rows, weighed
from fecli.options import option
from fecli.stages.columnwise import ColumnFit, fit_each
from fecli.stages.common.out_of_fold import OutOfFold, feature_target
from fecli.stages.encode.codes import Code, Codes, Lookup
from fecli.stages.encode.pooling import MinCount, PoolingEncoder
from fecli.stages.method import Fit


class Mean(PoolingEncoder, frozen=True, tag="mean"):
    """The category's target mean, shrunk to the prior: (sum + m · prior) / (rows + m).

    m is --smoothing, or by default (empirical Bayes) the variance within categories divided by the
    variance between them. With more than two classes there is a column NAME_CLASS for each. An
    unseen category gets the prior.

    Training rows get out-of-fold values, so a row's own label never affects its code; apply
    therefore gives the same rows slightly different codes. With --time they learn from earlier
    folds, and the earliest get a prior alone.
    """

    term = "平均数编码"
    example = "flows.csv -t attack -c source,service"

    smoothing: Annotated[
        float | None, option("The prior's weight, in rows. Estimated by default.", ge=0)
    ] = None
    folds: Annotated[int, option("The number of folds for the training rows.", ge=2)] = 5

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        target = feature_target(self, columns, context)
        target.refuse_many_classes(self.title())
        labels = class_codes(target.values(batch)) if target.classes else target.values(batch)
        out_of_fold = OutOfFold.of(self, batch, context, self.folds)
        claim = batch.name_set().claim
        several = target.classes if len(target.classes) > 2 else []
        outputs = {n: [claim(f"{n}_{label}") for label in several] or [n] for n in columns}

        def fit_column(name: str) -> ColumnFit[Code]:
            slots, codes = self.pool(batch, name)

            def learn(rows: Ints | slice) -> tuple[Floats, float]:
                weights = None if batch.weights is None else batch.weights[rows]
                return self._shrink(codes[rows], len(slots), labels[rows], target, weights)

            table, weight = learn(slice(None))
            lookup = Lookup(slots, outputs[name], table, pools_unseen=False)
            findings = slots.describe() | {"smoothing": weight}
            if not several:
                findings |= {"codes": table[0, :-1], "prior": table[0, -1]}
            figures = out_of_fold.look_up(codes, lambda rows: learn(rows)[0])
            return ColumnFit(lookup, findings, change=lookup.change(name, figures))

        return fit_each(Codes, batch, columns, fit_column)

    def _shrink(
        self, codes: Ints, size: int, labels: NDArray[Any], target: Target, weights: Floats | None
    ) -> tuple[Floats, float]:
        """A table of each slot's code and then the prior, and the prior's weight."""
        prior, counts, pulls, variance = (
            _class_sums(codes, size, labels, len(target.classes), weights)
            if target.classes
            else _target_sums(codes, size, labels, weights)
        )
        weight = self.smoothing
        if weight is None:
            weight = _bayes_weight(counts, pulls, variance)
        # The missing values have counted as one more category. Their slot now serves unseen ones.
        pulls[:, -1] = 0
        table = prior[:, None] + pulls / np.where(counts > 0, counts + weight, 1)
        if target.classes:
            table = table[1:].clip(0, 1) if target.is_binary else table.clip(0, 1)
        return table, weight


class _Sums(NamedTuple):
    """An outcome is a class or the numeric target. The last slot is for missing values."""

    prior: Floats  # by outcome
    counts: Counts  # the rows by slot
    pulls: Floats  # by outcome and slot, the sum of the rows' distances from the prior
    variance: float  # of all outcomes together


def _class_sums(
    codes: Ints, size: int, labels: Ints, classes: int, weights: Floats | None
) -> _Sums:
    table = contingency(codes, size, labels, classes, weights).T
    counts = table.sum(axis=0)
    prior = table.sum(axis=1) / counts.sum() if counts.any() else np.full(classes, 1 / classes)
    return _Sums(prior, counts, table - np.outer(prior, counts), float(prior @ (1 - prior)))


def _target_sums(codes: Ints, size: int, labels: Floats, weights: Floats | None) -> _Sums:
    if not (known := ~np.isnan(labels)).all():
        codes, labels = codes[known], labels[known]
        weights = None if weights is None else weights[known]
    rows = count_rows(labels, weights) or 1
    prior = weighed(labels, weights).sum(keepdims=True) / rows
    slots, distances = np.where(codes < 0, size, codes), labels - prior
    counts = np.bincount(slots, weights, size + 1)
    pulls = np.bincount(slots, weighed(distances, weights), size + 1).astype(np.float64)
    variance = weighed(np.square(distances), weights).sum() / rows
    return _Sums(prior, counts, pulls[None], float(variance))


def _bayes_weight(counts: Counts, pulls: Floats, variance: float) -> float:
    """The variance within categories over that between them, from a one-way analysis of variance.

    One more row of the overall variance keeps pure categories from escaping all shrinkage, and the
    weight is at most that of all rows.
    """
    rows, categories = float(counts.sum()), int(np.count_nonzero(counts))
    if categories < 2 or not variance:
        return float(rows)
    explained = (np.square(pulls) / np.where(counts > 0, counts, 1)).sum()
    within = ((rows + 1) * variance - explained) / (max(rows - categories, 0) + 1)
    between = (explained - (categories - 1) * within) / (rows - np.square(counts).sum() / rows)
    return float(within / max(between, within / rows))


class Woe(PoolingEncoder, frozen=True, tag="woe"):
    """Weight of evidence: ln(share of positives / share of negatives), half a row added to each.

    It needs two classes. Each category has a single code, as scorecards need. Categories with fewer
    than --min-count rows are pooled, since their codes would leak their rows' labels. An unseen
    category gets 0, no evidence.
    """

    example = "flows.csv -t attack -c protocol,service"

    min_count: MinCount = 30

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        classes = class_codes(feature_target(self, columns, context, binary=True).values(batch))

        def fit_column(name: str) -> ColumnFit[Code]:
            slots, codes = self.pool(batch, name)
            table = contingency(codes, len(slots), classes, 2, batch.weights)
            fit = Lookup.single(name, slots, weight_of_evidence(table)[:-1], pools_unseen=False)
            fit.findings["iv"] = information_value(table)
            if not slots.kept:
                fit.warning = f"no category has {self.min_count} rows, so all get one code. "
                fit.warning += "Lower --min-count, or use the method mean."
            return fit

        return fit_each(Codes, batch, columns, fit_column)
