"""Opens a command's input for learning."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from fecli.commands.common.command import Request
from fecli.config.options import SampleOption
from fecli.data import Batch, Context, NameSet, ReadOptions, RoleOptions
from fecli.errors import DataError, UsageError
from fecli.io.columns import ColumnReader, ReadPlan, formats_from_flags
from fecli.io.table import Table
from fecli.pipeline.report import Report
from fecli.stages.method import ColumnMethod, Method

_KINDS = {"@number", "@text"}


@dataclass(frozen=True)
class Input:
    table: Table
    reader: ColumnReader
    batch: Batch
    context: Context
    fit_sample: int | None
    is_sampled: bool  # no feature is held whole, so values come from a sample or a chunk

    @classmethod
    def open(
        cls,
        request: Request,
        used: Sequence[str] | None = None,
        streamed: bool = False,
        keys: Sequence[str] = (),
        needs_rows: bool = True,
    ) -> "Input":
        """`used` foretells the columns that will be read, None meaning all, to save passes.

        `streamed` promises that the rows are only trained and written. With --fit-sample, no
        feature is then held whole. Of `keys`, the categories will be needed too.
        """
        reading, roles = request.get(ReadOptions), request.get(RoleOptions)
        table = Table(request.inputs, reading)
        reader = ColumnReader(table, reading, formats_from_flags(table.names, reading))
        names = NameSet(table.names)
        table.excluded = excluded = set(_existing(names, roles.exclude))
        kinds = _KINDS if used is None else _KINDS.intersection(used)
        named = set(_existing(names, [each for each in used or [] if each not in _KINDS]))
        with_role = set(_existing(names, roles.named))
        table.keep_commas(used=set(table.names) if "@number" in kinds else with_role | named)
        first_pass = [
            name
            for name in table.names
            if name in with_role or (name not in excluded and (kinds or name in named))
        ]
        size = request.get(SampleOption).fit_sample
        if is_sampled := size is not None and streamed:
            reader.decide([name for name in first_pass if name not in with_role])
        numbers = None if "@number" in kinds else with_role | named
        categories = set(first_pass) if "@text" in kinds and not is_sampled else set()
        reader.read(ReadPlan(first_pass, numbers, {*categories, *_existing(names, keys)}))
        batch = Batch.of(reader, table.names)
        if needs_rows and not len(batch):
            raise DataError(f"{table.name} has a header but no rows. Check what wrote it.")
        return cls(table, reader, batch, Context.settle(batch, roles), size, is_sampled)

    def report(self) -> Report:
        """A report on this input. Ask for it last, as columns are parsed when they are needed."""
        described = self.table.describe()
        if infinite := self.reader.infinities():
            described["read_as"]["infinite"] = infinite
        return Report(described).warn(self.table.warnings, self.reader.warnings)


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
