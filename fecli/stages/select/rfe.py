"""Recursive feature elimination."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Context
from fecli.models.fitted import Fitted
from fecli.models.linear import Gram
from fecli.models.problem import Problem
from fecli.models.stored.linear import LinearModel
from fecli.models.threads import map_fits, suppress_warnings
from fecli.options import option
from fecli.progress import track
from fecli.stages.select.selector import Merit, Ranking, best_first
from fecli.stages.select.wrapper import Judge, Wrapper

_ONE_BY_ONE = 100


class Rfe(Wrapper, frozen=True, tag="rfe"):
    """Drop the model's weakest feature, refit, and repeat. The order is the ranking.

    `score` is a feature's importance in the last model that had it. Without --top, the elimination
    is repeated inside each fold, and the size is the smallest that is as good as the best: within
    one standard error over the folds, or a thousandth of the gain.
    """

    term = "递归特征消除"
    example = "flows.csv -t attack"

    step: Annotated[
        int | None,
        option(
            "Features dropped at a time: 1 by default, but a tenth while over 100 remain.", ge=1
        ),
    ] = None

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        self.measure(context)  # a bad --metric is refused, even where none is needed
        sizes = self._sizes(len(columns))
        with suppress_warnings():
            problem = Problem(batch, columns, context, self.learner(context))
            models = track(_eliminate(problem, sizes), "Eliminating", len(sizes))
            rounds = [importances for _, importances in models]
        path: list[dict[str, Any]] = [
            {"size": len(now), "removed": list(before)[len(now) :]}
            for before, now in zip([{}, *rounds], rounds, strict=False)
        ]
        size, findings = len(columns), {}
        if self.top is None and self.threshold is None:
            judge = self.judge(batch, columns, context)
            losses = _losses_by_size(judge, sizes)
            for step, loss in zip(path, losses.mean(axis=1), strict=True):
                step["score"] = judge.score(loss)
            best = path[max(judge.near_best(losses))]
            size, findings = best["size"], {"metric": judge.metric.name, "score": best["score"]}
        merits = {
            name: Merit(importance, len(found) <= size, (-len(found),))
            for found in rounds
            for name, importance in found.items()
        }
        return Ranking(merits, findings | {"path": path})

    def _sizes(self, count: int) -> list[int]:
        sizes = [count]
        while (last := sizes[-1]) > 1:
            sizes.append(max(last - (self.step or (last // 10 if last > _ONE_BY_ONE else 1)), 1))
        return sizes


def _eliminate(problem: Problem, sizes: list[int]) -> Iterator[tuple[Fitted, dict[str, float]]]:
    """The model of each size, and the importances of its columns, the greatest first."""
    order = problem.design.columns
    for size in sizes:
        fitted = problem.fit(order[:size])
        found = _importances(problem, fitted)
        order = best_first({name: [found[name]] for name in order[:size]})
        yield fitted, {name: found[name] for name in order}


def _importances(problem: Problem, fitted: Fitted) -> dict[str, float]:
    """Ridge gives every category of a column an effect by chance, which is taken off."""
    found, gram = problem.importances_of(fitted), problem.data
    if not (isinstance(gram, Gram) and isinstance(fitted, LinearModel)):
        return found
    variance = (1 - gram.y_mean**2).sum()
    if not problem.learner.classes:
        variance = np.average(np.square(problem.y - gram.y_mean), weights=problem.weights)
    explained = np.vdot(fitted.linear.coefficients, gram.xy) / problem.total_weight
    residual = max(variance - explained, 0)
    extra_categories = np.bincount(problem.design.owners(), minlength=len(found)).clip(2) - 2
    squares = np.square(list(found.values())) - extra_categories * residual / len(problem.y)
    return dict(zip(found, np.sqrt(squares.clip(0)).tolist(), strict=True))


def _losses_by_size(judge: Judge, sizes: list[int]) -> Floats:
    """Each fold eliminates for itself, or its held-out rows would have chosen the features."""
    validation = judge.validation

    def losses(fold: int) -> list[float]:
        models = _eliminate(validation.folds[fold][0], sizes)
        return [validation.loss_of(fold, fitted, judge.metric) for fitted, _ in models]

    folds = np.flatnonzero(judge.usable).tolist()
    return np.transpose(list(track(map_fits(losses, folds), "Eliminating in folds", len(folds))))
