"""Fills each column from a linear model of the others."""

from dataclasses import dataclass

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.models.design import TextInput
from fecli.models.linear import Gram, Linear, fit_logistic
from fecli.progress import track
from fecli.stages.impute.filling import Filling, PredictingImputer, in_parts, with_fills
from fecli.stages.method import Fit
from fecli.stages.space import Space
from fecli.table.batch import Batch
from fecli.table.change import Values
from fecli.table.context import Context

_ROUNDS = 10
_SETTLED = 1e-3  # a round that moves the fills by less, in standard deviations, is the last
_PENALTIES = np.logspace(-6, 1, 29)  # per row, on columns of unit variance
_LOGISTIC_WORK = 2e7  # rows * columns * classes that one logistic fit may take


class Link(msgspec.Struct, frozen=True):
    """Predicts one column, which is at `start` in the space's matrix, from the whole matrix."""

    start: int
    linear: Linear
    levels: list[str] | None = None

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.linear.intercepts))

    def predict(self, x: Floats) -> Floats:
        """A standardised number, or the chance of each level."""
        return self.linear.outputs(x) if self.levels is None else self.linear.probabilities(x)


class Chain(Filling, frozen=True, tag="chain"):
    space: Space
    links: dict[str, Link]

    def reads(self) -> list[str]:
        return self.space.columns

    def targets(self) -> list[str]:
        return list(self.links)

    def fill(self, batch: Batch, gappy: list[str]) -> dict[str, Values]:
        askers = batch.take(np.any([batch.missing(name) for name in gappy], axis=0))
        parts = [self._fills(part, gappy) for part in in_parts(askers, self.space.width)]
        return {
            name: with_fills(batch, name, np.concatenate(fills), self.links[name].levels)
            for name, *fills in zip(gappy, *parts, strict=True)
        }

    def _fills(self, batch: Batch, gappy: list[str]) -> list[Floats]:
        x = np.ascontiguousarray(np.nan_to_num(self.space.matrix(batch), copy=False))
        gaps = {name: batch.missing(name) for name in gappy}
        # Every row gets the same rounds, whatever its batch; one with a single gap needs just one.
        has_several = np.sum(list(gaps.values()), axis=0) > 1
        for turn in range(_ROUNDS):
            for name, missing in gaps.items():
                link, rows = self.links[name], missing & has_several if turn else missing
                x[rows, link.span] = link.predict(x[rows])
        return [self._read(self.links[name], x[gaps[name], self.links[name].span]) for name in gaps]

    def _read(self, link: Link, block: Floats) -> Floats:
        if link.levels is not None:
            return np.asarray(block.argmax(axis=1), np.float64)
        fills: Floats = block[:, 0] * self.space.spread[link.start] + self.space.center[link.start]
        return fills


@dataclass
class _Trainer:
    """The training rows with their fills so far, and the cross-products of that matrix."""

    x: Floats
    predicts: Mask  # the matrix's columns that may be used

    def __post_init__(self) -> None:
        self._products, self._sums = self.x.T @ self.x, self.x.sum(axis=0)

    def refill(self, link: Link, gaps: Mask) -> float:
        """Put the link's predictions in the gaps, and tell how far they moved."""
        rows, span = self.x[gaps], link.span
        old, before = rows[:, span].copy(), rows[:, span].T @ rows
        self.x[gaps, span] = rows[:, span] = link.predict(rows)
        self._products[span] += rows[:, span].T @ rows - before
        self._products[:, span] = self._products[span].T
        self._sums[span] += (moves := rows[:, span] - old).sum(axis=0)
        return float(np.sqrt(np.square(moves).sum() / len(moves)))

    def link(self, start: int, levels: list[str] | None, gaps: Mask) -> Link:
        size = len(levels or [None])
        inputs = np.setdiff1d(np.flatnonzero(self.predicts), np.arange(start, start + size))
        if levels is None:
            own = self._ridge(start, inputs, gaps)
        else:
            own = self._logistic(self.x[:, start : start + size], inputs, gaps)
        coefficients = np.zeros((self.x.shape[1], size))
        coefficients[inputs] = own.coefficients
        return Link(start, Linear(coefficients, own.intercepts), levels)

    def _ridge(self, column: int, inputs: Ints, gaps: Mask) -> Linear:
        """On the rows that have the value, with the penalty of least generalised CV error."""
        left_out = self.x[gaps]
        count = max(len(self.x) - len(left_out), 1)
        means = (self._sums - left_out.sum(axis=0)) / count
        scatter = self._products - left_out.T @ left_out - count * np.outer(means, means)
        xx, xy = scatter[np.ix_(inputs, inputs)], scatter[inputs, column]
        spreads, axes = np.linalg.eigh(xx)
        stiffness = np.abs(spreads) + count * _PENALTIES[:, None]
        explained = (xy @ axes) ** 2 * (2 - spreads / stiffness) / stiffness
        errors = np.abs(scatter[column, column] - explained.sum(axis=1))
        # Counting each degree of freedom 1.4 times curbs the criterion's bent to overfit.
        freedom = np.maximum(count - 1 - 1.4 * (spreads / stiffness).sum(axis=1), 1e-9)
        penalty = count * _PENALTIES[(errors / freedom**2).argmin()]
        return Gram(means[inputs], means[[column]], xx, xy[:, None]).ridge(penalty)

    def _logistic(self, block: Floats, inputs: Ints, gaps: Mask) -> Linear:
        classes = block.shape[1]
        rows = np.flatnonzero(~gaps & block.any(axis=1))
        most = max(_LOGISTIC_WORK / (classes * (len(inputs) + 1)), 40 * classes)
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), int(most))).astype(np.intp)]
        return fit_logistic(self.x[np.ix_(rows, inputs)], block[rows].argmax(axis=1), classes)


class Model(PredictingImputer, frozen=True, tag="model"):
    """Ridge regression on the other columns, or logistic regression for text, chained.

    Gaps start at the mean; each column is then refitted and refilled in turn until the fills
    settle, for at most 10 rounds. Generalised cross-validation picks each ridge penalty. Text
    predicts, and is predicted, by its 50 commonest levels. A table of over 8 million cells is
    learned from a sample, as is a logistic model of many rows and levels.
    """

    term = "基于模型预测"
    example = "houses.csv -t price --exclude sold"

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        predictors = set(self.predictors(batch, context))
        used = predictors.union(columns)
        space = Space.fit(batch, [name for name in batch.names if name in used])
        space.refuse_if_wide("--columns and --using")
        rows, findings = self.sample(batch, space.width, context)
        owners = np.array([*space.numbers, *np.take(space.text.columns, space.text.owners())])
        levels: dict[str, list[str]] = {
            each.name: each.vocabulary.levels
            for each in space.text.inputs
            if isinstance(each, TextInput)
        }
        x = np.nan_to_num(space.matrix(rows), copy=False)
        trainer = _Trainer(np.ascontiguousarray(x), np.isin(owners, list(predictors)))
        gaps = {name: rows.missing(name) for name in columns}

        def link(name: str) -> Link:
            return trainer.link(int((owners == name).argmax()), levels.get(name), gaps[name])

        links: dict[str, Link] = {}
        for turn in track(range(1, _ROUNDS + 1), "Chaining models", None):
            moved = 0.0
            for name in (name for name in columns if gaps[name].any()):
                links[name] = link(name)
                moved = max(moved, trainer.refill(links[name], gaps[name]))
            findings |= {"iterations": turn, "converged": moved < _SETTLED}
            if moved < _SETTLED:
                break
        links = {name: links.get(name) or link(name) for name in columns}
        return Fit(Chain(space, links), findings=findings)
