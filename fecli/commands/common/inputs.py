"""Opens a command's input for learning."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fecli.commands.common.command import Request
from fecli.data.batch import Batch
from fecli.data.names import NameSet
from fecli.data.read_options import ReadOptions
from fecli.data.roles import Context, RoleOptions
from fecli.errors import DataError, UsageError
from fecli.io.columns import ColumnReader, formats_from_flags
from fecli.io.table import Table
from fecli.options import Options, option
from fecli.pipeline.fit import Training
from fecli.pipeline.sampled import SampledTraining, draw_sample
from fecli.stages.method import ColumnMethod, Method

_KINDS = {"@number", "@text"}


class SampleOption(Options, frozen=True):
    """Learning"""

    fit_sample: Annotated[
        int | None,
        option("Learn from a seeded sample of this many rows, and still write them all.", ge=1),
    ] = None


@dataclass(frozen=True)
class Input:
    table: Table
    batch: Batch
    context: Context
    fit_sample: int | None

    @classmethod
    def open(
        cls, request: Request, used: Sequence[str] | None = None, streamed: bool = False
    ) -> "Input":
        """`used` foretells the columns that will be read, None meaning all, to save passes.

        `streamed` promises that the rows are only trained and written. With --fit-sample, no
        feature is then held whole.
        """
        reading, roles = request.get(ReadOptions), request.get(RoleOptions)
        table = Table(request.inputs, reading)
        cells = ColumnReader(table, reading, formats_from_flags(table.names, reading))
        names = NameSet(table.names)
        excluded = set(_existing(names, roles.exclude))
        kinds = _KINDS if used is None else _KINDS.intersection(used)
        named = set(_existing(names, [each for each in used or [] if each not in _KINDS]))
        with_role = set(_existing(names, roles.named))
        first_pass = [
            name
            for name in table.names
            if name in with_role or (name not in excluded and (kinds or name in named))
        ]
        size = request.get(SampleOption).fit_sample
        if size is not None and streamed:
            cells.decide([name for name in first_pass if name not in with_role])
        elif "@text" in kinds:
            cells.as_levels = set(first_pass)
        cells.load_kinds(first_pass, None if "@number" in kinds else with_role | named)
        batch = Batch.of(cells, table.names)
        if not len(batch):
            raise DataError(f"{table.name} has a header but no rows. Check what wrote it.")
        return cls(table, batch, Context.settle(batch, roles), size)

    def train(self, methods: Sequence[Method], rows: Batch) -> Training:
        """Fit the steps on these rows of the batch, or on a sample of them."""
        source, size = rows.source, min(self.fit_sample or len(rows), len(rows))
        if size == len(rows) and source.holds_values:
            return Training(methods, rows, self.context)
        picks = draw_sample(len(rows), size, self.context)
        sample = rows.take(picks)
        ids = sample.row_ids
        if not source.holds_values:
            sample = Batch.of(source.sample(self.table.gather(ids)), rows.names)
        return SampledTraining(methods, sample, self.context, ids, rows)

    def describe(self) -> dict[str, Any]:
        """The report's `input`."""
        described = self.table.describe()
        if infinite := self.batch.source.infinities():
            described["read_as"]["infinite"] = infinite
        return described

    def warnings(self) -> list[str]:
        return self.table.warnings + self.batch.source.warnings

    def leak_warnings(self) -> list[str]:
        """For a command that learns from all the rows that it is given."""
        if "split" not in self.batch:
            return []
        return [
            "the table has a 'split' column, so test rows are among those learned from. Use "
            "fecli run, or learn from the training rows with --save and then fecli apply."
        ]


def columns_used(methods: Sequence[Method]) -> list[str]:
    """The patterns that the methods name, or the kinds that they take without any."""
    return [
        pattern
        for method in methods
        if isinstance(method, ColumnMethod)
        for pattern in method.columns or [f"@{kind}" for kind in method.kinds]
    ]


def _existing(names: NameSet, patterns: Sequence[str]) -> list[str]:
    found: list[str] = []
    for pattern in patterns:
        # A pattern may mean a column that a step will make. If not, that step reports it.
        with suppress(UsageError):
            found += names.expand([pattern], "")
    return found
