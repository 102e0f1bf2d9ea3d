"""Which models to try, and what to find out about them."""

from typing import Annotated

from fecli.data import Context
from fecli.errors import UsageError, quote
from fecli.models.learners import LEARNERS, ModelName
from fecli.models.learners.base import Learner
from fecli.options import Options, column_list, keyword, option


class ModelOptions(Options, frozen=True):
    """Cross-validating a model"""

    model: Annotated[
        list[ModelName],
        option("A learner to cross-validate. Repeat it to compare.", metavar="NAME"),
    ] = []
    param: Annotated[
        dict[str, str],
        option(
            "A parameter, by scikit-learn's name, for the models that have it.", metavar="KEY=VALUE"
        ),
    ] = {}
    columns: Annotated[
        list[str], column_list("The features, as the steps leave them. By default, all.", "-c")
    ] = []
    bias_variance: Annotated[bool, option("Split the loss into bias and variance.")] = False
    sweep: Annotated[
        dict[str, list[str]],
        option("Values to try for a parameter: max_depth=1,2,4,8.", metavar="KEY=LIST"),
    ] = {}
    learning_curve: Annotated[bool, option("Measure error against training size.")] = False

    @property
    def makes_clusters(self) -> bool:
        return all(LEARNERS[name].makes_clusters for name in self.model)

    def check(self) -> None:
        """All that can be refused before the task is known."""
        if len(self.sweep) > 1:
            raise UsageError("--sweep varies one parameter. Set the others with --param.")
        clusterers = [name for name in self.model if LEARNERS[name].makes_clusters]
        if clusterers and (self.bias_variance or not self.makes_clusters):
            other = "--bias-variance" if self.bias_variance else "another model"
            raise UsageError(
                f"--model {clusterers[0]} predicts no target, so {other} does not go with it."
            )
        for key, values in self.sweep.items():
            if not values:
                raise UsageError(f"--sweep: {quote(key)} has no values. List some, such as 1,2,4.")
        for name, params in self._settings():
            LEARNERS[name].check(params)

    def learners(self, context: Context) -> tuple[list[Learner], list[Learner]]:
        """The models, and the first of them at each value of the sweep."""
        learners = [LEARNERS[name].of(context, params) for name, params in self._settings()]
        count = len(set(self.model))
        return learners[:count], learners[count:]

    def _settings(self) -> list[tuple[str, dict[str, str]]]:
        params: dict[str, dict[str, str]] = {name: {} for name in self.model}
        for key, value in self.param.items():
            # If no model takes it, the first will say why.
            for name in [n for n in params if _takes(n, key, value)] or self.model[:1]:
                params[name][key] = value
        first, swept = self.model[0], []
        for key, values in self.sweep.items():
            fixed = {
                other: each
                for other, each in params[first].items()
                if keyword(other) != keyword(key)
            }
            swept += [(first, fixed | {key: value}) for value in values]
        return [*params.items(), *swept]


def _takes(name: str, key: str, value: str) -> bool:
    try:
        LEARNERS[name].check({key: value})
    except UsageError:
        return False
    return True
