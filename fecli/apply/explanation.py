"""`apply --explain`: why each row scored as it did, in the table's own columns."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from msgspec.structs import replace

from fecli.apply.alignment import Alignment
from fecli.arrays import Ints
from fecli.data import Batch, Categories, NameSet, Values, Vocabulary
from fecli.errors import UsageError
from fecli.pipeline.lineage import InputEffects, Lineage, lineage
from fecli.pipeline.recipe import Recipe, Step
from fecli.stages.common.reasons import reason_columns

Explain: TypeAlias = int | Literal["all"]


class Explanation:
    def __init__(self, recipes: Sequence[Recipe], names: Sequence[str], asked: Explain) -> None:
        """The last of the recipes holds the model. `names` are the table's columns."""
        from fecli.models.effects import explainer

        model = recipes[-1].model
        assert model is not None
        if (found := explainer(model.fitted, model.design)) is None:
            raise UsageError(
                "--explain: this model has no effects to give. Neighbours and clusters have none, "
                "and nor have trees saved by fecli 0.1. Learn the recipe again with a linear "
                "model, a tree, a forest, boosting or a blend."
            )
        self._effects = InputEffects(found, model.design, _traced(recipes, names), names)
        self._classes, self._asked = Vocabulary(model.classes), asked

    @property
    def width(self) -> int:
        return len(self._effects.names) + 1 if self._asked == "all" else 2 * self._asked

    def columns(self, batch: Batch, prediction: Values) -> dict[str, Values]:
        """For rows that have been through the steps."""
        classes = self._explained(prediction)
        effects, names = self._effects.of(batch, classes), self._effects.names
        if self._asked != "all":
            return reason_columns(effects, names, self._asked)
        claim = NameSet(["effect_base"]).claim
        columns: dict[str, Values] = {
            claim(f"effect_{name}"): each for name, each in zip(names, effects.T, strict=True)
        }
        return columns | {"effect_base": self._effects.bases.take(classes)}

    def _explained(self, prediction: Values) -> Ints:
        """Of two classes the positive one, and of more the predicted one."""
        if len(self._classes) <= 2:
            return np.full(len(prediction), len(self._classes) // 2)
        categories = (
            prediction
            if isinstance(prediction, Categories)
            else Categories.of_numbers(prediction * 1.0)
        )
        return self._classes.codes(categories).clip(0)


def finds_outliers(step: Step) -> bool:
    return step.learned.finds_outliers and bool(step.learned.reads())


def explaining_outliers(recipes: Sequence[Recipe], count: int) -> list[Recipe]:
    """The recipes, whose last outliers step adds that many reasons in place of its own."""
    last, at = max(
        (number, at)
        for number, recipe in enumerate(recipes)
        for at, step in enumerate(recipe.steps)
        if finds_outliers(step)
    )
    recipe, steps = recipes[last], list(recipes[last].steps)
    own = steps[at].learned.reasons.names if steps[at].learned.reasons else []
    free = NameSet(name for name in [*recipe.names, *recipe.added] if name not in own)
    before = [step for each in recipes[:last] for step in each.steps] + steps[:at]
    learned = steps[at].learned.explaining(count, free, lineage(before, {}))
    steps[at] = replace(steps[at], learned=learned, added=list(learned.writes()))
    return [*recipes[:last], replace(recipe, steps=steps), *recipes[last + 1 :]]


def _traced(recipes: Sequence[Recipe], names: Sequence[str]) -> Lineage:
    """From the last recipe's names back to the table's, which each recipe may spell otherwise."""
    sources: dict[str, Sequence[str]] = {name: [name] for name in names}
    own: Lineage = {}
    for recipe in recipes:
        spelling = Alignment(recipe.names, list(sources)).spelling
        own = lineage(recipe.steps, {name: sources[found] for name, found in spelling.items()})
        sources |= {spelling.get(name, name): each for name, each in own.items()}
    return own
