"""Drops the rows or the columns that have missing values."""

from typing import Annotated, Any

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Change, Context, choose_columns
from fecli.data.selectors import ANY, FEATURES
from fecli.errors import DataError, listing
from fecli.models.design import Design
from fecli.models.logistic import fit_logistic
from fecli.options import option
from fecli.stages.common.extremes import refuse_extremes
from fecli.stages.impute.filling import By, describe_missing, incomplete
from fecli.stages.method import ColumnMethod, Fit, Learned, Output


class CompleteRows(Learned, frozen=True, tag="complete-rows"):
    columns: list[str]
    weight: str | None = None  # the column of weights to add

    def reads(self) -> list[str]:
        return self.columns

    def writes(self) -> dict[str, Output]:
        return {self.weight: Output(self.columns, "weight")} if self.weight else {}

    def apply(self, batch: Batch) -> Change:
        added = {self.weight: np.ones(len(batch), np.int8)} if self.weight else {}
        return Change(added=dict(added), drop=incomplete(batch, self.columns))


class DroppedColumns(Learned, frozen=True, tag="dropped-columns"):
    columns: list[str]

    def reads(self) -> list[str]:
        return []

    def apply(self, batch: Batch) -> Change:
        return Change(removed=list(self.columns))


class DropRows(ColumnMethod, frozen=True, tag="drop-rows"):
    """Drops the rows with a missing value in the selected columns. apply keeps and counts them."""

    stage = "impute"
    kinds = FEATURES
    weighting = "native"
    term = "行删除"
    example = "houses.csv -c area,built"

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        missing = describe_missing(batch, columns)
        share = incomplete(batch, columns).mean()
        worst = sorted(columns, key=lambda name: -missing[name]["missing"])[:3]
        advice = (
            f"most are in {listing([name for name in worst if missing[name]['missing']])}. Choose "
            "fewer with --columns, or fill the missing values."
        )
        if share == 1:
            raise DataError(f"every row has missing values, so none would be left; {advice}")
        warnings = [f"{share:.0%} of the rows are dropped for missing values; {advice}"]
        return Fit(CompleteRows(columns), missing, warnings=warnings if share > 0.5 else [])


class Reweight(DropRows, frozen=True, tag="reweight"):
    """Drops incomplete rows and adds `sample_weight`, the inverse chance of being complete.

    The chance is the share of complete rows in the row's --by group, or else comes from logistic
    regression on the features that have no missing values. The weights sum to the number of rows
    before the drop, and are 1 in apply.
    """

    term = "改变权重"
    example = "houses.csv -t price -c area,built"
    takes_sample = False

    by: By = []

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        fit = super().fit(batch, columns, context)
        complete = ~incomplete(batch, columns)
        chances, fit.findings = self._chances(batch, complete, context)
        if lost := np.count_nonzero(chances == 0):
            fit.warnings.append(
                f"{lost:,} rows are in --by groups with no complete row to stand for them. "
                "Use coarser groups."
            )
        weights = np.divide(1, chances, out=np.zeros(len(batch)), where=complete)
        copies = np.ones(len(batch)) if batch.weights is None else batch.weights
        weights *= copies.sum() / (copies * weights).sum()
        name = batch.name_set().claim("sample_weight")
        fit.learned = CompleteRows(columns, name)
        fit.change = Change(added={name: weights}, drop=~complete)
        fit.findings |= {
            "max_weight": weights.max(),
            "effective_rows": copies.sum() ** 2 / ((copies * weights) @ weights),
        }
        return fit

    def _chances(
        self, batch: Batch, complete: Mask, context: Context
    ) -> tuple[Floats, dict[str, Any]]:
        features = choose_columns(batch, context, self.by, flag="--by").columns
        if self.by and features:
            groups = batch.groups(features)
            kept = complete if batch.weights is None else complete * batch.weights
            shares = np.bincount(groups.codes, kept) / groups.weighed(batch.weights)
            return shares.take(groups.codes), {"groups": len(shares)}
        observed = [name for name in features if not batch.missing(name).any()]
        if complete.all() or not observed:
            return np.ones(len(batch)), {}
        refuse_extremes(batch, observed)
        x = Design.fit(batch, observed).packed(batch)
        model = fit_logistic(x, complete.astype(np.intp), 2, batch.weights)
        return model.probabilities(x)[:, 1].clip(1e-12), {"using": observed}


class DropColumns(ColumnMethod, frozen=True, tag="drop-columns"):
    """Drops the columns whose share of missing cells is over --max-missing."""

    stage = "impute"
    kinds = ANY
    weighting = "native"
    term = "列删除"
    example = "houses.csv --max-missing 0.3"

    max_missing: Annotated[
        float, option("The largest share of missing values that a column may have.", ge=0, le=1)
    ] = 0.5

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        missing = describe_missing(batch, columns)
        dropped = [
            name
            for name in columns
            if np.average(batch.missing(name), weights=batch.weights) > self.max_missing
        ]
        if len(dropped) == len(batch.names):
            raise DataError("every column would be dropped. Raise --max-missing.")
        return Fit(DroppedColumns(dropped), missing)
