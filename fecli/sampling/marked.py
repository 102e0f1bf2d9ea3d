"""The split that a table already has, in the column that `fecli split` wrote."""

import numpy as np
from msgspec.structs import asdict

from fecli.data import Batch, Categories, Context, Target
from fecli.data.bookkeeping import bookkeeping
from fecli.data.selectors import SPLIT_NAME
from fecli.data.target import Task
from fecli.errors import DataError, UsageError, quote
from fecli.sampling.splitter import SIDES, Division, Fold, Splitter


class Marked(Splitter, frozen=True, tag="column"):
    """Train on the rows that are marked train, and test on those marked test.

    It overrules any other splitter, since earlier commands may have learned from the train rows.
    """

    column: str

    @classmethod
    def find(cls, batch: Batch, context: Context) -> "Marked | None":
        """The latest split's column, if it holds some rows out and has been given no other role."""
        roles = context.roles()
        for name in reversed(list(filter(SPLIT_NAME.fullmatch, batch.names))):
            if name in roles or batch.kind(name) != "text":
                continue
            marks = batch.categories(name)
            if set(marks.names) <= set(SIDES) and (marks.names != ["train"] or marks.missing.any()):
                return cls(name)
        return None

    def overrules(self, asked: Splitter) -> str:
        """The warning for a splitter that was asked for."""
        return (
            f"the rows are divided as column {quote(self.column)} marks them, not by "
            f"{asked.tag()}. Add --exclude {self.column} to divide them anew."
        )

    def fold(self, batch: Batch) -> Fold:
        marks: Categories = batch.categories(self.column)
        if "train" not in marks.names:
            raise DataError(
                f"column {quote(self.column)} marks no row train, so there is nothing to learn "
                f"from. Use fecli apply on test rows, or add --exclude {self.column}."
            )
        codes = {name: code for code, name in enumerate(marks.names)}
        rows = {side: np.flatnonzero(marks.codes == codes.get(side, len(codes))) for side in SIDES}
        return Fold(**rows)

    def is_in_order(self, batch: Batch, context: Context, keys: list[str]) -> bool:
        """Whether no test row comes before a training row that has the same keys."""
        fold, times = self.fold(batch), context.times(batch)
        times = batch.row_ids.astype(np.float64) if times is None else times
        groups = batch.groups(keys).codes if keys else np.zeros(len(batch), np.intp)
        latest = np.full(groups.max() + 1, -np.inf)
        np.fmax.at(latest, groups[fold.train], times[fold.train])
        return not (times[fold.test] < latest[groups[fold.test]]).any()

    def divide(self, batch: Batch, context: Context) -> Division:
        if not len((fold := self.fold(batch)).test):
            raise DataError(
                f"column {quote(self.column)} marks no row test, so there is nothing to score. "
                f"Add --exclude {self.column} to divide the rows anew."
            )
        return Division([fold], [])


def marked_parts(batch: Batch, context: Context) -> list[Batch]:
    """The rows to learn from, and then any parts that a `split` column holds out."""
    marked = Marked.find(batch, context)
    return [batch] if marked is None else list(marked.fold(batch).take(batch).values())


class _Unlabelled(Context, frozen=True):
    def need_target(self, user: str, task: Task | None = None, binary: bool = False) -> Target:
        raise UsageError(
            f"{user} would learn from the labels of every fold in the fold column, and inflate "
            "any score on them. Cross-validate the step with evaluate --config, or add --exclude "
            "'fold*' to learn from all rows."
        )


def guarding_folds(batch: Batch, context: Context) -> Context:
    """For steps outside a cross-validation: a `fold` column holds every label out in its turn."""
    if context.target is None or not any(n.startswith("fold") for n in bookkeeping(batch, context)):
        return context
    return _Unlabelled(**asdict(context))
