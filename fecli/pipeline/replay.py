"""Applies what was learned to other rows. It learns nothing."""

from collections.abc import Sequence
from typing import Any

from fecli.errors import DataError, listing
from fecli.pipeline.recipe import Recipe, Step
from fecli.pipeline.tally import Tally
from fecli.table.batch import Batch
from fecli.table.cells import ColumnFormat
from fecli.table.names import NameSet


class Replay:
    """Learned steps, for rows whose columns are named as the training rows' were."""

    def __init__(self, steps: Sequence[Step], drop_rows: bool = False) -> None:
        self._steps = [(step, Tally()) for step in steps]
        self._drop_rows = drop_rows

    def needs_all_rows(self) -> bool:
        return any(step.learned.needs_all_rows() for step, _ in self._steps)

    def apply(self, batch: Batch) -> Batch:
        for step, tally in self._steps:
            batch = tally.patch(batch, step.learned.apply(batch), self._drop_rows)
        return batch

    def describe(self) -> list[dict[str, Any]]:
        return [
            {"stage": step.stage, "method": step.method, "options": step.options} | tally.describe()
            for step, tally in self._steps
        ]


class Alignment:
    """Gives a new table's columns the names that a recipe knows, and then gives them back."""

    def __init__(self, recipe: Recipe, names: Sequence[str], table: str) -> None:
        own, exact = NameSet(names), set(names) & set(recipe.names)
        matches = {name: own.match(name) for name in recipe.names}
        known = {
            found: name
            for name, found in matches.items()
            if found and (found == name or found not in exact)
        }
        target = recipe.context.target.name if recipe.context.target else None
        present = set(known.values())
        if absent := [name for name in recipe.columns if name not in present and name != target]:
            raise DataError(
                f"{table} lacks columns that the recipe needs: {listing(absent, limit=100)}. "
                "Add them, or check that this is the right file."
            )
        # Extra columns wait under names that no step can make.
        self._inward = {name: known.get(name, "\0" + name) for name in names}
        self._outward = {inner: name for name, inner in self._inward.items()}
        self.formats: dict[str, ColumnFormat] = {
            found: recipe.columns[name]
            for found, name in known.items()
            if name in recipe.columns and recipe.columns[name].kind != "empty"
        }

    def inward(self, batch: Batch) -> Batch:
        return batch.rename(self._inward)

    def outward(self, batch: Batch) -> Batch:
        kept = {inner: self._outward[inner] for inner in batch.names if inner in self._outward}
        names = NameSet(kept.values())
        return batch.rename({name: kept.get(name) or names.claim(name) for name in batch.names})
