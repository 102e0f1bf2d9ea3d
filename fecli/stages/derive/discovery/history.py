"""With --time: the values of earlier rows."""

from collections.abc import Iterator

import numpy as np

from fecli.stages.derive.discovery.bench import Bench
from fecli.stages.derive.discovery.features import Proposal, fit_step
from fecli.stages.derive.discovery.screen import best, quantile_bins
from fecli.stages.derive.window import Window

_LAGS = [1, 2, 3, 7, 12, 24]
_WINDOWS = ["7", "24"]


def lags(bench: Bench) -> list[Proposal]:
    numbers = [name for name in bench.numbers() if name in bench.raw]
    return _best_of(bench, numbers[: bench.effort.parents // 2])


def earlier_targets(bench: Bench) -> list[Proposal]:
    """As in a forecast. A class, unlike a measurement, is seldom known by the next row."""
    target = bench.context.need_target("discover")
    return _best_of(bench, [] if target.classes else [target.name])


def _best_of(bench: Bench, names: list[str]) -> list[Proposal]:
    context, scored = bench.context, []
    by = [context.group] if context.group else []
    for name in names if context.time else []:
        for proposal in _earlier(name, by, context.weight is None):
            fit, batch = fit_step(proposal.steps[0], bench.batch, context)
            [values] = map(batch.numbers, fit.learned.writes())
            if not np.isnan(values).all():
                scored.append((bench.of_errors.z(quantile_bins(values)), proposal))
    return best(scored, bench.effort.proposals)


def _earlier(name: str, by: list[str], weighted: bool) -> Iterator[Proposal]:
    within = f" of the same {by[0]}" if by else ""
    for lag in _LAGS:
        step = Window(columns=[name], by=by, lags=[lag], weighted=weighted)
        yield Proposal(f"{name}, {lag} {'rows' if lag > 1 else 'row'}{within} earlier", [step])
    for size in _WINDOWS:
        step = Window(columns=[name], by=by, window=size, weighted=weighted)
        yield Proposal(f"the mean of {name} in the last {size} rows{within}", [step])
