"""Fills each column from a linear model of the others."""

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Context, Values
from fecli.models.design import TextInput
from fecli.models.linear import Gram, Linear
from fecli.models.logistic import fit_logistic
from fecli.models.packed import Packed
from fecli.numerics.products import steady_product
from fecli.parallel import ordered_map
from fecli.progress import track
from fecli.stages.common.space import Space
from fecli.stages.impute.filling import (
    Predicting,
    PredictingImputer,
    in_parts,
    incomplete,
    training_ranges,
    with_fills,
)
from fecli.stages.method import Fit

_ROUNDS = 10
_TUNED_ROUNDS = 2  # later ones keep their penalties, which cost far more than a fit
_SETTLED = 0.01  # a round that moves the fills by less, in standard deviations, is the last
_PENALTIES = np.logspace(-7, 1, 33)  # per row, on columns of unit variance
_LOGISTIC_WORK = 1e7  # rows * columns * classes that one logistic fit may take


class Chain(Predicting, frozen=True, tag="chain"):
    """Each model takes the space's whole matrix, with no weight on its own column."""

    space: Space
    models: dict[str, Linear]

    def reads(self) -> list[str]:
        return self.space.columns

    def targets(self) -> list[str]:
        return list(self.models)

    def fill(self, batch: Batch, to_fill: list[str]) -> dict[str, Values]:
        askers = batch.take(incomplete(batch, to_fill))
        parts = [self._fills(part, to_fill) for part in in_parts(askers, len(self.reads()))]
        texts = (each for each in self.space.text.inputs if isinstance(each, TextInput))
        categories = {each.name: each.vocabulary.levels for each in texts}
        return {
            name: with_fills(
                batch, name, np.concatenate([p[name] for p in parts]), categories.get(name)
            )
            for name in to_fill
        }

    def _fills(self, batch: Batch, to_fill: list[str]) -> dict[str, Floats]:
        space = self.space
        x = space.packed(batch)
        scaled = np.nan_to_num(x.numbers, copy=False)
        missing = {name: batch.missing(name) for name in to_fill}
        numbers = {name: at for at, name in enumerate(space.numbers) if name in missing}
        # Every row gets the same rounds, whatever its batch; one with a single missing value needs
        # just one.
        has_several = np.sum([missing[name] for name in numbers], axis=0) > 1
        for turn in range(_ROUNDS):
            for name, at in numbers.items():
                rows = np.flatnonzero(missing[name] & has_several if turn else missing[name])
                scaled[rows, at] = _steady_output(self.models[name], x.rows(rows))
        fills = {
            n: self.within_range(n, scaled[missing[n], at] * space.spread[at] + space.center[at])
            for n, at in numbers.items()
        }
        for name in missing.keys() - numbers.keys():
            fills[name] = self.models[name].outputs(x.rows(missing[name])).argmax(axis=1)
        return fills


def _steady_output(model: Linear, x: Packed) -> Floats:
    """A prediction whose last digit does not depend on the other rows."""
    weights = np.append(model.coefficients, 0)
    from_numbers = steady_product(x.numbers, weights[x.places, None])[:, 0]
    output: Floats = from_numbers + sum(weights[ones] for ones in x.ones) + model.intercepts
    return output


