"""Recipes and a table's rows in, rows out: all of `apply` that has nothing to do with files."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from fecli.errors import DataError, UsageError, listing, quote
from fecli.options import Options, option
from fecli.pipeline.alignment import Alignment
from fecli.pipeline.drift import Drift
from fecli.pipeline.inheritance import Rereading
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.replay import Replay
from fecli.table.batch import Batch
from fecli.table.cells import ColumnFormat
from fecli.table.change import Change
from fecli.table.names import NameSet

_PREDICTION = re.compile(r"prediction(_\d+)?")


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
                "--predict: the recipe holds no model. Save one from evaluate --model, or from run "
                "with evaluate: {model: ...}, using logistic, ridge, lda, tree or forest."
            )


class _Pass:
    """One recipe's turn, on what the earlier ones made."""

    def __init__(self, recipes: Sequence[Recipe], drop_rows: bool, predict: bool) -> None:
        *earlier, self.recipe = recipes
        self.needs = self.recipe.needs(predict)
        self.replay = Replay(self.recipe.steps, drop_rows)
        self._rereading = Rereading(recipes) if earlier else None
        self._model = self.recipe.model if predict else None
        self._so_far = _joined(recipes)

    def apply(self, batch: Batch) -> Batch:
        alignment = Alignment(self.recipe.names, batch.names)
        batch = alignment.inward(batch)
        if gone := [name for name in self.needs if name not in batch]:
            raise DataError(
                f"an earlier recipe removes {listing(gone)}, which a later one needs. "
                "Give the recipes in the order in which they were learned."
            )
        batch = self.replay.apply(self._rereading.apply(batch) if self._rereading else batch)
        if self._model is not None:
            batch = batch.patch(self._in_own_units(self._model.apply(batch), batch))
        return alignment.outward(batch)

    def has_predicted(self, batch: Batch, column: str, name: str) -> bool:
        """Whether a column of an applied table holds, like --predict's, `name` in its own units."""
        model = self.recipe.model
        if model is None or name != self.recipe.target or not _PREDICTION.fullmatch(column):
            return False
        if model.classes:
            return set(batch.levels(column).names) <= set(model.classes)
        if not all(feature in batch for feature in model.reads()):
            raise UsageError(
                f"--as: the {quote(column)} of --predict is in the units of {quote(name)} already. "
                "Leave out --as, or rename the column if another model made it."
            )
        fitted = model.design.run(model.fitted, batch)[:, 0]
        undone, found = self._so_far.undo_values(batch, name, fitted), batch.numbers(column)
        return bool(np.nansum(np.abs(found - undone) - np.abs(found - fitted)) < 0)

    def _in_own_units(self, predicted: Change, batch: Batch) -> Change:
        if (target := self.recipe.context.target) and target.task == "regression":
            name, values = next(iter(predicted.added.items()))
            predicted.added[name] = self._so_far.undo_values(batch, target.name, np.asarray(values))
        return predicted


def _joined(recipes: Sequence[Recipe]) -> Replay:
    return Replay([step for recipe in recipes for step in recipe.steps])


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
        with_model = [at for at, recipe in enumerate(recipes) if recipe.model and options.predict]
        self._passes = [
            _Pass(recipes[: at + 1], options.drop_rows, predict=at in with_model[-1:])
            for at in range(len(recipes))
        ]
        self._backward = _joined(recipes) if options.inverse else None
        self._undo_as = options.undo_as
        self.formats = dict(kinds)  # how the table's columns are to be read
        self.drift = Drift()
        self._undid_nothing = False
        self._as_they_were: dict[str, str] = {}  # the --as pairs that needed no undoing
        if not options.inverse:
            self._find_columns(names, table)

    def needs_all_rows(self) -> bool:
        return any(replay.needs_all_rows() for replay in self._replays()) and not self._backward

    def apply(self, batch: Batch) -> Batch:
        """The batch's source must read its columns by `formats`."""
        if self._backward is not None:
            return self._undo(self._backward, batch)
        batch.load(self.formats)
        self.drift.watch(batch)
        for each in self._passes:
            batch = each.apply(batch)
        return batch

    def describe(self) -> list[dict[str, Any]]:
        """The report's `steps`."""
        return [step for replay in self._replays() for step in replay.describe()]

    @property
    def warnings(self) -> list[str]:
        idle = "--inverse found no column to undo. Name one that stands for another with --as."
        needless = [
            f"{quote(column)} is in the units of {quote(name)} already, as --predict writes it, "
            "and stays as it is. Leave out --as."
            for column, name in self._as_they_were.items()
        ]
        return needless or ([idle] if self._undid_nothing else self.drift.warnings())

    def _replays(self) -> list[Replay]:
        return [self._backward] if self._backward else [each.replay for each in self._passes]

    def _find_columns(self, names: Sequence[str], table: str) -> None:
        """The first recipe that reads a column says how, and has the baseline for its drift."""
        absent: list[str] = []
        present, unread = list(names), set(names)
        for each in self._passes:
            recipe = each.recipe
            spelling = Alignment(recipe.names, present).spelling
            absent += [name for name in each.needs if name not in spelling and name not in absent]
            for name, trained in recipe.columns.items():
                if (found := spelling.get(name)) is None or found not in unread:
                    continue
                unread.remove(found)
                if (
                    trained.kind != "empty"
                    and self.formats.get(found, trained).kind == trained.kind
                ):
                    self.formats[found] = trained
                    if name in recipe.baselines:
                        self.drift.add(name, found, recipe.baselines[name])
            present += recipe.added
        if absent:
            raise DataError(
                f"{table} lacks columns that the recipe needs: {listing(absent, limit=200)}. "
                "Add them, or check that this is the right file."
            )

    def _undo(self, backward: Replay, batch: Batch) -> Batch:
        known = [name for each in self._passes for name in each.recipe.names + each.recipe.added]
        stand_ins = {}
        for typed, meant in self._undo_as.items():
            column, name = batch.name_set().find(typed, "--as"), NameSet(known).find(meant, "--as")
            if any(each.has_predicted(batch, column, name) for each in self._passes):
                self._as_they_were[column] = name
                continue
            alone = backward.undo_column(batch, name, batch.columns[column])
            if alone.columns[name] is batch.columns[column]:
                continue
            if (lost := alone.missing(name) & ~batch.missing(column)).any():
                raise DataError(
                    f"{batch.place(int(lost.argmax()), column)}: the steps cannot have made this "
                    f"value from {quote(name)}. If it is in its own units already, leave out --as."
                )
            stand_ins[column] = alone.values(name)
        alignment = Alignment(known, batch.names)
        undone = alignment.outward(backward.undo(alignment.inward(batch)))
        undone = undone.patch(Change(rewritten=stand_ins))
        self._undid_nothing = all(undone.columns.get(n) is c for n, c in batch.columns.items())
        return undone
