"""Which models to try, and what to find out about them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from fecli.data import Context
from fecli.errors import UsageError, quote
from fecli.evaluation.candidate import Candidate
from fecli.evaluation.sweep import Grid, Trial, is_for_a_step
from fecli.metrics.predictions import MetricOptions
from fecli.models.learners import LEARNERS, ModelName
from fecli.options import Options, column_list, keyword, option
from fecli.stages.method import Method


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
        option(
            "Values to try for a parameter or a step's option: max_depth=2,4 or select.top=5,10. "
            "Repeat it to try every combination.",
            metavar="KEY=LIST",
        ),
    ] = {}
    trials: Annotated[
        int | None,
        option(
            "Try N combinations of the sweep for each model, drawn by --seed.", metavar="N", ge=1
        ),
    ] = None
    metric: Annotated[
        str | None,
        option(
            "Chooses among models and a sweep's values. By default auc, mse or silhouette.",
            metavar="NAME",
        ),
    ] = None
    learning_curve: Annotated[
        bool, option("Measure the learning curve: error against training size.")
    ] = False

    @property
    def makes_clusters(self) -> bool:
        return all(LEARNERS[name].makes_clusters for name in self.model)

    def check(self, steps: Sequence[Method] = (), seed: int = 0) -> None:
        """All that can be refused before the task is known."""
        if self.trials and not self.sweep:
            raise UsageError("--trials picks among the combinations of a sweep. Add --sweep.")
        clusterers = [name for name in self.model if LEARNERS[name].makes_clusters]
        if clusterers and (self.bias_variance or not self.makes_clusters):
            other = "--bias-variance" if self.bias_variance else "another model"
            raise UsageError(
                f"--model {clusterers[0]} predicts no target, so {other} does not go with it."
            )
        for key, values in self.sweep.items():
            if not values:
                raise UsageError(f"--sweep: {quote(key)} has no values. List some, such as 1,2,4.")
        for name in self.model:
            for trial in self._grid(name, steps).trials(self.trials, seed):
                LEARNERS[name].check(self._params(name, trial))

    def candidates(
        self, steps: Sequence[Method], context: Context, options: MetricOptions
    ) -> list[Candidate]:
        """Each model: alone, or in each trial of the sweep."""
        found = []
        for name in dict.fromkeys(self.model):
            grid = self._grid(name, steps)
            for trial in grid.trials(self.trials, context.seed):
                learner = LEARNERS[name].of(context, self._params(name, trial))
                candidate = Candidate(learner, trial.steps, self.columns, options)
                found.append(replace(candidate, swept=trial.values, forks=grid.forks))
        return found

    def _grid(self, name: str, steps: Sequence[Method]) -> Grid:
        own = [k for k, v in self.sweep.items() if is_for_a_step(k) or name in self._takers(k, v)]
        return Grid({key: self.sweep[key] for key in own}, steps)

    def _params(self, name: str, trial: Trial) -> dict[str, str]:
        swept = set(map(keyword, trial.params))
        own = {key: text for key, text in self.param.items() if name in self._takers(key, [text])}
        return {key: text for key, text in own.items() if keyword(key) not in swept} | trial.params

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
