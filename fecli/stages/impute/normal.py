"""Fills from a multivariate normal distribution."""

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Context, Values
from fecli.numerics.em import MOST_ITERATIONS, RIDGE, Normal, fit_normal
from fecli.stages.common.space import Space
from fecli.stages.impute.filling import (
    Predicting,
    PredictingImputer,
    in_parts,
    incomplete,
    training_ranges,
    with_fills,
)
from fecli.stages.impute.simple import Fill, mode_fill
from fecli.stages.method import Fit


class ConditionalMeans(Predicting, frozen=True, tag="conditional-means"):
    filled: list[str]
    space: Space
    normal: Normal
    modes: dict[str, Fill]
    unused: list[int]  # the numbers that are filled, but are not predictors

    def reads(self) -> list[str]:
        return [*self.space.columns, *self.modes]

    def targets(self) -> list[str]:
        return self.filled

    def fill(self, batch: Batch, to_fill: list[str]) -> dict[str, Values]:
        filled = {n: self.modes[n].apply(batch, n, None) for n in to_fill if n in self.modes}
        if numbers := [name for name in to_fill if name not in self.modes]:
            space, at = self.space, [self.space.numbers.index(name) for name in numbers]
            askers = incomplete(batch, numbers)
            parts = in_parts(batch.take(askers), space.width)
            means = np.vstack([self._complete(part)[:, at] for part in parts])
            means = means * space.spread[at] + space.center[at]
            for name, column in zip(numbers, means.T, strict=True):
                fills = self.within_range(name, column[batch.missing(name)[askers]])
                filled[name] = with_fills(batch, name, fills)
        return filled

    def _complete(self, batch: Batch) -> Floats:
        x = self.space.matrix(batch)
        x[:, self.unused] = np.nan
        return self.normal.complete(x)


class Em(PredictingImputer, frozen=True, tag="em"):
    """The conditional mean under a multivariate normal, fitted by maximum likelihood with EM.

    A categorical column is filled with its mode. As a predictor, it is one-hot encoded by its 50
    commonest categories, with slight shrinkage. The report has each `mean`, the `covariance` of the
    `covariance_columns`, `iterations` and `log_likelihood`. A table of over 8 million cells is
    learned from a sample. A fill stays within the range of the training rows.
    """

    term = "期望最大化"
    example = "houses.csv -t price"

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        modes = {n: mode_fill(batch.categories(n)) for n in columns if batch.kind(n) == "text"}
        predictors = set(self.predictors(batch, context))
        used = predictors | (set(columns) - modes.keys())
        space, x, findings = self.training_matrix(batch, used, context)
        count = len(space.numbers)
        # With few rows to a column, the plain estimate would fit its own noise.
        ridge = np.full(space.width, RIDGE if len(x) > count else 0.1)
        ridge[count:] = (space.width - count) / len(x)
        # Iterations over many rows are dear, and stop sooner, still far inside the sampling error.
        normal, iterations = fit_normal(x, 1e-8 + 1e-10 * len(x), ridge)
        numbers = normal.marginal(count)
        means = numbers.mean * space.spread + space.center
        stretch = ~np.isnan(x[:, :count]) @ np.log(space.spread)
        with np.errstate(over="ignore"):
            covariance = numbers.covariance * space.spread * space.spread[:, None]
        findings |= {
            "covariance_columns": space.numbers,
            "covariance": covariance,
            "iterations": iterations,
            "converged": iterations < MOST_ITERATIONS,
            "log_likelihood": (numbers.log_density(x[:, :count]) - stretch).sum(),
        }
        unused = [at for at, name in enumerate(space.numbers) if name not in predictors]
        return Fit(
            ConditionalMeans(
                columns, space, normal, modes, unused, ranges=training_ranges(batch, columns)
            ),
            {name: {"mean": mean} for name, mean in zip(space.numbers, means, strict=True)}
            | {name: {"fill": fill.value} for name, fill in modes.items()},
            findings,
        )