class _Trainer:
    """The training rows with their fills so far, and the cross-products of that matrix."""

    def __init__(self, x: Floats, predicts: Mask) -> None:
        self.missing = np.isnan(x)
        self._missing_counts = self.missing.sum(axis=0)
        np.copyto(x, 0, where=self.missing)
        self._x, self._predicts = x, predicts
        self._products, self._sums = self._x.T @ self._x, self._x.sum(axis=0)
        self._penalties = np.zeros(x.shape[1])
        self._doubts = np.zeros(x.shape[1])  # the variance of each column's values about its fills

    def refill(self, column: int, tune: bool = True) -> tuple[Linear, float]:
        """Fit a numeric column, and predict its missing values and how far they moved."""
        missing = self.missing[:, column]
        rows = self._x[missing]
        model = self._ridge(column, rows, tune)
        old, before = rows[:, column].copy(), rows[:, column] @ rows
        self._x[missing, column] = rows[:, column] = model.outputs(rows)[:, 0]
        self._products[column] += rows[:, column] @ rows - before
        self._products[:, column] = self._products[column]
        self._sums[column] += (moves := rows[:, column] - old).sum()
        return model, float(np.sqrt(moves @ moves / max(len(moves), 1)))

    def _ridge(self, column: int, left_out: Floats, tune: bool) -> Linear:
        """The fit on the rows that have the value."""
        inputs, count = self._inputs([column]), max(len(self._x) - len(left_out), 1)
        means = (self._sums - left_out.sum(axis=0)) / count
        scatter = self._products - left_out.T @ left_out - count * np.outer(means, means)
        # Fills were made from this very column. Taken for facts, they would seem to predict it.
        fills = self._missing_counts - self.missing[self.missing[:, column]].sum(axis=0)
        scatter += np.diag(fills * self._doubts)
        xx, xy = scatter[np.ix_(inputs, inputs)], scatter[inputs, column]
        gram = Gram(means[inputs], means[[column]], xx, xy[:, None])
        if tune:
            self._penalties[column], self._doubts[column] = _tune(
                xx, xy, scatter[column, column], count
            )
        return self._widened(gram.ridge(self._penalties[column]), inputs)

    def logistic(self, columns: Ints) -> Linear:
        """The fit of a categorical column, given the places of its one-hot columns."""
        inputs, block = self._inputs(columns), self._x[:, columns[0] : columns[-1] + 1]
        rows = np.flatnonzero(block.any(axis=1))
        most = max(_LOGISTIC_WORK / (len(columns) * (len(inputs) + 1)), 40 * len(columns))
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), int(most))).astype(np.intp)]
        x, codes = self._x[np.ix_(rows, inputs)], block[rows].argmax(axis=1)
        return self._widened(fit_logistic(x, codes, len(columns)), inputs)

    def _inputs(self, own: Ints | list[int]) -> Ints:
        return np.setdiff1d(np.flatnonzero(self._predicts), own)

    def _widened(self, model: Linear, inputs: Ints) -> Linear:
        coefficients = np.zeros((self._x.shape[1], len(model.intercepts)))
        coefficients[inputs] = model.coefficients
        return Linear(coefficients, model.intercepts)


def _tune(xx: Floats, xy: Floats, squares: float, count: int) -> tuple[float, float]:
    """The penalty of least squared error by generalised cross-validation, and that error."""
    spreads, axes = np.linalg.eigh(xx)
    stiffness = np.abs(spreads) + count * _PENALTIES[:, None]
    explained = (xy @ axes) ** 2 * (2 - spreads / stiffness) / stiffness
    # Counting each degree of freedom 1.4 times curbs the criterion's bent to overfit.
    freedom = np.maximum(count - 1 - 1.4 * (spreads / stiffness).sum(axis=1), 1e-9)
    errors = count * np.abs(squares - explained.sum(axis=1)) / freedom**2
    return count * _PENALTIES[errors.argmin()], min(errors.min(), 1)


class ModelImputer(PredictingImputer, frozen=True, tag="model"):
    """Predicts missing values from the other columns, by chained ridge or logistic regressions.

    Missing numbers start at the mean; each column is then refitted and refilled in turn until the
    fills converge, for at most 10 rounds. Generalised cross-validation picks each ridge penalty.
    Categorical columns are filled last, and only their 50 commonest categories are used. A table of
    over 8 million cells is learned from a sample, as is a logistic model of many rows and
    categories. A fill stays within the range of the training rows.
    """

    term = "基于模型预测"
    example = "houses.csv -t price --exclude sold"

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        predictors = self.predictors(batch, context)
        space, x, findings = self.training_matrix(batch, {*predictors, *columns}, context)
        owners = np.array([*space.numbers, *np.take(space.text.columns, space.text.owners())])
        trainer = _Trainer(x, np.isin(owners, predictors))
        numbers = {name: at for at, name in enumerate(space.numbers) if name in columns}
        to_fill = [name for name, at in numbers.items() if trainer.missing[:, at].any()]
        models: dict[str, Linear] = {}
        for turn in track(range(1, _ROUNDS + 1), "Chaining models", None):
            moves = np.zeros(len(to_fill))
            for at, name in enumerate(to_fill):
                models[name], moves[at] = trainer.refill(numbers[name], turn <= _TUNED_ROUNDS)
            findings |= {"iterations": turn, "converged": (moves < _SETTLED).all()}
            if findings["converged"]:
                break
        models |= {n: trainer.refill(at)[0] for n, at in numbers.items() if n not in models}
        texts = [name for name in columns if name not in numbers]
        fits = ordered_map(lambda name: trainer.logistic(np.flatnonzero(owners == name)), texts)
        models |= zip(texts, track(fits, "Fitting text", len(texts)), strict=True)
        models = {name: models[name] for name in columns}
        return Fit(Chain(space, models, ranges=training_ranges(batch, columns)), findings=findings)
