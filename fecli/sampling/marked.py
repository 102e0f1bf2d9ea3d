"""The split that a table already has, in the column that `fecli split` wrote."""

import numpy as np

from fecli.data import Batch, Context, Levels
from fecli.data.selectors import SPLIT_NAME
from fecli.errors import DataError, quote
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
            marks = batch.levels(name)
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
        marks: Levels = batch.levels(self.column)
        if "train" not in marks.names:
            raise DataError(
                f"column {quote(self.column)} marks no row train, so there is nothing to learn "
                f"from. Use fecli apply on test rows, or add --exclude {self.column}."
            )
        codes = {name: code for code, name in enumerate(marks.names)}
        rows = {side: np.flatnonzero(marks.codes == codes.get(side, len(codes))) for side in SIDES}
        return Fold(**rows)

    def is_in_order(self, batch: Batch, context: Context) -> bool:
        """Whether no test row comes before a training row."""
        fold, times = self.fold(batch), context.times(batch)
        times = batch.row_ids.astype(np.float64) if times is None else times
        return not (times[fold.test] < np.fmax.reduce(times[fold.train])).any()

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
