"""`fecli aggregate`: one row of statistics for each key and period."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.commands.common.command import Command, Outcome, Request
from fecli.commands.common.inputs import Input
from fecli.commands.common.outputs import Outputs
from fecli.config.options import ConfigOption, OutputOptions
from fecli.data import (
    Batch,
    Categories,
    Change,
    Clock,
    NameSet,
    ReadOptions,
    Values,
    distinct_codes,
)
from fecli.data.date_numbers import UNITS
from fecli.data.durations import SECONDS, duration
from fecli.errors import UsageError
from fecli.io.chunk import Chunk
from fecli.io.columns import ColumnReader
from fecli.io.write.options import WriteOptions
from fecli.io.writer import TableWriter
from fecli.options import Options, column_list, option
from fecli.parallel import ordered_map
from fecli.stages.common.groups import Groups
from fecli.stages.common.statistics import Stat, by_group, plan_statistics

_FIRST_MONDAY = 4 * SECONDS["d"]  # 5 January 1970
_ROWS_A_PIECE = 1 << 16


class AggregateOptions(Options, frozen=True):
    """Aggregating"""

    by: Annotated[list[str], column_list("The columns whose values make a key.")] = []
    time: Annotated[list[str], column_list("The column of times, or two to join.")] = []
    every: Annotated[
        str | None, option("The length of a period, such as 5m, 1h or 1d.", metavar="SIZE")
    ] = None
    columns: Annotated[list[str], column_list("The columns to summarise.", "-c")] = []
    stats: Annotated[
        list[Stat],
        option("By default count; sum, mean, min, max of numbers; distinct, mode of text."),
    ] = []

    def __post_init__(self) -> None:
        if bool(self.time) != bool(self.every):
            raise UsageError("--time and --every make periods together. Give both, or neither.")
        if not (self.by or self.every):
            raise UsageError("aggregate needs --by, or --time and --every.")
        if self.every:
            duration(self.every, "--every")

    @property
    def patterns(self) -> list[str]:
        """Statistics other than a count are of all columns, unless some are named."""
        return self.columns or (["*"] if {*self.stats} - {"count"} else [])


def aggregate(request: Request) -> Outcome:
    asked = request.get(AggregateOptions)
    with Outputs(request) as outputs:
        used = [*asked.by, *asked.patterns]
        data = Input.open(request, used, keys=[*asked.by, *asked.columns], needs_rows=False)
        batch, names = data.batch, data.batch.name_set()
        by = list(names.expand(asked.by, "--by", batch.of_kind))
        spared = {*by, *data.context.roles()}
        chosen = names.expand(asked.patterns, "--columns", batch.of_kind)
        chosen = {name: named for name, named in chosen.items() if named or name not in spared}
        batch.load([*by, *chosen])
        plan, skipped = plan_statistics(batch, chosen, asked.stats or None, not asked.columns)
        keys = [batch.values(name) for name in by]
        clock, every = data.context.time, duration(asked.every or "1s", "--every")
        if clock:
            keys.append(_periods(batch, clock, every))
        groups = Groups.of(*_ranks(keys))
        firsts = groups.rows[groups.starts]
        table = {name: values[firsts] for name, values in zip(by, keys, strict=False)}
        claim = NameSet(by).claim
        if clock:
            starts = np.asarray(keys[-1])[firsts] * _microseconds(every) / 1e6 + _origin(every)
            table[claim(clock.columns[0])] = (
                starts if _is_in_seconds(batch, clock) else _iso(starts)
            )
        for each, figures in zip(plan, by_group(plan, batch, groups), strict=True):
            table[claim(each.name)] = each.result(figures[groups.has_rows], batch)
        assert outputs.output is not None
        _write(outputs.output, table, len(firsts))
        report = data.report()
        report.output, report.results = outputs.output.describe(), {"skipped": skipped}
        return outputs.finish(report)


def _periods(batch: Batch, clock: Clock, every: float) -> Floats:
    """Each row's period by its number, as close whole numbers are ranked without a sort.

    On the clock of --timezone if there is one, so that a day begins at its midnight.
    """
    clock.require_unit(batch)
    seconds = clock.readings(batch) if clock.timezone else clock.seconds(batch)
    periods: Floats = np.floor(np.rint((seconds - _origin(every)) * 1e6) / _microseconds(every))
    return periods


def _origin(every: float) -> float:
    return 0 if every % SECONDS["w"] else _FIRST_MONDAY


def _microseconds(every: float) -> int:
    """Whole ones, as 0.3 / 0.1 is under 3."""
    return max(round(every * 1e6), 1)


def _ranks(keys: Sequence[Values]) -> tuple[Ints, int]:
    """A number for each row's keys, in their order, and its bound. Missing values come last."""
    ranks, count = np.zeros(len(keys[0]), np.int64), 1
    for key in keys:
        kinds, codes = (
            (key.names, key.codes) if isinstance(key, Categories) else distinct_codes(key)
        )
        size = len(kinds) + 1
        ranks *= size
        ranks += np.where(codes < 0, size - 1, codes)
        if (count := count * size) > len(ranks):
            distinct, dense = distinct_codes(ranks.astype(np.float64))
            ranks, count = dense.astype(np.int64), len(distinct)
    return ranks, count


def _is_in_seconds(batch: Batch, clock: Clock) -> bool:
    if clock.format not in UNITS or clock.timezone or batch.kind(clock.columns[0]) != "number":
        return False
    return np.array_equal(clock.seconds(batch), batch.numbers(clock.columns[0]), equal_nan=True)


def _iso(seconds: Floats) -> Categories:
    distinct, codes = distinct_codes(seconds)
    moments = np.rint(distinct * 1e3).astype(np.int64).astype("M8[ms]")
    texts = np.datetime_as_string(moments, "ms" if (distinct % 1).any() else "s").tolist()
    return Categories(codes, [text.replace("T", " ") for text in texts])


def _write(writer: TableWriter, table: dict[str, Values], rows: int) -> None:
    """The rows are new, so they stand over a text that has no cells."""
    writer.compose()
    text = Chunk({}, rows, str)
    batch = Batch.of(ColumnReader(text, ReadOptions(), {}), []).patch(Change(added=table))
    starts = range(0, rows or 1, _ROWS_A_PIECE)  # with no rows, one piece brings the header
    pieces = (batch.take(slice(at, at + _ROWS_A_PIECE)) for at in starts)
    for encoded in ordered_map(lambda piece: writer.encode(piece, text), pieces):
        writer.write(encoded)


COMMAND = Command(
    "aggregate",
    aggregate,
    (AggregateOptions, OutputOptions, WriteOptions, ReadOptions, ConfigOption),
    example="fecli aggregate flows.csv --by source --time time --every 1h -c service "
    "--stats distinct",
    details="It writes the keys, the start of each period and the statistics, in order of key and "
    "time. Without -c, count counts rows. Rows that lack a key or a time form groups of their "
    "own, and periods with no row are left out.",
)
