"""Recipes and a table's rows in, rows out: all of `apply` that has nothing to do with files."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from fecli.apply.alignment import Alignment
from fecli.apply.explanation import Explanation, explaining_outliers
from fecli.apply.inverse import Inverse
from fecli.apply.labels import need_labels
from fecli.apply.options import ReplayOptions
from fecli.apply.read_settings import Rereading
from fecli.data import Batch, Change, ColumnFormat, NameSet
from fecli.drift.monitor import Comparison, Drift
from fecli.drift.reference import CategoryBins, Reference
from fecli.drift.scores import SCORE, ScoreWatch, watched_score
from fecli.errors import DataError, UsageError, listing, quote
from fecli.pipeline.memory import Memory
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.replay import Replay
from fecli.pipeline.respelling import respell, verbatim_columns

if TYPE_CHECKING:
    from fecli.models.predictor import Predictor


class _Pass:
    """Applies one recipe to what the earlier ones made."""

    def __init__(
        self, recipes: Sequence[Recipe], names: Sequence[str], options: ReplayOptions
    ) -> None:
        *earlier, self.recipe = recipes
        self.needs = self.recipe.needs(options.predict)
        self.replay = Replay(self.recipe.steps, options.drop_rows)
        self._rereading = Rereading(recipes) if earlier else None
        self._model = self.recipe.model if options.predict else None
        if self._model is not None and options.threshold is not None:
            self._model = msgspec.structs.replace(self._model, threshold=options.threshold)
        self._earlier = Replay.of(earlier)
        self.warnings: set[str] = set()
        self.scores = self._model and ScoreWatch(self._model, self.recipe.score_baselines)
        asked = options.explain if self._model else None
        self.explanation = None if asked is None else Explanation(recipes, names, asked)

    def apply(
        self, batch: Batch, memory: Memory | None, checks_labels: bool
    ) -> tuple[Batch, Change | None]:
        """The rows as the steps leave them, and any predictions."""
        alignment = Alignment(self.recipe.names, batch.names)
        batch = alignment.inward(batch)
        if gone := [name for name in self.needs if name not in batch]:
            raise DataError(
                f"an earlier recipe removes {listing(gone)}, which a later one needs. "
                "Give the recipes in the order in which they were learned."
            )
        batch = self._rereading.apply(batch) if self._rereading else batch
        if checks_labels:
            need_labels(self.recipe.steps, self.recipe.target, batch, memory)
        batch = self.replay.apply(batch, memory)
        predicted = None if self._model is None else self._predict(self._model, batch)
        return alignment.outward(batch), predicted

    def _predict(self, model: "Predictor", batch: Batch) -> Change:
        """A numeric target comes in its own units."""
        from fecli.models.predictor import prediction_columns

        predicted = model.apply(batch)
        score = watched_score(predicted, len(model.classes))
        target = self.recipe.context.target
        if target and target.task == "regression" and not model.makes_clusters:
            [values] = predicted.added.values()
            score = own = self.replay.undo_values(batch, target.name, np.asarray(values))
            columns = [own] if model.intervals is None else model.intervals.apply(batch, own).T
            undone = np.column_stack(
                [self._earlier.undo_values(batch, target.name, c) for c in columns]
            )
            predicted = prediction_columns(batch, undone, [], None)
            if np.isnan(undone).any():
                self.warnings.add(
                    f"some predictions are missing, as no value of {quote(target.name)} gives "
                    "what the model predicts. Learn the recipe again with transform -m log."
                )
        if self.scores:
            self.scores.watch(batch, score, predicted)
        if self.explanation:
            predicted.added |= self.explanation.columns(batch, next(iter(predicted.added.values())))
        return predicted


class RecipeChain:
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
        if isinstance(options.explain, int) and not options.predict:
            recipes = explaining_outliers(recipes, options.explain)
        self._options = options
        self._passes = [_Pass(recipes[: at + 1], names, options) for at in range(len(recipes))]
        self._inversion = Inverse(recipes, options.undo_as) if options.inverse else None
        self.formats = dict(kinds)  # how the table's columns are to be read
        watched = {} if options.inverse else self._find_columns(names, table)
        self.drift = Drift(watched)
        self._scores = next((each.scores for each in self._passes if each.scores), None)
        self.alerts = self._scores.alerts if self._scores else {}
        self.explaining_columns = sum(p.explanation.width for p in self._passes if p.explanation)
        verbatim = verbatim_columns(step for recipe in recipes for step in recipe.steps)
        self._categories = {
            column: reference.bins
            for name, (column, reference) in watched.items()
            if isinstance(reference.bins, CategoryBins) and name not in verbatim
        }

    def needs_all_rows(self) -> bool:
        return not self._inversion and any(each.replay.needs_all_rows() for each in self._passes)

    def apply(
        self, batch: Batch, memory: Memory | None = None, checks_labels: bool = True
    ) -> Batch:
        """The batch's source must read its columns by `formats`. It follows the `memory`'s rows."""
        if self._inversion:
            return self._inversion.apply(batch)
        batch.load(self.formats)
        own, batch = batch, respell(batch, self._categories)
        self.drift.watch(batch)
        predicted = None
        for each in self._passes:
            batch, found = each.apply(batch, memory, checks_labels)
            if found is not None:
                predicted = batch.with_columns({}).patch(found)
        if predicted is None:
            return batch
        shown = self._chosen(_rows_of(own, batch) if self._options.keeps_input else batch)
        predicted = _rows_of(predicted, batch)
        claim, prefix = shown.name_set().claim, self._options.prefix
        added = {claim(prefix + name): predicted.values(name) for name in predicted.names}
        return shown.patch(Change(added=added))

    def _chosen(self, batch: Batch) -> Batch:
        if not (patterns := self._options.columns):
            return batch
        if kinds := {"@number", "@text"}.intersection(",".join(patterns).split(",")):
            raise UsageError(f"--columns: {min(kinds)} is not known as rows stream. Give names.")
        names = batch.name_set().expand(patterns, "--columns")
        return batch.with_columns({name: batch.columns[name] for name in names})

    def describe(self) -> list[dict[str, Any]]:
        """The report's `steps`."""
        if self._inversion:
            return self._inversion.replay.describe()
        return [step for each in self._passes for step in each.replay.describe()]

    @property
    def comparisons(self) -> dict[str, Comparison]:
        """The drift of each column, and of the score."""
        columns, score = self.drift.comparisons, self._scores and self._scores.comparison()
        return columns | {NameSet(columns).claim(SCORE): score} if score else columns

    @property
    def warnings(self) -> list[str]:
        own = [warning for each in self._passes for warning in each.warnings]
        return (self._inversion or self.drift).warnings() + own

    def _find_columns(self, names: Sequence[str], table: str) -> dict[str, tuple[str, Reference]]:
        """The first recipe that reads a column says how, and gives the baseline for its drift."""
        watched = {}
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
                is_overruled = self.formats.get(found, trained).kind != trained.kind
                if trained.kind == "empty" or is_overruled:
                    continue
                self.formats[found] = trained
                if name in recipe.baselines:
                    watched[name] = found, recipe.baselines[name]
                    if recipe.baselines[name].is_boolean:
                        self.formats[found] = msgspec.structs.replace(trained, is_boolean=True)
            present += recipe.added
        if absent:
            raise DataError(
                f"{table} lacks columns that the recipe needs: {listing(absent, limit=200)}. "
                "Add them, or check that this is the right file."
            )
        return watched


def _rows_of(batch: Batch, left: Batch) -> Batch:
    """The batch without the rows that --drop-rows has taken from `left`."""
    return batch if len(batch) == len(left) else batch.take(np.isin(batch.row_ids, left.row_ids))
