"""Streams one table through recipes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from fecli.apply.chain import RecipeChain
from fecli.apply.live import LONG_FILE_BYTES, TimeOrder, live_runs
from fecli.apply.options import ReplayOptions
from fecli.apply.read_settings import inherit
from fecli.data import Batch, ReadOptions, Schema
from fecli.drift.monitor import Comparison, describe_drift
from fecli.drift.scores import describe_alerts
from fecli.errors import DataError, EncodingError
from fecli.io.chunk import Chunk, Text
from fecli.io.columns import ColumnReader, formats_from_flags
from fecli.io.infer.complaints import NotNumbers
from fecli.io.table import Table
from fecli.io.writer import Encoded, TableWriter, rows_within
from fecli.parallel import ordered_map
from fecli.pipeline.memory import Memory, needing_later_rows, resumes
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.report import Json, Report
from fecli.progress import notify

# Chunks of more columns have so few rows that their work is Python's: threads only add memory.
_WIDE = 10_000
_LATE = "Rows already written did not count a late row in their windows. Give a file to avoid this."


@dataclass(frozen=True)
class Applied:
    """What became of one table."""

    input: Json
    output: Json
    steps: list[Json]
    drift: dict[str, Comparison]
    warnings: list[str]
    alerts: dict[str, int] = field(default_factory=dict)

    def report(self) -> Report:
        results = {"drift": describe_drift(self.drift, self.steps)} | describe_alerts(self.alerts)
        return Report(self.input, self.output, None, self.steps, results).warn(self.warnings)


@dataclass(frozen=True)
class Job:
    recipes: list[Recipe]
    options: ReplayOptions
    reading: ReadOptions
    history: Sequence[str] = ()  # the files whose rows come before the input's
    is_live: bool = False  # the output is read as it is written

    def run(self, paths: Sequence[str], writer: TableWriter) -> Applied:
        try:
            return self._run(paths, writer)
        except EncodingError as error:
            learned = self.recipes[0].reading.encoding
            if learned != self.reading.encoding:
                raise DataError(f"{error} The training file was {learned}.") from None
            raise

    def _run(self, paths: Sequence[str], writer: TableWriter) -> Applied:
        steps = [step for each in self.recipes for step in each.steps if not self.options.inverse]
        waiting = needing_later_rows(steps)
        rows = _Rows(self, paths, self.options, self.is_live and not waiting)
        writer.expect(rows.table)
        memory, warnings = Memory(), []
        for path in self.history if any(resumes(step.learned) for step in steps) else ():
            earlier = _Rows(self, [path], ReplayOptions(drop_rows=self.options.drop_rows))
            earlier.chain.apply(earlier.read(earlier.table), memory, checks_labels=False)
            warnings += earlier.table.warnings
        if self.history and waiting:
            title = f"{waiting[0].stage} {waiting[0].method}"
            warnings.append(f"{title} needs the whole input at once, and takes no --history.")
        if not rows.chain.needs_all_rows():
            rows.write(rows.table.stream(), None, writer)
        elif rows.table.is_live or (not (waiting or self.history) and rows.are_many_and_in_order()):
            warnings += self._follow(rows, memory, writer)
        else:
            whole = rows.chain.apply(rows.read(rows.table), memory if self.history else None)
            rows.write(rows.table.stream(), whole, writer)
        return Applied(
            rows.table.describe(),
            writer.describe(),
            rows.chain.describe(),
            rows.chain.comparisons,
            warnings + rows.table.warnings + rows.chain.warnings,
            rows.chain.alerts,
        )

    def _follow(self, rows: "_Rows", memory: Memory, writer: TableWriter) -> list[str]:
        """The rows, part by part, for steps that look back. It gives the warnings."""
        name = rows.table.name
        for run, batch in live_runs(rows.table.stream(), rows.read, rows.order, memory):
            # A few rows without labels, later on, are no reason to stop.
            rows.write(run.chunks(), rows.chain.apply(batch, memory, not run.start), writer)
            was_in_order = not memory.late_rows
            memory.forget(batch)
            if was_in_order and memory.late_rows and run.pauses:
                notify(f"{name} is not in time order. {_LATE}")
        if not (count := memory.late_rows):
            return []
        return [f"{name}: {count:,} of the rows came after a later one was written. {_LATE}"]


class _Rows:
    """One table, opened for a job's recipes."""

    def __init__(
        self, job: Job, paths: Sequence[str], options: ReplayOptions, is_live: bool = False
    ) -> None:
        # What is to be undone is fecli's own output, in which a scaled -1 is no marker.
        plain = job.reading, Schema(names=lambda first_row: None)
        self._reading, schema = plain if options.inverse else inherit(job.recipes, job.reading)
        self._options = options
        self.table = table = Table(paths, self._reading, replace(schema, is_live=is_live))
        table.excluded = {name for each in job.recipes for name in each.context.exclude}
        kinds = formats_from_flags(table.names, self._reading)
        self.chain = RecipeChain(job.recipes, table.names, table.name, options, kinds)
        self.order = TimeOrder(job.recipes, table.names)
        table.keep_commas(used=set(table.names) if options.inverse else self.chain.formats)

    def read(self, text: Text) -> Batch:
        cells = ColumnReader(text, self._reading, self.chain.formats)
        return Batch.of(cells, self.table.names, self.chain.formats)

    def are_many_and_in_order(self) -> bool:
        names, formats = self.order.columns, self.chain.formats
        chunks = self.table.chunks(names)
        times = (Batch.of(ColumnReader(each, self._reading, formats), names) for each in chunks)
        return (self.table.size or 0) > LONG_FILE_BYTES and self.order.holds(times)

    def write(self, chunks: Iterator[Chunk], applied: Batch | None, writer: TableWriter) -> None:
        """Unless all the rows have been `applied`, each chunk is as it is written."""

        def encode(chunk: Chunk) -> tuple[Encoded | NotNumbers, bool]:
            try:
                rows = rows_within(applied, chunk) if applied is not None else None
                rows = self.chain.apply(self.read(chunk)) if rows is None else rows
            except NotNumbers as error:
                return error, chunk.pauses
            text = chunk.with_markers() if self._options.keeps_input else chunk
            return writer.encode(rows, text), chunk.pauses

        each = map if len(self.table.names) > _WIDE else ordered_map
        _write(each(encode, chunks), writer)


def _write(pieces: Iterator[tuple[Encoded | NotNumbers, bool]], writer: TableWriter) -> None:
    """After a word among numbers what has come is still read, so one error lists every column."""
    words: dict[str, str] = {}
    try:
        for piece, pauses in pieces:
            if isinstance(piece, NotNumbers):
                words |= {name: text for name, text in piece.found.items() if name not in words}
            elif not words:
                writer.write(piece)
            if words and pauses:
                break
    except DataError:
        if not words:
            raise
    if words:
        raise NotNumbers(words)
