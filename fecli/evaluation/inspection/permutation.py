"""Permutation importance: how far the held-out error rises when a column's values change rows."""

from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch
from fecli.evaluation.inspection.swaps import Swap, Swapper, matrix_width
from fecli.evaluation.model import FittedModel
from fecli.pipeline.lineage import lineage, sources_of

# The bounds on the work, for all folds together.
_MOST_PREDICTIONS, _MOST_CELLS = 30_000, 8_000_000
_MOST_ROWS, _LEAST_ROWS, _LEAST_COLUMNS = 2000, 60, 20
_MOST_FOLDS = 5


@dataclass(frozen=True)
class Permutation:
    """The swapper's rows are a sample that is scored, and then as many donors drawn evenly."""

    model: FittedModel
    swapper: Swapper
    columns: list[str]
    truth: Floats
    weights: Floats
    size: int  # of the sample, without its repeats

    @classmethod
    def plan(
        cls, model: FittedModel, rows: Batch, truth: Floats, outputs: Floats, fold: int
    ) -> "Permutation | None":
        """None if the earlier folds have used up the work."""
        prepared = model.prepared
        known = lineage(prepared.pipeline.saved, {})
        columns = sources_of(prepared.features.columns, known)
        predictions = min(_MOST_PREDICTIONS, _MOST_CELLS // matrix_width(model))
        total = min(max(predictions // max(len(columns), 1), _LEAST_ROWS), _MOST_ROWS)
        size = min(total - fold * len(rows), len(rows))
        if size < min(_LEAST_ROWS, len(rows)) or fold >= _MOST_FOLDS:
            return None
        if len(columns) > (most := max(predictions // _LEAST_ROWS, _LEAST_COLUMNS)):
            if fold:
                return None
            columns = sources_of(_by_promise(model, rows, outputs), known)[:most]
        random = prepared.context.random("importance", str(fold))
        sample, weights = _sample(truth, bool(model.learner.classes), size, random)
        if (given := prepared.context.weights(rows.original())) is not None:
            weights *= given[sample] / given.max()
        repeats = min(max(total // (_MOST_FOLDS * size), 1), 5)
        donors = [random.choice(len(rows), size, replace=False) for _ in range(repeats)]
        sample, weights = np.tile(sample, repeats), np.tile(weights, repeats)
        swapper = Swapper(model, rows.take(np.concatenate([sample, *donors])))
        return cls(model, swapper, columns, truth[sample], weights, size)

    @property
    def donors(self) -> Ints:
        return np.arange(len(self.truth), 2 * len(self.truth))

    def importances(self) -> dict[str, float]:
        swaps = [Swap(name, self.donors) for name in [None, *self.columns]]
        before, *after = map(self._error, self.swapper.outputs(np.arange(len(self.truth)), swaps))
        return {name: error - before for name, error in zip(self.columns, after, strict=True)}

    def _error(self, outputs: Floats) -> float:
        """The RMSE or the Brier score."""
        if not (classes := self.model.learner.classes):
            squares = np.square(outputs[:, 0] - self.truth)
            return float(np.sqrt(np.average(squares, weights=self.weights)))
        if self.model.gives_margins:  # they are fitted to -1 and 1
            outputs = (outputs.clip(-1, 1) + 1) / 2
        squares = np.square(outputs - (self.truth[:, None] == np.arange(classes))).sum(axis=1)
        return float(np.average(squares, weights=self.weights)) / (2 if classes == 2 else 1)


def _sample(
    truth: Floats, has_classes: bool, size: int, random: "np.random.Generator"
) -> tuple[Ints, Floats]:
    """Rare classes are drawn more often, and their weights undo that."""
    classes = truth.astype(np.intp) if has_classes else np.zeros(len(truth), np.intp)
    counts = np.bincount(classes)[classes]
    sample = np.argsort(random.random(len(truth)) * np.sqrt(counts))[:size]
    return sample, counts[sample] / np.bincount(classes[sample])[classes[sample]]


def _by_promise(model: FittedModel, rows: Batch, outputs: Floats) -> list[str]:
    """The features by the model's own measure, or else by how closely its outputs follow them."""
    design = model.problem.design
    if model.fitted.importances() is not None:
        sizes = model.problem.importances_of(model.fitted)
        return sorted(sizes, key=lambda name: -sizes[name])
    x, outputs = design.matrix(rows.take(slice(500))), outputs[:500]
    links = np.abs((outputs - outputs.mean(axis=0)).T @ x).sum(axis=0)
    owners = design.owners()[np.argsort(-links, kind="stable")]
    return [design.inputs[at].name for at in dict.fromkeys(owners.tolist())]
