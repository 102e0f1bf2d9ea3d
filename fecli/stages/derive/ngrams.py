"""A few numbers from the n-grams of a text: a linear model's score, or its leading components."""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Change, Context, Target, Values
from fecli.numerics.ngrams import Analyzer
from fecli.numerics.sparse import HeldOut, Singles, SparseRows, leading_directions, ridge
from fecli.numerics.tfidf import TfIdf
from fecli.options import option
from fecli.stages.columnwise import ColumnFit, Columnwise, Rule, fit_each
from fecli.stages.common.out_of_fold import OutOfFold, class_suffixes, feature_target
from fecli.stages.derive.strings import StringMethod
from fecli.stages.method import Fit

_SIZES = {"char": [1, 2, 3, 4], "word": [1, 2]}
_COMPONENTS = 16
_PENALTIES = [2.0**power for power in range(10, -5, -1)]
_MOST_NGRAMS, _MOST_WEIGHTS = 1 << 17, 1 << 19  # they bound the size of the recipe
_TELLING = 20


class NgramWeights(Rule, frozen=True):
    tfidf: TfIdf
    outputs: list[str]
    weights: Singles  # a row for each n-gram, a column for each output
    intercepts: list[float]
    unit: float = 1.0  # of the weights, which 32 bits could not hold for every target

    def writes(self, name: str) -> Iterable[str]:
        return self.outputs

    def apply(self, batch: Batch, name: str) -> Change:
        texts = batch.categories(name)
        blocks = [block @ self.weights for block in self.tfidf.rows(texts.names)]
        table = np.concatenate([*blocks, np.full((1, len(self.outputs)), np.nan)])
        return self.change(name, (table * self.unit + self.intercepts).T.take(texts.codes, axis=1))

    def change(self, name: str, columns: Floats) -> Change:
        made: dict[str, Values] = dict(zip(self.outputs, columns, strict=True))
        return Change(made_from={name: made})


class NgramModels(Columnwise[NgramWeights], frozen=True, tag="ngram-weights"):
    reads_verbatim = True


