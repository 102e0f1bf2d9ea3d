"""Wrappers that search among subsets of the features."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Annotated

import numpy as np

from fecli.data import Batch, Change, Context
from fecli.errors import UsageError
from fecli.options import option
from fecli.stages.select.selector import Merit, Ranking
from fecli.stages.select.wrapper import Judge, Subset, Wrapper

_LOOK_AHEAD = 3  # greedy steps past the choice, in case features help only together
_PROBES = 100
_MOST_EXHAUSTIVE = 15
_DRAWS_AT_ONCE = 16


@dataclass(frozen=True)
class Search:
    path: list[Subset]
    chosen: Subset
    # A greedy search takes up each column at some subset, which gives its rank and its score.
    bases: dict[str, Subset] = field(default_factory=dict)


class SubsetSearch(Wrapper, frozen=True):
    def search(self, judge: Judge, columns: list[str], context: Context) -> Search:
        raise NotImplementedError

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        judge = self.judge(batch, columns, context)
        found = self.search(judge, columns, context)
        bases = found.bases or dict.fromkeys(columns, found.chosen)
        merits = {}
        for name, gain in judge.gains(bases).items():
            is_chosen = name in found.chosen
            merits[name] = Merit(gain, is_chosen, (is_chosen, -len(bases[name] - {name})))
        return Ranking(merits, judge.describe(found.path, found.chosen))


class Forward(SubsetSearch, frozen=True, tag="forward"):
    """Start from nothing, and add the feature that most improves the cross-validated metric.

    It stops at --top features, or else after three steps that do not help, and keeps the smallest
    subset on its path that is as good as the best: within one standard error over the folds, or a
    thousandth of the gain. With over 100 features, the best one would often help by chance, so a
    step must also gain more than the best of as many noise columns would. `score` is what a feature
    added to the metric. Each step tries every feature that is left, so filter thousands of them
    first.
    """

    term = "子集选择"
    example = "houses.csv -t price -c area,lot,rooms,built,town"

    def judge(self, batch: Batch, columns: list[str], context: Context) -> Judge:
        """Of a wide table, it also knows some columns of noise: the probes."""
        if self.top is not None or len(columns) <= _PROBES:
            return super().judge(batch, columns, context)
        names, random = batch.name_set(), context.random("select", "forward")
        probes = [names.claim("noise") for _ in range(_PROBES)]
        batch = batch.patch(Change(added={name: random.normal(size=len(batch)) for name in probes}))
        return super().judge(batch, columns + probes, context)

    def search(self, judge: Judge, columns: list[str], context: Context) -> Search:
        wanted, probes = self.wanted(len(columns)), judge.columns[len(columns) :]
        path, current = [], Subset()
        bases: dict[str, Subset] = {}
        while len(current) < (wanted or len(columns)):
            rest = [name for name in columns if name not in current]
            bases |= dict.fromkeys(rest, current)
            lucky = _lucky_loss(judge, [current | {name} for name in probes], len(rest))
            path.append(current := judge.best([current | {name} for name in rest]))
            if len(path) == 1 or judge.means([current])[0] <= lucky:
                chosen = current if wanted else judge.smallest_good(path)
            if len(current) - len(chosen) >= _LOOK_AHEAD:
                break
        return Search(path, chosen, bases)


def _lucky_loss(judge: Judge, probed: list[Subset], tries: int) -> float:
    """A loss that the best of so many columns of noise would seldom reach.

    From the probes' median to their best tenth, luck gets five times as rare. Its tail is about
    exponential, so each further step of that length makes it five times as rare again.
    """
    if not probed:
        return math.inf
    tenth, median = np.quantile(judge.means(probed), [0.1, 0.5], method="lower").tolist()
    return float(tenth - (median - tenth) * math.log(tries, 5))


class Backward(SubsetSearch, frozen=True, tag="backward"):
    """Start from all features, and remove the one that the cross-validated metric misses least.

    It stops at --top features, or else after three steps that do harm, and keeps the smallest
    subset on its path that is as good as the best: within one standard error over the folds, or a
    thousandth of the gain. `score` is what the metric loses without a feature. The time grows with
    the square of the number of features, so filter hundreds of them first.
    """

    term = "子集选择"
    example = "houses.csv -t price -c area,lot,rooms,built,town"

    def search(self, judge: Judge, columns: list[str], context: Context) -> Search:
        wanted = self.wanted(len(columns))
        chosen = current = Subset(columns)
        path, bases = [current], dict.fromkeys(current, current)
        while len(current) > (wanted or 1) and len(chosen) - len(current) < _LOOK_AHEAD:
            # Of equals the last name goes, so that the first stays.
            names = sorted(current, reverse=True)
            path.append(current := judge.best([current - {name} for name in names]))
            bases |= dict.fromkeys(current, current)
            chosen = current if wanted else judge.smallest_good(path)
        return Search(path, chosen, bases)


class Exhaustive(SubsetSearch, frozen=True, tag="exhaustive"):
    """Cross-validate every subset of up to 15 features, or every subset of --top of them.

    Of the best subset of each size, it keeps the smallest that is as good as the best of all:
    within one standard error over the folds, or a thousandth of the gain. `score` is how much
    better that subset does with a feature than without it.
    """

    term = "子集选择"
    example = "houses.csv -t price -c area,lot,rooms,town"

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        if len(columns) > _MOST_EXHAUSTIVE:
            raise UsageError(
                f"select exhaustive takes up to {_MOST_EXHAUSTIVE} features, and there are "
                f"{len(columns)}. Name fewer with --columns, or use forward or rfe."
            )
        return super().rank(batch, columns, context)

    def search(self, judge: Judge, columns: list[str], context: Context) -> Search:
        wanted = self.wanted(len(columns))
        sizes = [wanted] if wanted else range(1, len(columns) + 1)
        path = [judge.best([*map(Subset, combinations(columns, size))]) for size in sizes]
        return Search(path, judge.smallest_good(path))


class Lvw(SubsetSearch, frozen=True, tag="lvw"):
    """The Las Vegas wrapper: try random subsets, starting from all features.

    A subset is kept when its cross-validated error is lower, or equal with fewer features. The
    search stops after --patience failures in a row. With --top, every subset has that size.
    `score` is how much better the last one kept does with a feature than without it.
    """

    term = "LVW"
    example = "houses.csv -t price -c area,lot,rooms,built,town --patience 30"

    patience: Annotated[
        int, option("Stop after this many tries in a row with no improvement.", ge=1)
    ] = 500

    def search(self, judge: Judge, columns: list[str], context: Context) -> Search:
        draws = self._draws(judge, columns, context.random("select", "lvw"))
        path, failures = [Subset(columns) if self.top is None else next(draws)], 0
        while failures < self.patience:
            failures += 1
            # The first of equals wins, so the smaller goes first, or else the one in hand.
            if (winner := judge.best(sorted([path[-1], next(draws)], key=len))) != path[-1]:
                path.append(winner)
                failures = 0
        return Search(path, path[-1])

    def _draws(
        self, judge: Judge, columns: list[str], random: "np.random.Generator"
    ) -> Iterator[Subset]:
        """Every size is as likely as any other. Several are scored ahead, to fill the cores."""
        count, wanted = len(columns), self.wanted(len(columns))
        while True:
            sizes = random.integers(wanted or 1, wanted or count, _DRAWS_AT_ONCE, endpoint=True)
            drawn = [Subset(columns[i] for i in random.permutation(count)[:size]) for size in sizes]
            judge.losses(drawn)
            yield from drawn
