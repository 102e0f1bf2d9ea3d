"""What a model makes of held-out rows, in the input's columns: importances, effects, mistakes."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from fecli.arrays import Floats
from fecli.data import Batch, Context
from fecli.errors import DataError
from fecli.evaluation.inspection.dependence import partial_dependence
from fecli.evaluation.inspection.mistakes import reasons_for_worst
from fecli.evaluation.inspection.permutation import Permutation
from fecli.evaluation.model import FittedModel
from fecli.pipeline.report import Json

MOST_FOLDS = 10


@dataclass
class Inspection:
    """Of one fold, or of the test rows."""

    reasons: dict[int, list[Json]] = field(default_factory=dict)  # by row id
    rows: int = 0  # that were permuted
    importances: dict[str, float] = field(default_factory=dict)
    effects: dict[str, Json] = field(default_factory=dict)

    @classmethod
    def of(
        cls, model: FittedModel, rows: Batch, outputs: Floats, context: Context, fold: int = 0
    ) -> "Inspection":
        """The rows have been through the steps. Later folds only top up the first one's sample."""
        if not model.learner.needs_features or not len(rows):
            return cls()
        truth = context.need_target("--model").values(rows.original())
        found = cls(reasons_for_worst(model, rows, truth, outputs))
        # A row that is made of two may have no finite prediction, which must not stop a run.
        with suppress(DataError):
            if permutation := Permutation.plan(model, rows, truth, outputs, fold):
                found.importances, found.rows = permutation.importances(), permutation.size
                if fold == 0:
                    found.effects = partial_dependence(permutation, found.importances)
        return found


def describe_importances(inspections: Sequence[Inspection], has_classes: bool) -> Json:
    """For the report's `model`: the means over the folds, the largest first."""
    if not (rows := sum(each.rows for each in inspections)):
        return {}
    means: dict[str, float] = defaultdict(float)  # a column that a fold dropped counts as 0 there
    for each in inspections:
        for name, rise in each.importances.items():
            means[name] += rise * each.rows / rows
    return {
        "importances": dict(sorted(means.items(), key=lambda pair: -pair[1])),
        "importance_metric": "brier" if has_classes else "rmse",
        "importance_rows": rows,
    }
