"""Features from a second table: statistics of each row's events, or the row that it matches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from fecli.arrays import Ints
from fecli.data import Batch, Context
from fecli.data.identifiers import is_identifier
from fecli.data.target_copies import copies_of_target
from fecli.errors import DataError, UsageError, quote
from fecli.stages.common.date_like import is_date
from fecli.stages.common.second_table import Join
from fecli.stages.derive.discovery.bench import Bench
from fecli.stages.derive.discovery.features import Family, Proposal, fit_step, stem
from fecli.stages.derive.discovery.screen import best, quantile_bins
from fecli.stages.derive.events import Events, EventStat
from fecli.stages.derive.lookup import Lookup
from fecli.stages.method import Method

_STATS: dict[str, list[EventStat]] = {
    "number": ["sum", "mean", "min", "max", "std", "distinct"],
    "text": ["distinct", "mode", "min", "max"],
}
_OF_ROWS = {"count": "the number of", "since-last": "the seconds since the last of"}
_WINDOWS = ["1m", "10m", "1h", "6h", "1d", "7d", "30d", "90d", "365d"]
_LEAST_Z = 2.0  # lower than for other families, as the model has no other view of this table


class _Candidate(NamedTuple):
    source: str  # the table's column; empty for what is said of its rows
    codes: Ints  # of its values in the rows of the search
    proposal: Proposal


def related(asked: Events, rows: Batch, context: Context) -> Family:
    """`asked` says how the tables join. What is wrong with that is raised now, and not skipped."""
    with asked.opened(rows, context) as join:
        times = _times(asked, join, context)
        kinds = {name: join.rows.kind(name) for name in join.read(context, times)}
        dates = [name for name in kinds if is_date(join.rows, name)]
    if mixed := [name for name, kind in kinds.items() if kind == "mixed"]:
        # Such as product codes, of which a few are words.
        text = ",".join(filter(None, [asked.table_read.get("text"), *mixed]))
        return related(replace(asked, table_read=asked.table_read | {"text": text}), rows, context)
    kinds = {
        name: kind
        for name, kind in kinds.items()
        if kind in _STATS and name not in dates and not is_identifier(join.rows, name)
    }
    repeats = join.rows.key(join.table_key).counts.max(initial=0) > 1
    if not (repeats or times or asked.window or asked.gap or asked.table_time):
        lookups = list(_lookups(asked, join, list(kinds), rows))
        _refuse_strangers(lookups[0].steps[0], rows, context, asked.table)
        return Family("lookup", _Screened(lambda bench: _looked_up(bench, lookups)), rounds=2)
    _refuse_strangers(replace(asked, stats=["count"]), rows, context, asked.table)
    if asked.timed and not times and dates:
        for name in (n for n in rows.names if n not in join.key and is_date(rows, n)):
            raise UsageError(
                f"the input has the dates {quote(name)} and {asked.table} has {quote(dates[0])}, "
                "so a row could see later events. Name them with --time and --table-time, or add "
                "--no-timed if all events are known from the start."
            )
    windows = asked.window or (_windows(asked, rows, context) if times else [])
    steps = list(_wide_steps(asked, kinds, windows, bool(times)))
    return Family("events", _Screened(lambda bench: _statistics(bench, steps)), rounds=3)


def _times(asked: Events, join: Join, context: Context) -> list[str]:
    """The table's columns of times, if it has any and they count."""
    if not (context.time and asked.timed):
        return []
    named = join.names.expand(asked.table_time, "--table-time")
    return [*named] or [*filter(None, map(join.names.match, context.time.columns))]


def _refuse_strangers(step: Method, rows: Batch, context: Context, table: str) -> None:
    if fit_step(step, rows, context)[0].learned.apply(rows).totals["unmatched"] == len(rows):
        raise DataError(
            f"--key: no row's key is in {table}. Check how both tables spell their keys."
        )


