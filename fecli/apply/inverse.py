"""`apply --inverse`: takes a table's columns back through the steps of recipes."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from fecli.apply.alignment import Alignment
from fecli.data import Batch, Change, NameSet, Values
from fecli.errors import DataError, UsageError, quote
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.replay import Replay

_PREDICTION = re.compile(r"prediction(_\d+)?")


class Inverse:
    def __init__(self, recipes: Sequence[Recipe], undo_as: Mapping[str, str]) -> None:
        """`undo_as` has the columns that stand for others, as the user typed them."""
        self.replay = Replay.of(recipes)
        self._recipes, self._undo_as = recipes, undo_as
        self._known = [name for recipe in recipes for name in recipe.names + recipe.added]
        self._undid_nothing = self._is_input = False
        self._needless: dict[str, str] = {}  # the --as pairs that were in their own units already

    def apply(self, batch: Batch) -> Batch:
        alignment = Alignment(self._known, batch.names)
        if _holds_input_cells(self._recipes, alignment.inward(batch), batch):
            self._is_input = True
            return batch
        stand_ins = self._undo_stand_ins(batch)
        undone = alignment.outward(self.replay.undo(alignment.inward(batch)))
        undone = undone.patch(Change(rewritten=stand_ins))
        self._undid_nothing = all(undone.columns.get(n) is c for n, c in batch.columns.items())
        return undone

    def warnings(self) -> list[str]:
        if self._is_input:
            return ["these columns are in their own units already, as --predict writes them."]
        if self._undid_nothing and not self._needless:
            return [
                "--inverse found no column to undo. To undo one column as if it were another, "
                "add --as."
            ]
        return [
            f"{quote(column)} is in the units of {quote(name)} already, as --predict writes it, "
            "and stays as it is. Leave out --as."
            for column, name in self._needless.items()
        ]

    def _undo_stand_ins(self, batch: Batch) -> dict[str, Values]:
        undone = {}
        for typed, meant in self._undo_as.items():
            column = batch.name_set().find(typed, "--as")
            name = NameSet(self._known).find(meant, "--as")
            prefixes = (self._recipes[: at + 1] for at in range(len(self._recipes)))
            if any(_is_own_prediction(recipes, batch, column, name) for recipes in prefixes):
                self._needless[column] = name
                continue
            alone = self.replay.undo_column(batch, name, batch.columns[column])
            if alone.columns[name] is batch.columns[column]:
                continue
            if (lost := alone.missing(name) & ~batch.missing(column)).any():
                raise DataError(
                    f"{batch.place(int(lost.argmax()), column)}: the steps cannot have made this "
                    f"value from {quote(name)}. If it is in its own units already, leave out --as."
                )
            undone[column] = alone.values(name)
        return undone


def _holds_input_cells(recipes: Sequence[Recipe], rows: Batch, table: Batch) -> bool:
    """Whether the `table` is what --predict writes: its predictions follow from its cells as input.

    `rows` are the same, under the recipes' names.
    """
    model, target = recipes[-1].model, recipes[-1].target
    if model is None or target is None or not len(rows):
        return False
    column = f"score_{model.classes[-1]}" if model.classes else "prediction"
    if column not in table:  # it may have a --prefix
        column = next((name for name in table.names[::-1] if name.endswith(column)), column)
    if column not in table or not all(name in rows for name in recipes[0].needs(predict=True)):
        return False
    replay = Replay.of(recipes)

    def follows(features: Batch) -> bool:
        outputs = model.outputs(features)[:, -1]
        outputs = outputs if model.classes else replay.undo_values(rows, target, outputs)
        return bool(np.isclose(outputs, table.numbers(column), rtol=1e-4).mean() > 0.5)

    # A DataError means text where numbers are needed, so that reading does not fit.
    with suppress(DataError):
        if all(name in rows for name in model.reads()) and follows(rows):
            # If the steps change the target alone, only its cells tell the two tables apart.
            if model.classes or target not in rows:
                return False
            truth, fitted = rows.numbers(target), model.outputs(rows)[:, 0]
            if np.nansum(np.abs(truth - table.numbers(column)) - np.abs(truth - fitted)) >= 0:
                return False
    with suppress(DataError):
        return follows(replay.apply(rows))
    return False


def _is_own_prediction(recipes: Sequence[Recipe], batch: Batch, column: str, name: str) -> bool:
    """Whether the column holds `name` in its own units, as the last recipe's --predict gives it."""
    model = recipes[-1].model
    if model is None or name != recipes[-1].target or not _PREDICTION.fullmatch(column):
        return False
    if model.classes:
        return set(batch.categories(column).names) <= set(model.classes)
    if not all(feature in batch for feature in model.reads()):
        raise UsageError(
            f"--as: the {quote(column)} of --predict is in the units of {quote(name)} already. "
            "Leave out --as, or rename the column if another model made it."
        )
    fitted = model.outputs(batch)[:, 0]
    undone, found = Replay.of(recipes).undo_values(batch, name, fitted), batch.numbers(column)
    return bool(np.nansum(np.abs(found - undone) - np.abs(found - fitted)) < 0)
