"""Recipes and a table's rows in, rows out: all of `apply` that has nothing to do with files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import msgspec

from fecli.errors import DataError, UsageError, listing
from fecli.options import Options, option
from fecli.pipeline.alignment import Alignment
from fecli.pipeline.drift import Drift
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.replay import Replay
from fecli.table.batch import Batch
from fecli.table.cells import ColumnFormat
from fecli.table.change import Change
from fecli.table.names import NameSet


class ReplayOptions(Options, frozen=True):
    """Replay"""

    drop_rows: Annotated[bool, option("Drop the rows that training would have dropped.")] = False
    predict: Annotated[bool, option("Add the model's prediction and class scores.")] = False
    inverse: Annotated[
        bool, option("Undo scale, transform, label codes and PCA on the columns present.")
    ] = False
    undo_as: Annotated[
        dict[str, str],
        option("With --inverse, undo a column as another: pred=price.", metavar="COLUMN=NAME"),
    ] = msgspec.field(default={}, name="as")

    def __post_init__(self) -> None:
        if self.undo_as and not self.inverse:
            raise UsageError("--as names a column to undo. Add --inverse.")
        if self.inverse and (self.predict or self.drop_rows):
            other = "--predict" if self.predict else "--drop-rows"
            raise UsageError(f"--inverse and {other} do not go together. Keep one.")

    def check(self, recipes: Sequence[Recipe]) -> None:
        if self.predict and not any(recipe.model for recipe in recipes):
            raise UsageError(
                "--predict: the recipe holds no model. Save one from run or evaluate, with the "
                "model logistic, ridge, lda, tree or forest."
            )


class Application:
    """Recipes, in order, for the batches of one table. `apply` may run on any thread."""

    def __init__(
        self,
        recipes: Sequence[Recipe],
        names: Sequence[str],
        table: str,
        options: ReplayOptions,
        kinds: Mapping[str, ColumnFormat] = {},
    ) -> None:
        """`names` are the columns of the `table`, and `kinds` those that the user settled."""
        options.check(recipes)
        self._recipes = recipes
        self._replays = [Replay(recipe.steps, options.drop_rows) for recipe in recipes]
        self._whole = Replay([step for recipe in recipes for step in recipe.steps])
        self._options = options
        models = [recipe for recipe in recipes if recipe.model and options.predict]
        self._predicting = models[-1] if models else None
        self.formats = dict(kinds)  # how the table's columns are to be read
        self.drift = Drift()
        self.warnings: list[str] = []
        if not options.inverse:
            self._find_columns(names, table, kinds)

    def needs_all_rows(self) -> bool:
        return not self._options.inverse and self._whole.needs_all_rows()

    def apply(self, batch: Batch) -> Batch:
        """The batch's source must read its columns by `formats`."""
        if self._options.inverse:
            return self._undo(batch)
        batch.load(self.formats)
        self.drift.watch(batch)
        for recipe, replay in zip(self._recipes, self._replays, strict=True):
            alignment = Alignment(recipe.names, batch.names)
            batch = replay.apply(self._prepare(recipe, alignment.inward(batch)))
            if recipe is self._predicting:
                batch = batch.patch(self._predict(recipe, batch))
            batch = alignment.outward(batch)
        return batch

    def describe(self) -> list[dict[str, Any]]:
        """The report's `steps`."""
        replays = [self._whole] if self._options.inverse else self._replays
        return [step for replay in replays for step in replay.describe()]

    def _find_columns(
        self, names: Sequence[str], table: str, kinds: Mapping[str, ColumnFormat]
    ) -> None:
        """The first recipe that reads a column says how, and has the baseline for its drift."""
        absent: dict[str, None] = {}
        made: list[str] = []
        settled: set[str] = set()
        for recipe in self._recipes:
            spelling = Alignment(recipe.names, [*dict.fromkeys([*names, *made])]).spelling
            needs = recipe.needs(recipe is self._predicting)
            absent |= dict.fromkeys(name for name in needs if name not in spelling)
            settled.update(made)
            for name, trained in recipe.columns.items():
                if (found := spelling.get(name)) is None or found in settled:
                    continue
                settled.add(found)
                is_alike = kinds.get(found, trained).kind == trained.kind
                if is_alike and trained.kind != "empty":
                    self.formats[found] = trained
                if is_alike and name in recipe.baselines:
                    self.drift.add(name, found, recipe.baselines[name])
            made += recipe.added
        if absent:
            raise DataError(
                f"{table} lacks columns that the recipe needs: {listing([*absent], limit=200)}. "
                "Add them, or check that this is the right file."
            )

    def _prepare(self, recipe: Recipe, batch: Batch) -> Batch:
        """The batch as a later recipe would have read it from the output of the earlier ones."""
        if recipe is self._recipes[0]:
            return batch
        if gone := [name for name in recipe.needs(recipe is self._predicting) if name not in batch]:
            raise DataError(
                f"an earlier recipe removes {listing(gone)}, which a later one needs. "
                "Give the recipes in the order in which they were learned."
            )
        return batch

    def _predict(self, recipe: Recipe, batch: Batch) -> Change:
        assert recipe.model and recipe.context.target
        change, target = recipe.model.apply(batch), recipe.context.target
        if target.task == "classification":
            return change
        upto = next(index for index, each in enumerate(self._recipes, 1) if each is recipe)
        earlier = Replay([step for each in self._recipes[:upto] for step in each.steps])
        name, values = next(iter(change.added.items()))
        undone = earlier.undo_values(batch, target.name, values)  # type: ignore[arg-type]
        return replace(change, added=change.added | {name: undone})

    def _undo(self, batch: Batch) -> Batch:
        known = [name for recipe in self._recipes for name in recipe.names + recipe.added]
        stand_ins = {}
        for typed, meant in self._options.undo_as.items():
            column, name = batch.name_set().find(typed, "--as"), NameSet(known).find(meant, "--as")
            undone = self._whole.undo_column(batch, name, batch.columns[column])
            if undone.columns[name] is not batch.columns[column]:
                stand_ins[column] = undone.values(name)
        alignment = Alignment(known, batch.names)
        undone = alignment.outward(self._whole.undo(alignment.inward(batch)))
        undone = undone.patch(Change(rewritten=stand_ins))
        if all(column.values is None for column in undone.columns.values()):
            self.warnings = [
                "--inverse found no column to undo. Name one that stands for another with --as."
            ]
        return undone
