"""What `apply` is asked to write, and whether its recipes can give that."""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from fecli.apply.explanation import Explain, finds_outliers
from fecli.errors import UsageError, quote
from fecli.options import Options, column_list, option
from fecli.pipeline.recipe import Recipe
from fecli.stages.common.reasons import MOST_REASONS


class ReplayOptions(Options, frozen=True):
    """Replay"""

    drop_rows: Annotated[bool, option("Drop the rows that training would have dropped.")] = False
    predict: Annotated[bool, option("Add the model's prediction and class scores.")] = False
    threshold: Annotated[
        float | None,
        option("With --predict, a score of at least this is positive, whatever the recipe holds."),
    ] = None
    explain: Annotated[
        Explain | None,
        option(
            "Add the N columns that made each row an outlier. With --predict, those that moved "
            "its score most, or every effect.",
            metavar="N|all",
            ge=1,
            le=MOST_REASONS,
        ),
    ] = None
    features: Annotated[
        bool, option("With --predict, write the transformed table in place of the input's cells.")
    ] = False
    columns: Annotated[
        list[str],
        column_list("With --predict, the columns to keep beside it. By default, all.", "-c"),
    ] = []
    prefix: Annotated[
        str, option("With --predict, start the added columns' names with this.", metavar="TEXT")
    ] = ""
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
        if (self.features or self.columns) and not self.predict:
            given = "--features" if self.features else "--columns"
            raise UsageError(
                f"{given} chooses the columns that go with the predictions. Add --predict."
            )
        if self.prefix and not self.predict:
            raise UsageError("--prefix names the columns of predictions. Add --predict.")
        if self.explain == "all" and not self.predict:
            raise UsageError("--explain all is for predictions. Add --predict, or give a number.")
        if self.explain is not None and self.inverse:
            raise UsageError("--inverse and --explain do not go together. Keep one.")
        if self.threshold is not None and not self.predict:
            raise UsageError("--threshold decides the predicted class. Add --predict.")
        if self.inverse and (self.predict or self.drop_rows):
            other = "--predict" if self.predict else "--drop-rows"
            raise UsageError(f"--inverse and {other} do not go together. Keep one.")

    @property
    def keeps_input(self) -> bool:
        """Whether the input's own cells are written, and not what the steps make of them."""
        return self.predict and not self.features

    def check(self, recipes: Sequence[Recipe]) -> None:
        models = sum(recipe.model is not None for recipe in recipes)
        steps = (step for recipe in recipes for step in recipe.steps)
        if self.explain and not self.predict and not any(map(finds_outliers, steps)):
            raise UsageError(
                "--explain gives the reasons for predictions or outliers. Add --predict, or give a "
                "recipe with an outliers step."
            )
        if self.predict and not models:
            raise UsageError(
                "--predict: the recipe holds no model. Save one from evaluate --model, or from run "
                "with evaluate: {model: ...}."
            )
        if self.predict and (lost := [r.displaced_target for r in recipes if r.displaced_target]):
            raise UsageError(
                f"--predict: the recipe's model of {quote(lost[0])} was replaced by clusters. "
                "Train it again, or save the clusters under a new name."
            )
        if self.predict and models > 1:
            raise UsageError(
                f"--predict: {models} of the recipes hold a model, and only one can predict. "
                "Run apply once for each --recipe."
            )
        if self.threshold is not None and any(
            r.model and len(r.model.classes) != 2 for r in recipes
        ):
            raise UsageError("--threshold needs a model of two classes. Leave it out.")
