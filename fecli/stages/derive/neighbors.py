"""What the target is in the nearest training rows."""

from functools import cached_property
from typing import Annotated

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Change, Context
from fecli.numerics.neighbors import Neighbors
from fecli.numerics.picks import sample_rows
from fecli.options import option
from fecli.stages.common.out_of_fold import OutOfFold, class_suffixes, feature_target
from fecli.stages.common.space import Space
from fecli.stages.method import ColumnMethod, Fit, Learned, Output

_MOST_CELLS = 300_000  # of the stored rows; it bounds the recipe and the time that a new row takes
_MOST_ROWS = 50_000
_FOLDS = 10  # so that training rows find their neighbours nearly as close as new rows will


def closeness(distances: Floats) -> Floats:
    """The votes of each row's neighbours. The addend keeps a copy from taking them all."""
    votes: Floats = (distances / (distances[:, -1:] + 1e-300) + 0.1) ** -2
    return votes


class Vicinity(Learned, frozen=True, tag="vicinity"):
    space: Space
    points: Floats
    outcomes: Floats  # a row for each point: its target, or 0 or 1 for each class that is scored
    weights: Floats
    counts: list[int]
    outputs: list[str]  # for each count, each outcome; and then the distance

    @cached_property
    def _index(self) -> Neighbors:
        return Neighbors(self.points)

    def reads(self) -> list[str]:
        return self.space.columns

    def writes(self) -> dict[str, Output]:
        return dict.fromkeys(self.outputs, Output(self.space.columns))

    def apply(self, batch: Batch) -> Change:
        return self.change(self.figures(self.space.matrix(batch)))

    def change(self, figures: Floats) -> Change:
        return Change(added=dict(zip(self.outputs, figures, strict=True)))

    def among(self, rows: Ints) -> "Vicinity":
        parts = {key: getattr(self, key)[rows] for key in ("points", "outcomes", "weights")}
        return msgspec.structs.replace(self, **parts)

    def figures(self, queries: Floats) -> Floats:
        """A line for each output. A row with no value in any column has no neighbours."""
        figures = np.full((len(self.outputs), len(queries)), np.nan)
        is_known = ~np.isnan(queries).all(axis=1)
        if not (len(self.points) and is_known.any()):
            return figures
        distances, rows = self._index.query(queries[is_known], max(self.counts))
        means = []
        for count in self.counts:
            votes = self.weights[rows[:, :count]] * closeness(distances[:, :count])
            totals = votes.sum(axis=1)
            means += [(votes * o[rows[:, :count]]).sum(axis=1) / totals for o in self.outcomes.T]
        figures[:, is_known] = [*means, distances[:, 0]]
        return figures


class NearestLabels(ColumnMethod, frozen=True, tag="neighbors"):
    """NAME_K: the mean target of the K nearest training rows, and NAME_distance to the nearest.

    Distance is Euclidean over the standardised columns, such as latitude and longitude, and nearer
    rows count for more. With more than two classes there is a column NAME_K_CLASS for each.
    Training rows get out-of-fold values. The recipe holds these columns and the target of the
    training rows, or of a sample if they have over 50,000 rows or 300,000 cells.
    """

    stage = "derive"
    weighting = "either"
    example = "houses.csv -t price -c area,built --counts 5"

    counts: Annotated[
        list[int], option("The numbers of neighbours, K; each adds a column.", ge=1, le=500)
    ] = msgspec.field(default_factory=lambda: [5, 25])
    name: Annotated[str, option("The start of the new columns' names.")] = "neighbors"

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        target = feature_target(self, columns, context)
        target.refuse_many_classes(self.title())
        space, labels = Space.fit(batch, columns), target.values(batch)
        x, counts = space.matrix(batch), sorted(set(self.counts or [5]))
        usable = np.flatnonzero(~np.isnan(labels) & ~np.isnan(x).all(axis=1))
        most = min(_MOST_ROWS, _MOST_CELLS // (space.width + len(target.classes) // 2) + 1)
        kept = usable[sample_rows(len(usable), most, context.random(self.stage, self.tag()))]
        outcomes = labels[kept, None]
        if target.classes:
            outcomes = 1.0 * (outcomes == np.arange(target.is_binary, len(target.classes)))
        endings = class_suffixes(target)
        names = [*(f"{count}{ending}" for count in counts for ending in endings), "distance"]
        claim = batch.name_set().claim
        outputs = [claim(f"{self.name}_{name}") for name in names]
        weights = np.ones(len(kept)) if batch.weights is None else batch.weights[kept]
        learned = Vicinity(space, x[kept], outcomes, weights, counts, outputs)
        figures = np.full((len(outputs), len(batch)), np.nan)
        for fold in OutOfFold.of(self, batch, context, _FOLDS).folds:
            others = learned.among(np.flatnonzero(np.isin(kept, fold.train)))
            figures[:, fold.test] = others.figures(x[fold.test])
        return Fit(learned, findings={"stored_rows": len(kept)}, change=learned.change(figures))
