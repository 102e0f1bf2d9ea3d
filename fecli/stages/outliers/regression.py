"""Rows whose response is far from what the other columns predict."""

from typing import Annotated

import numpy as np
from msgspec.structs import replace

from fecli.arrays import Floats
from fecli.data import Batch, Context, choose_columns
from fecli.data.selectors import NUMBERS
from fecli.errors import DataError, UsageError, quote
from fecli.numerics.products import steady_product
from fecli.options import option
from fecli.stages.common.space import Space
from fecli.stages.method import Fit
from fecli.stages.outliers.fences import ACTION_HELP, Action, Threshold
from fecli.stages.outliers.parts import precision_parts
from fecli.stages.outliers.reference import reference_rows
from fecli.stages.outliers.rows import Detection, Detector, RowMethod, by_blocks

_EXACT = 1e-9  # residuals this small, in the response's standard deviations, are rounding
_BLAME = 9.0  # a predictor is blamed only for what it explains past three standard deviations


class Residuals(Detector, frozen=True, tag="residuals"):
    """The response is the first column of the space."""

    means: Floats
    slopes: Floats
    whitener: Floats  # the squared length of a centred row times this is its leverage, less 1 / n
    rows: int
    freedom: int
    squares: float  # the sum of the squared residuals
    # The extremes among the training rows, which bound the formula for new ones.
    most_leverage: float = 1 - _EXACT
    least_variance: float = _EXACT**2

    def suspects(self) -> list[str]:
        return self.space.numbers[:1]

    def fit_of(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's residual and leverage, and the variance of the fit that leaves it out."""
        offsets = np.nan_to_num(x[:, 1:] - self.means[1:], copy=False)
        residuals = x[:, 0] - self.means[0] - steady_product(offsets, self.slopes[:, None])[:, 0]
        leverages = 1 / self.rows + np.square(steady_product(offsets, self.whitener)).sum(axis=1)
        leverages = np.minimum(leverages, self.most_leverage)
        variances = (self.squares - residuals**2 / (1 - leverages)) / (self.freedom - 1)
        return residuals, leverages, np.maximum(variances, self.least_variance)

    def score_block(self, x: Floats) -> Floats:
        residuals, leverages, variances = self.fit_of(x)
        # A predictor that is missing makes the prediction that much less sure.
        doubts = steady_product(np.isnan(x[:, 1:]) * 1.0, self.slopes[:, None] ** 2)[:, 0]
        errors = np.sqrt(variances * (1 - leverages) + doubts + _EXACT**2)
        scores: Floats = np.abs(residuals) / errors
        return scores

    def parts(self, x: Floats) -> Floats:
        """As for one normal of all the columns, as a wrong predictor also leaves a residual."""
        errors = np.append(1, -self.slopes)
        precision = np.outer(errors, errors) / max(self.squares / self.freedom, _EXACT**2)
        precision[1:, 1:] += self.rows * self.whitener @ self.whitener.T
        parts = precision_parts(np.nan_to_num(x - self.means), precision, self.owners)
        parts[:, 1:] = np.maximum(parts[:, 1:] * (1 - _EXACT) - _BLAME, 0)
        return np.where(np.isnan(x) | np.isnan(x[:, :1]), 0, parts)


class Regression(RowMethod, frozen=True, tag="regression"):
    """Rows whose --response is over --threshold studentised residuals from a linear fit.

    The score is the size of the residual over its standard error, estimated without that row. The
    action `missing` blanks only the response. On the target the action is `drop` by default, and no
    column is added, since the score would leak the label. A row with no response is not scored.
    """

    term = "基于模型的检测"
    example = "houses.csv -t price -c area,rooms,built"

    action: Annotated[Action | None, option(ACTION_HELP)] = None  # type: ignore[assignment]
    response: Annotated[
        str | None, option("The column to predict. By default, the target.", metavar="NAME")
    ] = None
    threshold: Threshold = 3.0

    def place(self, batch: Batch, columns: list[str], context: Context) -> Space:
        response = self._response(batch, context)
        target = context.target.name if context.target else None
        return Space.fit(batch, [response, *(n for n in columns if n not in (response, target))])

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        response = self._response(batch, context)
        on_target = context.target is not None and response == context.target.name
        if on_target and self.action == "missing" and response not in columns:
            raise UsageError(
                f"--action missing would change the target {quote(response)}. "
                "Name it in --columns if that is meant, or use drop."
            )
        settled = replace(self, action=self.action or ("drop" if on_target else "flag"))
        fit = RowMethod.fit(settled, batch, columns, context)
        fit.findings |= {"response": response, "action": settled.action}
        if on_target and (settled.action == "flag" or self.explain):
            fit.warnings.append(
                f"the outlier columns are computed from the target {quote(response)}, and leak it. "
                "Do not use them as features."
            )
        return fit

    def _response(self, batch: Batch, context: Context) -> str:
        if self.response is not None:
            name = batch.name_set().find(self.response, "--response")
        elif context.target is not None:
            name = context.target.name
        else:
            raise UsageError("outliers regression needs a column to predict. Add --response.")
        if not choose_columns(batch, context, [name], NUMBERS, flag="--response").columns:
            raise DataError(f"column {quote(name)} has no values. Choose another --response.")
        return name

    def detect(self, space: Space, x: Floats, context: Context) -> Detection:
        space.refuse_if_wide("--columns")
        used = reference_rows(x, space.width + 2, ~np.isnan(x[:, 0]))
        rows = np.nan_to_num(x[used], copy=False)
        means = rows.mean(axis=0)
        rows -= means
        products = rows.T @ rows
        spreads, axes = np.linalg.eigh(products[1:, 1:])
        kept = spreads > 1e-12 * spreads.max(initial=0)
        whitener = axes[:, kept] / np.sqrt(spreads[kept])
        if (freedom := len(rows) - 1 - int(kept.sum())) < 2:
            raise DataError(
                f"outliers regression has too few rows, {len(rows)}, for {kept.sum()} predictors. "
                "Choose fewer with --columns."
            )
        slopes = whitener @ (products[0, 1:] @ whitener)
        squares = float(np.square(rows @ np.append(-1, slopes)).sum())
        detector = Residuals(means, slopes, whitener, len(rows), freedom, squares, space=space)
        _, leverages, variances = by_blocks(
            lambda block: np.column_stack(detector.fit_of(block + means)), rows
        ).T
        detector = replace(
            detector, most_leverage=float(leverages.max()), least_variance=float(variances.min())
        )
        findings = {"r2": 1 - squares / (products[0, 0] or 1)}
        return Detection(detector, detector.scores(x), self.threshold, findings)