class Ngrams(StringMethod, frozen=True, tag="ngrams"):
    """NAME_ngrams: a linear model's score from the TF-IDF of a text's character or word n-grams.

    The model is a ridge regression of the target, and with more than two classes there is a column
    NAME_ngrams_CLASS for each. Training rows get out-of-fold scores, so a row's own label never
    affects its score; apply therefore gives the same rows different scores. The report lists the
    most predictive n-grams.

    Without a target, or with --components, it adds NAME_ngrams_1, NAME_ngrams_2 and so on: the
    leading components of a truncated SVD.

    Letter case is ignored. In scripts without spaces, such as Chinese, each character is a word.
    The recipe holds hashes and weights, and no text. Without -c it takes the text columns that are
    not identifiers.
    """

    weighting = "either"
    string_kinds = ("free text", "url")
    takes_categories = True
    example = "requests.csv -t attack -c url"

    analyzer: Annotated[Analyzer, option("N-grams of characters, or of words.")] = "char"
    sizes: Annotated[
        list[int], option("The values of n. By default 1 to 4, or for words 1 and 2.", ge=1, le=16)
    ] = []
    components: Annotated[
        int | None,
        option("Add this many SVD components. By default 16, if there is no target.", ge=1, le=500),
    ] = None
    alpha: Annotated[
        float | None, option("The ridge penalty. By default the folds choose it.", gt=0)
    ] = None
    folds: Annotated[int, option("The number of folds for the training rows.", ge=2, le=50)] = 5

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        claim = batch.name_set().claim
        if self.components or not context.target:
            context.refuse_target("--columns", columns)
            numbers = range(1, (self.components or _COMPONENTS) + 1)
            outputs = {n: [claim(f"{n}_ngrams_{each}") for each in numbers] for n in columns}
            return fit_each(
                NgramModels, batch, columns, lambda n: self._reduce(batch, n, outputs[n], context)
            )
        target = feature_target(self, columns, context)
        target.refuse_many_classes(self.title())
        folds = OutOfFold.of(self, batch, context, self.folds)
        endings = class_suffixes(target)
        outputs = {n: [claim(f"{n}_ngrams{ending}") for ending in endings] for n in columns}
        return fit_each(
            NgramModels, batch, columns, lambda n: self._score(batch, n, outputs[n], target, folds)
        )

    def _vectorise(self, batch: Batch, name: str, outputs: int) -> tuple[TfIdf, SparseRows, Floats]:
        """The matrix has a row for each distinct text. Their weights come with it."""
        texts = batch.categories(name)
        weights = texts.weighed(batch.weights).astype(np.float64)
        sizes = sorted(set(self.sizes or _SIZES[self.analyzer]))
        most = min(_MOST_NGRAMS, _MOST_WEIGHTS // outputs)
        return *TfIdf.fit(texts.names, weights, self.analyzer, sizes, most), weights

    def _reduce(
        self, batch: Batch, name: str, outputs: list[str], context: Context
    ) -> ColumnFit[NgramWeights]:
        tfidf, matrix, weights = self._vectorise(batch, name, len(outputs))
        random = context.random(self.stage, self.tag(), name)
        directions = leading_directions(matrix, weights, len(outputs), random)
        rule = NgramWeights(tfidf, outputs, directions, [0.0] * len(outputs))
        telling = _telling(rule, directions, batch.categories(name).names, matrix)
        fit = ColumnFit(rule, {"ngrams": len(tfidf.hashes), "telling": telling})
        table = np.append(matrix.times(directions), np.full((1, len(outputs)), np.nan), axis=0)
        fit.change = rule.change(name, table.T.take(batch.categories(name).codes, axis=1))
        return fit

    def _score(
        self, batch: Batch, name: str, outputs: list[str], target: Target, folds: OutOfFold
    ) -> ColumnFit[NgramWeights]:
        tfidf, matrix, _ = self._vectorise(batch, name, len(outputs))
        texts, labels = batch.categories(name), target.values(batch)
        counted = np.where(np.isnan(labels), 0.0, 1.0 if batch.weights is None else batch.weights)
        model = _FoldedRidge(matrix, texts.codes, counted * ~texts.missing, folds)
        labels = np.nan_to_num(labels)
        unit = 1.0 if target.classes else float(np.abs(labels).max()) or 1.0
        scored = range(target.is_binary, len(target.classes))
        outcomes = (labels == each for each in scored) if target.classes else [labels / unit]
        penalties = [self.alpha] if self.alpha else _PENALTIES
        fits = [model.fit(outcome, penalties) for outcome in outcomes]
        chosen, weights, intercepts, scores = map(np.array, zip(*fits, strict=True))
        rule = NgramWeights(tfidf, outputs, weights.T.copy(), (intercepts * unit).tolist(), unit)
        # An n-gram tells by how far it spreads the scores, so one that all rows have says nothing.
        shares = np.exp(1 - tfidf.idf[:-1]).clip(max=1)
        reach = tfidf.idf[:-1] * np.sqrt(shares * (1 - shares))
        findings = {
            "ngrams": len(tfidf.hashes),
            "alpha": float(np.median(chosen)),
            "telling": _telling(rule, rule.weights * reach[:, None], texts.names, matrix),
        }
        return ColumnFit(rule, findings, change=rule.change(name, scores * unit))


class _FoldedRidge:
    """Sums the rows by distinct text, so that one matrix serves every fold and the final model."""

    def __init__(self, matrix: SparseRows, codes: Ints, weights: Floats, folds: OutOfFold) -> None:
        self._matrix, self._weights, self._folds = matrix, weights, folds
        self._codes, self._is_missing = codes.clip(0), codes < 0
        self._training = [*(fold.train for fold in folds.folds), np.arange(len(codes))]
        self._totals = np.column_stack([self._by_text(weights, rows) for rows in self._training])

    def fit(self, outcome: Floats, penalties: list[float]) -> tuple[float, Singles, float, Floats]:
        """The penalty, the final weights and intercept, and the rows' out-of-fold scores."""

        def mean(rows: Ints) -> float:
            weights = self._weights[rows]
            return float(weights @ outcome[rows] / total) if (total := weights.sum()) else 0.0

        means = [mean(rows) for rows in self._training]
        weighed, held_out = self._weights * outcome, []
        sums = np.column_stack([self._by_text(weighed, rows) for rows in self._training])
        for fold, prior in zip(self._folds.folds, means, strict=False):
            held = np.flatnonzero(np.bincount(self._codes[fold.test]))
            totals = self._by_text(self._weights, fold.test)[held]
            targets = self._by_text(weighed, fold.test)[held] / np.where(totals > 0, totals, 1)
            held_out.append(HeldOut(held, totals, targets - prior))
        fits = ridge(self._matrix, self._totals, sums - self._totals * means, held_out, penalties)
        # Each row starts from the mean that it may know, and its fold's model adds to that.
        [scores] = self._folds.look_up(-1 * self._is_missing, lambda r: np.array([[mean(r)]]))
        for fold, each, values in zip(self._folds.folds, held_out, fits.predictions, strict=True):
            scores[fold.test] += values[each.rows.searchsorted(self._codes[fold.test])]
        return fits.penalty, fits.coefficients, means[-1], scores

    def _by_text(self, values: Floats, rows: Ints) -> Floats:
        sums: Any = np.bincount(self._codes[rows], values[rows], self._matrix.shape[0])
        return np.asarray(sums, np.float64)


def _telling(
    rule: NgramWeights, effects: Singles, texts: list[str], matrix: SparseRows
) -> dict[str, dict[str, float]]:
    """For each output, the n-grams of the greatest effect either way, with their weights."""
    orders = [np.argsort(-np.abs(each), kind="stable")[:_TELLING] for each in effects.T]
    columns = np.unique(orders)
    spelled = dict(zip(columns.tolist(), rule.tfidf.spell(columns, texts, matrix), strict=True))
    return {
        output: {spelled[at]: float(weights[at]) * rule.unit for at in order if weights[at]}
        for output, order, weights in zip(rule.outputs, orders, rule.weights.T, strict=True)
    }
