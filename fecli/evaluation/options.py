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
        option("A learner to cross-validate. Repeat it to keep the best.", metavar="NAME"),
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
    metric: Annotated[
        str | None,
        option(
            "Chooses among models and a sweep's values. By default auc, mse or silhouette.",
            metavar="NAME",
        ),
    ] = None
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
        for name, settings in self._settings().items():
            for params in settings:
                LEARNERS[name].check(params)

    def learners(self, context: Context) -> list[list[Learner]]:
        """Each model: alone, or at each value of the sweep."""
        return [
            [LEARNERS[name].of(context, params) for params in settings]
            for name, settings in self._settings().items()
        ]

    @property
    def swept(self) -> list[str]:
        """The models that have the sweep's parameter."""
        return [name for key, values in self.sweep.items() for name in self._takers(key, values)]

    def _settings(self) -> dict[str, list[dict[str, str]]]:
        settings: dict[str, list[dict[str, str]]] = {name: [{}] for name in self.model}
        given = [(key, [value]) for key, value in self.param.items()]
        for key, values in [*given, *self.sweep.items()]:
            for name in self._takers(key, values):
                fixed = {k: v for k, v in settings[name][0].items() if keyword(k) != keyword(key)}
                settings[name] = [fixed | {key: value} for value in values]
        return settings

    def _takers(self, key: str, values: list[str]) -> list[str]:
        """If no model takes it, the first will say why."""
        names = dict.fromkeys(self.model)
        return [n for n in names if any(_takes(n, key, each) for each in values)] or self.model[:1]


def _takes(name: str, key: str, value: str) -> bool:
    try:
        LEARNERS[name].check({key: value})
    except UsageError:
        return False
    return True
