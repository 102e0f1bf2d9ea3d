"""Applies what was learned to other rows, or undoes it. It learns nothing."""

from collections.abc import Sequence
from typing import Any

from fecli.arrays import Floats
from fecli.data import Batch, Change, Column
from fecli.errors import DataError
from fecli.pipeline.memory import Memory
from fecli.pipeline.recipe import Recipe, Step
from fecli.pipeline.tally import Tally


class Replay:
    """Learned steps, for rows whose columns are named as the training rows' were."""

    def __init__(
        self, steps: Sequence[Step], drop_rows: bool = False, tallies: Sequence[Tally] = ()
    ) -> None:
        """The counts go on in the `tallies`, if there are any."""
        self._steps = list(zip(steps, tallies or [Tally() for _ in steps], strict=True))
        self._drop_rows = drop_rows

    @classmethod
    def of(cls, recipes: Sequence[Recipe]) -> "Replay":
        return cls([step for recipe in recipes for step in recipe.steps])

    def needs_all_rows(self) -> bool:
        return any(step.learned.needs_all_rows() for step, _ in self._steps)

    def apply(self, batch: Batch, memory: Memory | None = None) -> Batch:
        """With a `memory`, the rows follow those that it has seen."""
        for step, tally in self._steps:
            if memory is None:
                batch = tally.apply(step.learned, batch, self._drop_rows)
            else:
                batch = tally.patch(batch, memory.apply(step.learned, batch), self._drop_rows)
        return batch

    def undo(self, batch: Batch, is_exact: bool = True) -> Batch:
        """Take the columns that are present back through the steps, as far as each can go."""
        # Bin numbers, say, must not be taken for the output of an earlier scale.
        stuck: list[str] = []
        for step, tally in reversed(self._steps):
            change = step.learned.undo(batch.patch(Change(removed=stuck)))
            if is_exact and change.loss:
                raise DataError(change.loss)
            undone = {*change.rewritten, *change.edited, *change.new_names}
            stuck += [name for name in step.rewritten if name not in undone]
            for name in undone:
                change.counts.setdefault(name, {})["undone"] = len(batch)
            batch = tally.patch(batch, change, drop_rows=False)
        return batch

    def undo_column(self, batch: Batch, name: str, column: Column, is_exact: bool = True) -> Batch:
        """A batch of one column that has been undone as if it were `name`. Nothing is counted."""
        alone = batch.with_columns({name: column})
        return Replay([step for step, _ in self._steps]).undo(alone, is_exact)

    def undo_values(self, batch: Batch, name: str, values: Floats) -> Floats:
        """Predictions of a column that the steps may have transformed, in its own units.

        An estimate has no digits to lose. One that no value can have given comes back missing.
        """
        return self.undo_column(batch, name, Column(None, values), is_exact=False).numbers(name)

    def describe(self) -> list[dict[str, Any]]:
        return [step.describe() | tally.describe() for step, tally in self._steps]