def _lookups(asked: Events, join: Join, names: Sequence[str], rows: Batch) -> Iterator[Proposal]:
    step = Lookup(
        table=asked.table, key=asked.key, table_key=asked.table_key, table_read=asked.table_read
    )
    prefix = stem(PurePath(asked.table).name.partition(".")[0]) + "_"
    # The table's own key is the network that an address lies in, and is missing for a stranger.
    found = replace(step, columns=join.table_key[:1], indicator=True, prefix=prefix)
    yield Proposal(f"the match of {' and '.join(join.key)} in the second table", [found])
    for name in names:
        one = replace(step, columns=[name], prefix=prefix if name in rows else "")
        yield Proposal(f"the {name} of the matching row", [one])


def _windows(asked: Events, rows: Batch, context: Context) -> list[str]:
    """Those that hold some of a row's events, and not nearly all that the next one holds."""
    counts = []
    for windows in (_WINDOWS, []):
        try:
            fit, batch = fit_step(replace(asked, stats=["count"], window=windows), rows, context)
        except DataError:  # the times have no unit
            return []
        counts += [np.nansum(batch.numbers(name)) for name in fit.learned.writes()]
    longer = counts.pop()
    kept = []
    for window, seen in reversed(list(zip(_WINDOWS, counts, strict=True))):
        if 0.02 * len(rows) < seen < 0.7 * longer:
            kept.append(window)
            longer = seen
    return kept


def _wide_steps(
    asked: Events, kinds: Mapping[str, str], windows: list[str], is_timed: bool
) -> Iterator[Events]:
    """Between them they make every candidate. Windows that were asked for are the only ones."""
    for window in [[each] for each in windows] + ([] if asked.window else [[]]):
        yield replace(asked, stats=["count"], window=window)
        for name, kind in kinds.items():
            yield replace(asked, columns=[name], stats=_STATS[kind], window=window)
    if is_timed:
        yield replace(asked, stats=["since-last"], window=[])


def _statistics(bench: Bench, steps: Sequence[Events]) -> Iterator[_Candidate]:
    for step in steps:
        try:
            fit, batch = fit_step(step, bench.batch, bench.context)
        except DataError:  # such as since-last of times with no unit
            continue
        source = "".join(step.columns)
        within = "".join(f" of the last {each}" for each in step.window)
        for stat, output in zip(step.stats, fit.learned.writes(), strict=True):
            what = f"the {stat} of {source} in" if source else _OF_ROWS[stat]
            one = Proposal(f"{what} the events{within}", [replace(step, stats=[stat])])
            yield from _candidate(bench, batch, output, source, one)


def _looked_up(bench: Bench, proposals: Sequence[Proposal]) -> Iterator[_Candidate]:
    for proposal in proposals:
        fit, batch = fit_step(proposal.steps[0], bench.batch, bench.context)
        output = list(fit.learned.writes())[-1]
        yield from _candidate(bench, batch, output, output, proposal)


def _candidate(
    bench: Bench, batch: Batch, output: str, source: str, proposal: Proposal
) -> Iterator[_Candidate]:
    """Nothing, if the table merely holds the target under another name."""
    if not copies_of_target(batch, [output], bench.context.need_target("auto")):
        is_text = batch.kind(output) == "text"
        codes = (
            batch.categories(output).codes + 1 if is_text else quantile_bins(batch.numbers(output))
        )
        yield _Candidate(source, codes.astype(np.min_scalar_type(codes.max())), proposal)


class _Screened:
    """Works the candidates out once. Each round offers those that explain the errors so far."""

    def __init__(self, find: Callable[[Bench], Iterable[_Candidate]]) -> None:
        self._find = find
        self._left: list[_Candidate] | None = None

    def __call__(self, bench: Bench) -> list[Proposal]:
        if self._left is None:
            # Such as the mean and the sum, where each key has one event.
            distinct = {each.codes.tobytes(): each for each in reversed([*self._find(bench)])}
            self._left = list(reversed(distinct.values()))
        scored = [(bench.of_errors.z(each.codes), each) for each in self._left]
        ranked = best(scored, len(scored), _LEAST_Z)
        # A column's statistics are alike, so every column's best comes before any second best.
        turns: defaultdict[str, Iterator[int]] = defaultdict(count)
        ranked.sort(key=lambda each: next(turns[each.source]))
        return [each.proposal for each in ranked[: 2 * bench.effort.proposals]]
